//! Dual coordinate descent (Hsieh and others, 2008) for several machines in one pass over a row.

use multiversion::multiversion;
use nli_core::{Context, Matrix, Result};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::{Loss, Svm};
use crate::algebra::{Gram, gather, scatter};

/// The most machines that share a pass.
pub(super) const MOST_LANES: usize = 16;

/// The training rows: as they are, or as their products with each other.
#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Sparse(&'a Matrix),
    Products(&'a Gram),
}

/// Each machine's weights are the rows times its coefficients.
pub(super) struct Solution {
    /// For each row, one for each machine.
    pub coefficients: Vec<f32>,
    pub biases: Vec<f64>,
}

/// Trains `machines` machines. `cost(row, machine)` is the row's C, negative for the second class.
pub(super) fn descend(
    svm: &Svm,
    rows: Rows<'_>,
    machines: usize,
    cost: impl Fn(usize, usize) -> f64,
    context: &Context,
) -> Result<Solution> {
    // Spare lanes have no cost, so they never move. They fill the processor's vectors.
    match machines {
        0..=1 => descend_in::<1>(svm, rows, machines, cost, context),
        2..=4 => descend_in::<4>(svm, rows, machines, cost, context),
        5..=8 => descend_in::<8>(svm, rows, machines, cost, context),
        _ => descend_in::<MOST_LANES>(svm, rows, machines, cost, context),
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn add_products<const L: usize>(products: &[f32], steps: [f32; L], margins: &mut [f32]) {
    for (margins, product) in margins.as_chunks_mut::<L>().0.iter_mut().zip(products) {
        let old = *margins;
        *margins = std::array::from_fn(|lane| old[lane] + product * steps[lane]);
    }
}

impl Rows<'_> {
    fn squared_lengths(self) -> Vec<f32> {
        match self {
            Self::Sparse(matrix) => {
                matrix.rows().map(|row| row.values.iter().map(|x| x * x).sum()).collect()
            }
            Self::Products(gram) => gram.values.iter().step_by(gram.size + 1).copied().collect(),
        }
    }

    /// The state is the weights of each feature, or else the margins of each row.
    fn state_length(self) -> usize {
        match self {
            Self::Sparse(matrix) => matrix.width(),
            Self::Products(gram) => gram.size,
        }
    }

    fn margins<const L: usize>(self, row: usize, state: &[f32]) -> [f32; L] {
        let mut margins = [0.0; L];
        match self {
            Self::Sparse(matrix) => gather(matrix.row(row), state, &mut margins),
            Self::Products(_) => margins = state.as_chunks().0[row],
        }
        margins
    }

    fn step<const L: usize>(self, row: usize, steps: [f32; L], state: &mut [f32]) {
        match self {
            Self::Sparse(matrix) => scatter(matrix.row(row), &steps, 0, state),
            Self::Products(gram) => {
                add_products(&gram.values[row * gram.size..][..gram.size], steps, state)
            }
        }
    }
}

fn descend_in<const L: usize>(
    svm: &Svm,
    rows: Rows<'_>,
    machines: usize,
    cost: impl Fn(usize, usize) -> f64,
    context: &Context,
) -> Result<Solution> {
    let lengths = rows.squared_lengths();
    let lane_cost = |row, lane| if lane < machines { cost(row, lane) as f32 } else { 0.0 };
    let costs: Vec<[f32; L]> =
        (0..lengths.len()).map(|row| std::array::from_fn(|lane| lane_cost(row, lane))).collect();
    // A free bias is found by the method of multipliers, for which a weak bias feature is enough.
    let mean_length = lengths.iter().sum::<f32>() / lengths.len().max(1) as f32;
    let bias_length = if svm.free_bias { (0.1 * mean_length).max(1e-3) } else { 1.0 };

    // Aligned, so that the weights of one feature lie in one cache line.
    let mut storage = vec![0.0f32; (rows.state_length() + 1) * L];
    let offset = storage.as_ptr().align_offset(L * size_of::<f32>()).min(L);
    let state = &mut storage[offset..][..rows.state_length() * L];
    let mut coefficients = vec![[0.0f32; L]; lengths.len()];
    let (mut totals, mut multipliers) = ([0.0f32; L], [0.0f32; L]);
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    let mut random = ChaCha8Rng::seed_from_u64(context.seed());
    let mut converged = false;
    for _ in 0..svm.epochs {
        context.check_cancelled()?;
        order.shuffle(&mut random);
        let mut worst = 0.0f32;
        for &row in &order {
            let margins: [f32; L] = rows.margins(row, state);
            let mut steps = [0.0; L];
            for lane in 0..machines {
                let (cost, old) = (costs[row][lane], coefficients[row][lane]);
                let (bound, softness) = match svm.loss {
                    Loss::Hinge => (cost, 0.0),
                    Loss::SquaredHinge => (f32::INFINITY.copysign(cost), 0.5 / cost.abs()),
                };
                let margin = margins[lane] + multipliers[lane] + bias_length * totals[lane];
                let curvature = lengths[row] + bias_length + softness;
                let free = old - (margin - cost.signum() + softness * old) / curvature;
                let new = free.max(bound.min(0.0)).min(bound.max(0.0));
                (coefficients[row][lane], steps[lane]) = (new, new - old);
                totals[lane] += new - old;
                worst = worst.max((new - old).abs() * curvature);
            }
            if steps != [0.0; L] {
                rows.step(row, steps, state);
            }
        }
        if svm.free_bias {
            for (multiplier, total) in multipliers.iter_mut().zip(totals) {
                *multiplier += bias_length * total;
                worst = worst.max(total.abs());
            }
        }
        converged = f64::from(worst) < svm.tolerance;
        if converged {
            break;
        }
    }
    if !converged {
        context.warn(
            "an SVM stopped before it converged; raise its epochs, lower c or keep the L2 norm",
        );
    }
    let bias =
        |lane: usize| f64::from(if svm.free_bias { multipliers[lane] } else { totals[lane] });
    Ok(Solution {
        coefficients: coefficients.iter().flat_map(|lanes| &lanes[..machines]).copied().collect(),
        biases: (0..machines).map(bias).collect(),
    })
}
