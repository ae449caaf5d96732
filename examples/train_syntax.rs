//! Trains the built-in English weights, and scores them on the development files.
//!
//! `cargo xtask train-syntax` runs it with the folder of treebanks and that of the weights.
#![allow(clippy::print_stdout, reason = "this is a program")]

mod treebanks;

use std::path::PathBuf;

use nli::core::write_atomically;
use nli::syntax::Training;
use treebanks::Treebanks;

fn main() -> nli::Result<()> {
    let [folder, out] = [1, 2].map(|at| std::env::args_os().nth(at).map(PathBuf::from));
    let (folder, out) = folder
        .zip(out)
        .ok_or_else(|| nli::Error::data("give the folder of treebanks, and one for the weights"))?;
    let banks = Treebanks(folder);
    let (masc, gum) = (banks.trees("masc.train")?, banks.trees("gum.train")?);
    let training = Training::new()
        .sentences(banks.sentences("ewt.train")?)
        .sentences(banks.sentences("gum.train")?)
        .sentences(masc.iter().map(|tree| tree.sentence().clone()))
        .trees(masc)
        .trees(gum);

    let context = nli::Context::new()
        .with_progress(|task| println!("{}: {} of {}", task.name, task.done, task.total));
    let annotator = training.run(&context)?;
    context.warnings().iter().for_each(|warning| println!("{warning}"));
    let (tagger, parser) = annotator.packed();
    for (name, bytes) in [("tagger.gz", tagger), ("parser.gz", parser.unwrap_or_default())] {
        write_atomically(out.join(name), |file| file.write_all(bytes))?;
        println!("{name}: {} bytes", bytes.len());
    }
    println!("EWT: {:?}", annotator.score_words(&banks.sentences("ewt.dev")?)?);
    println!("GUM: {:?}", annotator.score_words(&banks.sentences("gum.dev")?)?);
    println!("MASC: {:?}", annotator.score_trees(&banks.trees("masc.dev")?)?);
    Ok(())
}
