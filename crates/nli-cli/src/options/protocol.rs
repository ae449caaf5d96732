use std::path::PathBuf;

use anyhow::Result;
use nli::eval::Protocol;

use crate::options::CorpusOptions;
use crate::session::Session;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Protocol")]
pub struct ProtocolOptions {
    /// Cross-validate over K stratified folds, with no author on both sides [default: 10]
    #[arg(long, value_name = "K", group = "protocol", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// Cross-validate over the folds that a field gives
    #[arg(long, value_name = "NAME", group = "protocol")]
    fold_column: Option<String>,
    /// Test on another corpus, on the labels that both have
    #[arg(long, value_name = "CORPUS", group = "protocol")]
    pub test: Option<PathBuf>,
    /// Test on each value of a field, such as topic, after training on the others
    #[arg(long, value_name = "FIELD", group = "protocol")]
    hold_out: Option<String>,
    /// Train on the texts whose `split` is one of these, such as train,dev
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        group = "protocol",
        requires = "test_split"
    )]
    train_split: Vec<String>,
    /// Test on the texts whose `split` is one of these
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "train_split",
          conflicts_with_all = ["folds", "fold_column", "test", "hold_out"])]
    test_split: Vec<String>,
    /// Run only this fold: a value of the field, or a number from 0
    #[arg(long, value_name = "K")]
    only_fold: Option<String>,
    /// Let an author be on both sides, which flatters the result
    #[arg(long)]
    allow_author_overlap: bool,
}

impl ProtocolOptions {
    pub fn protocol(&self, reading: &CorpusOptions, session: &Session) -> Result<Protocol> {
        let protocol = if let Some(folds) = self.folds {
            Protocol::folds(folds as usize)
        } else if let Some(field) = &self.fold_column {
            Protocol::fold_column(field)
        } else if let Some(field) = &self.hold_out {
            Protocol::hold_out(field)
        } else if let Some(path) = &self.test {
            let corpus = reading.joined(reading.read(path)?)?;
            corpus.warnings().iter().for_each(|warning| session.context.warn(warning));
            Protocol::test_on(corpus)
        } else if !self.train_split.is_empty() {
            Protocol::splits(&self.train_split, &self.test_split)
        } else {
            Protocol::default()
        };
        let protocol = self.only_fold.iter().fold(protocol, Protocol::only_fold);
        Ok(protocol.allow_author_overlap(self.allow_author_overlap))
    }
}
