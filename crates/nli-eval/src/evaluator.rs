use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use nli_core::{
    Context, Corpus, Error, Job, Labels, Learner, Record, Result, Unit, View, rows_by_group,
};
use nli_verdict::Policy;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::outcome::{Case, Outcome};
use crate::protocol::listed;
use crate::{Fold, Prediction, Protocol, Report};

/// Trains and scores a learner under a [`Protocol`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Evaluator {
    protocol: Protocol,
    policy: Policy,
}

/// The result of an [`Evaluator`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The figures, pooled over the folds.
    pub report: Report,
    /// The answer for each test text, in the order of the corpus.
    pub predictions: Vec<Prediction>,
    /// The text of each prediction.
    pub texts: View,
}

impl PartialEq for Evaluation {
    fn eq(&self, other: &Self) -> bool {
        (&self.report, &self.predictions) == (&other.report, &other.predictions)
    }
}

impl Evaluator {
    /// An evaluator of the model's own answers.
    pub fn new(protocol: Protocol) -> Self {
        Self { protocol, policy: Policy::new() }
    }

    /// Sets how scores become answers. Every test text is answered, whatever the policy.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Divides a corpus under the context's seed. Any number of learners can then run on the same folds.
    pub fn plan(&self, corpus: &Corpus, context: &Context) -> Result<Plan> {
        let (folds, protocol) = (self.protocol.divide(corpus, context)?, self.protocol.to_string());
        Ok(Plan { folds, protocol, policy: self.policy.clone(), seed: context.seed() })
    }

    /// Divides the [corpus that the learner wants](Learner::prepared_corpus). A corpus that is only tested
    /// on stays as it is.
    pub fn plan_for(
        &self,
        learner: &dyn Learner,
        corpus: &Corpus,
        context: &Context,
    ) -> Result<Plan> {
        let corpus = learner.prepared_corpus(corpus, &self.protocol.fields(), context)?;
        let protocol = self.protocol.prepared_for(learner, context)?;
        Self { protocol, ..self.clone() }.plan(&corpus, context)
    }

    /// Runs every fold of the [plan for a learner](Self::plan_for).
    pub fn run(
        &self,
        learner: &dyn Learner,
        corpus: &Corpus,
        context: &Context,
    ) -> Result<Evaluation> {
        self.plan_for(learner, corpus, context)?.run(learner, context)
    }
}

/// The folds of one corpus under one protocol and seed.
#[derive(Clone, Debug)]
pub struct Plan {
    /// There is at least one, and their test texts have one base.
    folds: Vec<Fold>,
    protocol: String,
    policy: Policy,
    seed: u64,
}

impl Plan {
    /// The folds.
    pub fn folds(&self) -> &[Fold] {
        &self.folds
    }

    /// The same test texts, after training on this share of each label's authors, for a learning curve.
    ///
    /// A smaller share's authors are among those of a larger one, and each label keeps at least one.
    pub fn with_training_share(&self, share: f64) -> Result<Self> {
        if !(share > 0.0 && share <= 1.0) {
            return Err(Error::setting("share", "must be above 0 and at most 1"));
        }
        let thinned = |fold: &Fold| {
            let ((labels, targets), mut authors) =
                (fold.train.targets()?, rows_by_group(&fold.train.groups()));
            authors.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
            let (mut by_label, mut rows) = (vec![Vec::new(); labels.len()], Vec::new());
            authors.into_iter().for_each(|own| by_label[targets[own[0]]].push(own));
            for authors in by_label {
                rows.extend(
                    authors.iter().take((share * authors.len() as f64).ceil() as usize).flatten(),
                );
            }
            rows.sort_unstable();
            Ok(Fold { train: fold.train.select(&rows), ..fold.clone() })
        };
        Ok(Self { folds: self.folds.iter().map(thinned).collect::<Result<_>>()?, ..self.clone() })
    }

    /// The work of [`run`](Self::run) as a job for each fold, for other processes to do.
    pub fn jobs(&self, name: &str, learner: &Arc<dyn Learner>, context: &Context) -> Vec<Job> {
        let context = &context.clone().with_seed(self.seed);
        let job = |fold: &Fold| {
            Job::new(
                format!("{name}, fold {}", fold.name),
                Unit::new(learner.clone(), fold.train.clone()),
                context,
            )
            .scoring(fold.test.clone())
        };
        self.folds.iter().map(job).collect()
    }

