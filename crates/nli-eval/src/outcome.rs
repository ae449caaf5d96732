//! What one fold gives.

use nli_core::{
    Context, Labels, Learner, Result, Scores, Unit, argmax, predict_in_batches, rows_by_group,
};
use nli_verdict::{Judge, Policy, Verdict};
use serde::{Serialize, Serializer};

use crate::{Choice, Fold};

/// The answer for one test text. It always has an `l1`, and a reason if `identify` would decline.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The answer.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The true label.
    pub gold: String,
    /// The name of the fold. In JSON it is a number if it is spelt as one.
    #[serde(serialize_with = "number_or_name")]
    pub fold: String,
    /// The writer, if the corpus names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
}

fn number_or_name<S: Serializer>(name: &str, serializer: S) -> Result<S::Ok, S::Error> {
    match name.parse::<i64>() {
        Ok(number) if number.to_string() == name => serializer.serialize_i64(number),
        _ => serializer.serialize_str(name),
    }
}

impl Prediction {
    /// Whether the answer is the true label.
    pub fn is_right(&self) -> bool {
        self.verdict.l1.as_ref() == Some(&self.gold)
    }
}

/// A test text, and what the report needs to know of it.
#[derive(Debug)]
pub(crate) struct Case {
    pub prediction: Prediction,
    /// Its row in the base of the test texts.
    pub position: usize,
    pub words: usize,
    /// Its level, topic and corpus.
    pub fields: [Option<String>; 3],
    pub group: usize,
    /// Whether its label is the commonest in training.
    pub is_majority: bool,
    /// The share of the training texts that have its label.
    pub prior: f64,
    /// Each member's name, and whether it is right.
    pub members: Vec<(String, bool)>,
    /// Whether the answer for each of its pieces is right.
    pub pieces: Vec<bool>,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub cases: Vec<Case>,
    /// Whether the verdict on each test author is right.
    pub authors: Vec<bool>,
    pub trained_labels: Labels,
    pub choices: Vec<Choice>,
}

impl Outcome {
    pub fn new(
        learner: &dyn Learner,
        fold: &Fold,
        policy: Policy,
        context: &Context,
    ) -> Result<Self> {
        let (labels, targets) = fold.train.targets()?;
        let mut sizes = vec![0; labels.len()];
        targets.iter().for_each(|&target| sizes[target] += 1);
        let priors: Vec<f64> =
            sizes.iter().map(|&size| size as f64 / targets.len() as f64).collect();
        let own = context.apart();
        let fitted = Unit::new(learner, fold.train.clone()).run(&own);
        context.absorb(&own);
        let (model, records) = (fitted?.model, Vec::from_iter(fold.test.records()));
        let choices =
            own.records().iter().filter_map(|record| Choice::of(record, &fold.name)).collect();
        let (scores, mut words) = (predict_in_batches(&*model, &fold.test, context)?, Vec::new());
        for batch in fold.test.text_batches() {
            words.extend(batch?.iter().map(|text| nli_text::spaced_words(text)));
        }
        let judge = Judge::new(model, &sizes, policy.always_answer(true))?;
        let golds: Vec<&str> =
            fold.test.records().map(|record| record.l1().unwrap_or_default()).collect();
        let case = |((row, verdict), origin): ((usize, Verdict), &nli_core::Row)| {
            let (gold, class) = (golds[row], labels.index(golds[row]));
            let is_right =
                |(name, scores): &(String, Scores)| (name.clone(), scores.best(row) == gold);
            Case {
                prediction: Prediction {
                    verdict,
                    gold: gold.to_owned(),
                    fold: fold.name.clone(),
                    author: records[row].author().map(String::from),
                },
                position: fold.test.positions()[row],
                words: words[row],
                fields: crate::breakdown::FIELDS
                    .map(|field| records[row].field(field).map(String::from)),
                group: origin.group,
                is_majority: class == Some(argmax(&priors)),
                prior: class.map_or(0.0, |class| priors[class]),
                members: scores.members().iter().map(is_right).collect(),
                pieces: scores.pieces(row).map(|answer| answer == gold).collect(),
            }
        };
        let verdicts = judge.texts(&fold.test, &scores, context)?.into_iter().enumerate();
        let cases = verdicts.zip(fold.test.rows()).map(case).collect();
        let authors = judge
            .authors(&fold.test, &scores, context)?
            .into_iter()
            .zip(rows_by_group(&fold.test.groups()));
        let authors =
            authors.map(|(verdict, rows)| verdict.l1.as_deref() == Some(golds[rows[0]])).collect();
        Ok(Self { cases, authors, trained_labels: labels, choices })
    }
}
