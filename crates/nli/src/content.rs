use nli_core::{Context, Corpus, Result};
use nli_eval::{Evaluator, Protocol};
use nli_explain::Names;
use serde::Serialize;

use crate::Recipe;

/// With more topics than this, they are held out in this many groups.
const TOPIC_FOLDS: usize = 10;

/// How much of a recipe's accuracy is left without what the texts are about.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ContentCheck {
    /// The accuracy on the texts as they are.
    pub accuracy: f64,
    /// The accuracy with names and places masked: by the tagger in English, and else by their [capitals](Names).
    pub names_masked: f64,
    /// The accuracy on topics that were not trained on, if every text has a `topic` and there are several.
    pub topics_held_out: Option<f64>,
    /// The accuracy of always naming the largest label.
    pub majority: f64,
}

impl ContentCheck {
    /// Evaluates a recipe under a protocol within one corpus, again with names masked, and with topics held out.
    pub fn run(
        recipe: &Recipe,
        corpus: &Corpus,
        protocol: &Protocol,
        context: &Context,
    ) -> Result<Self> {
        let report = |recipe: &Recipe, corpus: &Corpus, protocol: Protocol| {
            Ok::<_, nli_core::Error>(
                Evaluator::new(protocol).run(recipe, corpus, &context.apart())?.report,
            )
        };
        let (plain, names) =
            (report(recipe, corpus, protocol.clone())?, Names::of(&corpus.view(), context)?);
        let masked = match names.are_english() {
            true => report(&recipe.clone().masked(), corpus, protocol.clone())?,
            false => report(recipe, &names.masked(corpus, context)?, protocol.clone())?,
        };
        let topics: Option<Vec<&str>> =
            corpus.records().iter().map(|record| record.field("topic")).collect();
        let held_out =
            topics.map(nli_core::Labels::new).filter(|topics| topics.len() > 1).map(|topics| {
                let grouped = corpus.with_field("topics", |record| {
                    Some((topics.index(record.field("topic")?)? % TOPIC_FOLDS).to_string())
                });
                report(recipe, &grouped, Protocol::hold_out("topics"))
            });
        let topics_held_out = held_out.transpose()?.map(|report| report.accuracy);
        Ok(Self {
            accuracy: plain.accuracy,
            names_masked: masked.accuracy,
            topics_held_out,
            majority: plain.baselines.majority,
        })
    }
}
