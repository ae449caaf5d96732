use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::fault::Fallible;
use crate::network::Parameters;

const BETAS: [f64; 2] = [0.9, 0.999];
/// A CPU updates this many weights at a time, so that all the kernels find them in its cache.
const CPU_STRETCH: i64 = 1 << 17;

/// The rule by which gradients change the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Optimiser {
    /// That of the first BERT code: no bias correction, and each tensor's gradient clipped to length 1.
    BertAdam,
    /// AdamW, with the whole gradient clipped to length 1.
    #[serde(rename = "adamw")]
    AdamW,
}

/// Flat tensors that are laid out like the weights.
pub(super) struct Moments {
    pub gradient: Tensor,
    pub mean: Tensor,
    pub square: Tensor,
}

impl Moments {
    pub fn new(parameters: &Parameters) -> Fallible<Self> {
        let zeros = || parameters.master.f_zeros_like();
        Ok(Self { gradient: zeros()?, mean: zeros()?, square: zeros()? })
    }

    /// The factors stay on the device, so a GPU is never waited for.
    fn clip(&mut self, optimiser: Optimiser, parameters: &Parameters) -> Fallible<()> {
        let tensors = parameters
            .layout
            .slots()
            .iter()
            .map(|slot| self.gradient.f_narrow(0, slot.start, slot.len()));
        let tensors = tensors.collect::<Result<Vec<_>, _>>()?;
        let squares = Tensor::f_stack(
            &tensors.iter().map(|tensor| tensor.f_dot(tensor)).collect::<Result<Vec<_>, _>>()?,
            0,
        )?;
        let factor = |squares: Tensor| {
            squares.f_sqrt()?.f_add_scalar(1e-6)?.f_reciprocal()?.f_clamp_max(1.0)
        };
        if optimiser == Optimiser::AdamW {
            _ = self.gradient.f_mul_(&factor(squares.f_sum(None)?)?)?;
            return Ok(());
        }
        for (mut tensor, factor) in tensors.into_iter().zip(factor(squares)?.f_unbind(0)?) {
            if !parameters.placement.is_cpu() || factor.f_double_value(&[])? != 1.0 {
                _ = tensor.f_mul_(&factor)?;
            }
        }
        Ok(())
    }

    /// Takes step number `step`, counted from 0, and clears the gradient.
    pub fn update(
        &mut self,
        parameters: &mut Parameters,
        optimiser: Optimiser,
        step: usize,
        rate: f64,
        decay: f64,
    ) -> Fallible<()> {
        self.clip(optimiser, parameters)?;
        let [of_mean, of_square] = BETAS.map(|beta| 1.0 - beta.powf(step as f64 + 1.0));
        let (size, epsilon) = match optimiser {
            Optimiser::BertAdam => (rate, 1e-6),
            Optimiser::AdamW => (rate * of_square.sqrt() / of_mean, 1e-8 * of_square.sqrt()),
        };
        let (border, total) = (parameters.layout.end_of_decay(), parameters.layout.total());
        let stretch = if parameters.placement.is_cpu() { CPU_STRETCH } else { total };
        for (range, decay) in [(0..border, decay), (border..total, 0.0)] {
            for start in range.clone().step_by(stretch as usize) {
                let of = |flat: &Tensor| flat.f_narrow(0, start, stretch.min(range.end - start));
                let (mut weights, mut gradient, mut mean, mut square) = (
                    of(&parameters.master)?,
                    of(&self.gradient)?,
                    of(&self.mean)?,
                    of(&self.square)?,
                );
                _ = mean.f_lerp_(&gradient, 1.0 - BETAS[0])?;
                _ = square.f_lerp_(&gradient.f_square_()?, 1.0 - BETAS[1])?;
                if rate > 0.0 {
                    // The gradient's memory is free to hold the divisor.
                    let divisor = square
                        .f_sqrt_out(&gradient)?
                        .f_add_scalar_(epsilon)?
                        .f_mul_scalar_(-size.recip())?;
                    _ = weights.f_mul_scalar_(1.0 - rate * decay)?.f_addcdiv_(&mean, &divisor)?;
                }
                _ = gradient.f_zero_()?;
            }
        }
        parameters.refresh()
    }
}
