//! The vocabulary of a streamed corpus, counted a batch at a time in a table of bounded size.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use nli_core::{Context, Result, View};
use nli_text::Texts;
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::counts::{Counts, Piece};
use crate::features::Settings;
use crate::selection::{Statistics, Usage};
use crate::sequences::Sequences;
use crate::vocabulary::{Vocabulary, offsets};
use crate::{Extractor, Units, Weighting};

const SHARDS: usize = 32;

/// An n-gram's size, and then each unit's name after a 0. The bytes of names are raised by 1, which
/// UTF-8 leaves room for, so keys sort as the columns do.
type Key = SmallVec<[u8; 24]>;

#[derive(Clone, Copy, Default)]
struct Tally {
    spread: u32,
    most: u32,
    total: f32,
}

struct Census {
    shards: Vec<HashMap<Key, Tally>>,
    /// N-grams in up to this many texts have been dropped at some time.
    pruned: u32,
}

fn key(sequences: &Sequences, position: u32, size: usize) -> Key {
    let mut key = Key::from_slice(&[size as u8]);
    for &symbol in sequences.gram(position, size) {
        key.push(0);
        key.extend(sequences.names[symbol as usize - 1].bytes().map(|byte| byte + 1));
    }
    key
}

impl Census {
    fn add(&mut self, counts: &Counts, settings: &Settings) {
        let texts = Vec::from_iter(0..counts.sequences.texts());
        let deal = |piece: &Piece| {
            let (usage, mut dealt) =
                (Usage::new(piece, &texts, settings), vec![Vec::new(); SHARDS]);
            for (term, &position) in piece.examples.iter().enumerate() {
                let key = key(&counts.sequences, position, piece.size);
                let tally = Tally {
                    spread: usage.spread[term],
                    most: usage.most.get(term).copied().unwrap_or(0),
                    total: usage.totals.get(term).copied().unwrap_or(0.0),
                };
                dealt[FixedState::default().hash_one(&key) as usize % SHARDS].push((key, tally));
            }
            dealt
        };
        let dealt: Vec<_> = counts.pieces.par_iter().map(deal).collect();
        self.shards.par_iter_mut().enumerate().for_each(|(number, shard)| {
            for (key, new) in dealt.iter().flat_map(|piece| &piece[number]) {
                let old = shard.entry(key.clone()).or_default();
                *old = Tally {
                    spread: old.spread + new.spread,
                    most: old.most.max(new.most),
                    total: old.total + new.total,
                };
            }
        });
    }

    fn len(&self) -> usize {
        self.shards.iter().map(HashMap::len).sum()
    }

    /// Drops the rarest n-grams until at most `terms` are left.
    fn prune(&mut self, terms: usize) {
        let mut least = 0;
        while self.len() > terms {
            least += 1 + least / 4;
            self.shards
                .par_iter_mut()
                .for_each(|shard| shard.retain(|_, tally| tally.spread > least));
        }
        self.pruned = self.pruned.max(least);
    }

    /// The n-grams that the settings keep, in the order of their columns.
    fn kept(self, settings: &Settings) -> Vec<(Key, Tally)> {
        let all = self.shards.into_iter().flatten();
        let mut kept =
            Vec::from_iter(all.filter(|(_, tally)| tally.spread as usize >= settings.min_df));
        if let Some(cap) = settings.max_terms.filter(|&cap| cap < kept.len()) {
            kept.select_nth_unstable_by(cap, |a, b| {
                b.1.total.total_cmp(&a.1.total).then_with(|| a.0.cmp(&b.0))
            });
            kept.truncate(cap);
        }
        kept.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
        kept
    }
}

/// The same n-grams as a fit in memory would choose, unless there are over `most_terms`.
/// It also says whether any were pruned.
pub(crate) fn vocabulary(
    extractor: &dyn Extractor,
    settings: &Settings,
    most_terms: usize,
    view: &View,
    context: &Context,
) -> Result<(Vocabulary, Statistics, bool)> {
    let mut census = Census { shards: vec![HashMap::default(); SHARDS], pruned: 0 };
    let each_batch = Settings { min_df: 1, ..settings.clone() };
    Texts::in_batches(view, context, |_, texts| {
        let counts =
            Counts::new(Arc::new(Sequences::new(extractor, texts)?), each_batch.plan(false));
        census.add(&counts, &each_batch);
        if census.len() > most_terms {
            census.prune(most_terms * 3 / 4);
        }
        Ok(())
    })?;
    let (was_pruned, kept) = (census.pruned > 0, census.kept(settings));

    let (mut units, mut positions) = (Units::new(), vec![Vec::new(); settings.n.max + 1]);
    let mut statistics = Statistics::default();
    for (key, tally) in kept {
        positions[usize::from(key[0])].push(units.symbols.len() as u32);
        for name in key[2..].split(|&byte| byte == 0) {
            units.push(
                &String::from_utf8_lossy(&Key::from_iter(name.iter().map(|byte| byte - 1))),
                0..0,
            );
        }
        statistics.spread.push(tally.spread);
        statistics
            .most
            .extend((settings.weighting == Weighting::Occurrences).then_some(tally.most));
    }
    statistics.size_ends =
        offsets(settings.n.iter().map(|size| positions[size].len() as u32)).split_off(1);
    let sequences = Sequences::joined(vec![(units, Vec::new())])?;
    Ok((
        Vocabulary::new(&sequences, settings.n, |size| positions[size].iter().copied()),
        statistics,
        was_pruned,
    ))
}
