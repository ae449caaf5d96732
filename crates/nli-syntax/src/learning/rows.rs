use std::ops::Range;

/// Where a feature's cells are: a weight for every class, or else pairs of a class and a weight.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    pub feature: u32,
    pub start: u32,
    /// 0 for a feature with no weights.
    pub len: u16,
    pub is_dense: bool,
}

impl Row {
    pub fn cells(self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }
}

/// Rows by feature. A feature is a hash already, so its place is in proportion to its value.
///
/// Saved rows come in that order and fill the table from front to back, with no cache misses.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    /// A row is in its home slot or in the first free one after it. The last slot is always free.
    slots: Vec<Row>,
    homes: usize,
    len: usize,
}

impl Rows {
    pub fn with_capacity(rows: usize) -> Self {
        let homes = 2 * rows + 2;
        let mut slots = Vec::with_capacity(homes + 64);
        slots.resize(homes + 1, Row::default());
        Self { slots, homes, len: 0 }
    }

    #[inline]
    fn home(&self, feature: u32) -> usize {
        ((u64::from(feature) * self.homes as u64) >> 32) as usize
    }

    #[inline]
    fn slot(&self, feature: u32) -> usize {
        let mut slot = self.home(feature);
        while self.slots[slot].len > 0 && self.slots[slot].feature != feature {
            slot += 1;
        }
        slot
    }

    /// What is in a feature's home slot. Reading these first lets their cache misses overlap.
    #[inline]
    pub fn first_guess(&self, feature: u32) -> Row {
        self.slots[self.home(feature)]
    }

    #[inline]
    pub fn get(&self, feature: u32) -> Row {
        Row { feature, ..self.slots[self.slot(feature)] }
    }

    /// Adds a row that has weights, or replaces that of its feature.
    pub fn insert(&mut self, row: Row) {
        if 2 * self.len >= self.homes {
            let old = std::mem::replace(self, Self::with_capacity(2 * self.len));
            old.iter().for_each(|row| self.insert(row));
        }
        let slot = self.slot(row.feature);
        self.len += usize::from(self.slots[slot].len == 0);
        self.slots[slot] = row;
        if slot + 1 == self.slots.len() {
            self.slots.push(Row::default());
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = Row> {
        self.slots.iter().copied().filter(|row| row.len > 0)
    }
}
