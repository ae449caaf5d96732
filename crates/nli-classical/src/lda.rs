use std::sync::Arc;

use faer::Mat;
use nli_core::{
    Classifier, Context, Error, Estimator, Examples, Matrix, Result, ScoreKind, SparseRow, Spec,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::algebra::{add_product, rows_of, rows_of_mut, solve_small};
use crate::linear::Linear;
use crate::{Settings, checks};

/// With more columns than this, the covariance matrix is never formed.
const MOST_DENSE_COLUMNS: usize = 4096;
const BLOCK_ROWS: usize = 512;

/// Linear discriminant analysis with a shrunk covariance, as in scikit-learn's `lsqr` solver.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Lda {
    shrinkage: Option<f64>,
}

impl Lda {
    /// Each class's shrinkage is estimated as Ledoit and Wolf do.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fixes the shrinkage, from 0 for none to 1 for a spherical covariance.
    pub fn shrinkage(self, shrinkage: f64) -> Self {
        Self { shrinkage: Some(shrinkage) }
    }
}

impl Settings for Lda {
    const KIND: &'static str = "lda";

    fn check(&self) -> Result<()> {
        let sound = self.shrinkage.is_none_or(|shrinkage| (0.0..=1.0).contains(&shrinkage));
        checks::require(
            sound,
            "shrinkage",
            "must be from 0 to 1; leave it out to have it estimated",
        )
    }
}

fn dot(row: SparseRow<'_>, vector: &[f64]) -> f64 {
    row.iter().map(|(column, value)| f64::from(value) * vector[column]).sum()
}

fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// One class. Its covariance is `1 - shrinkage` of the observed one, plus a diagonal.
struct Class {
    rows: Matrix,
    mean: Vec<f64>,
    shrinkage: f64,
    diagonal: Vec<f64>,
}

impl Class {
    fn new(rows: Matrix, fixed: Option<f64>) -> Self {
        let (count, width) = (rows.height() as f64, rows.width());
        let (mut mean, mut variance) = (vec![0.0; width], vec![0.0; width]);
        for (column, value) in rows.rows().flat_map(SparseRow::iter) {
            mean[column] += f64::from(value) / count;
            variance[column] += f64::from(value).powi(2) / count;
        }
        for (variance, mean) in variance.iter_mut().zip(&mean) {
            let centred = *variance - mean * mean;
            *variance = if centred > 1e-12 * *variance { centred } else { 0.0 };
        }
        let mut class = Self { rows, mean, shrinkage: fixed.unwrap_or(1.0), diagonal: Vec::new() };
        if fixed.is_some() {
            class.diagonal =
                vec![class.shrinkage * variance.iter().sum::<f64>() / width as f64; width];
            return class;
        }
        // Ledoit and Wolf's estimate is made on standardised columns.
        let level =
            variance.iter().filter(|&&variance| variance > 0.0).count() as f64 / width as f64;
        // For two rows the estimate is always 0, which would leave the covariance singular.
        if count > 2.0 {
            class.shrinkage = class.ledoit_wolf(&variance, level);
        }
        let share =
            |&variance: &f64| class.shrinkage * level * if variance > 0.0 { variance } else { 1.0 };
        class.diagonal = variance.iter().map(share).collect();
        class
    }

    fn ledoit_wolf(&self, variance: &[f64], level: f64) -> f64 {
        let (count, width) = (self.rows.height(), variance.len());
        let precision: Vec<f64> =
            variance.iter().map(|&v| if v > 0.0 { 1.0 / v } else { 0.0 }).collect();
        let scaled_mean: Vec<f64> = self.mean.iter().zip(&precision).map(|(m, p)| m * p).collect();
        let mean_length = inner(&scaled_mean, &self.mean);
        let along_mean: Vec<f64> = self.rows.rows().map(|row| dot(row, &scaled_mean)).collect();
        let centre = |product: f64, a: usize, b: usize| {
            product - along_mean[a] - along_mean[b] + mean_length
        };
        let length = |(at, row): (usize, SparseRow<'_>)| {
            centre(row.iter().map(|(c, x)| f64::from(x).powi(2) * precision[c]).sum(), at, at)
        };
        let fourth_powers: f64 = self.rows.rows().enumerate().map(|row| length(row).powi(2)).sum();

        // The squared entries of XᵀX and of XXᵀ have the same sum, so the smaller is used.
        let mut squares = 0.0;
        if width <= count.min(MOST_DENSE_COLUMNS) {
            let mut scatter = Mat::zeros(width, width);
            self.add_scatter(&mut scatter, 1.0);
            for (a, b) in (0..width).flat_map(|a| (0..width).map(move |b| (a, b))) {
                squares += scatter[(a, b)].powi(2) * precision[a] * precision[b];
            }
        } else {
            let mut scaled = vec![0.0; width];
            for (a, row) in self.rows.rows().enumerate() {
                row.iter().for_each(|(c, x)| scaled[c] = f64::from(x) * precision[c]);
                squares += (0..a)
                    .map(|b| 2.0 * centre(dot(self.rows.row(b), &scaled), a, b).powi(2))
                    .sum::<f64>();
                row.iter().for_each(|(column, _)| scaled[column] = 0.0);
            }
            squares += fourth_powers;
        }
        let (count, squares) = (count as f64, squares / (count as f64).powi(2));
        let noise = (fourth_powers / count - squares) / count;
        let distance = squares - width as f64 * level * level;
        if distance > 1e-12 * squares { (noise / distance).clamp(0.0, 1.0) } else { 1.0 }
    }

