use std::path::PathBuf;

use anyhow::Result;
use nli::corpus::Summary;

use crate::options::CorpusOptions;
use crate::session::Session;
use crate::terminal::{safe, table};

#[derive(Debug, clap::Args)]
pub struct Inspect {
    /// A table, a folder with a subfolder for each first language, a zip archive or a published corpus
    corpus: PathBuf,
    #[command(flatten)]
    reading: CorpusOptions,
}

impl Inspect {
    pub fn run(&self, session: &Session) -> Result<()> {
        let summary =
            Summary::of(&self.reading.read_within(&self.corpus, &[], &session.context)?)?;
        summary.warnings.iter().for_each(|warning| session.context.warn(warning));
        session.print([&summary], || readable(&summary))
    }
}

fn readable(summary: &Summary) -> String {
    let Summary { documents, authors, words, .. } = summary;
    let mut text = format!("{documents} documents, {authors} authors, {words} words\n");
    if !summary.fields.is_empty() {
        text += &format!(
            "other fields: {}\n",
            safe(&Vec::from_iter(summary.fields.iter().cloned()).join(", "))
        );
    }
    let rows = summary.per_label.iter().map(|(label, of)| {
        vec![
            label.clone(),
            of.documents.to_string(),
            of.authors.to_string(),
            of.median_words.to_string(),
        ]
    });
    format!("{text}\n{}", table(&["L1", "documents", "authors", "median words"], 1..4, rows))
}
