use std::path::{Path, PathBuf};

use anyhow::Result;
use nli::Corpus;
use nli::corpus::Condition;
use nli::eval::Protocol;

use crate::options::{CorpusOptions, names_of};
use crate::session::Session;

/// The corpora of a command under their names, its own first, and how to divide them.
pub struct Design {
    pub corpora: Vec<(String, Corpus)>,
    pub protocol: Protocol,
}

impl Design {
    pub fn corpus(&self) -> &Corpus {
        &self.corpora[0].1
    }
}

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
    test: Option<PathBuf>,
    /// Test on each corpus after training on the others; one more gives both directions; may be repeated
    #[arg(long, value_name = "CORPUS", group = "protocol")]
    cross: Vec<PathBuf>,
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
          conflicts_with_all = ["folds", "fold_column", "test", "cross", "hold_out"])]
    test_split: Vec<String>,
    /// Train only on these texts of each fold, such as split=europe; may be repeated
    #[arg(long, value_name = "FIELD=VALUE")]
    train_where: Vec<Condition>,
    /// Test only on these texts of each fold, such as split=non-europe; may be repeated
    #[arg(long, value_name = "FIELD=VALUE")]
    test_where: Vec<Condition>,
    /// Add another corpus to the training texts of every fold; may be repeated
    #[arg(long, value_name = "CORPUS")]
    add_training: Vec<PathBuf>,
    /// Train and test one model for each value of a field, such as level
    #[arg(long, value_name = "FIELD")]
    per: Option<String>,
    /// Run only this fold: a value of the field, or a number from 0
    #[arg(long, value_name = "K")]
    only_fold: Option<String>,
    /// Let an author be on both sides, which flatters the result
    #[arg(long)]
    allow_author_overlap: bool,
}

impl ProtocolOptions {
    /// The other corpora that are read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.paths().map(PathBuf::as_path)
    }

    /// Reads the corpus at `path`, which needs labels, and those that the flags name.
    pub fn read(
        &self,
        path: &PathBuf,
        reading: &CorpusOptions,
        session: &Session,
    ) -> Result<Design> {
        let within_one = self.refined(self.within_one());
        let (borders, paths) = (within_one.fields(), Vec::from_iter(self.paths()));
        let mut corpora = vec![reading.read_labelled(path, &borders, session)?];
        for path in &paths {
            corpora.push(reading.read_within(path, &borders, &session.context)?);
        }
        if !paths.is_empty() {
            reading.check_ids(corpora.iter().cloned())?;
        }
        let corpora =
            Vec::from_iter(names_of([path].into_iter().chain(paths)).into_iter().zip(corpora));
        let (others, added) = corpora[1..].split_at(corpora.len() - 1 - self.add_training.len());
        let protocol = match others {
            [] => within_one,
            [(_, test)] if self.test.is_some() => self.refined(Protocol::test_on(test.clone())),
            _ => self.refined(Protocol::across(&corpora[0].0, others.iter().cloned())),
        };
        let protocol =
            added.iter().map(|(_, added)| added.clone()).fold(protocol, Protocol::add_training);
        Ok(Design { corpora, protocol })
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.test.iter().chain(&self.cross).chain(&self.add_training)
    }

    fn within_one(&self) -> Protocol {
        if let Some(folds) = self.folds {
            Protocol::folds(folds as usize)
        } else if let Some(field) = &self.fold_column {
            Protocol::fold_column(field)
        } else if let Some(field) = &self.hold_out {
            Protocol::hold_out(field)
        } else if !self.train_split.is_empty() {
            Protocol::splits(&self.train_split, &self.test_split)
        } else {
            Protocol::default()
        }
    }

    fn refined(&self, protocol: Protocol) -> Protocol {
        let mut protocol = self.only_fold.iter().fold(protocol, Protocol::only_fold);
        protocol = self.train_where.iter().cloned().fold(protocol, Protocol::train_where);
        protocol = self.test_where.iter().cloned().fold(protocol, Protocol::test_where);
        self.per
            .iter()
            .fold(protocol, Protocol::per)
            .allow_author_overlap(self.allow_author_overlap)
    }
}