    /// Adds `factor` times the products of the centred columns.
    fn add_scatter(&self, sum: &mut Mat<f64>, factor: f64) {
        for block in self.rows.blocks(BLOCK_ROWS) {
            let mut values = block.to_dense();
            values
                .iter_mut()
                .zip(self.mean.iter().cycle())
                .for_each(|(value, mean)| *value -= mean);
            let centred = rows_of(&values, self.mean.len());
            add_product(sum.as_mut(), centred.transpose(), centred, factor);
        }
    }
}

/// The covariance that the classes share.
struct Covariance {
    classes: Vec<Class>,
    rows: f64,
    diagonal: Vec<f64>,
}

impl Covariance {
    fn new(classes: Vec<Class>, rows: f64, width: usize) -> Self {
        let mut diagonal = vec![0.0; width];
        for class in &classes {
            let prior = class.rows.height() as f64 / rows;
            diagonal.iter_mut().zip(&class.diagonal).for_each(|(sum, value)| *sum += prior * value);
        }
        // Keeps the matrix invertible where columns are constant, or sum to 1.
        let squares = classes.iter().flat_map(|class| class.rows.rows()).flat_map(|row| row.values);
        let scale = squares.map(|&x| f64::from(x).powi(2)).sum::<f64>() / (rows * width as f64);
        diagonal.iter_mut().for_each(|value| *value += 1e-10 * scale + 1e-30);
        Self { classes, rows, diagonal }
    }

    fn solve_dense(&self, sides: &mut [f64]) -> bool {
        let width = self.diagonal.len();
        let mut matrix =
            Mat::from_fn(width, width, |a, b| if a == b { self.diagonal[a] } else { 0.0 });
        for class in &self.classes {
            class.add_scatter(&mut matrix, (1.0 - class.shrinkage) / self.rows);
        }
        solve_small(matrix.as_ref(), rows_of_mut(sides, width).transpose_mut())
    }

    fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut result: Vec<f64> = vector.iter().zip(&self.diagonal).map(|(x, d)| x * d).collect();
        for class in &self.classes {
            // The factors of a class sum to 0, so its rows need no centring a second time.
            let along_mean = inner(&class.mean, vector);
            for row in class.rows.rows() {
                let factor = (dot(row, vector) - along_mean) * (1.0 - class.shrinkage) / self.rows;
                row.iter().for_each(|(column, value)| result[column] += factor * f64::from(value));
            }
        }
        result
    }

    /// Conjugate gradients, with the diagonal as the preconditioner.
    fn solve_sparse(&self, side: &mut [f64], context: &Context) -> Result<()> {
        let scaled =
            |v: &[f64]| v.iter().zip(&self.diagonal).map(|(x, d)| x / d).collect::<Vec<_>>();
        let (mut residual, mut direction) = (side.to_vec(), scaled(side));
        let mut size = inner(&residual, &direction);
        let goal = 1e-16 * size;
        side.fill(0.0);
        for _ in 0..1000 {
            if size <= goal {
                return Ok(());
            }
            context.check_cancelled()?;
            let image = self.times(&direction);
            let step = size / inner(&direction, &image);
            side.iter_mut().zip(&direction).for_each(|(x, d)| *x += step * d);
            residual.iter_mut().zip(&image).for_each(|(r, i)| *r -= step * i);
            let next = scaled(&residual);
            let previous = std::mem::replace(&mut size, inner(&residual, &next));
            direction.iter_mut().zip(next).for_each(|(d, n)| *d = n + size / previous * *d);
        }
        context.warn("LDA did not converge; raise its shrinkage or set max_terms");
        Ok(())
    }
}

impl Lda {
    pub(crate) fn linear(&self, examples: &Examples, context: &Context) -> Result<Linear> {
        self.check()?;
        let (width, classes, rows) =
            (examples.matrix().width(), examples.classes(), examples.len());
        if width == 0 {
            return Err(Error::no_features(Self::KIND));
        }
        context.check_memory(
            "LDA",
            self.bytes_per_column(classes) * width as u64,
            "set max_terms",
        )?;
        let class = |class| {
            let own: Vec<usize> =
                (0..rows).filter(|&row| examples.targets()[row] == class).collect();
            Class::new(examples.matrix().select(&own), self.shrinkage)
        };
        let covariance =
            Covariance::new((0..classes).into_par_iter().map(class).collect(), rows as f64, width);

        // Means are measured from their own mean, which moves all of a row's scores alike.
        let means = || covariance.classes.iter().map(|class| &class.mean);
        let centre: Vec<f64> =
            (0..width).map(|at| means().map(|m| m[at]).sum::<f64>() / classes as f64).collect();
        let mut solved: Vec<f64> =
            means().flat_map(|mean| mean.iter().zip(&centre).map(|(m, c)| m - c)).collect();
        if width > MOST_DENSE_COLUMNS {
            solved
                .par_chunks_mut(width)
                .try_for_each(|side| covariance.solve_sparse(side, context))?;
        } else if !covariance.solve_dense(&mut solved) {
            return Err(Error::data("LDA's covariance cannot be inverted; raise its shrinkage"));
        }
        let bias = |(class, weights): (&Class, &[f64])| {
            let prior = class.rows.height() as f64 / rows as f64;
            prior.ln() - 0.5 * (inner(weights, &class.mean) + inner(weights, &centre))
        };
        let biases = covariance.classes.iter().zip(solved.chunks_exact(width)).map(bias).collect();
        let weights =
            (0..width * classes).map(|at| solved[at % classes * width + at / classes] as f32);
        Ok(Linear::new(weights.collect(), biases, ScoreKind::Logits))
    }
}

impl Estimator for Lda {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Logits
    }

    fn bytes_per_column(&self, classes: usize) -> u64 {
        checks::bytes::<f64>(&[classes, 6])
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        Ok(Arc::new(self.linear(examples, context)?))
    }
}
