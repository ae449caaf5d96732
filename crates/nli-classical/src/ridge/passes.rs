//! Ridge regression on rows that are too many to keep.
//!
//! It is dual coordinate descent, stopped after a few passes. Steps shrink evenly to nothing, which
//! does what averaging would, with no second copy of the weights.

use nli_core::{Context, Matrix, Result, RowSource, ScoreKind};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::algebra::{Aligned, gather, scatter};
use crate::checks;
use crate::linear::Linear;

/// There are as many passes as visit about this many rows, within `PASSES`.
const VISITS: usize = 600_000;
const PASSES: (usize, usize) = (2, 8);
const BATCH_ROWS: usize = 512;

/// The classes whose weights for one column fill a cache line.
const LANES: usize = 16;

/// The regressions of a few classes. Those of different classes have nothing in common, so they run
/// side by side, and a row's weights stay in the cache between reading and changing them.
struct Descent<'a> {
    targets: &'a [usize],
    lambda: f32,
    first: usize,
    /// Spare lanes have a prior of 0 and no rows, so they never move.
    priors: Vec<f32>,
    weights: Aligned,
    coefficients: Vec<f32>,
    visits: (usize, usize),
}

impl Descent<'_> {
    fn visit(&mut self, rows: &[usize], matrix: &Matrix, lengths: &[f32]) {
        let (lanes, mut steps) = (self.priors.len(), vec![0.0; self.priors.len()]);
        for ((&number, row), &length) in rows.iter().zip(matrix.rows()).zip(lengths) {
            let (rate, penalty) =
                (1.0 - self.visits.0 as f32 / self.visits.1 as f32, self.lambda * length);
            self.visits.0 += 1;
            if length == 0.0 {
                continue;
            }
            gather(row, &self.weights, &mut steps);
            let coefficients = &mut self.coefficients[number * lanes..];
            for (lane, (step, own)) in steps.iter_mut().zip(coefficients).enumerate() {
                let wanted =
                    f32::from(self.first + lane == self.targets[number]) - self.priors[lane];
                *step = rate * (wanted - *step - penalty * *own) / (length + penalty);
                *own += *step;
            }
            scatter(row, &steps, 0, &mut self.weights);
        }
    }
}

/// Some rows, and the squared length of each.
type Batch = (Matrix, Vec<f32>);

fn with_lengths(matrix: Matrix) -> Batch {
    let length = |row: usize| matrix.row(row).values.iter().map(|x| x * x).sum();
    let lengths = (0..matrix.height()).into_par_iter().map(length).collect();
    (matrix, lengths)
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
        checks::bytes::<f32>(&[2 * source.width() + rows, classes]),
        "set max_terms",
    )?;
    let mut priors = vec![0.0; classes];
    targets.iter().for_each(|&target| priors[target] += 1.0 / rows as f64);

    let (mut random, mut order) = (ChaCha8Rng::seed_from_u64(context.seed()), Vec::new());
    for pass in 0..VISITS.div_ceil(rows.max(1)).clamp(PASSES.0, PASSES.1) {
        order.extend(0..rows);
        order[pass * rows..].shuffle(&mut random);
    }
    let descent = |(part, own): (usize, &[f64])| {
        let mut priors = Vec::from_iter(own.iter().map(|&prior| prior as f32));
        priors.resize(own.len().next_power_of_two(), 0.0);
        Descent {
            targets,
            lambda: lambda as f32,
            first: part * LANES,
            weights: Aligned::zeros(source.width() * priors.len()),
            coefficients: vec![0.0; rows * priors.len()],
            visits: (0, order.len()),
            priors,
        }
    };
    let mut descents = Vec::from_iter(priors.chunks(LANES).enumerate().map(descent));
    let mut visit = |ready: Option<(&[usize], Batch)>| {
        if let Some((rows, (matrix, lengths))) = ready {
            descents.par_iter_mut().for_each(|descent| descent.visit(rows, &matrix, &lengths));
        }
    };

    // Some threads step through a batch while the others make the next.
    let (task, mut ready) = (context.task("passes", order.len().div_ceil(BATCH_ROWS)), None);
    for batch in order.chunks(BATCH_ROWS) {
        context.check_cancelled()?;
        let next = rayon::join(|| visit(ready.take()), || source.read(batch).map(with_lengths)).1?;
        ready = Some((batch, next));
        task.advance();
    }
    visit(ready);

    let mut weights = vec![0.0; source.width() * classes];
    for Descent { first, priors, weights: own, .. } in descents {
        let used = LANES.min(classes - first);
        for (all, own) in weights.chunks_exact_mut(classes).zip(own.chunks_exact(priors.len())) {
            all[first..][..used].copy_from_slice(&own[..used]);
        }
    }
    Ok(Linear::new(weights, priors, ScoreKind::Margins))
}

#[cfg(test)]
mod tests {
    use nli_core::Classifier;

    use super::*;

    struct Held(Matrix);

    impl RowSource for Held {
        fn width(&self) -> usize {
            self.0.width()
        }

        fn read(&self, rows: &[usize]) -> Result<Matrix> {
            Ok(self.0.select(rows))
        }
    }

    #[test]
    fn every_class_gets_its_own_weights_past_one_cache_line() {
        let (classes, targets) = (19, Vec::from_iter((0..19).cycle().take(190)));
        let indicators = Vec::from_iter(
            targets.iter().flat_map(|&own| (0..classes).map(move |class| f64::from(class == own))),
        );
        let rows = Held(Matrix::from_dense(&indicators, classes).unwrap());
        let scores = solve(&rows, &targets, 0.01, &Context::new()).unwrap().score(&rows.0).unwrap();
        assert!(scores.iter().zip(indicators).all(|(score, wanted)| (score - wanted).abs() < 0.01));
    }
}
