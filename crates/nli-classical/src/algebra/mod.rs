//! The products and factorisations that the solvers share.
//!
//! Each adds its terms in an order that does not depend on the number of threads.

mod cholesky;
mod gram;
mod kernels;
mod products;
mod strips;

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par};

pub(crate) use cholesky::{Cholesky, solve_small};
pub(crate) use gram::Gram;
pub(crate) use kernels::{Aligned, gather, scatter};
pub(crate) use products::{product, transposed_product};

/// Values stored row after row, as a matrix. `width` must not be 0.
pub(crate) fn rows_of<T>(values: &[T], width: usize) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / width, width)
}

/// As [`rows_of`], to write to.
pub(crate) fn rows_of_mut<T>(values: &mut [T], width: usize) -> MatMut<'_, T> {
    let height = values.len() / width;
    MatMut::from_row_major_slice_mut(values, height, width)
}

/// Adds `factor` times the product of two dense matrices to `sum`, on this thread.
pub(crate) fn add_product<T: ComplexField>(
    sum: MatMut<'_, T>,
    left: MatRef<'_, T>,
    right: MatRef<'_, T>,
    factor: T,
) {
    matmul(sum, Accum::Add, left, right, factor, Par::Seq);
}

#[cfg(test)]
mod tests;
