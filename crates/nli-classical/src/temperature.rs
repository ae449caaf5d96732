use std::sync::Arc;

use nli_core::{Classifier, Context, Error, Estimator, Examples, Result, ScoreKind, Spec};
use serde::{Deserialize, Serialize};

use crate::linear::Linear;
use crate::logistic::log_loss_gradient;
use crate::minimise::minimise;
use crate::{Settings, checks};

/// Keeps the weights finite where the scores separate the classes, and is too weak to matter else.
const WEIGHT_PENALTY: f64 = 0.05;

/// Calibration: a softmax over other models' scores, with one positive weight for each model and
/// one bias for each class.
///
/// Its columns are the scores of one model for every class, then those of the next. With so few
/// parameters it is a safe meta-classifier on the smallest corpora.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Temperature {
    bias_penalty: f64,
}

impl Default for Temperature {
    fn default() -> Self {
        Self { bias_penalty: 0.1 }
    }
}

impl Temperature {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the L2 penalty on the biases, against a log-loss that is summed over the rows.
    pub fn bias_penalty(self, bias_penalty: f64) -> Self {
        Self { bias_penalty }
    }
}

impl Settings for Temperature {
    const KIND: &'static str = "temperature";

    fn check(&self) -> Result<()> {
        checks::positive("bias_penalty", self.bias_penalty)
    }
}

/// Takes each row's mean off each model's scores, and divides them by their spread, which it gives.
fn standardise(scores: &mut [f64], models: usize, classes: usize) -> Vec<f64> {
    let (mut spreads, each) = (vec![0.0; models], (scores.len() / models) as f64);
    for (at, scores) in scores.chunks_exact_mut(classes).enumerate() {
        let mean = scores.iter().sum::<f64>() / classes as f64;
        scores.iter_mut().for_each(|score| *score -= mean);
        spreads[at % models] += scores.iter().map(|score| score * score).sum::<f64>() / each;
    }
    spreads
        .iter_mut()
        .for_each(|spread| *spread = if *spread > 1e-12 { spread.sqrt() } else { 1.0 });
    for (at, scores) in scores.chunks_exact_mut(classes).enumerate() {
        scores.iter_mut().for_each(|score| *score /= spreads[at % models]);
    }
    spreads
}

impl Estimator for Temperature {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Logits
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        self.check()?;
        let (width, classes) = (examples.matrix().width(), examples.classes());
        if width == 0 || !width.is_multiple_of(classes) {
            return Err(Error::data(format!(
                "temperature needs scores for all {classes} classes from each model, but has \
                 {width} columns; use it as the meta-classifier of a stack"
            )));
        }
        let (models, rows) = (width / classes, examples.len() as f64);
        let mut scores = examples.matrix().to_dense();
        let spreads = standardise(&mut scores, models, classes);

        // A weight is the square of its parameter, and so cannot turn a model's ranking round.
        let cost = |point: &[f64], gradient: &mut [f64]| {
            let ((roots, biases), mut loss) = (point.split_at(models), 0.0);
            let mut logits = vec![0.0; classes];
            for (row, &target) in scores.chunks_exact(width).zip(examples.targets()) {
                logits.copy_from_slice(biases);
                for (scores, root) in row.chunks_exact(classes).zip(roots) {
                    logits.iter_mut().zip(scores).for_each(|(logit, x)| *logit += root * root * x);
                }
                loss += log_loss_gradient(&mut logits, target);
                for (model, scores) in row.chunks_exact(classes).enumerate() {
                    let slope: f64 = scores.iter().zip(&logits).map(|(x, error)| x * error).sum();
                    gradient[model] += 2.0 * roots[model] * slope;
                }
                gradient[models..].iter_mut().zip(&logits).for_each(|(sum, error)| *sum += error);
            }
            for (model, root) in roots.iter().enumerate() {
                loss += 0.5 * WEIGHT_PENALTY * root.powi(4);
                gradient[model] += 2.0 * WEIGHT_PENALTY * root.powi(3);
            }
            for (slope, bias) in gradient[models..].iter_mut().zip(biases) {
                loss += 0.5 * self.bias_penalty * bias * bias;
                *slope += self.bias_penalty * bias;
            }
            gradient.iter_mut().for_each(|slope| *slope /= rows);
            loss / rows
        };
        let mut start = vec![(1.0 / models as f64).sqrt(); models];
        start.resize(models + classes, 0.0);
        let point = minimise(start, 1e-6, 200, context, cost)?;

        let mut weights = vec![0.0; width * classes];
        for column in 0..width {
            let model = column / classes;
            weights[column * classes + column % classes] =
                (point[model].powi(2) / spreads[model]) as f32;
        }
        Ok(Arc::new(Linear::new(weights, point[models..].to_vec(), ScoreKind::Logits)))
    }
}
