use std::collections::BTreeMap;

use nli_core::{Error, Labels, Result};
use serde::Serialize;

/// How often each true label was given each answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion {
    labels: Labels,
    counts: Vec<Vec<usize>>,
}

/// The figures of one label. One that would divide by 0 is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassFigures {
    /// The share of the answers with this label that are right.
    pub precision: f64,
    /// The share of the texts with this label that are found.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The number of texts with this label.
    pub support: usize,
}

pub(crate) fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// For each class: its right answers, all its answers and its texts.
#[derive(Clone, Debug)]
pub(crate) struct Tally(Vec<[usize; 3]>);

impl Tally {
    pub fn new(classes: usize) -> Self {
        Self(vec![[0; 3]; classes])
    }

    /// An answer beyond the classes is a declined one: wrong, and no class of its own.
    pub fn add(&mut self, gold: usize, answer: usize, count: usize) {
        self.0[gold][0] += count * usize::from(gold == answer);
        self.0.get_mut(answer).into_iter().for_each(|class| class[1] += count);
        self.0[gold][2] += count;
    }

    pub fn accuracy(&self) -> f64 {
        let total = |at: usize| self.0.iter().map(|class| class[at]).sum();
        ratio(total(0), total(2))
    }

    fn classes(&self) -> impl Iterator<Item = ClassFigures> {
        self.0.iter().map(|&[right, answers, support]| ClassFigures {
            precision: ratio(right, answers),
            recall: ratio(right, support),
            f1: ratio(2 * right, answers + support),
            support,
        })
    }

    pub fn macro_f1(&self) -> f64 {
        let present = self.0.iter().filter(|[_, answers, support]| answers + support > 0).count();
        self.classes().map(|class| class.f1).sum::<f64>() / present.max(1) as f64
    }
}

impl Confusion {
    /// Counts pairs of a true label and an answer, each an index into `labels`.
    pub fn new(labels: Labels, pairs: impl IntoIterator<Item = (usize, usize)>) -> Result<Self> {
        let mut counts = vec![vec![0; labels.len()]; labels.len()];
        for (gold, answer) in pairs {
            let cell = counts.get_mut(gold).and_then(|row| row.get_mut(answer));
            *cell.ok_or_else(|| Error::data("a class lies outside the labels"))? += 1;
        }
        Ok(Self { labels, counts })
    }

    /// The labels of the rows and of the columns.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// A row for each true label, with a count for each answer.
    pub fn counts(&self) -> &[Vec<usize>] {
        &self.counts
    }

    /// The share of right answers.
    pub fn accuracy(&self) -> f64 {
        self.tally().accuracy()
    }

    /// The mean F1 of the labels that occur as the truth or as an answer.
    pub fn macro_f1(&self) -> f64 {
        self.tally().macro_f1()
    }

    /// The figures of each label.
    pub fn per_class(&self) -> BTreeMap<String, ClassFigures> {
        self.labels.names().iter().cloned().zip(self.tally().classes()).collect()
    }

    fn tally(&self) -> Tally {
        let mut tally = Tally::new(self.labels.len());
        for (gold, row) in self.counts.iter().enumerate() {
            row.iter().enumerate().for_each(|(answer, &count)| tally.add(gold, answer, count));
        }
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_a_worked_example() {
        let pairs = [(0, 0), (0, 0), (0, 1), (1, 1), (1, 2)];
        let confusion = Confusion::new(Labels::new(["a", "b", "c", "unused"]), pairs).unwrap();
        assert_eq!(confusion.counts()[0], [2, 1, 0, 0]);
        assert_eq!(confusion.accuracy(), 0.6);
        assert_eq!(confusion.macro_f1(), (0.8 + 0.5) / 3.0);
        let a = ClassFigures { precision: 1.0, recall: 2.0 / 3.0, f1: 0.8, support: 3 };
        assert_eq!(confusion.per_class()["a"], a);
    }
}
