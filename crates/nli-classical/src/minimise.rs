use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use nli_core::{Context, Result};

/// How many past steps L-BFGS remembers.
pub(crate) const HISTORY: usize = 8;

#[derive(Clone, Default)]
struct Point {
    at: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

/// Gives argmin a cost and a gradient that are computed together.
struct Problem<'a, F> {
    function: F,
    context: &'a Context,
    last: RefCell<Point>,
    best: RefCell<(f64, Vec<f64>)>,
    /// argmin's line search has no limit of its own.
    evaluations_left: RefCell<usize>,
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> Problem<'_, F> {
    fn visit(&self, at: &[f64]) -> Result<std::cell::Ref<'_, Point>, argmin::core::Error> {
        if self.last.borrow().at != at {
            self.context.check_cancelled()?;
            let left = self.evaluations_left.borrow().checked_sub(1);
            self.evaluations_left.replace(left.ok_or_else(|| argmin::core::Error::msg("spent"))?);
            let mut gradient = vec![0.0; at.len()];
            let cost = (self.function)(at, &mut gradient);
            if cost < self.best.borrow().0 {
                self.best.replace((cost, at.to_vec()));
            }
            self.last.replace(Point { at: at.to_vec(), cost, gradient });
        }
        Ok(self.last.borrow())
    }
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> CostFunction for &Problem<'_, F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, at: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.visit(at)?.cost)
    }
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> Gradient for &Problem<'_, F> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, at: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.visit(at)?.gradient.clone())
    }
}

/// The lowest point that L-BFGS finds. `function` gives the cost and adds to a zeroed gradient.
///
/// It stops when the gradient is shorter than `tolerance`, or after `iterations`.
pub(crate) fn minimise(
    start: Vec<f64>,
    tolerance: f64,
    iterations: usize,
    context: &Context,
    function: impl Fn(&[f64], &mut [f64]) -> f64,
) -> Result<Vec<f64>> {
    let problem = Problem {
        function,
        context,
        last: RefCell::default(),
        best: RefCell::new((f64::INFINITY, start.clone())),
        evaluations_left: RefCell::new(iterations.saturating_mul(2).saturating_add(20)),
    };
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), HISTORY).with_tolerance_grad(tolerance);
    // A line search fails when rounding hides all further gain. The best point is then the answer.
    let _ = solver.and_then(|solver| {
        let executor = Executor::new(&problem, solver.with_tolerance_cost(1e-11)?);
        executor.configure(|state| state.param(start).max_iters(iterations as u64)).run()
    });
    context.check_cancelled()?;
    Ok(problem.best.into_inner().1)
}
