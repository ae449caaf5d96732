use nli_core::{Context, Examples, Result};

use super::{Solution, indicators};
use crate::algebra::{product, transposed_product};
use crate::checks;

const MOST_STEPS: usize = 500;
/// Each residual shrinks to this share of its first length.
const TOLERANCE: f64 = 1e-3;

/// Conjugate gradients for all classes at once. Each step is two passes over the sparse rows.
///
/// The search stays among coefficients that sum to 0, which is what a free bias asks of them.
pub(super) fn solve(examples: &Examples, penalty: f32, context: &Context) -> Result<Solution> {
    let (matrix, classes) = (examples.matrix(), examples.classes());
    let needed = checks::bytes::<f32>(&[matrix.width(), classes]);
    context.check_memory("kernel ridge", needed, "set max_terms or raise min_df")?;
    let kernel_times =
        |v: &[f32]| product(matrix, &transposed_product(matrix, v, classes), classes);
    let by_class = |term: &dyn Fn(usize) -> f32| {
        let mut sums = vec![0.0; classes];
        (0..examples.len() * classes).for_each(|at| sums[at % classes] += f64::from(term(at)));
        sums
    };
    // Takes each class's mean off, and gives the means.
    let centre = |values: &mut [f32]| {
        let means: Vec<f64> =
            by_class(&|at| values[at]).iter().map(|sum| sum / examples.len() as f64).collect();
        values
            .iter_mut()
            .zip(means.iter().cycle())
            .for_each(|(value, &mean)| *value -= mean as f32);
        means
    };

    let mut residual = indicators(examples.targets().iter().copied(), classes);
    let priors = centre(&mut residual);
    let (mut coefficients, mut direction) = (vec![0.0; residual.len()], residual.clone());
    let mut sizes = by_class(&|at| residual[at].powi(2));
    let goals: Vec<f64> = sizes.iter().map(|size| size * TOLERANCE.powi(2)).collect();
    let ratio = |above: &[f64], below: &[f64]| -> Vec<f32> {
        above.iter().zip(below).map(|(a, &b)| if b > 0.0 { (a / b) as f32 } else { 0.0 }).collect()
    };
    let mut steps = 0..MOST_STEPS;
    while sizes.iter().zip(&goals).any(|(size, goal)| size > goal) {
        context.check_cancelled()?;
        if steps.next().is_none() {
            context.warn("kernel ridge stopped before it converged; raise its lambda");
            break;
        }
        let mut image = kernel_times(&direction);
        image.iter_mut().zip(&direction).for_each(|(image, value)| *image += penalty * value);
        centre(&mut image);
        let lengths = ratio(&sizes, &by_class(&|at| direction[at] * image[at]));
        for at in 0..residual.len() {
            coefficients[at] += lengths[at % classes] * direction[at];
            residual[at] -= lengths[at % classes] * image[at];
        }
        let previous = std::mem::replace(&mut sizes, by_class(&|at| residual[at].powi(2)));
        let carried = ratio(&sizes, &previous);
        (0..residual.len())
            .for_each(|at| direction[at] = residual[at] + carried[at % classes] * direction[at]);
    }
    let means = centre(&mut kernel_times(&coefficients));
    Ok(Solution {
        coefficients,
        biases: priors.iter().zip(means).map(|(prior, mean)| prior - mean).collect(),
    })
}
