use nli_core::{Classifier, Matrix, Part, Result, ScoreKind};
use rayon::prelude::*;

use super::Ffnn;
use crate::algebra::gather;
use crate::{Settings, checks};

/// A trained network. Weights are laid out by input, then by output.
#[derive(Debug)]
pub(super) struct Network {
    /// For each column, its row of `hidden_weights`.
    pub inputs: Vec<u32>,
    pub hidden_weights: Vec<f32>,
    pub hidden_biases: Vec<f32>,
    pub output_weights: Vec<f32>,
    pub output_biases: Vec<f32>,
}

impl Network {
    pub fn load(part: &Part) -> Result<Self> {
        let network = Self {
            inputs: part.indices("inputs")?,
            hidden_weights: part.array("hidden_weights")?,
            hidden_biases: part.array("hidden_biases")?,
            output_weights: part.array("output_weights")?,
            output_biases: part.array("output_biases")?,
        };
        let (hidden, classes) = (network.hidden_biases.len(), network.classes());
        part.check(hidden > 0 && classes > 0 && network.output_weights.len() == hidden * classes)?;
        part.check(
            network.inputs.iter().all(|&at| (at as usize) < network.hidden_weights.len() / hidden),
        )?;
        Ok(network)
    }
}

impl Classifier for Network {
    fn classes(&self) -> usize {
        self.output_biases.len()
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Logits
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        checks::width(matrix, self.inputs.len())?;
        let mut logits = vec![0.0; matrix.height() * self.classes()];
        logits.par_chunks_mut(self.classes()).enumerate().with_min_len(16).for_each(
            |(row, logits)| {
                let mut row = matrix.row(row);
                let inputs: Vec<u32> =
                    row.columns.iter().map(|&at| self.inputs[at as usize]).collect();
                row.columns = &inputs;
                let mut hidden = vec![0.0; self.hidden_biases.len()];
                gather(row, &self.hidden_weights, &mut hidden);
                logits
                    .iter_mut()
                    .zip(&self.output_biases)
                    .for_each(|(logit, &bias)| *logit = bias.into());
                let outputs = self.output_weights.chunks_exact(logits.len());
                for ((sum, bias), weights) in hidden.iter().zip(&self.hidden_biases).zip(outputs) {
                    let active = (sum + bias).max(0.0);
                    logits
                        .iter_mut()
                        .zip(weights)
                        .for_each(|(logit, w)| *logit += f64::from(active * w));
                }
            },
        );
        Ok(logits)
    }

    fn save(&self) -> Result<Part> {
        Ok(Part::new(Ffnn::KIND, 1)
            .with_indices("inputs", &self.inputs)
            .with_array("hidden_weights", &self.hidden_weights)
            .with_array("hidden_biases", &self.hidden_biases)
            .with_array("output_weights", &self.output_weights)
            .with_array("output_biases", &self.output_biases))
    }
}
