//! Accuracy within kinds of texts, and how it follows confidence.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::confusion::ratio;
use crate::outcome::Case;
use crate::probabilities::{BINS, bin};
use crate::report::{Share, shares};

pub(crate) const FIELDS: [&str; 3] = ["level", "topic", "corpus"];
const LENGTH_BANDS: usize = 5;
/// A field with more values than this shows only its commonest.
const MOST_VALUES: usize = 20;

/// The answers whose probability lies in one tenth of the range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reliability {
    /// Their mean probability.
    pub confidence: f64,
    /// The share that are right.
    pub accuracy: f64,
    /// Their number.
    pub documents: usize,
}

pub(crate) fn reliability(answers: &[(f64, bool)]) -> Vec<Reliability> {
    let of = |number: usize| {
        let own =
            Vec::from_iter(answers.iter().filter(|(confidence, _)| bin(*confidence) == number));
        let confidence =
            own.iter().map(|(confidence, _)| confidence).sum::<f64>() / own.len() as f64;
        Reliability {
            confidence,
            accuracy: ratio(own.iter().filter(|(_, is_right)| *is_right).count(), own.len()),
            documents: own.len(),
        }
    };
    (0..BINS).map(of).filter(|bin| bin.documents > 0).collect()
}

/// By `length`, and by each of the [`FIELDS`] that has several values.
pub(crate) fn accuracy_by(cases: &[Case]) -> BTreeMap<String, Vec<Share>> {
    let mut all = BTreeMap::from([("length".to_owned(), by_length(cases))]);
    for (at, field) in FIELDS.into_iter().enumerate() {
        let mut values =
            shares(cases.iter().filter_map(|case| {
                Some((case.fields[at].as_deref()?, case.prediction.is_right()))
            }));
        values.sort_by_key(|share| std::cmp::Reverse(share.documents));
        values.truncate(MOST_VALUES);
        values.sort_by(|a, b| a.name.cmp(&b.name));
        all.extend((values.len() > 1).then(|| (field.to_owned(), values)));
    }
    all
}

/// Bands with about as many texts each.
fn by_length(cases: &[Case]) -> Vec<Share> {
    let mut sorted =
        Vec::from_iter(cases.iter().map(|case| (case.words, case.prediction.is_right())));
    sorted.sort_unstable();
    let band = |words: usize| {
        sorted.partition_point(|(other, _)| *other < words) * LENGTH_BANDS / sorted.len()
    };
    let share = |own: &[(usize, bool)]| Share {
        name: match (own[0].0, own[own.len() - 1].0) {
            (least, most) if least == most => format!("{least} words"),
            (least, most) => format!("{least} to {most} words"),
        },
        accuracy: ratio(own.iter().filter(|(_, is_right)| *is_right).count(), own.len()),
        documents: own.len(),
    };
    sorted.chunk_by(|a, b| a.0 == b.0 || band(a.0) == band(b.0)).map(share).collect()
}
