use std::collections::HashMap;

use nli_core::{Context, Error, Examples, Matrix, MatrixBuilder, Result};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Ffnn;
use super::adam::{Parameters, Step};
use super::network::Network;
use crate::algebra::{add_product, gather, rows_of, rows_of_mut};
use crate::logistic::log_loss_gradient;
use crate::{Settings, checks};

/// The gradients of this many inputs are made at a time, and used while they are in the cache.
const INPUTS_AT_A_TIME: usize = 32;

/// The training rows, with equal columns merged into one input.
///
/// Most n-grams occur in one text only, so many columns are equal. Their weights get the same
/// gradients, and so their mean can be trained in their place.
struct Inputs {
    of_column: Vec<u32>,
    /// The number of columns behind each input.
    copies: Vec<f32>,
    /// The values times the copies.
    matrix: Matrix,
    /// The same values in full, where few are 0.
    dense: Option<Vec<f32>>,
}

impl Inputs {
    fn new(matrix: &Matrix) -> Result<Self> {
        let (columns, mut known) = (matrix.transposed(), HashMap::new());
        let (mut of_column, mut copies, mut firsts) = (Vec::new(), Vec::new(), Vec::new());
        for column in columns.rows() {
            let key = (column.columns, bytemuck::cast_slice::<f32, u32>(column.values));
            let input = *known.entry(key).or_insert(copies.len());
            if input == copies.len() {
                copies.push(0.0);
                firsts.push(column);
            }
            copies[input] += 1.0;
            of_column.push(input as u32);
        }
        let mut builder = MatrixBuilder::new(matrix.height());
        for (column, copies) in firsts.iter().zip(&copies) {
            column.iter().for_each(|(row, value)| builder.push(row as u32, value * copies));
            builder.end_row();
        }
        let matrix = builder.finish()?.transposed();
        let is_dense = 4 * matrix.entries() > matrix.height() * matrix.width();
        let dense = is_dense.then(|| matrix.to_dense().iter().map(|&value| value as f32).collect());
        Ok(Self { of_column, copies, matrix, dense })
    }

    fn batch(&self, rows: &[usize]) -> Batch {
        let width = self.copies.len();
        match &self.dense {
            Some(values) => Batch::Dense(
                rows.iter().flat_map(|row| &values[row * width..][..width]).copied().collect(),
            ),
            None => {
                let rows = self.matrix.select(rows);
                Batch::Sparse { columns: rows.transposed(), rows }
            }
        }
    }
}

enum Batch {
    Dense(Vec<f32>),
    Sparse { rows: Matrix, columns: Matrix },
}

struct Trainer<'a> {
    inputs: Inputs,
    targets: &'a [usize],
    hidden_weights: Parameters,
    hidden_biases: Parameters,
    output_weights: Parameters,
    output_biases: Parameters,
}

fn column_sums(values: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for row in values.chunks_exact(width) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    sums
}

