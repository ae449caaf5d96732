//! The tables and sweeps of Steinbakken and Gambäck (2020), with our figures beside theirs.
//!
//! `cargo run --release --features bert --example paper1 -- table3 TOEFL11`

mod essays;
mod reddit;
#[path = "../replication/mod.rs"]
mod replication;
mod systems;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::replication::{Experiment, Options};
use crate::systems::Systems;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// The baselines and BERT's learning rates, on TOEFL11
    Table1,
    /// The baselines and BERT, in and out of domain, on Reddit-L2
    Table2,
    /// Stacks, on TOEFL11
    Table3,
    /// Bagged meta-classifiers, on TOEFL11
    Table4,
    /// The best stack, on Reddit-L2
    Table5,
    /// BERT's epochs
    Epochs,
    /// BERT's batch size
    BatchSize,
    /// BERT-large
    Large,
    /// Each type of features under each cap
    Features,
    /// BERT's logits against its softmax, in a stack
    Logits,
    /// LDA as the meta-classifier
    Lda,
    /// Section 5.3: training on all the other subreddits
    MoreData,
}

#[derive(Parser)]
#[command(
    about = "The tables and sweeps of Steinbakken and Gambäck (2020), with our figures beside theirs"
)]
struct Arguments {
    part: Part,
    /// The paper's corpus as it is distributed, or any other
    corpus: PathBuf,
    /// Take this BERT in place of the paper's, base and large
    #[arg(long, value_name = "NAME|FOLDER")]
    checkpoint: Option<String>,
    /// Leave BERT's figures out, as a build without the feature `bert` does
    #[arg(long)]
    no_bert: bool,
    #[command(flatten)]
    options: Options,
}

fn main() -> Result<()> {
    let Arguments { part, corpus, checkpoint, no_bert, options } = Arguments::parse();
    let systems = &Systems {
        checkpoint,
        has_bert: cfg!(feature = "bert") && !no_bert,
        strict: options.strict,
    };
    let experiment = Experiment::new(options)?;
    let essays = |experiment| essays::Essays::new(experiment, systems, &corpus);
    match part {
        Part::Table1 => essays(experiment)?.table1(),
        Part::Table3 => essays(experiment)?.stacks(false),
        Part::Table4 => essays(experiment)?.stacks(true),
        Part::Epochs => essays(experiment)?
            .sweep("epochs", &[(3, None), (4, None), (5, Some(0.777)), (10, None)]),
        Part::BatchSize => essays(experiment)?.sweep(
            "batch_size",
            &[(1, Some(0.770)), (2, None), (3, None), (4, None), (8, None), (16, Some(0.777))],
        ),
        Part::Large => essays(experiment)?.large(),
        Part::Features => essays(experiment)?.features(),
        Part::Logits => essays(experiment)?.logits(),
        Part::Lda => essays(experiment)?.lda(),
        Part::Table2 => reddit::table2(experiment, systems, &corpus),
        Part::Table5 => reddit::table5(experiment, systems, &corpus),
        Part::MoreData => reddit::more_data(experiment, systems, &corpus),
    }
}
