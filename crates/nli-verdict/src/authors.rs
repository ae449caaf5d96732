//! One answer from several texts of one author.

use nli_core::{TrackRecord, rows_by_group, softmax};

/// The overlap that is assumed where too few training authors wrote several texts.
const USUAL_OVERLAP: f64 = 0.5;
const ENOUGH_AUTHORS: usize = 20;

/// Adds up the evidence of texts, less the share that they have in common.
#[derive(Clone, Debug)]
pub(crate) struct Pooling {
    /// 0 if an author's texts are independent, and 1 if each only repeats the others.
    overlap: f64,
}

impl Pooling {
    /// Chooses the overlap with the least log-loss on the record's authors.
    pub fn new(record: Option<&TrackRecord>, priors: &[f64]) -> Self {
        let rows: Vec<_> = record.into_iter().flat_map(TrackRecord::rows).collect();
        let authors = rows_by_group(&Vec::from_iter(rows.iter().map(|row| row.2)));
        let texts_of = |own: &Vec<usize>| {
            let widened = |&row: &usize| rows[row].0.iter().copied().map(f64::from).collect();
            (own.iter().map(widened).collect(), rows[own[0]].1)
        };
        let authors: Vec<(Vec<Vec<f64>>, usize)> =
            authors.iter().filter(|own| own.len() > 1).map(texts_of).collect();
        let loss = |overlap: f64| -> f64 {
            let pooled =
                authors.iter().map(|(texts, target)| Self { overlap }.pool(texts, priors)[*target]);
            pooled.map(|probability| -probability.max(1e-9).ln()).sum()
        };
        let tried =
            (0..=10).map(|tenths| f64::from(tenths) / 10.0).map(|overlap| (loss(overlap), overlap));
        let best =
            tried.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| authors.len() >= ENOUGH_AUTHORS);
        Self { overlap: best.map_or(USUAL_OVERLAP, |(_, overlap)| overlap) }
    }

    /// The probabilities for the author of texts with these.
    pub fn pool(&self, texts: &[Vec<f64>], priors: &[f64]) -> Vec<f64> {
        let weight = 1.0 / (1.0 + (texts.len() as f64 - 1.0) * self.overlap);
        let logit = |(class, prior): (usize, &f64)| {
            let evidence: f64 =
                texts.iter().map(|text| (text[class].max(1e-12) / prior).ln()).sum();
            prior.ln() + weight * evidence
        };
        let mut logits: Vec<f64> = priors.iter().enumerate().map(logit).collect();
        softmax(&mut logits);
        logits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_adds_up_as_far_as_the_texts_are_independent() {
        let first =
            |overlap, texts| Pooling { overlap }.pool(&vec![vec![0.5, 0.5]; texts], &[0.2, 0.8])[0];
        assert!((first(0.0, 2) - 0.8).abs() < 1e-9);
        assert!((first(1.0, 2) - 0.5).abs() < 1e-9);
        assert!((first(0.3, 1) - 0.5).abs() < 1e-9);
    }
}
