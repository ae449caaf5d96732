use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use nli::Identifier;
use serde_json::json;

use crate::options::{CorpusOptions, MethodOptions};
use crate::session::{Session, check_output};
use crate::terminal::safe;

#[derive(Debug, clap::Args)]
pub struct Train {
    /// A JSON Lines, CSV or TSV file, or a folder with one subfolder for each first language
    corpus: PathBuf,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    #[command(flatten)]
    pub method: MethodOptions,
    #[command(flatten)]
    reading: CorpusOptions,
}

impl Train {
    pub fn run(&self, session: &Session) -> Result<()> {
        let (start, recipe) = (Instant::now(), self.method.recipe(&session.context)?);
        let inputs = [self.corpus.as_path(), &self.method.recipe];
        check_output(&self.out, inputs.into_iter().chain(self.reading.files()))?;
        let corpus = self.reading.read_labelled(&self.corpus, session)?;
        let identifier = Identifier::train(&recipe, &corpus, &session.context)?;
        identifier.save(&self.out)?;
        let (documents, seconds) = (corpus.len(), start.elapsed().as_secs_f64());
        let (labels, accuracy) =
            (identifier.labels(), identifier.held_out().map(|held_out| held_out.accuracy()));
        let mut result = json!({
            "documents": documents,
            "seconds": seconds,
            "labels": labels,
            "held_out_accuracy": accuracy,
            "warnings": session.context.warnings(),
        });
        crate::bert::figures(&session.context)
            .into_iter()
            .for_each(|(key, value)| result[key] = value);
        session.print([result], || {
            let accuracy =
                accuracy.map(|accuracy| format!("accuracy on held-out authors: {accuracy:.3}\n"));
            format!(
                "trained on {documents} texts, {} first languages, in {seconds:.1} s\n{}saved {}",
                labels.len(),
                accuracy.unwrap_or_default(),
                safe(&self.out.to_string_lossy())
            )
        })
    }
}
