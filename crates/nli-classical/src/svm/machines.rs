//! The two-class machines that make up an SVM for many classes.

use std::sync::Arc;

use nli_core::{
    Classifier, Context, Examples, Matrix, MatrixBuilder, Part, Result, ScoreKind, Split,
};
use rayon::prelude::*;

use super::descent::{MOST_LANES, Rows, Solution, descend};
use super::{Multiclass, Svm};
use crate::algebra::{Gram, transposed_product};
use crate::checks;
use crate::linear::Linear;

pub(super) const PAIRS: &str = "one-vs-one";

/// Each pair of classes, the lower first.
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

pub(super) struct Problem<'a> {
    pub svm: &'a Svm,
    pub examples: &'a Examples,
    pub class_weights: Vec<f64>,
    pub context: &'a Context,
}

/// The split that trains on every row.
fn whole(rows: usize) -> Split {
    Split::new(rows, |_| false)
}

impl Problem<'_> {
    /// The machines for all rows, and each row's margins from those of the split that tests it.
    pub fn solve(&self, splits: &[Split]) -> Result<(Machines, Vec<f64>)> {
        let (machines, margins) = match self.svm.multiclass {
            Multiclass::OneVsRest => self.one_vs_rest(splits)?,
            Multiclass::OneVsOne => {
                let decide = |split: &Split| {
                    self.one_vs_one(&split.train)?
                        .decide(&self.examples.matrix().select(&split.test))
                };
                let pairs = self.one_vs_one(&whole(self.examples.len()).train)?;
                (Machines::Pairs(pairs), splits.par_iter().map(decide).collect::<Result<_>>()?)
            }
        };
        let pooled = Split::pool(splits, &margins, machines.count())?;
        Ok((machines, pooled))
    }

    /// The products of the rows, where a step through them is shorter than one through a row.
    fn gram(&self, matrix: &Matrix) -> Result<Option<Gram>> {
        let cells = matrix.height().saturating_pow(2);
        if cells == 0 || matrix.entries() < cells {
            return Ok(None);
        }
        let mut gram = Gram::new(matrix, self.context)?;
        gram.mirror();
        Ok(Some(gram))
    }

    /// All the splits share one Gram matrix.
    fn one_vs_rest(&self, splits: &[Split]) -> Result<(Machines, Vec<Vec<f64>>)> {
        let (matrix, classes) = (self.examples.matrix(), self.examples.classes());
        let needed = checks::bytes::<f32>(&[matrix.width(), classes]);
        self.context.check_memory("an SVM", needed, "set max_terms or min_df")?;
        let gram = self.gram(matrix)?;
        let rows = gram.as_ref().map_or(Rows::Sparse(matrix), Rows::Products);
        let (all, on) = (whole(matrix.height()), |split| self.against_the_rest(rows, split));
        let (solution, margins) = rayon::join(
            || on(&all),
            || splits.par_iter().map(|split| Ok(on(split)?.test_margins)).collect::<Result<_>>(),
        );
        drop(gram);
        let Solution { coefficients, biases, .. } = solution?;
        let weights = transposed_product(matrix, &coefficients, classes);
        Ok((Machines::Rest(Linear::new(weights, biases, ScoreKind::Margins)), margins?))
    }

    fn against_the_rest(&self, rows: Rows<'_>, split: &Split) -> Result<Solution> {
        let classes = self.examples.classes();
        let cost = |row: usize, class: usize| match self.examples.targets()[row] {
            own if own == class => self.svm.c * self.class_weights[own],
            // As in LIBLINEAR, the rest is unweighted unless it is one class.
            other if classes == 2 => -self.svm.c * self.class_weights[other],
            _ => -self.svm.c,
        };
        let group = |first: usize| {
            let cost = |row, lane| cost(row, first + lane);
            descend(self.svm, rows, split, MOST_LANES.min(classes - first), cost, self.context)
        };
        let groups = (0..classes).into_par_iter().step_by(MOST_LANES).map(group);
        let groups = groups.collect::<Result<Vec<Solution>>>()?;
        Ok(Solution {
            coefficients: side_by_side(&groups, |group| &group.coefficients),
            biases: side_by_side(&groups, |group| &group.biases),
            test_margins: side_by_side(&groups, |group| &group.test_margins),
        })
    }

    /// `rows` may lack some of the classes.
    fn one_vs_one(&self, rows: &[usize]) -> Result<Pairs> {
        let (all, classes) = (self.examples.matrix(), self.examples.classes());
        let mut members = vec![Vec::new(); classes];
        rows.iter().for_each(|&row| members[self.examples.targets()[row]].push(row));
        let machine = |&(first, second): &(usize, usize)| {
            let matrix = all.select(&[&members[first][..], &members[second]].concat());
            let gram = self.gram(&matrix)?;
            let cost = |row: usize, _| match row < members[first].len() {
                true => self.svm.c * self.class_weights[first],
                false => -self.svm.c * self.class_weights[second],
            };
            let rows = gram.as_ref().map_or(Rows::Sparse(&matrix), Rows::Products);
            let solution = descend(self.svm, rows, &whole(matrix.height()), 1, cost, self.context)?;
            let weights = (0..).zip(transposed_product(&matrix, &solution.coefficients, 1));
            let weights: Vec<(u32, f32)> = weights.filter(|(_, weight)| *weight != 0.0).collect();
            Ok((weights, solution.biases[0]))
        };
        let needed =
            checks::bytes::<[f32; 6]>(&[all.entries().min(all.width() * classes / 2), classes]);
        self.context.check_memory("a one-vs-one SVM", needed, "use one-vs-rest")?;
        let machines = pairs(classes)
            .collect::<Vec<_>>()
            .par_iter()
            .map(machine)
            .collect::<Result<Vec<_>>>()?;
        let (mut builder, mut biases) = (MatrixBuilder::new(all.width()), Vec::new());
        for (weights, bias) in machines {
            builder.extend(weights.iter().copied());
            builder.end_row();
            biases.push(bias);
        }
        Ok(Pairs { weights: builder.finish()?.transposed(), biases, classes })
    }
}

