use std::collections::BTreeMap;

use nli_core::{Context, Error, Labels, Result, Spec, rows_by_group};
use serde::{Deserialize, Serialize};

use crate::bootstrap::intervals;
use crate::breakdown::{Reliability, accuracy_by, reliability};
use crate::confusion::ratio;
use crate::outcome::Case;
use crate::probabilities::{calibration_error, log_loss};
use crate::{ClassFigures, Confusion, Interval};

/// The figures of an evaluation, pooled over its folds. It is the same on any number of threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The protocol, in words.
    pub protocol: String,
    /// The seed.
    pub seed: u64,
    /// The number of test texts.
    pub documents: usize,
    /// The share of right answers.
    pub accuracy: f64,
    /// How sure that figure is.
    pub accuracy_interval: Interval,
    /// The mean F1 of the labels.
    pub macro_f1: f64,
    /// How sure that figure is.
    pub macro_f1_interval: Interval,
    /// The mean of −ln(probability of the truth), for a model with probabilities.
    pub log_loss: Option<f64>,
    /// The mean gap between the answer's probability and its accuracy, over ten equal-width bins.
    pub calibration_error: Option<f64>,
    /// What can be had without reading the texts.
    pub baselines: Baselines,
    /// The share of the texts that `identify` would have declined.
    pub declined: f64,
    /// The figures of each label.
    pub per_class: BTreeMap<String, ClassFigures>,
    /// Which labels are taken for which.
    pub confusion: Confusion,
    /// The accuracy of each fold.
    pub folds: Vec<Share>,
    /// The accuracy of each member of an ensemble.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Share>,
    /// The share of the texts that at least one member gets right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle: Option<f64>,
    /// How the prediction sets did, if the policy asked for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prediction_sets: Option<SetFigures>,
    /// How verdicts on authors did, if any author has several texts in a fold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_author: Option<AuthorFigures>,
    /// How the answers for single pieces did, if any text was scored in several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_piece: Option<PieceFigures>,
    /// The accuracy by `length`, and by `level`, `topic` and `corpus` where the texts have several.
    pub accuracy_by: BTreeMap<String, Vec<Share>>,
    /// How accuracy follows the answers' probabilities, for a model that has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reliability: Vec<Reliability>,
    /// What each fold chose, if the learner chooses among candidates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Choice>,
    /// What to know before trusting the figures.
    pub warnings: Vec<String>,
}

/// The candidate that was best inside a fold's training texts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The fold.
    #[serde(default)]
    pub fold: String,
    /// The best candidate.
    pub chosen: String,
    /// All the candidates.
    pub candidates: Vec<String>,
    /// Their accuracies on the inner folds or the development split.
    pub accuracies: Vec<f64>,
}

impl Choice {
    /// The choice in one of a context's [records](Context::records), if it is one.
    pub fn of(record: &Spec, fold: &str) -> Option<Self> {
        (record.kind() == "choice").then(|| record.clone().with("fold", fold).parse().ok())?
    }
}

/// Figures that need no model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Baselines {
    /// The accuracy of a uniform guess.
    pub random: f64,
    /// The accuracy of always naming the commonest label of the training fold.
    pub majority: f64,
    /// The log-loss of the training fold's label frequencies.
    pub log_loss: f64,
}

/// The accuracy of a fold or of a member.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// Its name.
    pub name: String,
    /// The share of its answers that are right.
    pub accuracy: f64,
    /// The number of its answers.
    pub documents: usize,
}

/// How prediction sets did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SetFigures {
    /// The share of the sets that hold the true label.
    pub coverage: f64,
    /// The mean number of labels in a set.
    pub mean_size: f64,
    /// The coverage for the texts of each label.
    pub per_class: BTreeMap<String, f64>,
}

/// How verdicts on all of an author's test texts together did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AuthorFigures {
    /// The number of verdicts.
    pub authors: usize,
    /// The share that are right.
    pub accuracy: f64,
}

/// How the answers for the pieces of texts did, before they were combined.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PieceFigures {
    /// The number of pieces.
    pub pieces: usize,
    /// The share that are right.
    pub accuracy: f64,
}

fn piece_figures(cases: &[Case]) -> Option<PieceFigures> {
    let answers = || cases.iter().flat_map(|case| &case.pieces);
    let (pieces, right) = (answers().count(), answers().filter(|&&is_right| is_right).count());
    (pieces > cases.len()).then(|| PieceFigures { pieces, accuracy: ratio(right, pieces) })
}

