//! The accuracy of the built-in English weights on the test files, and their speed on one core.
//!
//! `cargo run --release --example score_syntax -- TREEBANKS`
#![allow(clippy::print_stdout, reason = "this is a program")]

mod treebanks;

use std::time::Instant;

use nli::syntax::{Annotator, Sentence, Tree};
use treebanks::Treebanks;

/// That of the `nli` command. It asks for huge pages, which speed up the lookup of weights.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn seconds<T>(work: impl FnOnce() -> nli::Result<T>) -> nli::Result<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

/// The middle time of five runs.
fn median<T>(work: impl Fn() -> nli::Result<T>) -> nli::Result<f64> {
    let mut times = (0..5).map(|_| Ok(seconds(&work)?.1)).collect::<nli::Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

fn main() -> nli::Result<()> {
    let banks = Treebanks(
        std::env::args_os()
            .nth(1)
            .ok_or_else(|| nli::Error::data("give the folder of treebanks"))?
            .into(),
    );
    let english = Annotator::english();
    let (first, tagger) = seconds(|| english.tag(Sentence::new(["Hello"])))?;
    println!("loading: tagger {tagger:.3} s, parser {:.3} s", seconds(|| english.parse(first))?.1);

    for name in ["ewt.test", "gum.test", "eslspok.test"] {
        println!("{name}: {:.4?}", english.score_words(&banks.sentences(name)?)?);
    }
    let trees = banks.trees("masc.test")?;
    let sentences = Vec::from_iter(trees.iter().map(Tree::sentence).cloned());
    let words = english.score_words(&sentences)?;
    println!("masc.test, {} trees: {words:.4?} {:.4?}", trees.len(), english.score_trees(&trees)?);

    let tag = || {
        sentences
            .iter()
            .map(|sentence| english.tag(sentence.clone()))
            .collect::<nli::Result<Vec<_>>>()
    };
    let (tagged, tagging) = (tag()?, median(tag)?);
    let parsing = median(|| {
        tagged.iter().try_for_each(|sentence| english.parse(sentence.clone()).map(drop))
    })?;
    println!(
        "one core: {:.0} words/s tagged and lemmatised, {:.0} sentences/s parsed",
        words.words as f64 / tagging,
        trees.len() as f64 / parsing
    );
    Ok(())
}
