use super::Weights;
use super::rows::{Row, Rows};

/// Weights that are being trained, with what their average over time needs.
#[derive(Debug)]
pub(crate) struct Perceptron {
    weights: Weights,
    /// For each cell, the sum of its changes, each times the time at which it was made.
    timed_changes: Vec<i64>,
    time: i64,
}

impl Perceptron {
    pub fn new(classes: usize) -> Self {
        Self { weights: Weights::new(classes), timed_changes: Vec::new(), time: 1 }
    }

    /// The weights as they are now.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Counts the present weights once more in the average.
    pub fn tick(&mut self) {
        self.time += 1;
    }

    pub fn change(&mut self, feature: u32, class: usize, change: i16) {
        let row = self.weights.rows.get(feature);
        let known = match row.is_dense {
            true => Some(row.start as usize + class),
            false => self.weights.entries(row).find(|entry| entry.0 == class).map(|entry| entry.1),
        };
        let cell = known.unwrap_or_else(|| self.add_class(row, class));
        self.weights.cells[cell] = self.weights.cells[cell].saturating_add(change);
        self.timed_changes[cell] += self.time * i64::from(change);
    }

    /// Gives a sparse row one more class, and returns the cell of its weight.
    fn add_class(&mut self, mut row: Row, class: usize) -> usize {
        // A row has room for a power of two of classes. A full one moves to the end.
        let count = usize::from(row.len) / 2;
        if count == 0 || count.is_power_of_two() {
            let (entries, start) =
                (Vec::from_iter(self.weights.entries(row)), self.weights.cells.len());
            row.is_dense = self.weights.fills_a_row(2 * count);
            let room = if row.is_dense { self.weights.classes } else { (4 * count).max(2) };
            self.weights.cells.resize(start + room, 0);
            self.timed_changes.resize(start + room, 0);
            for (index, (class, old)) in entries.into_iter().enumerate() {
                let new = start + if row.is_dense { class } else { 2 * index + 1 };
                if !row.is_dense {
                    self.weights.cells[new - 1] = class as i16;
                }
                (self.weights.cells[new], self.timed_changes[new]) =
                    (self.weights.cells[old], self.timed_changes[old]);
            }
            row.start = start as u32;
        }
        row.len = if row.is_dense { self.weights.classes as u16 } else { row.len + 2 };
        self.weights.rows.insert(row);
        if row.is_dense {
            return row.start as usize + class;
        }
        self.weights.cells[row.cells().end - 2] = class as i16;
        row.cells().end - 1
    }

    /// The average weights, in steps of 1 / `resolution`. Those nearer to 0 than `least` are left out.
    pub fn averaged(&self, resolution: f64, least: f64) -> Weights {
        let mut averaged = Weights::new(self.weights.classes);
        averaged.rows = Rows::with_capacity(self.weights.rows.len());
        for row in self.weights.rows.iter() {
            let kept = self.weights.entries(row).filter_map(|(class, cell)| {
                let mean = f64::from(self.weights.cells[cell])
                    - self.timed_changes[cell] as f64 / self.time as f64;
                (mean.abs() >= least).then_some((class, (mean * resolution).round() as i16))
            });
            let kept: Vec<_> = kept.filter(|(_, weight)| *weight != 0).collect();
            if !kept.is_empty() {
                averaged.insert(row.feature, &kept);
            }
        }
        averaged
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn saved_weights_are_the_mean_of_those_along_the_way(
            changes in prop::collection::vec((0..6u32, 0..20usize, -3..4i16), 0..150),
        ) {
            let (mut perceptron, mut now, mut sums) = (Perceptron::new(20), [[0.0; 20]; 6], [[0.0; 20]; 6]);
            for &(feature, class, change) in &changes {
                perceptron.change(feature << 29, class, change);
                perceptron.tick();
                now[feature as usize][class] += f64::from(change);
                sums.as_flattened_mut().iter_mut().zip(now.as_flattened()).for_each(|(sum, now)| *sum += now);
            }
            let loaded = Weights::load(&perceptron.averaged(100.0, 0.0).save().unwrap()).unwrap();
            for (feature, sums) in (0..).zip(sums) {
                let mut scores = [0; 20];
                loaded.add_to(&[feature << 29, 7], &mut scores);
                let expected = sums.map(|sum| 100.0 * sum / (changes.len() + 1) as f64);
                prop_assert!(scores.iter().zip(expected).all(|(&found, mean)| (f64::from(found) - mean).abs() < 0.51));
            }
        }
    }
}
