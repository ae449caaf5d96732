use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Serialize;

use crate::confusion::Tally;

const RESAMPLES: usize = 1000;

/// The middle 95% of a figure when the test authors are drawn again, with replacement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The 2.5th percentile.
    pub low: f64,
    /// The 97.5th percentile.
    pub high: f64,
}

impl Interval {
    pub(crate) fn of(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        Self { low: values[RESAMPLES / 40], high: values[RESAMPLES - 1 - RESAMPLES / 40] }
    }
}

/// Accuracy and macro-F1 in each resample of the authors. Each author has pairs of a true class and an
/// answer. The same seed draws the same authors.
pub(crate) fn resampled(
    authors: &[Vec<(usize, usize)>],
    classes: usize,
    seed: u64,
) -> (Vec<f64>, Vec<f64>) {
    let resample = |number: usize| {
        let (mut random, mut tally) = (ChaCha8Rng::seed_from_u64(seed), Tally::new(classes));
        random.set_stream(number as u64);
        for _ in 0..authors.len() {
            let drawn = &authors[random.random_range(0..authors.len())];
            drawn.iter().for_each(|&(gold, answer)| tally.add(gold, answer, 1));
        }
        (tally.accuracy(), tally.macro_f1())
    };
    (0..RESAMPLES).into_par_iter().map(resample).unzip()
}

/// The intervals of accuracy and macro-F1.
pub(crate) fn intervals(
    authors: &[Vec<(usize, usize)>],
    classes: usize,
    seed: u64,
) -> (Interval, Interval) {
    let (accuracies, f1s) = resampled(authors, classes, seed);
    (Interval::of(accuracies), Interval::of(f1s))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_width_follows_the_authors_and_not_the_texts() {
        let half_width = |authors: usize, texts: usize| {
            let authors: Vec<_> = (0..authors).map(|author| vec![(0, author % 2); texts]).collect();
            let accuracy = intervals(&authors, 2, 0).0;
            (accuracy.high - accuracy.low) / 2.0
        };
        assert!((half_width(400, 1) - 1.96 * 0.5 / 20.0).abs() < 0.008);
        assert!((half_width(100, 4) - 1.96 * 0.5 / 10.0).abs() < 0.016);
    }
}
