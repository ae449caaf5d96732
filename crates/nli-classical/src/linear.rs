use std::sync::Arc;

use nli_core::{Classifier, Matrix, Part, Registry, Result, ScoreKind};
use rayon::prelude::*;

use crate::algebra::product;
use crate::checks;

const KIND: &str = "linear";

/// A weight for each feature and class, and a bias for each class.
#[derive(Debug)]
pub(crate) struct Linear {
    weights: Weights,
    biases: Vec<f64>,
    kind: ScoreKind,
}

#[derive(Debug)]
enum Weights {
    Full(Vec<f32>),
    /// For each feature an exponent of two, and then a multiple of that power for each class.
    Quantised(Vec<i8>),
}

impl Linear {
    pub fn new(weights: Vec<f32>, biases: Vec<f64>, kind: ScoreKind) -> Self {
        Self { weights: Weights::Full(weights), biases, kind }
    }

    /// Rounds each weight to one byte.
    pub fn quantised(self) -> Self {
        let Weights::Full(weights) = &self.weights else { return self };
        let classes = self.biases.len();
        let mut bytes = vec![0; weights.len() / classes * (classes + 1)];
        let features = bytes.par_chunks_mut(classes + 1).zip(weights.par_chunks(classes));
        features.with_min_len(1024).for_each(|(bytes, weights)| {
            let largest = weights.iter().fold(0.0f32, |largest, weight| largest.max(weight.abs()));
            // The power of two that puts the largest weight between 64 and 128.
            bytes[0] = ((largest.to_bits() >> 23) as i32 - 127 - 6).max(-120) as i8;
            let inverse = power_of_two(-bytes[0]);
            for (byte, weight) in bytes[1..].iter_mut().zip(weights) {
                *byte = (weight * inverse + 0.5f32.copysign(*weight)) as i8;
            }
        });
        Self { weights: Weights::Quantised(bytes), ..self }
    }

    pub fn load(part: &Part) -> Result<Self> {
        part.expect(KIND, 1)?;
        let (biases, kind): (Vec<f64>, _) = (part.array("biases")?, part.get("scores")?);
        let (weights, values, each) = if part.get("quantised")? {
            let bytes = part.array("weights")?;
            let values = bytes.len();
            (Weights::Quantised(bytes), values, biases.len() + 1)
        } else {
            let weights = part.array("weights")?;
            let values = weights.len();
            (Weights::Full(weights), values, biases.len())
        };
        part.check(!biases.is_empty() && values.is_multiple_of(each))?;
        Ok(Self { weights, biases, kind })
    }
}

fn power_of_two(exponent: i8) -> f32 {
    f32::from_bits(((i32::from(exponent) + 127).max(0) as u32) << 23)
}

fn quantised_product(matrix: &Matrix, bytes: &[i8], classes: usize) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.height() * classes];
    sums.par_chunks_mut(classes).enumerate().with_min_len(16).for_each(|(row, sums)| {
        for (column, value) in matrix.row(row).iter() {
            let bytes = &bytes[column * (classes + 1)..][..classes + 1];
            let factor = value * power_of_two(bytes[0]);
            sums.iter_mut()
                .zip(&bytes[1..])
                .for_each(|(sum, &byte)| *sum += factor * f32::from(byte));
        }
    });
    sums
}

impl Classifier for Linear {
    fn classes(&self) -> usize {
        self.biases.len()
    }

    fn score_kind(&self) -> ScoreKind {
        self.kind
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        let classes = self.classes();
        let sums = match &self.weights {
            Weights::Full(weights) => {
                checks::width(matrix, weights.len() / classes)?;
                product(matrix, weights, classes)
            }
            Weights::Quantised(bytes) => {
                checks::width(matrix, bytes.len() / (classes + 1))?;
                quantised_product(matrix, bytes, classes)
            }
        };
        Ok(sums
            .iter()
            .zip(self.biases.iter().cycle())
            .map(|(&sum, b)| f64::from(sum) + b)
            .collect())
    }

    fn slopes(&self, row: &Matrix, direction: &[f64]) -> Result<Vec<f64>> {
        self.score(row)?;
        let classes = self.classes();
        let slope = |column: usize| -> f64 {
            match &self.weights {
                Weights::Full(weights) => weights[column * classes..][..classes]
                    .iter()
                    .zip(direction)
                    .map(|(&w, d)| f64::from(w) * d)
                    .sum(),
                Weights::Quantised(bytes) => {
                    let bytes = &bytes[column * (classes + 1)..][..classes + 1];
                    f64::from(power_of_two(bytes[0]))
                        * bytes[1..]
                            .iter()
                            .zip(direction)
                            .map(|(&w, d)| f64::from(w) * d)
                            .sum::<f64>()
                }
            }
        };
        Ok(row.rows().take(1).flat_map(|row| row.iter()).map(|(column, _)| slope(column)).collect())
    }

    fn save(&self) -> Result<Part> {
        let part =
            Part::new(KIND, 1).with("scores", &self.kind)?.with_array("biases", &self.biases);
        match &self.weights {
            Weights::Full(weights) => part.with_array("weights", weights).with("quantised", &false),
            Weights::Quantised(bytes) => part.with_array("weights", bytes).with("quantised", &true),
        }
    }
}

pub(crate) fn add_loader(registry: &mut Registry) {
    registry.add_loader::<dyn Classifier>(KIND, 1, |part, _| Ok(Arc::new(Linear::load(part)?)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantised_weight_is_within_a_hundredth_of_its_features_largest() {
        let weights = vec![3.0e-5, -1.0e-5, 0.0, 0.0, 255.9, -100.0];
        let linear = Linear::new(weights.clone(), vec![0.0; 2], ScoreKind::Margins).quantised();
        let identity = Matrix::from_dense(&[1., 0., 0., 0., 1., 0., 0., 0., 1.], 3).unwrap();
        for (found, weights) in linear.score(&identity).unwrap().chunks(2).zip(weights.chunks(2)) {
            let bar = f64::from(weights[0]) / 100.0;
            assert!(found.iter().zip(weights).all(|(a, &b)| (a - f64::from(b)).abs() <= bar));
        }
    }
}
