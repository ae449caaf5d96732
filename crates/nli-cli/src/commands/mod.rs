mod annotate;
mod evaluate;
mod export;
mod identify;
mod inspect;
mod model;
mod pretrain;
mod recipe;
mod train;
mod train_annotator;

use std::path::Path;

use anyhow::Result;

use crate::session::Session;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show what a corpus holds, and what in it would bias a result
    Inspect(inspect::Inspect),
    /// Train and score a recipe, by cross-validation or on a test set
    Evaluate(evaluate::Evaluate),
    /// Train a recipe on a whole corpus and save one model file
    Train(train::Train),
    /// Name the first language of new texts
    Identify(identify::Identify),
    /// Show a model file's labels, recipe and held-out accuracy
    Model(model::ShowModel),
    /// List the built-in recipes, or print one as TOML to edit
    Recipe(recipe::ShowRecipe),
    /// Write feature matrices and folds for other tools
    Export(export::ExportFeatures),
    /// Print the tags and lemmas, or the trees, of texts
    Annotate(annotate::Annotate),
    /// Train a tagger and lemmatiser for any language on a treebank
    TrainAnnotator(train_annotator::TrainAnnotator),
    /// Pre-train BERT further on unlabelled texts, by guessing masked words
    Pretrain(pretrain::Pretrain),
}

impl Command {
    pub fn run_folder(&self) -> Option<&Path> {
        match self {
            Self::Evaluate(command) => command.method.bert.run_dir.as_deref(),
            Self::Train(command) => command.method.bert.run_dir.as_deref(),
            Self::Pretrain(command) => command.bert.run_dir.as_deref(),
            _ => None,
        }
    }

    pub fn run(&self, session: &Session) -> Result<()> {
        let result = match self {
            Self::Inspect(command) => command.run(session),
            Self::Evaluate(command) => command.run(session),
            Self::Train(command) => command.run(session),
            Self::Identify(command) => command.run(session),
            Self::Model(command) => command.run(session),
            Self::Recipe(command) => command.run(session),
            Self::Export(command) => command.run(session),
            Self::Annotate(command) => command.run(session),
            Self::TrainAnnotator(command) => command.run(session),
            Self::Pretrain(command) => command.run(session),
        };
        // What went before an error may explain it.
        session.show_warnings();
        result
    }
}
