//! A matrix cut into ranges of columns, each small enough to be turned within the cache.

use nli_core::{Matrix, MatrixBuilder, Result, SparseRow};
use rayon::prelude::*;

use super::products::take_before;

/// A column is frequent when more than one row in this many has it. About here, both ways of
/// multiplying it cost alike.
const FREQUENT_SHARE: usize = 24;
const STRIP_ENTRIES: usize = 1 << 18;
const STRIP_COLUMNS: usize = 1 << 16;

pub(super) struct Strips<'a> {
    matrix: &'a Matrix,
    /// The first column of each strip, and the width.
    starts: Vec<usize>,
    /// For each row, the index of its first entry from each of those columns on.
    offsets: Vec<u32>,
}

/// The columns of one strip, in the form in which each is multiplied.
pub(super) struct Strip {
    pub frequent: Matrix,
    /// For each rare column, its rows and their values.
    postings: Vec<(u32, f32)>,
    /// For each rare entry that an earlier row shares, where its column's postings start and where
    /// it is itself.
    entries: Vec<(u32, u32)>,
    row_starts: Vec<usize>,
    /// Each row's sum of squares over the rare columns.
    squares: Vec<f32>,
}

/// Cuts that leave about the same number of entries between them, judged from a sample.
fn cuts(matrix: &Matrix) -> Vec<usize> {
    const STEP: usize = 16;
    let (mut sampled, skip) = (vec![0; matrix.width().div_ceil(STEP)], 1 + matrix.height() / 256);
    for row in matrix.rows().step_by(skip) {
        row.columns.iter().for_each(|&column| sampled[column as usize / STEP] += skip);
    }
    let wanted = STRIP_ENTRIES.max(64 * matrix.height());
    let (mut cuts, mut entries) = (vec![0], 0);
    for (bucket, count) in sampled.into_iter().enumerate() {
        let end = matrix.width().min((bucket + 1) * STEP);
        entries += count;
        if entries >= wanted || end - cuts[cuts.len() - 1] >= STRIP_COLUMNS || end == matrix.width()
        {
            cuts.push(end);
            entries = 0;
        }
    }
    cuts
}

impl<'a> Strips<'a> {
    pub fn new(matrix: &'a Matrix) -> Self {
        let starts = cuts(matrix);
        let mut offsets = vec![0; matrix.height() * starts.len()];
        offsets.par_chunks_mut(starts.len()).enumerate().for_each(|(row, offsets)| {
            let (mut rest, mut passed) = (matrix.row(row), 0);
            for (offset, &start) in offsets.iter_mut().zip(&starts) {
                passed += take_before(&mut rest, start).columns.len() as u32;
                *offset = passed;
            }
        });
        Self { matrix, starts, offsets }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn rows(&self, number: usize) -> Vec<SparseRow<'a>> {
        let cut = |(mut row, offsets): (SparseRow<'a>, &[u32])| {
            let range = offsets[number] as usize..offsets[number + 1] as usize;
            (row.columns, row.values) = (&row.columns[range.clone()], &row.values[range]);
            row
        };
        self.matrix.rows().zip(self.offsets.chunks_exact(self.starts.len())).map(cut).collect()
    }

    pub fn strip(&self, number: usize) -> Result<Strip> {
        let (rows, first) = (self.rows(number), self.starts[number]);
        // A start and a cursor, or for a frequent column its new number and a cursor that stands.
        let mut slots = vec![(0u32, 0u32); self.starts[number + 1] - first];
        for row in &rows {
            row.columns.iter().for_each(|&column| slots[column as usize - first].1 += 1);
        }
        let most_rare = (rows.len() / FREQUENT_SHARE).max(2) as u32;
        let spare: u32 = slots.iter().map(|slot| slot.1 * u32::from(slot.1 <= most_rare)).sum();
        let (mut rare, mut frequent) = (0, 0);
        for slot in &mut slots {
            if slot.1 > most_rare {
                (*slot, frequent) = ((frequent, spare), frequent + 1);
            } else {
                (*slot, rare) = ((rare, rare), rare + slot.1);
            }
        }

        let mut builder = MatrixBuilder::new(frequent as usize);
        let (mut postings, mut entries) =
            (vec![(0, 0.0); spare as usize + 1], vec![(0, 0); spare as usize + 1]);
        let (mut row_starts, mut squares, mut kept, mut shared) =
            (vec![0], Vec::new(), Vec::new(), 0);
        for (number, row) in (0..).zip(&rows) {
            kept.resize(kept.len().max(row.columns.len()), (0, 0.0));
            let (mut count, mut square) = (0, 0.0);
            // Each entry is written everywhere and then kept or not: a branch would be taken at random.
            for (column, value) in row.iter() {
                let (start, cursor) = slots[column - first];
                let is_rare = cursor != spare;
                slots[column - first].1 = cursor + u32::from(is_rare);
                (postings[cursor as usize], entries[shared]) = ((number, value), (start, cursor));
                kept[count] = (start, value);
                shared += usize::from(is_rare & (cursor > start));
                count += usize::from(!is_rare);
                square += value * value * f32::from(is_rare);
            }
            builder.extend(kept[..count].iter().copied());
            builder.end_row();
            row_starts.push(shared);
            squares.push(square);
        }
        Ok(Strip { frequent: builder.finish()?, postings, entries, row_starts, squares })
    }
}

impl Strip {
    /// Adds a row's products with itself and with the rows before it, over the rare columns.
    pub fn add_rare(&self, row: usize, sums: &mut [f32], values: &mut Vec<(f32, u32)>) {
        let entries = &self.entries[self.row_starts[row]..self.row_starts[row + 1]];
        // Both ends of each list are read first, so that their cache misses overlap.
        values.clear();
        values.extend(
            entries.iter().map(|&(start, own)| {
                (self.postings[own as usize].1, self.postings[start as usize].0)
            }),
        );
        for (&(start, own), &(value, _)) in entries.iter().zip(&*values) {
            for &(other, other_value) in &self.postings[start as usize..own as usize] {
                sums[other as usize] += value * other_value;
            }
        }
        sums[row] += self.squares[row];
    }
}