    /// Runs every fold, as many at a time as the threads and the memory budget allow.
    pub fn run(&self, learner: &dyn Learner, context: &Context) -> Result<Evaluation> {
        let context = &context.clone().with_seed(self.seed);
        let mut outcomes = self.outcomes(learner, context)?;
        warn_of_unseen_labels(&outcomes, context);

        let sides =
            self.folds.iter().flat_map(|fold| fold.train.records().chain(fold.test.records()));
        let labels = Labels::new(sides.filter_map(Record::l1));
        let authors: Vec<bool> =
            outcomes.iter().flat_map(|outcome| &outcome.authors).copied().collect();
        let choices =
            outcomes.iter_mut().flat_map(|outcome| std::mem::take(&mut outcome.choices)).collect();
        let mut cases: Vec<Case> = outcomes.into_iter().flat_map(|outcome| outcome.cases).collect();
        let report = Report {
            choices,
            ..Report::new(self.protocol.clone(), labels, &cases, &authors, context)?
        };
        cases.sort_by_key(|case| case.position);
        let texts = self.folds[0]
            .test
            .base()
            .select(&Vec::from_iter(cases.iter().map(|case| case.position)));
        Ok(Evaluation {
            report,
            predictions: cases.into_iter().map(|case| case.prediction).collect(),
            texts,
        })
    }

    fn outcomes(&self, learner: &dyn Learner, context: &Context) -> Result<Vec<Outcome>> {
        let (folds, task) = (&self.folds, context.task("folds", self.folds.len()));
        let unit = |fold: &Fold| Unit::new(learner, fold.train.clone());
        for fold in folds {
            if !unit(fold).is_finished(None, context)? {
                learner.prepare(&fold.train, context)?;
                break;
            }
        }
        let attempt = |fold: &Fold, wait: bool| {
            let outcome = unit(fold).claimed(wait, context, || {
                Outcome::new(learner, fold, self.policy.clone(), context)
            });
            outcome.transpose().inspect(|_| task.advance())
        };

        // Workers take folds from a queue. A parallel loop could hold all the folds in memory, as a
        // thread that waits inside one fold starts on another.
        let (next, results) =
            (AtomicUsize::new(0), Vec::from_iter(folds.iter().map(|_| OnceLock::new())));
        let work = |_| {
            let mut queue = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            while let Some(at) = queue.next().filter(|&at| at < folds.len()) {
                if matches!(results[at].get_or_init(|| attempt(&folds[at], false)), Some(Err(_))) {
                    next.store(folds.len(), Ordering::Relaxed);
                }
            }
        };
        (0..folds_at_a_time(&folds[0], context)).into_par_iter().with_max_len(1).for_each(work);
        // The folds that another process had claimed are waited for here, where no other claim is held.
        let results = results
            .into_iter()
            .zip(folds)
            .filter_map(|(result, fold)| result.into_inner()?.or_else(|| attempt(fold, true)));
        results.collect()
    }
}

fn folds_at_a_time(fold: &Fold, context: &Context) -> usize {
    let gram = (fold.train.len() as u64).saturating_pow(2).saturating_mul(4);
    let each = gram.saturating_add(Context::memory_for(fold.train.lengths().sum()));
    let fitting = if context.holds(&fold.train) { context.memory() / each.max(1) } else { 1 };
    fitting.clamp(1, rayon::current_num_threads() as u64) as usize
}

fn warn_of_unseen_labels(outcomes: &[Outcome], context: &Context) {
    let unseen = outcomes.iter().flat_map(|outcome| {
        let golds = outcome.cases.iter().map(|case| case.prediction.gold.as_str());
        golds.filter(|gold| outcome.trained_labels.index(gold).is_none())
    });
    let unseen: Vec<&str> = unseen.collect();
    if !unseen.is_empty() {
        let (count, labels) = (unseen.len(), listed(BTreeSet::from_iter(unseen).into_iter()));
        context.warn(format!(
            "a training fold lacks {labels}, so {count} test text(s) could not be answered right; \
             add authors with that first language"
        ));
    }
}
