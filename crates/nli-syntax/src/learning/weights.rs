use multiversion::multiversion;
use nli_core::{Part, Result};

use super::packed::{read_planes, with_planes};
use super::rows::{Row, Rows};

/// Rows are looked up this many at a time before any is read, so that their cache misses overlap.
const LOOKUPS: usize = 32;

/// A weight for some pairs of a hashed feature and a class.
#[derive(Clone, Debug)]
pub(crate) struct Weights {
    pub(super) classes: usize,
    pub(super) rows: Rows,
    pub(super) cells: Vec<i16>,
}

#[multiversion(targets("x86_64+avx2"))]
fn add_rows(rows: &[Row], cells: &[i16], scores: &mut [i32]) {
    for row in rows {
        let cells = &cells[row.cells()];
        if row.is_dense {
            scores
                .iter_mut()
                .zip(cells)
                .for_each(|(score, &weight)| *score = score.wrapping_add(weight.into()));
        } else {
            cells
                .as_chunks()
                .0
                .iter()
                .for_each(|&[class, weight]| scores[class as usize] += i32::from(weight));
        }
    }
}

impl Weights {
    pub const MOST_CLASSES: usize = 4096;

    pub fn new(classes: usize) -> Self {
        Self { classes, rows: Rows::with_capacity(0), cells: Vec::new() }
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Whether so many weights are quicker to add as a whole row.
    pub(super) fn fills_a_row(&self, weights: usize) -> bool {
        weights > 4 && 10 * weights > self.classes
    }

    /// Adds the features' weights to the score of each class.
    pub fn add_to(&self, features: &[u32], scores: &mut [i32]) {
        for features in features.chunks(LOOKUPS) {
            let (mut rows, mut found) = ([Row::default(); LOOKUPS], 0);
            rows.iter_mut()
                .zip(features)
                .for_each(|(row, &feature)| *row = self.rows.first_guess(feature));
            for (at, &feature) in features.iter().enumerate() {
                let is_settled = (rows[at].feature == feature) | (rows[at].len == 0);
                rows[found] = if is_settled { rows[at] } else { self.rows.get(feature) };
                found += usize::from(rows[found].len > 0);
            }
            // Adding a row branches on its length, so its cache misses would come one after another.
            // Touching the rows first makes parsing about 5% faster.
            let ends = |row: &Row| self.cells[row.cells().start] ^ self.cells[row.cells().end - 1];
            std::hint::black_box(rows[..found].iter().fold(0, |all, row| all ^ ends(row)));
            add_rows(&rows[..found], &self.cells, scores);
        }
    }

    /// Each class of a row, with the cell that holds its weight.
    pub(super) fn entries(&self, row: Row) -> impl Iterator<Item = (usize, usize)> {
        let entry = move |(index, cell): (usize, usize)| match row.is_dense {
            true => (index, cell),
            false => (self.cells[cell] as usize, cell + 1),
        };
        row.cells().step_by(if row.is_dense { 1 } else { 2 }).enumerate().map(entry)
    }

    pub(super) fn insert(&mut self, feature: u32, entries: &[(usize, i16)]) {
        let (start, is_dense) = (self.cells.len(), self.fills_a_row(entries.len()));
        if is_dense {
            self.cells.resize(start + self.classes, 0);
            entries.iter().for_each(|&(class, weight)| self.cells[start + class] = weight);
        } else {
            self.cells.extend(entries.iter().flat_map(|&(class, weight)| [class as i16, weight]));
        }
        self.rows.insert(Row {
            feature,
            start: start as u32,
            len: (self.cells.len() - start) as u16,
            is_dense,
        });
    }

    pub fn save(&self) -> Result<Part> {
        let mut rows = Vec::from_iter(self.rows.iter());
        rows.sort_unstable_by_key(|row| row.feature);
        let (mut gaps, mut lengths, mut classes, mut weights, mut last) =
            (vec![], vec![], vec![], vec![], 0);
        for row in rows {
            let mut entries = Vec::from_iter(
                self.entries(row).map(|(class, cell)| (class, i32::from(self.cells[cell]))),
            );
            entries.retain(|(_, weight)| *weight != 0);
            entries.sort_unstable();
            gaps.push(row.feature - std::mem::replace(&mut last, row.feature));
            lengths.push(entries.len() as u32);
            classes.extend(entries.iter().map(|(class, _)| *class as u32));
            // The sign goes into the lowest bit, which keeps small numbers small.
            weights.extend(entries.iter().map(|(_, weight)| (weight << 1 ^ weight >> 31) as u32));
        }
        let part = Part::new("weights", 1).with("classes", &self.classes)?;
        let arrays = [
            ("gaps", gaps),
            ("lengths", lengths),
            ("entry_classes", classes),
            ("entry_weights", weights),
        ];
        arrays.iter().try_fold(part, |part, (name, values)| with_planes(part, name, values))
    }

    pub fn load(part: &Part) -> Result<Self> {
        part.expect("weights", 1)?;
        let (mut loaded, read) = (Self::new(part.get("classes")?), |name| read_planes(part, name));
        let (gaps, classes) = (read("gaps")?, read("entry_classes")?);
        part.check((1..=Self::MOST_CLASSES).contains(&loaded.classes))?;
        part.check(classes.iter().all(|&class| (class as usize) < loaded.classes))?;
        loaded.rows = Rows::with_capacity(gaps.len());
        loaded.cells.reserve(3 * classes.len());
        let entry = |(class, weight): (u32, u32)| {
            (class as usize, ((weight >> 1) as i32 ^ -((weight & 1) as i32)) as i16)
        };
        let (mut all, mut entries, mut feature) =
            (classes.into_iter().zip(read("entry_weights")?).map(entry), vec![], 0u32);
        for (gap, length) in gaps.into_iter().zip(read("lengths")?) {
            feature = feature.wrapping_add(gap);
            entries.clear();
            entries.extend(all.by_ref().take(length as usize));
            loaded.insert(feature, &entries);
        }
        Ok(loaded)
    }
}
