//! Ridge regression on rows that are too many to keep.
//!
//! It is dual coordinate descent, stopped after a few passes. Steps shrink evenly to nothing, which
//! does what averaging would, with no second copy of the weights.

use nli_core::{Context, Matrix, Result, RowSource, ScoreKind};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::algebra::{gather, scatter};
use crate::checks;
use crate::linear::Linear;

/// There are as many passes as visit about this many rows, within `PASSES`.
const VISITS: usize = 600_000;
const PASSES: (usize, usize) = (2, 8);
const BATCH_ROWS: usize = 512;

struct Descent<'a> {
    targets: &'a [usize],
    lambda: f32,
    priors: Vec<f64>,
    weights: Vec<f32>,
    coefficients: Vec<f32>,
    visits: (usize, usize),
}

impl Descent<'_> {
    fn visit(&mut self, rows: &[usize], matrix: &Matrix) {
        let (classes, mut steps) = (self.priors.len(), vec![0.0; self.priors.len()]);
        for (&number, row) in rows.iter().zip(matrix.rows()) {
            let length = row.values.iter().map(|x| x * x).sum::<f32>().max(f32::MIN_POSITIVE);
            let (rate, penalty) =
                (1.0 - self.visits.0 as f32 / self.visits.1 as f32, self.lambda * length);
            self.visits.0 += 1;
            if row.values.is_empty() {
                continue;
            }
            gather(row, &self.weights, &mut steps);
            for (class, (step, own)) in
                steps.iter_mut().zip(&mut self.coefficients[number * classes..]).enumerate()
            {
                let wanted = f32::from(class == self.targets[number]) - self.priors[class] as f32;
                *step = rate * (wanted - *step - penalty * *own) / (length + penalty);
                *own += *step;
            }
            scatter(row, &steps, 0, &mut self.weights);
        }
    }
}

pub(super) fn solve(
    source: &dyn RowSource,
    targets: &[usize],
    lambda: f64,
    context: &Context,
) -> Result<Linear> {
    let (rows, classes) = (targets.len(), targets.iter().max().map_or(1, |last| last + 1));
    context.check_memory(
        "kernel ridge",
        checks::bytes::<f32>(&[source.width() + rows, classes]),
        "set max_terms",
    )?;
    let mut priors = vec![0.0; classes];
    targets.iter().for_each(|&target| priors[target] += 1.0 / rows as f64);

    let (mut random, mut order) = (ChaCha8Rng::seed_from_u64(context.seed()), Vec::new());
    for pass in 0..VISITS.div_ceil(rows.max(1)).clamp(PASSES.0, PASSES.1) {
        order.extend(0..rows);
        order[pass * rows..].shuffle(&mut random);
    }
    let (weights, coefficients) = (vec![0.0; source.width() * classes], vec![0.0; rows * classes]);
    let mut descent = Descent {
        targets,
        lambda: lambda as f32,
        priors,
        weights,
        coefficients,
        visits: (0, order.len()),
    };

    // One thread steps through a batch while the others make the next.
    let (task, mut ready) = (context.task("passes", order.len().div_ceil(BATCH_ROWS)), None);
    for batch in order.chunks(BATCH_ROWS) {
        context.check_cancelled()?;
        let visit =
            || ready.take().into_iter().for_each(|(rows, matrix)| descent.visit(rows, &matrix));
        ready = Some((batch, rayon::join(visit, || source.read(batch)).1?));
        task.advance();
    }
    ready.into_iter().for_each(|(rows, matrix)| descent.visit(rows, &matrix));
    Ok(Linear::new(descent.weights, descent.priors, ScoreKind::Margins))
}