impl Trainer<'_> {
    /// Takes one step on these rows, and gives the sum of their losses.
    fn step(&mut self, rows: &[usize], step: Step) -> f64 {
        let (width, hidden) = (self.inputs.copies.len(), self.hidden_biases.values.len());
        let classes = self.output_biases.values.len();
        let (batch, weights) = (self.inputs.batch(rows), &self.hidden_weights.values);
        let mut active = vec![0.0; rows.len() * hidden];
        match &batch {
            Batch::Dense(values) => {
                add_product(
                    rows_of_mut(&mut active, hidden),
                    rows_of(values, width),
                    rows_of(weights, hidden),
                    1.0,
                );
            }
            Batch::Sparse { rows, .. } => {
                rows.rows()
                    .zip(active.chunks_exact_mut(hidden))
                    .for_each(|(row, sums)| gather(row, weights, sums));
            }
        }
        for sums in active.chunks_exact_mut(hidden) {
            sums.iter_mut()
                .zip(&self.hidden_biases.values)
                .for_each(|(sum, b)| *sum = (*sum + b).max(0.0));
        }

        let output_weights = rows_of(&self.output_weights.values, classes);
        let mut errors = self.output_biases.values.repeat(rows.len());
        add_product(
            rows_of_mut(&mut errors, classes),
            rows_of(&active, hidden),
            output_weights,
            1.0,
        );
        let (mut loss, mut logits) = (0.0, vec![0.0; classes]);
        for (errors, &row) in errors.chunks_exact_mut(classes).zip(rows) {
            logits.iter_mut().zip(&*errors).for_each(|(logit, &sum)| *logit = sum.into());
            loss += log_loss_gradient(&mut logits, self.targets[row]);
            let shares = logits
                .iter()
                .map(|error| if error.abs() < 1e-12 { 0.0 } else { error / rows.len() as f64 });
            errors.iter_mut().zip(shares).for_each(|(error, share)| *error = share as f32);
        }

        let (mut blame, mut gradients) = (vec![0.0; active.len()], vec![0.0; hidden * classes]);
        add_product(
            rows_of_mut(&mut blame, hidden),
            rows_of(&errors, classes),
            output_weights.transpose(),
            1.0,
        );
        blame
            .iter_mut()
            .zip(&active)
            .for_each(|(blame, &on)| *blame = if on > 0.0 { *blame } else { 0.0 });
        add_product(
            rows_of_mut(&mut gradients, classes),
            rows_of(&active, hidden).transpose(),
            rows_of(&errors, classes),
            1.0,
        );
        let mut unpenalised = step;
        unpenalised.penalty = 0.0;
        self.output_weights.update(0, &gradients, step);
        self.output_biases.update(0, &column_sums(&errors, classes), unpenalised);
        self.hidden_biases.update(0, &column_sums(&blame, hidden), unpenalised);
        self.update_hidden_weights(&batch, &blame, step);
        loss
    }

    fn update_hidden_weights(&mut self, batch: &Batch, blame: &[f32], step: Step) {
        let (width, hidden) = (self.inputs.copies.len(), self.hidden_biases.values.len());
        let at_a_time =
            if let Batch::Dense(_) = batch { 16 * INPUTS_AT_A_TIME } else { INPUTS_AT_A_TIME };
        let mut buffer = vec![0.0; at_a_time.min(width) * hidden];
        for (number, copies) in self.inputs.copies.chunks(at_a_time).enumerate() {
            let (first, gradients) = (number * at_a_time, &mut buffer[..copies.len() * hidden]);
            match batch {
                Batch::Dense(values) => {
                    gradients.fill(0.0);
                    let inputs = rows_of(values, width).subcols(first, copies.len()).transpose();
                    add_product(
                        rows_of_mut(gradients, hidden),
                        inputs,
                        rows_of(blame, hidden),
                        1.0,
                    );
                }
                Batch::Sparse { columns, .. } => {
                    let inputs = (first..).zip(gradients.chunks_exact_mut(hidden));
                    inputs.for_each(|(input, sums)| gather(columns.row(input), blame, sums));
                }
            }
            for (gradients, copies) in
                gradients.chunks_exact_mut(hidden).zip(copies).filter(|(_, n)| **n > 1.0)
            {
                let share = copies.recip();
                gradients.iter_mut().for_each(|gradient| *gradient *= share);
            }
            self.hidden_weights.update(first * hidden, gradients, step);
        }
    }

    /// The sum of the squared weights, as if no columns were merged.
    fn squared_weights(&self) -> f64 {
        let squares = |values: &[f32]| {
            let ((fours, rest), mut lanes) = (values.as_chunks::<4>(), [0.0f32; 4]);
            fours.iter().for_each(|x| lanes = std::array::from_fn(|at| lanes[at] + x[at] * x[at]));
            f64::from(lanes.into_iter().chain(rest.iter().map(|x| x * x)).sum::<f32>())
        };
        let inputs = self.hidden_weights.values.chunks_exact(self.hidden_biases.values.len());
        let hidden =
            inputs.zip(&self.inputs.copies).map(|(weights, &n)| f64::from(n) * squares(weights));
        hidden.sum::<f64>() + squares(&self.output_weights.values)
    }
}

pub(super) fn train(ffnn: &Ffnn, examples: &Examples, context: &Context) -> Result<Network> {
    let (hidden, classes, columns) = (ffnn.hidden, examples.classes(), examples.matrix().width());
    if columns == 0 {
        return Err(Error::no_features(Ffnn::KIND));
    }
    let inputs = Inputs::new(examples.matrix())?;
    let needed = checks::bytes::<f32>(&[inputs.copies.len() + classes + examples.len(), hidden, 3]);
    context.check_memory("a feed-forward network", needed, "set max_terms or lower hidden")?;

    // Glorot's uniform start. A merged input starts as the mean of its columns would.
    let mut random = ChaCha8Rng::seed_from_u64(context.seed());
    let mut draw = |fans: usize, copies: &[f32], each: usize| {
        let bounds =
            copies.iter().flat_map(|n| std::iter::repeat_n((6.0 / (fans as f32 * n)).sqrt(), each));
        Parameters::new(bounds.map(|bound| bound * (2.0 * random.random::<f32>() - 1.0)).collect())
    };
    let mut trainer = Trainer {
        hidden_weights: draw(columns + hidden, &inputs.copies, hidden),
        hidden_biases: draw(columns + hidden, &[1.0], hidden),
        output_weights: draw(hidden + classes, &[1.0], hidden * classes),
        output_biases: draw(hidden + classes, &[1.0], classes),
        targets: examples.targets(),
        inputs,
    };

    let mut order: Vec<usize> = (0..examples.len()).collect();
    let (mut steps, mut best, mut stalled) = (0i32, f64::INFINITY, 0);
    for _ in 0..ffnn.epochs {
        order.shuffle(&mut random);
        let (batches, mut loss) = (order.chunks(ffnn.batch_size), 0.0);
        let penalty = 0.5 * ffnn.alpha * batches.len() as f64 * trainer.squared_weights();
        for rows in batches {
            context.check_cancelled()?;
            steps = steps.saturating_add(1);
            loss += trainer.step(
                rows,
                Step::new(steps, ffnn.learning_rate, (ffnn.alpha / rows.len() as f64) as f32),
            );
        }
        let loss = (loss + penalty) / order.len() as f64;
        stalled = if loss > best - ffnn.tolerance { stalled + 1 } else { 0 };
        best = best.min(loss);
        if stalled > ffnn.patience {
            break;
        }
    }
    Ok(Network {
        inputs: trainer.inputs.of_column,
        hidden_weights: trainer.hidden_weights.values,
        hidden_biases: trainer.hidden_biases.values,
        output_weights: trainer.output_weights.values,
        output_biases: trainer.output_biases.values,
    })
}
