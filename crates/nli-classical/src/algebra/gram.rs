//! The products of all pairs of rows.
//!
//! Columns that many rows have go through a dense product. Each of the others adds only to the
//! pairs of rows that have it.

use std::ops::Range;

use faer::MatRef;
use nli_core::{Context, Matrix, Result};
use rayon::prelude::*;

use super::{add_product, rows_of_mut};

/// A column is dense when more than one row in this many has it. About here, both ways cost alike.
const DENSE_SHARE: usize = 7;
const STRIP_ENTRIES: usize = 1 << 18;
const STRIP_COLUMNS: usize = 1 << 17;
const STRIPS_A_PASS: usize = 8;
/// Fewer dense columns than this wait for more, as each product is a pass over the whole result.
const PANEL_COLUMNS: usize = 256;
const BLOCK_ROWS: usize = 192;

/// A square matrix, row after row, of which the lower triangle is filled.
#[derive(Debug)]
pub(crate) struct Gram {
    pub size: usize,
    pub values: Vec<f32>,
}

/// A range of columns, turned so that the rows of each column are neighbours.
struct Strip {
    /// A row and its value.
    postings: Vec<(u32, f32)>,
    /// For each entry in row order, where its column's postings start and where it is itself.
    entries: Vec<(u32, u32)>,
    row_starts: Vec<usize>,
    /// The dense columns, one after another.
    dense: Vec<f32>,
}

impl Strip {
    fn new(matrix: &Matrix, columns: Range<usize>) -> Self {
        const DENSE: u32 = u32::MAX;
        let (height, first) = (matrix.height(), columns.start);
        let rows: Vec<_> = matrix.rows().map(|row| row.within(columns.clone())).collect();
        // A start and a cursor, or `DENSE` and the number of a dense column.
        let mut slots = vec![(0u32, 0u32); columns.len()];
        for row in &rows {
            row.columns.iter().for_each(|&column| slots[column as usize - first].1 += 1);
        }
        let (mut sparse, mut dense) = (0, 0);
        for slot in &mut slots {
            let count = slot.1;
            if count as usize > (height / DENSE_SHARE).max(2) {
                (*slot, dense) = ((DENSE, dense), dense + 1);
            } else {
                (*slot, sparse) = ((sparse, sparse), sparse + count);
            }
        }
        let mut strip = Self {
            postings: vec![(0, 0.0); sparse as usize],
            entries: Vec::with_capacity(sparse as usize),
            row_starts: vec![0],
            dense: vec![0.0; dense as usize * height],
        };
        for (number, row) in rows.iter().enumerate() {
            for (column, value) in row.iter() {
                let (start, cursor) = &mut slots[column - first];
                if *start == DENSE {
                    strip.dense[*cursor as usize * height + number] = value;
                } else {
                    strip.postings[*cursor as usize] = (number as u32, value);
                    strip.entries.push((*start, *cursor));
                    *cursor += 1;
                }
            }
            strip.row_starts.push(strip.entries.len());
        }
        strip
    }

    /// Adds a row's products with itself and with the rows before it.
    fn add_row(&self, row: usize, sums: &mut [f32]) {
        for &(start, own) in &self.entries[self.row_starts[row]..self.row_starts[row + 1]] {
            let postings = &self.postings[start as usize..=own as usize];
            let value = postings[postings.len() - 1].1;
            for &(other, other_value) in postings {
                sums[other as usize] += value * other_value;
            }
        }
    }
}

/// Ranges of columns with about the same number of entries, judged from a sample of them.
fn strips(matrix: &Matrix) -> Vec<Range<usize>> {
    const STEP: usize = 16;
    let mut sampled = vec![0; matrix.width().div_ceil(STEP)];
    for (number, row) in matrix.rows().enumerate() {
        let columns = row.columns.iter().skip(number % STEP).step_by(STEP);
        columns.for_each(|&column| sampled[column as usize / STEP] += STEP);
    }
    let wanted = STRIP_ENTRIES.max(64 * matrix.height());
    let (mut strips, mut start, mut entries) = (Vec::new(), 0, 0);
    for (bucket, count) in sampled.into_iter().enumerate() {
        let end = matrix.width().min((bucket + 1) * STEP);
        entries += count;
        if entries >= wanted || end - start >= STRIP_COLUMNS || end == matrix.width() {
            strips.push(start..end);
            (start, entries) = (end, 0);
        }
    }
    strips
}

impl Gram {
    pub fn new(matrix: &Matrix, context: &Context) -> Result<Self> {
        let size = matrix.height();
        let (mut gram, mut panel) = (Self { size, values: vec![0.0; size * size] }, Vec::new());
        for pass in strips(matrix).chunks(STRIPS_A_PASS) {
            context.check_cancelled()?;
            let strips: Vec<_> =
                pass.par_iter().map(|range| Strip::new(matrix, range.clone())).collect();
            gram.for_blocks(|first, block| {
                for strip in &strips {
                    let rows = (first..).zip(block.chunks_exact_mut(size));
                    rows.for_each(|(row, sums)| strip.add_row(row, sums));
                }
            });
            strips.iter().for_each(|strip| panel.extend_from_slice(&strip.dense));
            if panel.len() >= PANEL_COLUMNS * size {
                gram.add_dense(&mut panel);
            }
        }
        gram.add_dense(&mut panel);
        Ok(gram)
    }

    /// Adds the products of these columns, and empties them.
    fn add_dense(&mut self, panel: &mut Vec<f32>) {
        let size = self.size;
        if panel.is_empty() {
            return;
        }
        let columns = MatRef::from_column_major_slice(panel, size, panel.len() / size);
        self.for_blocks(|first, block| {
            let height = block.len() / size;
            let sums = rows_of_mut(block, size).subcols_mut(0, first + height);
            let earlier = columns.subrows(0, first + height).transpose();
            add_product(sums, columns.subrows(first, height), earlier, 1.0);
        });
        panel.clear();
    }

    /// Calls `work` in parallel with the first row and the values of each block of rows.
    fn for_blocks(&mut self, work: impl Fn(usize, &mut [f32]) + Sync) {
        let blocks = self.values.par_chunks_mut(BLOCK_ROWS * self.size.max(1)).enumerate();
        blocks.rev().with_max_len(1).for_each(|(number, block)| work(number * BLOCK_ROWS, block));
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
