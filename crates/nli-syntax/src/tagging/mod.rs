//! From a text to words with tags and lemmas.

mod clues;
mod lemmatiser;
mod lexicon;
mod noise;
mod tagger;
mod tokeniser;
mod training;

use nli_core::{Part, Result};

pub(crate) use self::clues::plain;
pub(crate) use self::lemmatiser::Lemmatiser;
pub(crate) use self::tagger::Tagger;
pub(crate) use self::tokeniser::Tokeniser;
pub(crate) use self::training::train_tagger;
use crate::conllu::Tags;
use crate::learning::Pack;

/// All that is needed before a parser.
#[derive(Debug)]
pub(crate) struct WordModels {
    pub tokeniser: Tokeniser,
    pub tagger: Tagger,
    pub lemmatiser: Lemmatiser,
    pub tags: Tags,
}

impl Pack for WordModels {
    const KIND: &'static str = "tagger";
    /// It covers the rules of the tokeniser and the templates of the features too.
    const VERSION: u32 = 1;

    fn save(&self, part: Part) -> Result<Part> {
        let part = part.with("tokeniser", &self.tokeniser)?.with("lemmatiser", &self.lemmatiser)?;
        self.tagger.save(part.with("field", &self.tags)?)
    }

    fn load(part: &Part) -> Result<Self> {
        Ok(Self {
            tokeniser: part.get("tokeniser")?,
            tagger: Tagger::load(part)?,
            lemmatiser: part.get("lemmatiser")?,
            tags: part.get("field")?,
        })
    }
}
