//! One sparse row against weights that are laid out feature by class.

use std::ops::{Deref, DerefMut, Range};

use multiversion::multiversion;
use nli_core::SparseRow;

/// The most sums that stay in the processor's registers.
pub(super) const WIDE: usize = 64;

/// Numbers that start on a cache line, so that no vector of them straddles two.
pub(crate) struct Aligned {
    storage: Vec<f32>,
    range: Range<usize>,
}

impl Aligned {
    pub fn zeros(length: usize) -> Self {
        const LINE: usize = 16;
        let storage = vec![0.0f32; length + LINE];
        let start = storage.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        Self { storage, range: start..start + length }
    }
}

impl Deref for Aligned {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.storage[self.range.clone()]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.range.clone()]
    }
}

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
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn gather(row: SparseRow<'_>, weights: &[f32], sums: &mut [f32]) {
    let width = sums.len();
    by_width!(
        width,
        gather_fixed(row, weights, sums),
        match width {
            WIDE => gather_part::<WIDE>(row, weights, WIDE, 0, sums),
            // The usual size of a hidden layer.
            100 => gather_part::<100>(row, weights, 100, 0, sums),
            // The last part overlaps the one before it, and writes the same sums again.
            _ if width > WIDE =>
                for first in (0..width).step_by(WIDE) {
                    gather_part::<WIDE>(row, weights, width, first.min(width - WIDE), sums);
                },
            _ =>
                for first in (0..width).step_by(16) {
                    gather_part::<16>(row, weights, width, first.min(width - 16), sums);
                },
        }
    )
}

/// Adds the outer product of the row and `factors` to `weights`, which starts at column `first`.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2+fma"))]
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

/// Sets `W` of the `width` sums, from `first` on.
#[inline(always)]
fn gather_part<const W: usize>(
    row: SparseRow<'_>,
    weights: &[f32],
    width: usize,
    first: usize,
    sums: &mut [f32],
) {
    let mut part = [0.0; W];
    for (&column, &value) in row.columns.iter().zip(row.values) {
        let weights = &weights[column as usize * width + first..][..W];
        for lane in 0..W {
            part[lane] += value * weights[lane];
        }
    }
    sums[first..][..W].copy_from_slice(&part);
}
