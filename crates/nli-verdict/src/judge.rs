use std::sync::{Arc, OnceLock};

use nli_core::{Context, Error, Model, Result, Scores, View, argmax, rows_by_group};

use crate::Verdict;
use crate::authors::Pooling;
use crate::lengths::words;
use crate::sets::Sets;

/// How scores become answers.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Policy {
    balanced: bool,
    coverage: Option<f64>,
    always_answer: bool,
}

impl Policy {
    /// The model's own answer, with no prediction set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Treats all labels as equally likely beforehand, however many training texts each had.
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Asks for prediction sets that hold the true label at this rate, such as 0.9.
    ///
    /// The rate holds over texts like those of training. One label may be missed half as often
    /// again, unless the policy is [`balanced`](Self::balanced).
    pub fn coverage(self, coverage: impl Into<Option<f64>>) -> Self {
        Self { coverage: coverage.into(), ..self }
    }

    /// Answers even where the model would decline. The verdict still gives the reason.
    pub fn always_answer(self, always_answer: bool) -> Self {
        Self { always_answer, ..self }
    }
}

/// A model and a [`Policy`].
#[derive(Clone, Debug)]
pub struct Judge {
    model: Arc<dyn Model>,
    policy: Policy,
    priors: Vec<f64>,
    sets: Option<Sets>,
    pooling: OnceLock<Pooling>,
}

fn needs_calibration(wish: &str) -> Error {
    Error::Unsupported(format!(
        "{wish} needs a calibrated model; train with the default recipe, or add --calibrate"
    ))
}

impl Judge {
    /// `label_sizes` has the number of training texts under each of the model's labels.
    pub fn new(model: Arc<dyn Model>, label_sizes: &[usize], policy: Policy) -> Result<Self> {
        if label_sizes.len() != model.labels().len() || label_sizes.contains(&0) {
            return Err(Error::data("each of the model's labels needs a size above 0"));
        }
        let total: f64 = label_sizes.iter().map(|&size| size as f64).sum();
        let priors = label_sizes.iter().map(|&size| size as f64 / total).collect();
        let mut judge = Self { model, policy, priors, sets: None, pooling: OnceLock::new() };
        if let Some(coverage) = judge.policy.coverage {
            if !(coverage > 0.0 && coverage < 1.0) {
                return Err(Error::setting("coverage", "must be between 0 and 1, such as 0.9"));
            }
            let record =
                judge.model.track_record().ok_or_else(|| needs_calibration("--coverage"))?;
            let held_out = record.rows().map(|(row, target, _)| {
                (judge.weighed(row.iter().copied().map(f64::from).collect()), target)
            });
            judge.sets = Some(Sets::new(
                &held_out.collect::<Vec<_>>(),
                record.classes(),
                coverage,
                judge.policy.balanced,
            ));
        }
        Ok(judge)
    }

    /// A verdict for each row, from the model's scores for `view`.
    pub fn texts(&self, view: &View, scores: &Scores, context: &Context) -> Result<Vec<Verdict>> {
        let ids =
            view.records().enumerate().map(|(row, record)| (record.id().to_owned(), vec![row]));
        self.verdicts(view, scores, ids.collect(), context)
    }

    /// A verdict for each author, in the order of their first texts. A text without one stands alone.
    ///
    /// Texts that the model declines are not counted, unless it declines all of an author's.
    pub fn authors(&self, view: &View, scores: &Scores, context: &Context) -> Result<Vec<Verdict>> {
        self.check(view, scores)?;
        let records: Vec<_> = view.records().collect();
        let author = |mut rows: Vec<usize>| {
            let first = records[rows[0]];
            if rows.iter().any(|&row| scores.abstention(row).is_none()) {
                rows.retain(|&row| scores.abstention(row).is_none());
            }
            (first.author().unwrap_or(first.id()).to_owned(), rows)
        };
        let authors: Vec<_> = rows_by_group(&view.groups()).into_iter().map(author).collect();
        let counts: Vec<usize> = authors.iter().map(|(_, rows)| rows.len()).collect();
        if self.sets.is_some() && counts.iter().any(|&count| count > 1) {
            context.warn("the rate of the prediction sets is that of single texts, and may not hold for authors");
        }
        let verdicts = self.verdicts(view, scores, authors, context)?.into_iter().zip(counts);
        Ok(verdicts.map(|(verdict, count)| Verdict { texts: Some(count), ..verdict }).collect())
    }

    fn check(&self, view: &View, scores: &Scores) -> Result<()> {
        let fitting = scores.labels() == self.model.labels() && scores.len() == view.len();
        if fitting {
            Ok(())
        } else {
            Err(Error::data("the scores are not this model's for these rows"))
        }
    }

    /// A verdict for each id and its rows.
    fn verdicts(
        &self,
        view: &View,
        scores: &Scores,
        subjects: Vec<(String, Vec<usize>)>,
        context: &Context,
    ) -> Result<Vec<Verdict>> {
        self.check(view, scores)?;
        let (names, all) = (scores.labels().names(), scores.probabilities());
        if self.policy.balanced && all.is_none() {
            return Err(needs_calibration("--balanced"));
        }
        let lengths = if self.sets.is_some() { words(view, context)? } else { Vec::new() };
        let reliable_words = self.model.track_record().map_or(0, |record| record.reliable_words());
        let verdict = |(id, rows): (String, Vec<usize>)| {
            let probabilities = all.as_ref().map(|all| {
                let own = rows.iter().map(|row| all[row * names.len()..][..names.len()].to_vec());
                self.weighed(self.pooled(own.collect()))
            });
            let summed = |class| rows.iter().map(|&row| scores.row(row)[class]).sum();
            let ranking =
                probabilities.clone().unwrap_or_else(|| (0..names.len()).map(summed).collect());
            let set = self.sets.as_ref().map(|sets| {
                let is_short = rows.iter().all(|&row| lengths[row] < reliable_words);
                sets.of(&ranking, is_short).into_iter().map(|class| names[class].clone()).collect()
            });
            let verdict = Verdict {
                id,
                l1: Some(names[argmax(&ranking)].clone()),
                probabilities: probabilities.map(|row| names.iter().cloned().zip(row).collect()),
                reason: scores.abstention(rows[0]).cloned(),
                prediction_set: set,
                texts: None,
            };
            if self.policy.always_answer { verdict } else { verdict.withheld() }
        };
        Ok(subjects.into_iter().map(verdict).collect())
    }

    fn pooled(&self, mut texts: Vec<Vec<f64>>) -> Vec<f64> {
        if texts.len() == 1 {
            return texts.remove(0);
        }
        let pooling =
            self.pooling.get_or_init(|| Pooling::new(self.model.track_record(), &self.priors));
        pooling.pool(&texts, &self.priors)
    }

    /// Takes the label frequencies out of probabilities, if the policy says so.
    fn weighed(&self, mut probabilities: Vec<f64>) -> Vec<f64> {
        if self.policy.balanced {
            probabilities.iter_mut().zip(&self.priors).for_each(|(p, prior)| *p /= prior);
            let total: f64 = probabilities.iter().sum();
            probabilities.iter_mut().for_each(|p| *p /= total);
        }
        probabilities
    }
}
