//! The whole workspace through the public API. One binary, since each takes long to link.

mod conformance;
mod ensembles;
mod evaluation;
mod outside;
mod real_corpora;
mod recipes;
mod sklearn;
mod syntax;
mod treebanks;
mod verdicts;

use std::io::Write;
use std::path::PathBuf;

use nli::core::conformance::documents;
use nli::eval::Evaluation;
use nli::prelude::*;

/// A path under the folder of corpora and treebanks that may not be shipped, if `NLI_SHARED` names it.
fn shared(path: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("NLI_SHARED").map(PathBuf::from);
    if folder.is_none() {
        // Not `eprintln!`, which the harness would hide.
        _ = writeln!(std::io::stderr(), "skipping the tests on {path}: NLI_SHARED is not set");
    }
    Some(folder?.join(path))
}

/// Easy synthetic texts under the labels `a`, `b` and `c`, two for each author.
fn easy(per_label: usize, seed: u64) -> Vec<Document> {
    documents(&["a", "b", "c"], per_label, seed)
}

fn words() -> Pipeline {
    Pipeline::new(Features::new(Words::new()), NaiveBayes::new())
}

fn recipe(learner: &str) -> nli::Result<Recipe> {
    Recipe::from_toml(&format!("learner = {learner}"), &nli::registry())
}

fn evaluate(learner: &dyn Learner, corpus: &Corpus, protocol: Protocol) -> Evaluation {
    Evaluator::new(protocol).run(learner, corpus, &Context::new()).unwrap()
}

#[track_caller]
fn assert_mentions(messages: &[String], pieces: &[&str]) {
    let found = messages.iter().any(|message| pieces.iter().all(|piece| message.contains(piece)));
    assert!(found, "none of {messages:#?} has {pieces:?}");
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: nli::Result<T>, pieces: &[&str]) {
    assert_mentions(&[result.unwrap_err().to_string()], pieces);
}
