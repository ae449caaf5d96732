use std::sync::{Mutex, PoisonError};

use nli_core::{Context, Part, Result};

use crate::checkpoint::Config;
use crate::device::Placement;
use crate::fault::Fallible;
use crate::network::{Head, Layout, Network, Noise, Parameters, Pass, runs, to_host};
use crate::reading::Reading;
use crate::{Device, Precision};

const GPU_PASS_TOKENS: usize = 16_384;

/// A network whose weights no longer change. Any number of threads may use it at once.
#[derive(Debug)]
pub(crate) struct Scorer {
    pub config: Config,
    pub reading: Reading,
    /// A tensor is not `Sync`, so each caller takes handles of its own.
    parameters: Mutex<Parameters>,
}

/// What the head gives for each window.
pub(crate) fn outputs(
    config: &Config,
    parameters: &Parameters,
    windows: &[&[i64]],
    context: &Context,
) -> Fallible<Vec<Vec<f32>>> {
    let (network, placement) = (Network::new(config, parameters, false)?, parameters.placement);
    // Alone, a window gets the very same sums in any company, and a CPU loses little by that.
    let passes = runs(
        windows.iter().map(|ids| ids.len()),
        if placement.is_cpu() { 0 } else { GPU_PASS_TOKENS },
    );
    let (task, mut rows) = (context.task("scoring", passes.len()), Vec::new());
    for run in passes {
        context.check_cancelled()?;
        let output = network.forward(
            &Pass::new(&windows[run.clone()], placement.torch())?,
            None,
            &mut Noise::off(),
        )?;
        let values = to_host(&output.rows)?;
        rows.extend(values.chunks(values.len() / run.len()).map(Vec::from));
        task.advance();
    }
    Ok(rows)
}

/// The sizes, the reading and the flat weights in a saved part.
pub(crate) fn saved(part: &Part, head: Head) -> Result<(Config, Reading, Vec<f32>)> {
    let (config, reading, weights): (Config, _, _) =
        (part.get("config")?, Reading::load(part)?, part.array("weights")?);
    part.check(config.objection().is_none() && reading.tokeniser.fits(&config))?;
    part.check(reading.pieces.saturating_add(2) <= config.max_position_embeddings as usize)?;
    part.check(Layout::new(&config, head).total() == weights.len() as i64)?;
    Ok((config, reading, weights))
}

impl Scorer {
    pub fn new(config: Config, reading: Reading, parameters: Parameters) -> Self {
        Self { config, reading, parameters: parameters.into() }
    }

    pub fn parameters(&self) -> Parameters {
        self.parameters.lock().unwrap_or_else(PoisonError::into_inner).share()
    }

    pub fn outputs(&self, windows: &[&[i64]], context: &Context) -> Result<Vec<Vec<f32>>> {
        let parameters = self.parameters();
        parameters.placement.announce(context);
        Ok(outputs(&self.config, &parameters, windows, context)?)
    }

    pub fn save(&self, part: Part) -> Result<Part> {
        let parameters = self.parameters();
        let part = part
            .with("config", &self.config)?
            .with("precision", &parameters.placement.precision)?;
        self.reading.save(part.with_array("weights", &to_host(&parameters.master)?))
    }

    pub fn load(part: &Part, head: Head, device: Device, precision: Precision) -> Result<Self> {
        let stays_f32 =
            precision == Precision::Auto && part.get::<Precision>("precision")? == Precision::F32;
        let placement = Placement::new(device, if stays_f32 { Precision::F32 } else { precision })?;
        let (config, reading, weights) = saved(part, head)?;
        let parameters = Parameters::new(Layout::new(&config, head), weights, placement)?;
        Ok(Self::new(config, reading, parameters))
    }
}
