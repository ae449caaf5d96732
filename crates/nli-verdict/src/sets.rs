//! Conformal prediction sets.

use nli_core::argmax;

/// No label may be missed more than this many times as often as all labels together may be.
const LABEL_LEEWAY: f64 = 1.5;

#[derive(Clone, Debug)]
pub(crate) struct Sets {
    coverage: f64,
    /// The least probability with which each label gets in.
    thresholds: Vec<f64>,
}

/// The highest threshold that a new value falls below at no more than the given rate.
fn threshold(mut values: Vec<f64>, miss_rate: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    // With too few texts to allow one miss, nothing can be ruled out.
    let misses = ((values.len() + 1) as f64 * miss_rate + 1e-9) as usize;
    misses.min(values.len()).checked_sub(1).map_or(0.0, |last| values[last])
}

impl Sets {
    /// `held_out` has the probabilities and the true class of texts that the model had not seen.
    ///
    /// The coverage holds over texts like those, and with `for_each_label` also within each label.
    pub fn new(
        held_out: &[(Vec<f64>, usize)],
        classes: usize,
        coverage: f64,
        for_each_label: bool,
    ) -> Self {
        // The likeliest label is always in, so it counts as above every threshold.
        let standing = |(row, target): &(Vec<f64>, usize)| {
            if argmax(row) == *target { 1.0 } else { row[*target] }
        };
        let mut own = vec![Vec::new(); classes];
        held_out.iter().for_each(|text| own[text.1].push(standing(text)));
        let leeway = if for_each_label { 1.0 } else { LABEL_LEEWAY };
        let by_label: Vec<f64> =
            own.into_iter().map(|own| threshold(own, leeway * (1.0 - coverage))).collect();

        let unless_in = |text: &(Vec<f64>, usize)| {
            if standing(text) > by_label[text.1] { 1.0 } else { standing(text) }
        };
        let overall = threshold(held_out.iter().map(unless_in).collect(), 1.0 - coverage);
        Self { coverage, thresholds: by_label.iter().map(|own| own.min(overall)).collect() }
    }

    /// The classes in the set, the likeliest first. That one is always in.
    ///
    /// The thresholds do not hold for a text shorter than those behind them. Its set also takes
    /// classes until their probabilities add up to the coverage.
    pub fn of(&self, probabilities: &[f64], is_short: bool) -> Vec<usize> {
        let mut classes = Vec::from_iter(0..probabilities.len());
        classes.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
        let (best, mut before) = (argmax(probabilities), 0.0);
        classes.retain(|&class| {
            let needed = is_short && before < self.coverage;
            before += probabilities[class];
            class == best || needed || probabilities[class] >= self.thresholds[class]
        });
        classes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first label is always right, the second has even chances, and the third has no texts.
    fn sets(coverage: f64, for_each_label: bool) -> Sets {
        let second =
            (1..20).map(|n| (vec![1.0 - f64::from(n) / 20.0, f64::from(n) / 20.0, 0.0], 1));
        let first = std::iter::repeat_n((vec![0.9, 0.1, 0.0], 0), 60);
        Sets::new(&first.chain(second).collect::<Vec<_>>(), 3, coverage, for_each_label)
    }

    #[test]
    fn a_threshold_allows_the_stated_share_of_misses() {
        assert_eq!(sets(0.9, true).thresholds, [1.0, 0.1, 0.0]);
        assert_eq!(sets(0.9, false).thresholds, [1.0, 0.15, 0.0]);
        assert_eq!(sets(0.995, false).thresholds, [0.0; 3]);
    }

    #[test]
    fn a_set_has_the_best_label_and_every_label_too_rare_to_rule_out() {
        assert_eq!(sets(0.9, true).of(&[0.85, 0.05, 0.1], false), [0, 2]);
        assert_eq!(sets(0.9, true).of(&[0.3, 0.7, 0.0], false), [1, 2]);
        assert_eq!(sets(0.9, true).of(&[0.3, 0.7, 0.0], true), [1, 0, 2]);
    }
}
