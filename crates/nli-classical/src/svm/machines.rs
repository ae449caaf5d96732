//! The two-class machines that make up an SVM for many classes.

use std::sync::Arc;

use nli_core::{Classifier, Context, Matrix, MatrixBuilder, Part, Result, ScoreKind};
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

/// Training rows, which may lack some of the classes.
pub(super) struct Problem<'a> {
    pub svm: &'a Svm,
    pub matrix: Matrix,
    pub targets: Vec<usize>,
    pub class_weights: &'a [f64],
    pub context: &'a Context,
}

impl Problem<'_> {
    pub fn solve(&self) -> Result<Machines> {
        match self.svm.multiclass {
            Multiclass::OneVsRest => self.one_vs_rest().map(Machines::Rest),
            Multiclass::OneVsOne => self.one_vs_one().map(Machines::Pairs),
        }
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

    fn one_vs_rest(&self) -> Result<Linear> {
        let (matrix, classes) = (&self.matrix, self.class_weights.len());
        let needed = checks::bytes::<f32>(&[matrix.width(), classes]);
        self.context.check_memory("an SVM", needed, "set max_terms or min_df")?;
        let gram = self.gram(matrix)?;
        let rows = gram.as_ref().map_or(Rows::Sparse(matrix), Rows::Products);
        let cost = |row: usize, class: usize| match self.targets[row] {
            own if own == class => self.svm.c * self.class_weights[own],
            // As in LIBLINEAR, the rest is unweighted unless it is one class.
            other if classes == 2 => -self.svm.c * self.class_weights[other],
            _ => -self.svm.c,
        };
        let group = |first: usize| {
            let machines = MOST_LANES.min(classes - first);
            descend(self.svm, rows, machines, |row, lane| cost(row, first + lane), self.context)
        };
        let groups = (0..classes).into_par_iter().step_by(MOST_LANES).map(group);
        let groups = groups.collect::<Result<Vec<Solution>>>()?;
        drop(gram);
        let of_row = |row: usize| {
            groups
                .iter()
                .flat_map(move |g| &g.coefficients[row * g.biases.len()..][..g.biases.len()])
        };
        let coefficients: Vec<f32> = (0..matrix.height()).flat_map(of_row).copied().collect();
        let biases = groups.iter().flat_map(|group| group.biases.clone()).collect();
        Ok(Linear::new(
            transposed_product(matrix, &coefficients, classes),
            biases,
            ScoreKind::Margins,
        ))
    }

    fn one_vs_one(&self) -> Result<Pairs> {
        let classes = self.class_weights.len();
        let mut members = vec![Vec::new(); classes];
        self.targets.iter().enumerate().for_each(|(row, &class)| members[class].push(row));
        let machine = |&(first, second): &(usize, usize)| {
            let matrix = self.matrix.select(&[&members[first][..], &members[second]].concat());
            let gram = self.gram(&matrix)?;
            let cost = |row: usize, _| match row < members[first].len() {
                true => self.svm.c * self.class_weights[first],
                false => -self.svm.c * self.class_weights[second],
            };
            let rows = gram.as_ref().map_or(Rows::Sparse(&matrix), Rows::Products);
            let solution = descend(self.svm, rows, 1, cost, self.context)?;
            let weights = (0..).zip(transposed_product(&matrix, &solution.coefficients, 1));
            let weights: Vec<(u32, f32)> = weights.filter(|(_, weight)| *weight != 0.0).collect();
            Ok((weights, solution.biases[0]))
        };
        let needed = checks::bytes::<[f32; 6]>(&[
            self.matrix.entries().min(self.matrix.width() * classes / 2),
            classes,
        ]);
        self.context.check_memory("a one-vs-one SVM", needed, "use one-vs-rest")?;
        let machines = pairs(classes)
            .collect::<Vec<_>>()
            .par_iter()
            .map(machine)
            .collect::<Result<Vec<_>>>()?;
        let (mut builder, mut biases) = (MatrixBuilder::new(self.matrix.width()), Vec::new());
        for (weights, bias) in machines {
            builder.extend(weights.iter().copied());
            builder.end_row();
            biases.push(bias);
        }
        Ok(Pairs { weights: builder.finish()?.transposed(), biases, classes })
    }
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
