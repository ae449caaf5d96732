use std::path::PathBuf;

use anyhow::{Result, ensure};
use nli::core::Spec;
use serde_json::json;

use crate::bert;
use crate::options::{BertOptions, CorpusOptions, Setting};
use crate::session::Session;
use crate::terminal::safe;

#[derive(Debug, clap::Args)]
pub struct Pretrain {
    /// The texts, with or without labels; leave out any that a model will be tested on
    corpus: PathBuf,
    /// A new folder for the checkpoint, which --checkpoint then takes
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Change another key of a recipe's `bert` table, such as bert.validation=0.1; may be repeated
    #[arg(long, value_name = "bert.KEY=VALUE")]
    set: Vec<Setting>,
    /// Keep the state in this folder; the same command then goes on where it stopped
    #[arg(long, value_name = "DIR")]
    pub run_dir: Option<PathBuf>,
    #[command(flatten)]
    bert: BertOptions,
    #[command(flatten)]
    reading: CorpusOptions,
}

impl Pretrain {
    pub fn run(&self, session: &Session) -> Result<()> {
        let mut settings = self
            .bert
            .overrides()
            .fold(Spec::new("bert"), |spec, flag| spec.with(flag.key, flag.value));
        for Setting { kind, key, value } in &self.set {
            ensure!(
                kind == "bert",
                "--set {kind}.{key}: pre-training has only the keys of bert; write bert.{key}"
            );
            settings = settings.with(key, value);
        }
        let corpus = self.reading.read(&self.corpus, &session.context)?;
        session.show_warnings();
        bert::pretrain(&settings, &corpus, &self.out, &session.context)?;
        let mut result = bert::figures(&session.context);
        result.insert("documents".into(), json!(corpus.len()));
        session.print([result], || {
            format!(
                "pre-trained on {} texts\nsaved {}",
                corpus.len(),
                safe(&self.out.to_string_lossy())
            )
        })
    }
}
