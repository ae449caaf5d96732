//! Conformal prediction sets, calibrated for each label apart.

use nli_core::argmax;

#[derive(Clone, Debug)]
pub(crate) struct Sets {
    coverage: f64,
    /// The least probability with which each label gets in.
    thresholds: Vec<f64>,
}

impl Sets {
    /// `held_out` has the probabilities and the true class of texts that the model had not seen.
    pub fn new(held_out: &[(Vec<f64>, usize)], classes: usize, coverage: f64) -> Self {
        let mut own = vec![Vec::new(); classes];
        held_out
            .iter()
            .for_each(|(probabilities, target)| own[*target].push(probabilities[*target]));
        let threshold = |mut own: Vec<f64>| {
            own.sort_by(f64::total_cmp);
            // With too few texts to allow one miss, the label can never be ruled out.
            let misses = ((own.len() + 1) as f64 * (1.0 - coverage) + 1e-9) as usize;
            misses.min(own.len()).checked_sub(1).map_or(0.0, |last| own[last])
        };
        Self { coverage, thresholds: own.into_iter().map(threshold).collect() }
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

    fn sets(coverage: f64) -> Sets {
        let second =
            (1..20).map(|n| (vec![1.0 - f64::from(n) / 20.0, f64::from(n) / 20.0, 0.0], 1));
        let first = std::iter::repeat_n((vec![0.9, 0.1, 0.0], 0), 30);
        Sets::new(&first.chain(second).collect::<Vec<_>>(), 3, coverage)
    }

    #[test]
    fn a_threshold_allows_the_stated_share_of_misses() {
        assert_eq!(sets(0.9).thresholds, [0.9, 0.1, 0.0]);
        assert_eq!(sets(0.99).thresholds, [0.0; 3]);
    }

    #[test]
    fn a_set_has_the_best_label_and_every_label_too_rare_to_rule_out() {
        assert_eq!(sets(0.9).of(&[0.85, 0.05, 0.1], false), [0, 2]);
        assert_eq!(sets(0.9).of(&[0.3, 0.7, 0.0], false), [1, 2]);
        assert_eq!(sets(0.9).of(&[0.3, 0.7, 0.0], true), [1, 0, 2]);
    }
}
