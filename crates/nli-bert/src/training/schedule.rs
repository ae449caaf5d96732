use nli_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Optimiser;

/// How BERT is trained. The defaults are those of Steinbakken and Gambäck.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Schedule {
    pub(super) epochs: usize,
    pub(super) batch_size: usize,
    learning_rate: f64,
    warmup: f64,
    pub(super) weight_decay: f64,
    pub(super) optimiser: Optimiser,
    pub(super) dropout: Option<f64>,
    pub(crate) validation: f64,
    pub(super) patience: usize,
    pub(super) pass_tokens: Option<usize>,
    pub(super) save_seconds: u64,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            epochs: 5,
            batch_size: 16,
            learning_rate: 3e-5,
            warmup: 0.1,
            weight_decay: 0.01,
            optimiser: Optimiser::BertAdam,
            dropout: None,
            validation: 0.0,
            patience: 2,
            pass_tokens: None,
            save_seconds: 600,
        }
    }
}

impl Schedule {
    /// Five epochs of batches of 16, with BertAdam at a rate of 3e-5.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of epochs.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Sets the windows in each update. It need not fit in memory; see [`pass_tokens`](Self::pass_tokens).
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Sets the highest rate. It rises to that from 0, and then falls evenly to 0.
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    /// Sets the share of the steps in which the rate rises, which is 0.1 by default.
    pub fn warmup(self, warmup: f64) -> Self {
        Self { warmup, ..self }
    }

    /// Sets the decay of all weights but biases and norms, which is 0.01 by default.
    pub fn weight_decay(self, weight_decay: f64) -> Self {
        Self { weight_decay, ..self }
    }

    /// Sets the optimiser.
    pub fn optimiser(self, optimiser: Optimiser) -> Self {
        Self { optimiser, ..self }
    }

    /// Sets every dropout rate, in place of the checkpoint's.
    pub fn dropout(self, dropout: f64) -> Self {
        Self { dropout: Some(dropout), ..self }
    }

    /// Holds out about this share of the texts, by author, and keeps the epoch with the least loss on them.
    pub fn validation(self, validation: f64) -> Self {
        Self { validation, ..self }
    }

    /// Stops after so many epochs without a lower validation loss, which is 2 by default.
    pub fn patience(self, patience: usize) -> Self {
        Self { patience, ..self }
    }

    /// Sets the tokens that go through the network at once. A batch's gradient is added up over
    /// such passes, so this sets the memory and leaves the method as it is.
    pub fn pass_tokens(self, pass_tokens: usize) -> Self {
        Self { pass_tokens: Some(pass_tokens), ..self }
    }

    /// Sets how often the state goes to the context's run folder, which is every 600 s by default.
    pub fn save_seconds(self, save_seconds: u64) -> Self {
        Self { save_seconds, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let rules = [
            ("epochs", self.epochs <= 100_000, "at most 100000"),
            ("batch_size", self.batch_size > 0, "at least 1"),
            (
                "learning_rate",
                self.learning_rate > 0.0 && self.learning_rate.is_finite(),
                "above 0, such as 3e-5",
            ),
            ("warmup", (0.0..=1.0).contains(&self.warmup), "from 0 to 1"),
            ("weight_decay", (0.0..=1.0).contains(&self.weight_decay), "from 0 to 1"),
            (
                "dropout",
                self.dropout.is_none_or(|rate| (0.0..1.0).contains(&rate)),
                "from 0 to below 1",
            ),
            ("validation", (0.0..=0.5).contains(&self.validation), "from 0 to 0.5"),
            ("patience", self.patience > 0, "at least 1"),
        ];
        rules
            .iter()
            .find(|(_, holds, _)| !holds)
            .map_or(Ok(()), |(key, _, rule)| Err(Error::setting(*key, format!("must be {rule}"))))
    }

    /// The rate of a step, counted from 0.
    pub(super) fn rate(&self, step: usize, steps: usize) -> f64 {
        let rising = (steps as f64 * self.warmup + 1e-9) as usize;
        let (part, whole) =
            if step < rising { (step, rising) } else { (steps - step, steps - rising) };
        self.learning_rate * part as f64 / whole as f64
    }
}