/// The share of right answers under each name, in the order in which the names first occur.
pub(crate) fn shares<'a>(answers: impl Iterator<Item = (&'a str, bool)>) -> Vec<Share> {
    let mut tallies = BTreeMap::new();
    for (turn, (name, is_right)) in answers.enumerate() {
        let (_, right, all) = tallies.entry(name).or_insert((turn, 0, 0));
        (*right, *all) = (*right + usize::from(is_right), *all + 1);
    }
    let mut tallies = Vec::from_iter(tallies);
    tallies.sort_by_key(|(_, (first, ..))| *first);
    let share = |(name, (_, right, all)): (&str, _)| Share {
        name: name.into(),
        accuracy: ratio(right, all),
        documents: all,
    };
    tallies.into_iter().map(share).collect()
}

fn set_figures(cases: &[Case]) -> Option<SetFigures> {
    let sets = cases.iter().map(|case| {
        Some((case.prediction.verdict.prediction_set.as_ref()?, &case.prediction.gold))
    });
    let sets: Vec<_> = sets.collect::<Option<_>>()?;
    let per_class = shares(sets.iter().map(|(set, gold)| (gold.as_str(), set.contains(gold))));
    Some(SetFigures {
        coverage: ratio(sets.iter().filter(|(set, gold)| set.contains(gold)).count(), sets.len()),
        mean_size: ratio(sets.iter().map(|(set, _)| set.len()).sum(), sets.len()),
        per_class: per_class.into_iter().map(|share| (share.name, share.accuracy)).collect(),
    })
}

impl Report {
    pub(crate) fn new(
        protocol: String,
        labels: Labels,
        cases: &[Case],
        authors: &[bool],
        context: &Context,
    ) -> Result<Self> {
        let predictions = || cases.iter().map(|case| &case.prediction);
        let pairs =
            predictions().map(|p| labels.index(&p.gold).zip(labels.index(p.verdict.l1.as_ref()?)));
        let pairs: Vec<_> = pairs
            .collect::<Option<_>>()
            .ok_or_else(|| Error::data("a model named an unknown label"))?;
        let by_author = rows_by_group(&Vec::from_iter(cases.iter().map(|case| case.group)));
        let by_author: Vec<Vec<_>> =
            by_author.iter().map(|rows| rows.iter().map(|&row| pairs[row]).collect()).collect();
        let (accuracy_interval, macro_f1_interval) =
            intervals(&by_author, labels.len(), context.seed());
        let of_truth = predictions()
            .map(|p| Some(*p.verdict.probabilities.as_ref()?.get(&p.gold).unwrap_or(&0.0)));
        let confidences: Option<Vec<_>> =
            predictions().map(|p| Some((p.verdict.probability()?, p.is_right()))).collect();
        let share_of = |holds: &dyn Fn(&Case) -> bool| {
            ratio(cases.iter().filter(|case| holds(case)).count(), cases.len())
        };
        let members = shares(
            cases
                .iter()
                .flat_map(|case| &case.members)
                .map(|(name, right)| (name.as_str(), *right)),
        );
        let baselines = Baselines {
            random: ratio(1, labels.len()),
            majority: share_of(&|case| case.is_majority),
            log_loss: log_loss(&Vec::from_iter(cases.iter().map(|case| case.prior))),
        };
        let confusion = Confusion::new(labels, pairs)?;
        Ok(Self {
            protocol,
            seed: context.seed(),
            documents: cases.len(),
            accuracy: confusion.accuracy(),
            accuracy_interval,
            macro_f1: confusion.macro_f1(),
            macro_f1_interval,
            log_loss: of_truth.collect::<Option<Vec<_>>>().map(|all| log_loss(&all)),
            calibration_error: confidences.as_deref().map(calibration_error),
            reliability: reliability(&confidences.unwrap_or_default()),
            accuracy_by: accuracy_by(cases),
            choices: Vec::new(),
            baselines,
            declined: share_of(&|case| case.prediction.verdict.reason.is_some()),
            per_class: confusion.per_class(),
            confusion,
            folds: shares(predictions().map(|p| (p.fold.as_str(), p.is_right()))),
            oracle: (!members.is_empty())
                .then(|| share_of(&|case| case.members.iter().any(|member| member.1))),
            members,
            prediction_sets: set_figures(cases),
            by_author: (authors.len() < cases.len()).then(|| AuthorFigures {
                authors: authors.len(),
                accuracy: ratio(
                    authors.iter().filter(|&&is_right| is_right).count(),
                    authors.len(),
                ),
            }),
            by_piece: piece_figures(cases),
            warnings: context.warnings(),
        })
    }
}
