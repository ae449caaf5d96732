use std::path::PathBuf;

use anyhow::Result;
use nli::features::Features;
use nli::{Export, MatrixFormat};
use serde_json::json;

use crate::options::{CorpusOptions, ProtocolOptions};
use crate::session::Session;
use crate::terminal::safe;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Svmlight,
    Csv,
}

#[derive(Debug, clap::Args)]
pub struct ExportFeatures {
    /// A table, a folder with a subfolder for each first language, a zip archive or a published corpus
    corpus: PathBuf,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// The TF-IDF features, such as word:1-2,char:4,function:1
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "word:1")]
    features: Vec<String>,
    /// Keep only the N most frequent n-grams of each kind of features
    #[arg(long, value_name = "N")]
    max_terms: Option<usize>,
    /// Keep only the n-grams that at least N training texts have
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_df: usize,
    /// The format of the matrices
    #[arg(long, value_enum, default_value = "svmlight")]
    format: Format,
    /// Write one matrix, fitted on every text, and no folds
    #[arg(long, conflicts_with_all = ["protocol", "only_fold"])]
    whole: bool,
    #[command(flatten)]
    protocol: ProtocolOptions,
    #[command(flatten)]
    reading: CorpusOptions,
}

impl ExportFeatures {
    pub fn run(&self, session: &Session) -> Result<()> {
        let capped = |features: Features| {
            self.max_terms.into_iter().fold(features.min_df(self.min_df), Features::max_terms)
        };
        let mut export = Export::new(super::features(&self.features)?.into_iter().map(capped));
        export = export.format(match self.format {
            Format::Svmlight => MatrixFormat::Svmlight,
            Format::Csv => MatrixFormat::Csv,
        });
        let corpus = if self.whole {
            self.reading.read_within(&self.corpus, &[], &session.context)?
        } else {
            let design = self.protocol.read(&self.corpus, &self.reading, session)?;
            export = export.protocol(design.protocol.clone());
            design.corpus().clone()
        };
        export.write(&corpus, &self.out, &session.context)?;
        let (documents, folder) = (corpus.len(), self.out.to_string_lossy());
        let result = json!({ "documents": documents, "folder": folder });
        session.print([result], || {
            format!("wrote the features of {documents} texts to {}", safe(&folder))
        })
    }
}
