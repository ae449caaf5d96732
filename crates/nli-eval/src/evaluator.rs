use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use nli_core::{Context, Corpus, Labels, Learner, Record, Result};
use nli_verdict::Policy;
use rayon::prelude::*;

use crate::outcome::{Case, Outcome};
use crate::protocol::listed;
use crate::{Fold, Prediction, Protocol, Report};

/// What the hungriest built-in recipe holds for each byte of training text, with room to spare.
const BYTES_PER_TEXT_BYTE: u64 = 200;

/// Trains and scores a learner under a [`Protocol`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Evaluator {
    protocol: Protocol,
    policy: Policy,
}

/// The result of an [`Evaluator`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The figures, pooled over the folds.
    pub report: Report,
    /// The answer for each test text, in the order of the corpus.
    pub predictions: Vec<Prediction>,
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

    /// Runs every fold, as many at a time as the threads and the memory budget allow.
    pub fn run(
        &self,
        learner: &dyn Learner,
        corpus: &Corpus,
        context: &Context,
    ) -> Result<Evaluation> {
        let folds = self.protocol.divide(corpus, context)?;
        let outcomes = self.run_folds(learner, &folds, context)?;
        warn_of_unseen_labels(&outcomes, context);
        let sides = folds.iter().flat_map(|fold| fold.train.records().chain(fold.test.records()));
        let labels = Labels::new(sides.filter_map(Record::l1));
        let authors: Vec<bool> =
            outcomes.iter().flat_map(|outcome| &outcome.authors).copied().collect();
        let mut cases: Vec<Case> = outcomes.into_iter().flat_map(|outcome| outcome.cases).collect();
        let report = Report::new(self.protocol.to_string(), labels, &cases, &authors, context)?;
        cases.sort_by_key(|case| case.document);
        Ok(Evaluation {
            report,
            predictions: cases.into_iter().map(|case| case.prediction).collect(),
        })
    }

    fn run_folds(
        &self,
        learner: &dyn Learner,
        folds: &[Fold],
        context: &Context,
    ) -> Result<Vec<Outcome>> {
        let Some(first) = folds.first() else { return Ok(Vec::new()) };
        let task = context.task("folds", folds.len());
        learner.prepare(&first.train, context)?;
        // Workers take folds from a queue. A parallel loop could hold all the folds in memory, as a
        // thread that waits inside one fold starts on another.
        let (next, results) =
            (AtomicUsize::new(0), Vec::from_iter(folds.iter().map(|_| OnceLock::new())));
        let work = |_| {
            let mut queue = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            while let Some(at) = queue.next().filter(|&at| at < folds.len()) {
                if results[at]
                    .get_or_init(|| Outcome::new(learner, &folds[at], self.policy, context))
                    .is_err()
                {
                    next.store(folds.len(), Ordering::Relaxed);
                }
                task.advance();
            }
        };
        (0..folds_at_a_time(first, context)?).into_par_iter().with_max_len(1).for_each(work);
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}

fn folds_at_a_time(fold: &Fold, context: &Context) -> Result<usize> {
    let mut text_bytes = 0;
    for batch in fold.train.text_batches() {
        text_bytes += batch?.iter().map(|text| text.len() as u64).sum::<u64>();
    }
    let gram = (fold.train.len() as u64).saturating_pow(2).saturating_mul(4);
    let fitting = context.memory() / gram.saturating_add(text_bytes * BYTES_PER_TEXT_BYTE).max(1);
    Ok(fitting.clamp(1, rayon::current_num_threads() as u64) as usize)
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
