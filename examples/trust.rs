//! How far the answers of `default` can be trusted: on whole texts, short texts and new topics.
//!
//! `cargo run --release --example trust -- CORPUS...`

mod common;

use common::{Named, header, row};
use nli::core::View;
use nli::eval::Report;
use nli::prelude::*;

const SHORT_WORDS: [usize; 3] = [60, 30, 15];

/// A name, and how to read the figure off a report.
type Figure = (&'static str, fn(&Report) -> Option<f64>);

const FIGURES: [Figure; 9] = [
    ("Accuracy", |report| Some(report.accuracy)),
    ("Always the largest L1", |report| Some(report.baselines.majority)),
    ("Log-loss", |report| report.log_loss),
    ("Log-loss of the label frequencies", |report| Some(report.baselines.log_loss)),
    ("Calibration error", |report| report.calibration_error),
    ("Coverage of 90% sets", |report| Some(report.prediction_sets.as_ref()?.coverage)),
    ("Lowest coverage of one L1", |report| {
        report.prediction_sets.as_ref()?.per_class.values().copied().reduce(f64::min)
    }),
    ("Mean size of a set", |report| Some(report.prediction_sets.as_ref()?.mean_size)),
    ("Declined", |report| Some(report.declined)),
];

fn cell(figure: Option<f64>) -> String {
    figure.map_or("-".into(), |figure| format!("{figure:.3}"))
}

fn table(title: &str, corpora: &[Named], reports: &[Report]) {
    header(title, corpora, &[]);
    for (name, figure) in FIGURES {
        row(name, reports.iter().map(figure).map(cell));
    }
}

/// The rows of a view, each cut down to so many words from its middle.
fn excerpts(view: &View, words: usize) -> nli::Result<Vec<Document>> {
    let texts = view.text_batches().collect::<nli::Result<Vec<_>>>()?.concat();
    let excerpt = |(record, text): (&nli::core::Record, &std::borrow::Cow<'_, str>)| {
        let all: Vec<&str> = text.split_inclusive(char::is_whitespace).collect();
        let middle = all.iter().skip(all.len().saturating_sub(words) / 2).take(words);
        Document::from_parts(record.clone(), middle.copied().collect::<String>())
    };
    Ok(view.records().zip(&texts).map(excerpt).collect())
}

/// Trains on whole texts and tests on excerpts, in the first fold.
fn on_short_texts(
    named: &Named,
    recipe: &Recipe,
    policy: Policy,
    words: usize,
) -> nli::Result<Report> {
    let context = Context::new();
    let fold = named.protocol().divide(&named.corpus, &context)?.swap_remove(0);
    let (train, test) = (excerpts(&fold.train, usize::MAX)?, excerpts(&fold.test, words)?);
    let evaluator = Evaluator::new(Protocol::test_on(Corpus::new(test))).policy(policy);
    Ok(evaluator.run(recipe, &Corpus::new(train), &context)?.report)
}

fn main() -> nli::Result<()> {
    let (corpora, recipe) = (Named::all()?, Recipe::builtin("default")?);
    let each = |run: &dyn Fn(&Named) -> nli::Result<Report>| {
        corpora.iter().map(run).collect::<nli::Result<Vec<_>>>()
    };
    let policy = Policy::new().coverage(0.9);

    let whole = each(&|named| named.report(&recipe, policy))?;
    table("Whole texts", &corpora, &whole);
    row(
        "Accuracy on authors",
        whole.iter().map(|report| cell(report.by_author.map(|by| by.accuracy))),
    );
    let balanced = each(&|named| named.report(&recipe, Policy::new().balanced(true)))?;
    row(
        "Accuracy / macro-F1 with `--balanced`",
        balanced.iter().map(|r| format!("{:.3} / {:.3}", r.accuracy, r.macro_f1)),
    );

    for words in SHORT_WORDS {
        table(
            &format!("{words} words"),
            &corpora,
            &each(&|named| on_short_texts(named, &recipe, policy, words))?,
        );
    }
    Ok(())
}
