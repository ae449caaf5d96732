//! Dual coordinate descent (Hsieh and others, 2008) for several machines in one pass over a row.

use std::array::from_fn;

use multiversion::multiversion;
use nli_core::{Context, Matrix, Result, Split};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::{Loss, Svm};
use crate::algebra::{Aligned, Gram, gather, scatter};

/// The most machines that share a pass.
pub(super) const MOST_LANES: usize = 16;

/// The terms of further rows are worked out in each pass, as they would take as much room as the rows.
const TABLED_ROWS: usize = 1 << 15;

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
    /// For each test row of the split, the margin of each machine.
    pub test_margins: Vec<f64>,
}

/// Trains `machines` machines on the split's training rows. `cost(row, machine)` is the row's C,
/// negative for the second class.
pub(super) fn descend(
    svm: &Svm,
    rows: Rows<'_>,
    split: &Split,
    machines: usize,
    cost: impl Fn(usize, usize) -> f64,
    context: &Context,
) -> Result<Solution> {
    // Spare lanes have no cost, so they never move. They fill the processor's vectors.
    match machines {
        0..=1 => descend_in::<1>(svm, rows, split, machines, cost, context),
        2..=4 => descend_in::<4>(svm, rows, split, machines, cost, context),
        5..=8 => descend_in::<8>(svm, rows, split, machines, cost, context),
        _ => descend_in::<MOST_LANES>(svm, rows, split, machines, cost, context),
    }
}

// With AVX-512 the compiler vectorises across rows, which is ten times slower.
#[multiversion(targets("x86_64+avx2+fma"))]
fn add_products<const L: usize>(products: &[f32], steps: [f32; L], margins: &mut [f32]) {
    for (margins, product) in margins.as_chunks_mut::<L>().0.iter_mut().zip(products) {
        let old = *margins;
        *margins = from_fn(|lane| old[lane] + product * steps[lane]);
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

/// One row's terms of the dual problem, for each machine.
#[derive(Clone, Copy)]
struct Terms<const L: usize> {
    low: [f32; L],
    high: [f32; L],
    sign: [f32; L],
    softness: [f32; L],
    curvature: [f32; L],
}

impl<const L: usize> Terms<L> {
    fn new(loss: Loss, costs: [f32; L], length: f32) -> Self {
        let is_soft = |cost: f32| loss == Loss::SquaredHinge && cost != 0.0;
        let bounds = costs.map(|cost| if is_soft(cost) { cost * f32::INFINITY } else { cost });
        let softness = costs.map(|cost| if is_soft(cost) { 0.5 / cost.abs() } else { 0.0 });
        Self {
            low: bounds.map(|bound| bound.min(0.0)),
            high: bounds.map(|bound| bound.max(0.0)),
            sign: costs.map(f32::signum),
            curvature: softness.map(|softness| length + softness),
            softness,
        }
    }

    /// The best coefficients for this row while all others stand still.
    #[inline]
    fn best(&self, old: [f32; L], margins: [f32; L]) -> [f32; L] {
        from_fn(|lane| {
            let slope = margins[lane] - self.sign[lane] + self.softness[lane] * old[lane];
            (old[lane] - slope / self.curvature[lane]).max(self.low[lane]).min(self.high[lane])
        })
    }
}

/// The biases, by the method of multipliers.
///
/// A bias feature of full strength makes all rows alike, which slows coordinate descent. Here a weak
/// one follows the coefficients within a pass, and the multipliers catch up after it.
struct Biases<const L: usize> {
    multipliers: [f32; L],
    /// The sums of the coefficients.
    totals: [f32; L],
    strength: f32,
    /// At the optimum the total is this times the bias: 1 if the bias is penalised, else 0.
    penalty: f32,
}

impl<const L: usize> Biases<L> {
    #[inline]
    fn now(&self) -> [f32; L] {
        from_fn(|lane| {
            let multiplier = self.multipliers[lane];
            multiplier + self.strength * (self.totals[lane] - self.penalty * multiplier)
        })
    }

    /// Updates the multipliers, and gives the furthest that one moved.
    fn catch_up(&mut self) -> f32 {
        let (old, new) = (self.multipliers, self.now());
        self.multipliers = new;
        (0..L).map(|lane| (new[lane] - old[lane]).abs()).fold(0.0, f32::max)
    }
}

fn descend_in<const L: usize>(
    svm: &Svm,
    rows: Rows<'_>,
    split: &Split,
    machines: usize,
    cost: impl Fn(usize, usize) -> f64,
    context: &Context,
) -> Result<Solution> {
    let lengths = rows.squared_lengths();
    let mean_length = lengths.iter().sum::<f32>() / lengths.len().max(1) as f32;
    let strength = (0.1 * mean_length).clamp(0.05, if svm.free_bias { f32::MAX } else { 1.0 });
    let (zeros, penalty) = ([0.0f32; L], f32::from(!svm.free_bias));
    let mut biases = Biases { multipliers: zeros, totals: zeros, strength, penalty };
    let terms_of = |row: usize| {
        let costs = from_fn(|lane| if lane < machines { cost(row, lane) as f32 } else { 0.0 });
        Terms::<L>::new(svm.loss, costs, lengths[row] + strength)
    };
    let tabled: Vec<_> = (0..lengths.len().min(TABLED_ROWS)).map(terms_of).collect();

    let state = &mut Aligned::zeros(rows.state_length() * L)[..];
    let margins = |row: usize, state: &[f32], biases: [f32; L]| -> [f32; L] {
        let products: [f32; L] = rows.margins(row, state);
        from_fn(|lane| products[lane] + biases[lane])
    };
    let (mut coefficients, mut order) = (vec![zeros; lengths.len()], split.train.clone());
    let (mut random, mut converged) = (ChaCha8Rng::seed_from_u64(context.seed()), false);
    for _ in 0..svm.epochs {
        context.check_cancelled()?;
        order.shuffle(&mut random);
        let mut worst = zeros;
        for &row in &order {
            let (terms, old) =
                (tabled.get(row).copied().unwrap_or_else(|| terms_of(row)), coefficients[row]);
            let new = terms.best(old, margins(row, state, biases.now()));
            if new != old {
                let steps: [f32; L] = from_fn(|lane| new[lane] - old[lane]);
                worst = from_fn(|lane| worst[lane].max(steps[lane].abs() * terms.curvature[lane]));
                biases.totals = from_fn(|lane| biases.totals[lane] + steps[lane]);
                coefficients[row] = new;
                rows.step(row, steps, state);
            }
        }
        converged = f64::from(worst.into_iter().fold(biases.catch_up(), f32::max)) < svm.tolerance;
        if converged {
            break;
        }
    }
    if !converged {
        context.warn(
            "an SVM stopped before it converged; raise its epochs, lower c or keep the L2 norm",
        );
    }
    let used = |lanes: [f32; L]| lanes.into_iter().take(machines);
    let tested = split.test.iter().map(|&row| margins(row, state, biases.multipliers));
    Ok(Solution {
        test_margins: tested.flat_map(used).map(f64::from).collect(),
        coefficients: coefficients.into_iter().flat_map(used).collect(),
        biases: used(biases.multipliers).map(f64::from).collect(),
    })
}
