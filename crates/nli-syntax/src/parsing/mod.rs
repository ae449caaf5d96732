//! A shift-reduce constituency parser with a beam, after Zhang and Clark (2009).
//!
//! Steps take turns, as Mi and Huang (2015) propose: one shifts a word or joins two items, and the
//! next may put phrases over the new item alone. So every parse of a sentence has as many steps,
//! and the time is in proportion to its length.

mod features;
mod grammar;
mod heads;
mod search;
mod training;

use nli_core::{Part, Result};

use self::features::Atoms;
use self::grammar::Grammar;
use self::search::Search;
pub(crate) use self::training::train_parser;
use crate::learning::{Pack, Weights};
use crate::{Sentence, Tree};

#[derive(Debug)]
pub(crate) struct Parser {
    grammar: Grammar,
    /// For the steps that shift or join, and for those between them.
    weights: [Weights; 2],
}

impl Parser {
    /// The tree of a tagged sentence.
    pub fn parse(&self, sentence: Sentence) -> Tree {
        let (atoms, [joins, chains]) = (Atoms::new(&sentence), &self.weights);
        let mut search = Search::new(&self.grammar, &atoms, [joins, chains]);
        (0..search.steps()).for_each(|step| search.advance(step, None));
        Tree { phrases: self.grammar.phrases(&search.actions(search.best())), sentence }
    }
}

impl Pack for Parser {
    const KIND: &'static str = "parser";
    /// It covers the templates of the features and the width of the beam too.
    const VERSION: u32 = 1;

    fn save(&self, part: Part) -> Result<Part> {
        part.with("grammar", &self.grammar)?
            .with_children("weights", self.weights.iter().map(Weights::save))
    }

    fn load(part: &Part) -> Result<Self> {
        let (grammar, mut saved): (Grammar, _) = (part.get("grammar")?, part.children("weights"));
        let mut next = || Weights::load(saved.next().unwrap_or(part));
        let weights = [next()?, next()?];
        part.check(
            grammar.is_sound() && grammar.classes() == weights.each_ref().map(Weights::classes),
        )?;
        Ok(Self { grammar, weights })
    }
}
