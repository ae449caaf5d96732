//! A feed-forward network with one hidden layer.

mod adam;
mod network;
mod training;

use std::sync::Arc;

use nli_core::{Classifier, Context, Estimator, Examples, Registry, Result, ScoreKind, Spec};
use serde::{Deserialize, Serialize};

use self::network::Network;
use crate::{Settings, checks};

/// One hidden layer of ReLU units and a softmax, trained by Adam on the log-loss.
///
/// The defaults are those of scikit-learn's `MLPClassifier`, which Steinbakken and Gambäck used.
/// Columns that are equal in every training row share their weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Ffnn {
    hidden: usize,
    learning_rate: f64,
    alpha: f64,
    batch_size: usize,
    epochs: usize,
    tolerance: f64,
    patience: usize,
}

impl Default for Ffnn {
    fn default() -> Self {
        Self {
            hidden: 100,
            learning_rate: 1e-3,
            alpha: 1e-4,
            batch_size: 200,
            epochs: 200,
            tolerance: 1e-4,
            patience: 10,
        }
    }
}

impl Ffnn {
    /// 100 hidden units, batches of 200 and at most 200 epochs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of hidden units.
    pub fn hidden(self, hidden: usize) -> Self {
        Self { hidden, ..self }
    }

    /// Sets Adam's learning rate.
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    /// Sets the L2 penalty.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the number of rows in a step.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Sets the most passes over the rows.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Stops once more than `patience` epochs in a row gain less than `tolerance` in training loss.
    pub fn stop_after(self, patience: usize, tolerance: f64) -> Self {
        Self { patience, tolerance, ..self }
    }
}

impl Settings for Ffnn {
    const KIND: &'static str = "ffnn";

    fn check(&self) -> Result<()> {
        checks::at_least(1, "hidden", self.hidden)?;
        checks::at_least(1, "batch_size", self.batch_size)?;
        checks::at_least(1, "epochs", self.epochs)?;
        checks::positive("learning_rate", self.learning_rate)?;
        let sound = |key, value: f64| {
            checks::require(value.is_finite() && value >= 0.0, key, "must be 0 or more")
        };
        sound("alpha", self.alpha).and(sound("tolerance", self.tolerance))
    }
}

impl Estimator for Ffnn {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Logits
    }

    fn bytes_per_column(&self, _: usize) -> u64 {
        checks::bytes::<f32>(&[self.hidden, 3])
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        self.check()?;
        Ok(Arc::new(training::train(self, examples, context)?))
    }
}

pub(crate) fn add_loader(registry: &mut Registry) {
    registry
        .add_loader::<dyn Classifier>(Ffnn::KIND, 1, |part, _| Ok(Arc::new(Network::load(part)?)));
}
