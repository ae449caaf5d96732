use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tch::Tensor;

use crate::device::Placement;
use crate::fault::Fallible;

/// Dropout whose masks are windows into one long random mask.
///
/// libtorch draws a number for each element, on one thread and from a generator that the whole
/// process shares. A window costs one draw, and no memory until the backward pass.
pub(crate) struct Dropout {
    pub rate: f64,
    pool: Option<Tensor>,
    random: ChaCha8Rng,
}

/// A window may start at this many places more than the largest mask needs.
const SLACK: i64 = 1 << 21;

impl Dropout {
    /// For tensors of up to `largest` elements.
    pub fn new(rate: f64, largest: i64, placement: Placement, seed: u64) -> Fallible<Self> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut pool = || -> Fallible<Tensor> {
            let mask =
                Vec::from_iter((0..largest + SLACK).map(|_| {
                    if random.random_bool(rate) { 0.0 } else { (1.0 - rate).recip() as f32 }
                }));
            Ok(Tensor::f_from_slice(&mask)?
                .f_to_kind(placement.kind())?
                .f_to_device(placement.torch())?)
        };
        Ok(Self { rate, pool: (rate > 0.0).then(&mut pool).transpose()?, random })
    }

    pub fn off() -> Self {
        Self { rate: 0.0, pool: None, random: ChaCha8Rng::seed_from_u64(0) }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random = ChaCha8Rng::seed_from_u64(seed);
    }

    pub(super) fn apply(&mut self, values: Tensor) -> Fallible<Tensor> {
        let Some(pool) = &self.pool else { return Ok(values) };
        let length = values.numel() as i64;
        let start = self.random.random_range(0..=(pool.numel() as i64 - length).max(0));
        Ok(values.f_mul(&pool.f_narrow(0, start, length)?.f_view(&values.size()[..])?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::to_host;
    use crate::{Device, Precision};

    #[test]
    fn masks_keep_the_mean_and_are_independent() {
        let mut dropout =
            Dropout::new(0.25, 40_000, Placement::new(Device::Cpu, Precision::F32).unwrap(), 1)
                .unwrap();
        let mut mask =
            || to_host(&dropout.apply(Tensor::from_slice(&[1f32; 40_000])).unwrap()).unwrap();
        let (first, second) = (mask(), mask());
        let both_dropped = first.iter().zip(&second).filter(|(a, b)| **a + **b == 0.0).count();
        assert!((first.iter().sum::<f32>() / 40_000.0 - 1.0).abs() < 0.015);
        assert!((both_dropped as f32 / 40_000.0 - 0.0625).abs() < 0.006);
    }
}
