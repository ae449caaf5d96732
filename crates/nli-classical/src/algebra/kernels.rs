//! One sparse row against weights that are laid out feature by class.

use multiversion::multiversion;
use nli_core::SparseRow;

/// Calls `$fixed::<W>` where the width is one of the usual numbers of classes.
macro_rules! by_width {
    ($width:expr, $fixed:ident $arguments:tt, $other:expr) => {
        by_width!($width, $fixed $arguments, $other; 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
    };
    ($width:expr, $fixed:ident $arguments:tt, $other:expr; $($w:literal)*) => {
        match $width {
            $($w => $fixed::<$w> $arguments,)*
            _ => $other,
        }
    };
}

/// Sets `sums` to the row times `weights`, which has `sums.len()` values for each column.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(crate) fn gather(row: SparseRow<'_>, weights: &[f32], sums: &mut [f32]) {
    let width = sums.len();
    by_width!(width, gather_fixed(row, weights, sums), {
        sums.fill(0.0);
        for (column, value) in row.iter() {
            let weights = &weights[column * width..][..width];
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += value * weight);
        }
    })
}

/// Adds the outer product of the row and `factors` to `weights`, which starts at column `first`.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(crate) fn scatter(row: SparseRow<'_>, factors: &[f32], first: usize, weights: &mut [f32]) {
    let width = factors.len();
    by_width!(width, scatter_fixed(row, factors, first, weights), {
        for (column, value) in row.iter() {
            let weights = &mut weights[(column - first) * width..][..width];
            weights.iter_mut().zip(factors).for_each(|(weight, factor)| *weight += value * factor);
        }
    })
}

#[inline(always)]
fn gather_fixed<const W: usize>(row: SparseRow<'_>, weights: &[f32], sums: &mut [f32]) {
    let weights = weights.as_chunks::<W>().0;
    let add = |sum: [f32; W], column: u32, value: f32| -> [f32; W] {
        let weights = weights[column as usize];
        std::array::from_fn(|class| sum[class] + value * weights[class])
    };
    // Two sums, so that an addition need not wait for the one before it.
    let (mut even, mut odd) = ([0.0; W], [0.0; W]);
    let ((columns, last_column), (values, last_value)) =
        (row.columns.as_chunks::<2>(), row.values.as_chunks::<2>());
    for (columns, values) in columns.iter().zip(values) {
        (even, odd) = (add(even, columns[0], values[0]), add(odd, columns[1], values[1]));
    }
    if let (&[column], &[value]) = (last_column, last_value) {
        even = add(even, column, value);
    }
    sums.copy_from_slice(&std::array::from_fn::<_, W, _>(|class| even[class] + odd[class]));
}

#[inline(always)]
fn scatter_fixed<const W: usize>(
    row: SparseRow<'_>,
    factors: &[f32],
    first: usize,
    weights: &mut [f32],
) {
    let (factors, weights) = (factors.as_chunks::<W>().0[0], weights.as_chunks_mut::<W>().0);
    for (&column, &value) in row.columns.iter().zip(row.values) {
        let slot = &mut weights[column as usize - first];
        let old = *slot;
        *slot = std::array::from_fn(|class| old[class] + value * factors[class]);
    }
}
