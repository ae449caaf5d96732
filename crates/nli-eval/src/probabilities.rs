//! How good probabilities are.

pub(crate) const BINS: usize = 10;

/// A probability of 0 for the truth counts as this, as it does in scikit-learn.
const LEAST: f64 = f64::EPSILON;

/// The mean negative logarithm of the probabilities given to the true labels.
pub(crate) fn log_loss(of_truth: &[f64]) -> f64 {
    of_truth.iter().map(|p| p.max(LEAST).ln().abs()).sum::<f64>() / of_truth.len().max(1) as f64
}

pub(crate) fn bin(confidence: f64) -> usize {
    ((confidence * BINS as f64) as usize).min(BINS - 1)
}

/// The mean gap between confidence and accuracy, over equal-width bins of confidence.
pub(crate) fn calibration_error(answers: &[(f64, bool)]) -> f64 {
    let mut gaps = [0.0; BINS];
    for &(confidence, is_right) in answers {
        gaps[bin(confidence)] += confidence - f64::from(is_right);
    }
    gaps.iter().map(|gap| gap.abs()).sum::<f64>() / answers.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_worked_examples() {
        assert!((log_loss(&[0.5, 0.125]) - 4f64.ln()).abs() < 1e-12);
        assert!(log_loss(&[0.0]).is_finite() && log_loss(&[1.0]).is_sign_positive());
        let answers = [(0.75, true), (0.75, false), (1.0, true), (0.45, true)];
        assert!((calibration_error(&answers) - (0.5 + 0.55) / 4.0).abs() < 1e-12);
    }
}
