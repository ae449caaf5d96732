use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatMut, MatRef, Par, Side};
use nli_core::{Context, Result};
use rayon::prelude::*;

use super::{Gram, add_product, rows_of, rows_of_mut};

const TILE: usize = 192;

/// The factor L of a matrix A = L Lᵀ.
///
/// It is built from tiles, each on one thread, so that its bits do not depend on their number.
#[derive(Debug)]
pub(crate) struct Cholesky(Gram);

impl Cholesky {
    /// `None` if the matrix is not positive definite.
    pub fn new(mut gram: Gram, context: &Context) -> Result<Option<Self>> {
        let size = gram.size;
        let mut panel = Vec::new();
        for first in (0..size).step_by(TILE) {
            context.check_cancelled()?;
            let width = TILE.min(size - first);
            let (head, below) = gram.values[first * size..].split_at_mut(width * size);
            let mut corner = rows_of_mut(head, size).subcols_mut(first, width);
            let Ok(factor) = corner.as_ref().llt(Side::Lower) else { return Ok(None) };
            corner.copy_from(factor.L());

            panel.resize(below.len() / size * width, 0.0);
            let blocks = below.par_chunks_mut(TILE * size).zip(panel.par_chunks_mut(TILE * width));
            blocks.for_each(|(block, copy)| {
                let mut tile = rows_of_mut(block, size).subcols_mut(first, width);
                solve_lower_triangular_in_place(
                    factor.L(),
                    tile.as_mut().transpose_mut(),
                    Par::Seq,
                );
                rows_of_mut(copy, width).copy_from(tile);
            });
            let panel = rows_of(&panel, width);
            let blocks = below.par_chunks_mut(TILE * size).enumerate().rev().with_max_len(1);
            blocks.for_each(|(number, block)| {
                let (start, height) = (number * TILE, block.len() / size);
                let rest = rows_of_mut(block, size).subcols_mut(first + width, start + height);
                let earlier = panel.subrows(0, start + height).transpose();
                add_product(rest, panel.subrows(start, height), earlier, -1.0);
            });
        }
        Ok(Some(Self(gram)))
    }

    fn factor(&self) -> MatRef<'_, f32> {
        rows_of(&self.0.values, self.0.size)
    }

    /// Replaces B by A⁻¹ B.
    pub fn solve(&self, mut sides: MatMut<'_, f32>) {
        solve_lower_triangular_in_place(self.factor(), sides.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(self.factor().transpose(), sides, Par::Seq);
    }

    /// These columns of L⁻¹, without the zeros above them. Their products are entries of A⁻¹.
    pub fn inverse_columns(&self, columns: Range<usize>) -> Mat<f32> {
        let rest = self.0.size - columns.start;
        let mut result = Mat::identity(rest, columns.len());
        let corner = self.factor().submatrix(columns.start, columns.start, rest, rest);
        solve_lower_triangular_in_place(corner, result.as_mut(), Par::Seq);
        result
    }
}

/// Replaces B by A⁻¹ B for a symmetric A, and says whether A was positive definite.
pub(crate) fn solve_small(matrix: MatRef<'_, f64>, sides: MatMut<'_, f64>) -> bool {
    matrix.llt(Side::Lower).map(|factor| factor.solve_in_place(sides)).is_ok()
}
