//! The products of all pairs of rows.
//!
//! A column that few rows have adds only to the pairs of rows that have it. The others are spread
//! out for a tile of rows at a time, so that one entry meets the whole tile in vector operations.

use nli_core::{Context, Matrix, Result};
use rayon::prelude::*;

use super::gather;
use super::kernels::{Aligned, WIDE};
use super::strips::{Strip, Strips};

const STRIPS_A_PASS: usize = 8;
/// Fewer frequent columns than this wait for more, as each panel is a pass over the whole result.
const PANEL_COLUMNS: usize = 512;
const BLOCK_ROWS: usize = 192;
/// Products are gathered for this many rows before they are turned and added, a cache line each.
const TURNED_ROWS: usize = 16;

/// A square matrix, row after row, of which the lower triangle is filled.
#[derive(Debug)]
pub(crate) struct Gram {
    pub size: usize,
    pub values: Vec<f32>,
}

impl Gram {
    pub fn new(matrix: &Matrix, context: &Context) -> Result<Self> {
        let size = matrix.height();
        let (mut gram, mut panel) = (Self { size, values: vec![0.0; size * size] }, Vec::new());
        let strips = Strips::new(matrix);
        for pass in Vec::from_iter(0..strips.len()).chunks(STRIPS_A_PASS) {
            context.check_cancelled()?;
            let pass = pass.par_iter().map(|&number| strips.strip(number));
            let pass = pass.collect::<Result<Vec<Strip>>>()?;
            gram.for_blocks(BLOCK_ROWS, |first, block| {
                let mut buffer = Vec::new();
                for strip in &pass {
                    let rows = (first..).zip(block.chunks_exact_mut(size));
                    rows.for_each(|(row, sums)| strip.add_rare(row, sums, &mut buffer));
                }
            });
            for strip in pass.into_iter().filter(|strip| strip.frequent.width() > 0) {
                panel.push(strip.frequent);
                if panel.iter().map(Matrix::width).sum::<usize>() >= PANEL_COLUMNS {
                    gram.add_frequent(&Matrix::join(&std::mem::take(&mut panel))?);
                }
            }
        }
        if !panel.is_empty() {
            gram.add_frequent(&Matrix::join(&panel)?);
        }
        Ok(gram)
    }

    fn add_frequent(&mut self, panel: &Matrix) {
        let size = self.size;
        self.for_blocks(WIDE, |first, block| {
            let (end, mut tile) =
                (first + block.len() / size, Aligned::zeros(panel.width() * WIDE));
            for (lane, row) in (first..end).enumerate() {
                panel.row(row).iter().for_each(|(column, x)| tile[column * WIDE + lane] = x);
            }
            let mut products = [[0.0; WIDE]; TURNED_ROWS];
            for start in (0..end).step_by(TURNED_ROWS) {
                let others = start..end.min(start + TURNED_ROWS);
                for (other, products) in others.clone().zip(&mut products) {
                    gather(panel.row(other), &tile, products);
                }
                for (lane, sums) in (0..WIDE).zip(block.chunks_exact_mut(size)) {
                    let sums = sums[others.clone()].iter_mut().zip(&products);
                    sums.for_each(|(sum, products)| *sum += products[lane]);
                }
            }
        });
    }

    /// Calls `work` in parallel with the first row and the values of each block of rows.
    fn for_blocks(&mut self, rows: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
        let blocks = self.values.par_chunks_mut(rows * self.size.max(1)).enumerate();
        blocks.rev().with_max_len(1).for_each(|(number, block)| work(number * rows, block));
    }

    /// Fills the upper triangle too.
    pub fn mirror(&mut self) {
        const TILE: usize = 32;
        let size = self.size;
        for first in (0..size).step_by(TILE) {
            for row in first..size {
                for column in first..row.min(first + TILE) {
                    self.values[column * size + row] = self.values[row * size + column];
                }
            }
        }
    }

    pub fn diagonal(&mut self) -> impl Iterator<Item = &mut f32> {
        self.values.iter_mut().step_by(self.size + 1)
    }
}
