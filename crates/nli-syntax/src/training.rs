use std::collections::HashSet;

use nli_core::{Context, Result};
use rayon::prelude::*;

use crate::conllu::Tags;
use crate::learning::Packed;
use crate::parsing::train_parser;
use crate::tagging::{Lemmatiser, Tokeniser, WordModels, train_tagger};
use crate::{Annotator, Sentence, Tree, Word};

/// The parser learns from tags by taggers that had not seen its sentences, one for each part.
const PARTS: usize = 4;

/// Treebanks to train an [`Annotator`] on. The same seed gives the same weights on any machine.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Training {
    sources: Vec<Vec<Sentence>>,
    trees: Vec<Tree>,
    tags: Tags,
}

impl Training {
    /// No treebanks yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one treebank for the tagger and lemmatiser. Where several disagree, the first is followed.
    pub fn sentences(mut self, sentences: impl IntoIterator<Item = Sentence>) -> Self {
        self.sources.push(sentences.into_iter().collect());
        self
    }

    /// Adds trees for the parser. It finds the heads of phrases by their English labels.
    pub fn trees(mut self, trees: impl IntoIterator<Item = Tree>) -> Self {
        self.trees.extend(trees);
        self
    }

    /// Records the field of CoNLL-U that the tags came from.
    pub fn tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Trains the annotator.
    pub fn run(&self, context: &Context) -> Result<Annotator> {
        let sources = self.sources_without(&[]);
        let (tagger, tagged) =
            rayon::join(|| train_tagger(&sources, context), || self.tagged_trees(context));
        let (all, tagged) = (sources.concat(), tagged?);
        let (tokeniser, lemmatiser) =
            (Tokeniser::train(&all), Lemmatiser::train(all.iter().copied()));
        let words =
            Packed::new(&WordModels { tagger: tagger?, tokeniser, lemmatiser, tags: self.tags })?;
        let parser = (!tagged.is_empty()).then(|| Packed::new(&train_parser(&tagged, context)?));
        Ok(Annotator { words, parser: parser.transpose()? })
    }

    fn sources_without(&self, trees: &[Tree]) -> Vec<Vec<&Sentence>> {
        let forms = |sentence| Vec::from_iter(Sentence::words(sentence).iter().map(Word::form));
        let unwanted: HashSet<_> = trees.iter().map(Tree::sentence).map(forms).collect();
        self.sources
            .iter()
            .map(|source| {
                source.iter().filter(|sentence| !unwanted.contains(&forms(sentence))).collect()
            })
            .collect()
    }

    fn tagged_trees(&self, context: &Context) -> Result<Vec<(&Tree, Sentence)>> {
        let parts = self.trees.par_chunks(self.trees.len().div_ceil(PARTS).max(1)).map(|trees| {
            let tagger = train_tagger(&self.sources_without(trees), context)?;
            let tagged = trees.iter().map(|tree| {
                let mut sentence = tree.sentence.bare();
                tagger.tag(&mut sentence);
                (tree, sentence)
            });
            Ok(Vec::from_iter(tagged))
        });
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }
}