/// Joins the groups' tables, which have a column for each of their machines.
fn side_by_side<T: Copy>(groups: &[Solution], table: fn(&Solution) -> &[T]) -> Vec<T> {
    let height = groups.first().map_or(0, |group| table(group).len() / group.biases.len());
    let row = |row: usize| {
        groups.iter().flat_map(move |g| &table(g)[row * g.biases.len()..][..g.biases.len()])
    };
    (0..height).flat_map(row).copied().collect()
}

#[derive(Debug)]
pub(super) enum Machines {
    Rest(Linear),
    Pairs(Pairs),
}

impl Machines {
    pub fn count(&self) -> usize {
        match self {
            Self::Rest(linear) => linear.classes(),
            Self::Pairs(pairs) => pairs.biases.len(),
        }
    }

    /// For each row, the margin of each machine.
    pub fn decide(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        match self {
            Self::Rest(linear) => linear.score(matrix),
            Self::Pairs(pairs) => pairs.decide(matrix),
        }
    }

    pub fn classifier(&self) -> &dyn Classifier {
        match self {
            Self::Rest(linear) => linear,
            Self::Pairs(pairs) => pairs,
        }
    }

    pub fn into_classifier(self) -> Arc<dyn Classifier> {
        match self {
            Self::Rest(linear) => Arc::new(linear),
            Self::Pairs(pairs) => Arc::new(pairs),
        }
    }

    pub fn load(part: &Part) -> Result<Self> {
        match part.kind() {
            PAIRS => Pairs::load(part).map(Self::Pairs),
            _ => Linear::load(part).map(Self::Rest),
        }
    }
}

/// One machine for each pair. Each has seen few of the features, so the weights are sparse.
#[derive(Debug)]
pub(super) struct Pairs {
    /// A row for each feature, and a column for each pair.
    weights: Matrix,
    biases: Vec<f64>,
    classes: usize,
}

impl Pairs {
    fn decide(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        checks::width(matrix, self.weights.height())?;
        let mut margins = self.biases.repeat(matrix.height());
        margins.par_chunks_mut(self.biases.len().max(1)).enumerate().for_each(|(row, margins)| {
            for (feature, value) in matrix.row(row).iter() {
                self.weights
                    .row(feature)
                    .iter()
                    .for_each(|(pair, w)| margins[pair] += f64::from(value * w));
            }
        });
        Ok(margins)
    }

    fn load(part: &Part) -> Result<Self> {
        part.expect(PAIRS, 1)?;
        let (classes, biases): (usize, Vec<f64>) = (part.get("classes")?, part.array("biases")?);
        part.check(classes > 0 && pairs(classes).take(biases.len() + 1).count() == biases.len())?;
        let mut entries = part.indices("pairs")?.into_iter().zip(part.array::<f32>("weights")?);
        let mut builder = MatrixBuilder::new(biases.len());
        for length in part.indices("lengths")? {
            entries
                .by_ref()
                .take(length as usize)
                .for_each(|(pair, weight)| builder.push(pair, weight));
            builder.end_row();
        }
        Ok(Self { weights: builder.finish()?, biases, classes })
    }
}

impl Classifier for Pairs {
    fn classes(&self) -> usize {
        self.classes
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Margins
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        checks::width(matrix, self.weights.height())?;
        let mut votes = vec![0.0; matrix.height() * self.classes];
        for (block, votes) in matrix.blocks(256).zip(votes.chunks_mut(256 * self.classes)) {
            let margins = self.decide(&block)?;
            for (margins, votes) in
                margins.chunks(self.biases.len().max(1)).zip(votes.chunks_mut(self.classes))
            {
                for ((first, second), &margin) in pairs(self.classes).zip(margins) {
                    votes[if margin > 0.0 { first } else { second }] += 1.0;
                }
            }
        }
        Ok(votes)
    }

    /// Votes have no slope, so a class's margins against all the others stand in for them.
    fn slopes(&self, row: &Matrix, direction: &[f64]) -> Result<Vec<f64>> {
        checks::width(row, self.weights.height())?;
        let weight = |class: usize| direction.get(class).copied().unwrap_or(0.0);
        let of_pairs = Vec::from_iter(
            pairs(self.classes).map(|(first, second)| weight(first) - weight(second)),
        );
        let slope = |(feature, _)| {
            self.weights
                .row(feature)
                .iter()
                .map(|(pair, w)| of_pairs[pair] * f64::from(w))
                .sum::<f64>()
        };
        Ok(row.rows().take(1).flat_map(|row| row.iter()).map(slope).collect())
    }

    fn save(&self) -> Result<Part> {
        let rows = || self.weights.rows();
        Ok(Part::new(PAIRS, 1)
            .with("classes", &self.classes)?
            .with_array("biases", &self.biases)
            .with_indices("lengths", &Vec::from_iter(rows().map(|row| row.columns.len() as u32)))
            .with_indices("pairs", &Vec::from_iter(rows().flat_map(|row| row.columns).copied()))
            .with_array("weights", &Vec::from_iter(rows().flat_map(|row| row.values).copied())))
    }
}
