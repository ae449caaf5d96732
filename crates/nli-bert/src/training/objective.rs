//! What the network is asked about a window.

use std::ops::Range;
use std::sync::Arc;

use nli_core::{Context, Result, Store, StoreBuilder, View, held_out_slice};
use nli_text::Texts;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::network::Head;
use crate::reading::Reading;

/// The share of a window's pieces that are asked for, and how many of those are shown as `[MASK]`
/// and as a random piece. The rest are shown as they are.
const ASKED: f64 = 0.15;
const MASKED: f64 = 0.8;
const SWAPPED: f64 = 0.1;

/// A window with at least one word piece.
pub(crate) struct Example {
    /// The ids of all windows, on disk if the corpus is streamed.
    store: Arc<Store<u32>>,
    range: Range<usize>,
    pub class: i64,
}

impl Example {
    pub fn ids(&self) -> Vec<i64> {
        self.store[self.range.clone()].iter().map(|&id| id.into()).collect()
    }

    pub fn tokens(&self) -> usize {
        self.range.len()
    }
    /// The windows to train on, and those of the authors who are held out for validation.
    pub fn of(
        view: &View,
        targets: &[usize],
        reading: &Reading,
        validation: f64,
        context: &Context,
    ) -> Result<[Vec<Self>; 2]> {
        let split = (validation > 0.0)
            .then(|| held_out_slice(targets, &view.groups(), validation, context.seed()));
        let (held_out, mut sides) = (
            split.transpose()?.map(|split| split.test).unwrap_or_default(),
            [Vec::new(), Vec::new()],
        );
        let mut store =
            if context.holds(view) { StoreBuilder::in_memory() } else { StoreBuilder::on_disk()? };
        let (mut windows, mut first_row) = (Vec::new(), 0);
        Texts::in_batches(view, context, |_, texts| {
            for window in reading.of_texts(texts).into_iter().filter(|window| !window.is_empty()) {
                let start = store.push(&Vec::from_iter(window.ids.iter().map(|&id| id as u32)))?;
                windows.push((first_row + window.row, start..start + window.ids.len()));
            }
            first_row += texts.len();
            Ok(())
        })?;
        let store = Arc::new(store.finish()?);
        for (row, range) in windows {
            sides[usize::from(held_out.binary_search(&row).is_ok())].push(Self {
                store: store.clone(),
                range,
                class: targets[row] as i64,
            });
        }
        if sides[0].is_empty() {
            return Err(nli_core::Error::data(
                "all of BERT's training texts are empty; check that the right column is read as the text",
            ));
        }
        Ok(sides)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Objective {
    Classes(usize),
    MaskedWords { mask: i64, vocabulary: i64 },
}

pub(super) struct Question {
    pub ids: Vec<i64>,
    /// A position, and the class or the piece that is right for it.
    pub answers: Vec<(usize, i64)>,
}

impl Objective {
    pub(super) fn head(self) -> Head {
        if let Self::Classes(classes) = self { Head::Classes(classes) } else { Head::MaskedWords }
    }

    pub(super) fn question(self, example: &Example, random: &mut ChaCha8Rng) -> Question {
        let mut ids = example.ids();
        let Self::MaskedWords { mask, vocabulary } = self else {
            return Question { ids, answers: vec![(0, example.class)] };
        };
        let pieces = ids.len() - 2;
        let asked = rand::seq::index::sample(
            random,
            pieces,
            ((ASKED * pieces as f64).round() as usize).max(1),
        );
        let hide = |piece: usize| {
            let shown = match random.random::<f64>() {
                draw if draw < MASKED => mask,
                draw if draw < MASKED + SWAPPED => random.random_range(0..vocabulary),
                _ => ids[piece + 1],
            };
            (piece + 1, std::mem::replace(&mut ids[piece + 1], shown))
        };
        let answers = asked.into_iter().map(hide).collect();
        Question { ids, answers }
    }
}

/// The rows of a pass that are asked for, and what is right for each.
pub(super) fn answers(questions: &[Question]) -> (Vec<i64>, Vec<i64>) {
    let firsts = questions
        .iter()
        .scan(0, |end, question| Some(std::mem::replace(end, *end + question.ids.len())));
    questions
        .iter()
        .zip(firsts)
        .flat_map(|(question, first)| {
            question.answers.iter().map(move |(at, right)| ((first + at) as i64, *right))
        })
        .unzip()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn masking_follows_the_published_shares_and_spares_the_frame() {
        let mut store = StoreBuilder::in_memory();
        store.push(&Vec::from_iter(1..=10_002)).unwrap();
        let (example, objective) = (
            Example { store: store.finish().unwrap().into(), range: 0..10_002, class: 0 },
            Objective::MaskedWords { mask: 0, vocabulary: 1 << 40 },
        );
        let Question { ids, answers } =
            objective.question(&example, &mut ChaCha8Rng::seed_from_u64(1));
        assert!(
            answers.iter().all(|&(at, right)| (1..=10_000).contains(&at) && right == at as i64 + 1)
        );
        let (masked, changed) = (
            ids.iter().filter(|&&id| id == 0).count(),
            ids.iter().zip(&example.ids()).filter(|(a, b)| a != b).count(),
        );
        assert!(
            answers.len() == 1500 && masked.abs_diff(1200) < 50 && changed.abs_diff(1350) < 40,
            "{masked} {changed}"
        );
    }
}
