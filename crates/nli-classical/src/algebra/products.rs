use nli_core::{Matrix, SparseRow};
use rayon::prelude::*;

use super::{gather, scatter};

/// The weights that one thread fills at a time, few enough to stay in its cache.
const STRIP_VALUES: usize = 1 << 17;

/// The matrix times `weights`, which has `width` values for each of its columns.
pub(crate) fn product(matrix: &Matrix, weights: &[f32], width: usize) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.height() * width];
    let rows = sums.par_chunks_mut(width).enumerate().with_min_len(32);
    rows.for_each(|(row, sums)| gather(matrix.row(row), weights, sums));
    sums
}

/// The transposed matrix times `factors`, which has `width` values for each of its rows.
pub(crate) fn transposed_product(matrix: &Matrix, factors: &[f32], width: usize) -> Vec<f32> {
    let strip = STRIP_VALUES.div_ceil(width);
    let mut weights = vec![0.0; matrix.width() * width];
    // Few tasks, as each must find its place in every row. A weight's sum is the same in any task.
    let strips = matrix.width().div_ceil(strip * 4 * rayon::current_num_threads()).max(1);
    let tasks = weights.par_chunks_mut(strip * strips * width).enumerate();
    tasks.for_each(|(task, weights)| {
        let start = task * strip * strips;
        let used = matrix.rows().zip(factors.chunks_exact(width));
        let used = used.filter(|(_, factors)| factors.iter().any(|&factor| factor != 0.0));
        let mut rests: Vec<_> = used.map(|(row, f)| (row.within(start..usize::MAX), f)).collect();
        for (number, weights) in weights.chunks_mut(strip * width).enumerate() {
            let first = start + number * strip;
            for (rest, factors) in &mut rests {
                scatter(take_before(rest, first + strip), factors, first, weights);
            }
        }
    });
    weights
}

/// Takes the entries before a column off the front of a row.
#[inline]
pub(super) fn take_before<'a>(row: &mut SparseRow<'a>, end: usize) -> SparseRow<'a> {
    // They are usually few, so the search starts near the front.
    let mut reach = 16;
    while row.columns.get(reach).is_some_and(|&column| (column as usize) < end) {
        reach *= 4;
    }
    let near = &row.columns[..reach.min(row.columns.len())];
    let count = near.partition_point(|&column| (column as usize) < end);
    let mut front = *row;
    (front.columns, row.columns) = row.columns.split_at(count);
    (front.values, row.values) = row.values.split_at(count);
    front
}
