use std::path::PathBuf;

use anyhow::Result;
use nli::explain::{Concordance, Occurrences};

use crate::options::CorpusOptions;
use crate::session::Session;
use crate::terminal::{quoted, safe, table};

#[derive(Debug, clap::Args)]
pub struct ShowConcordance {
    /// A table, a folder with a subfolder for each first language, a zip archive or a published corpus
    corpus: PathBuf,
    /// A phrase, tags such as "VBZ JJ NN", or a rule such as "S -> CC NP VP ."; * is any word or tag
    #[arg(allow_hyphen_values = true)]
    pattern: String,
    /// What the pattern is made of, such as word, lemma, function, pos, mixed or rule [default: as it looks]
    #[arg(long, value_name = "KIND")]
    kind: Option<String>,
    /// Count under the values of this field
    #[arg(long, value_name = "FIELD", default_value = "l1")]
    by: String,
    /// Show this many sentences for each, by different authors
    #[arg(long, value_name = "N", default_value_t = 5)]
    lines: usize,
    #[command(flatten)]
    reading: CorpusOptions,
}

impl ShowConcordance {
    pub fn run(&self, session: &Session) -> Result<()> {
        let concordance = Concordance::new(&self.pattern).by(&self.by).lines(self.lines);
        let concordance = super::features(self.kind.as_slice())?
            .into_iter()
            .fold(concordance, Concordance::among);
        let found = concordance.run(
            &self.reading.read_within(&self.corpus, &[], &session.context)?,
            &session.context,
        )?;
        session.print([&found], || self.readable(&found))
    }

    fn readable(&self, found: &Occurrences) -> String {
        let rows = found.labels.iter().map(|(label, usage)| {
            vec![
                label.clone(),
                usage.count.to_string(),
                format!("{:.0}", usage.per_million),
                format!("{} of {}", usage.authors, usage.all_authors),
            ]
        });
        let mut text = format!(
            "{} ({})\n\n{}",
            safe(&found.pattern),
            found.kind,
            table(&[&self.by, "count", "per million", "authors"], 1..4, rows)
        );
        for (label, usage) in found.labels.iter().filter(|(_, usage)| !usage.quotations.is_empty())
        {
            text += &format!("\n{}\n", safe(label));
            text.extend(
                usage.quotations.iter().map(|quotation| {
                    format!("  {}  ({})\n", quoted(quotation), safe(&quotation.id))
                }),
            );
        }
        text
    }
}
