//! All that a run needs to go on, in a file of the context's run folder.

use std::path::{Path, PathBuf};

use nli_core::{Part, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tch::Tensor;

use super::optimiser::Moments;
use super::{Example, TrainingLog};
use crate::fault::Fallible;
use crate::network::{Parameters, to_host};

const KIND: &str = "bert-training";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Standing {
    /// The steps taken.
    pub step: usize,
    /// The sum of the losses of this epoch's steps.
    pub loss: f64,
    pub is_finished: bool,
    pub log: TrainingLog,
}

pub(super) struct State {
    pub standing: Standing,
    pub parameters: Parameters,
    pub moments: Moments,
    /// The weights of the epoch with the least validation loss. Empty without validation.
    pub best: Vec<f32>,
}

/// The file for a run. Its name stands for all that the result depends on.
pub(super) fn path(
    folder: &Path,
    settings: &str,
    weights: &[f32],
    sides: [&[Example]; 2],
) -> Result<PathBuf> {
    let mut hash = Sha256::new_with_prefix(settings).chain_update(bytemuck::cast_slice(weights));
    for (side, examples) in (0..).zip(sides) {
        for example in examples {
            hash.update(bytemuck::cast_slice(&[side, example.class, example.tokens() as i64]));
            hash.update(bytemuck::cast_slice(&example.ids()));
        }
    }
    let path = folder.join(format!(
        "bert-{}.state",
        String::from_iter(hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")))
    ));
    nli_core::check_writable(&path).map(|()| path)
}

impl State {
    pub fn save(&self, path: &Path) -> Fallible<()> {
        let mut part = Part::new(KIND, 1)
            .with("standing", &self.standing)?
            .with_array("weights", &to_host(&self.parameters.master)?);
        if !self.standing.is_finished {
            part = part
                .with_array("mean", &to_host(&self.moments.mean)?)
                .with_array("best", &self.best);
            part = part.with_array("square", &to_host(&self.moments.square)?);
        }
        Ok(part.write_file(path)?)
    }

    pub fn restore(&mut self, path: &Path) -> Fallible<()> {
        let part = Part::read_file(path)?;
        part.expect(KIND, 1).map_err(|error| error.in_file(path))?;
        self.standing = part.get("standing")?;
        self.set_weights(&part.array("weights")?)?;
        if !self.standing.is_finished {
            self.moments.mean.f_copy_(&Tensor::f_from_slice(&part.array::<f32>("mean")?)?)?;
            self.moments.square.f_copy_(&Tensor::f_from_slice(&part.array::<f32>("square")?)?)?;
            self.best = part.array("best")?;
        }
        Ok(())
    }

    pub fn set_weights(&mut self, weights: &[f32]) -> Fallible<()> {
        self.parameters.master.f_copy_(&Tensor::f_from_slice(weights)?)?;
        self.parameters.refresh()
    }
}
