use nli_core::{Context, Error, Result, Spec};
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Checkpoint, Config};
use crate::device::Placement;
use crate::network::{Head, Layout};
use crate::reading::Reading;
use crate::{Device, Precision};

/// Which BERT to start from, how it reads texts, and where it runs.
///
/// A text that is too long for it is read in windows, with nothing left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Encoder {
    pub(crate) checkpoint: String,
    pub(crate) random_weights: bool,
    max_length: Option<usize>,
    overlap: usize,
    truncate: bool,
    device: Device,
    precision: Precision,
}

/// An [`Encoder`] whose files and device have been found.
pub(crate) struct Opened {
    pub config: Config,
    pub reading: Reading,
    pub placement: Placement,
    /// As it was asked for, which may be `Auto`.
    pub precision: Precision,
    checkpoint: Checkpoint,
    random_weights: bool,
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new("google-bert/bert-base-uncased")
    }
}

impl<S: Into<String>> From<S> for Encoder {
    fn from(checkpoint: S) -> Self {
        Self::new(checkpoint)
    }
}

impl Encoder {
    const KEYS: [&str; 7] = [
        "checkpoint",
        "random_weights",
        "max_length",
        "overlap",
        "truncate",
        "device",
        "precision",
    ];

    /// A folder as Transformers saves one, or else the name of a model on the Hugging Face hub.
    pub fn new(checkpoint: impl Into<String>) -> Self {
        let (device, precision) = Default::default();
        Self {
            checkpoint: checkpoint.into(),
            random_weights: false,
            max_length: None,
            overlap: 0,
            truncate: false,
            device,
            precision,
        }
    }

    /// Starts from seeded random weights, and takes only the sizes and vocabulary from the checkpoint.
    pub fn random_weights(self, random_weights: bool) -> Self {
        Self { random_weights, ..self }
    }

    /// Sets the tokens in a window, `[CLS]` and `[SEP]` included. By default it is the checkpoint's most.
    pub fn max_length(self, max_length: usize) -> Self {
        Self { max_length: Some(max_length), ..self }
    }

    /// Sets how many word pieces a window shares with the one before.
    pub fn overlap(self, overlap: usize) -> Self {
        Self { overlap, ..self }
    }

    /// Reads only as much of a text as fits into one window, as Steinbakken and Gambäck do.
    pub fn truncate(self, truncate: bool) -> Self {
        Self { truncate, ..self }
    }

    /// Sets the device.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Sets the precision.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The encoder in a recipe's table, and the rest of the table.
    pub(crate) fn from_spec(spec: &Spec) -> Result<(Self, Spec)> {
        let (own, others) = spec.split(&Self::KEYS);
        Ok((own.parse()?, others))
    }

    pub(crate) fn open(&self, context: &Context) -> Result<Opened> {
        let placement = Placement::new(self.device, self.precision)?;
        let checkpoint = Checkpoint::open(&self.checkpoint, !self.random_weights, context)?;
        let most = checkpoint.config.max_position_embeddings as usize;
        let length = self.max_length.unwrap_or(most);
        if !(3..=most).contains(&length) {
            return Err(Error::setting(
                "max_length",
                format!("must be from 3 to {most} for this checkpoint"),
            ));
        }
        if self.overlap > (length - 2) / 2 {
            return Err(Error::setting(
                "overlap",
                format!("must be at most half of a window's {} word pieces", length - 2),
            ));
        }
        let reading = Reading {
            tokeniser: checkpoint.tokeniser.clone(),
            pieces: length - 2,
            overlap: self.overlap,
            truncate: self.truncate,
        };
        Ok(Opened {
            config: checkpoint.config.clone(),
            reading,
            placement,
            precision: self.precision,
            checkpoint,
            random_weights: self.random_weights,
        })
    }
}

impl Opened {
    /// The weights to start from.
    pub fn weights(&self, head: Head, seed: u64) -> Result<(Layout, Vec<f32>)> {
        let layout = Layout::new(&self.config, head);
        let weights = if self.random_weights {
            layout.fresh(&self.config, seed, |_| true)
        } else {
            self.checkpoint.weights(&layout, seed)
        };
        Ok((layout, weights?))
    }
}
