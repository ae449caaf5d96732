//! How an annotator does on a treebank, from its words alone.

use std::collections::BTreeMap;

use nli_core::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::{Annotator, Sentence, Tree, Word};

/// The accuracy of tags and lemmas.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WordScores {
    /// The number of words.
    pub words: usize,
    /// The share of the tags that are right.
    pub tags: f64,
    /// The share of the treebank's lemmas that are found exactly, if it has any.
    pub lemmas: Option<f64>,
}

/// Labelled brackets, as `evalb` scores them with Collins's settings.
///
/// The words that the treebank tags as commas, colons, stops or quotation marks do not count, and
/// `PRT` equals `ADVP`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BracketScores {
    /// The share of the parser's brackets that are right.
    pub precision: f64,
    /// The share of the treebank's brackets that are found.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// How often each label is over each run of the words that count.
fn brackets<'a>(tree: &'a Tree, gold: &[Word]) -> BTreeMap<(&'a str, usize, usize), usize> {
    let (mut before, mut brackets) = (vec![0], BTreeMap::new());
    for word in gold {
        before.push(
            before[before.len() - 1]
                + usize::from(!matches!(word.tag(), "," | ":" | "." | "``" | "''")),
        );
    }
    for phrase in tree.phrases() {
        let (start, end) = (before[phrase.words.start], before[phrase.words.end]);
        if start < end {
            *brackets
                .entry((if phrase.label == "PRT" { "ADVP" } else { phrase.label() }, start, end))
                .or_default() += 1;
        }
    }
    brackets
}

impl BracketScores {
    /// Each pair is a treebank's tree and a parser's.
    fn new<'a>(pairs: impl Iterator<Item = (&'a Tree, &'a Tree)>) -> Self {
        let (mut right, mut wanted, mut given) = (0, 0, 0);
        for (gold, found) in pairs {
            let [gold, found] = [gold, found].map(|tree| brackets(tree, gold.sentence().words()));
            right += gold
                .iter()
                .map(|(bracket, count)| count.min(found.get(bracket).unwrap_or(&0)))
                .sum::<usize>();
            wanted += gold.values().sum::<usize>();
            given += found.values().sum::<usize>();
        }
        Self {
            precision: share(right, given),
            recall: share(right, wanted),
            f1: share(2 * right, given + wanted),
        }
    }
}

impl Annotator {
    /// Tags and lemmatises the words of these sentences, and compares.
    pub fn score_words(&self, gold: &[Sentence]) -> Result<WordScores> {
        let found = gold
            .par_iter()
            .map(|sentence| self.tag(sentence.bare()))
            .collect::<Result<Vec<_>>>()?;
        let pairs =
            || gold.iter().flat_map(Sentence::words).zip(found.iter().flat_map(Sentence::words));
        let count = |holds: fn(&Word, &Word) -> bool| {
            pairs().filter(|(gold, found)| holds(gold, found)).count()
        };
        let (words, with_lemmas) = (pairs().count(), count(|gold, _| gold.lemma().is_some()));
        let lemmas = count(|gold, found| gold.lemma().is_some() && gold.lemma == found.lemma);
        let tags = share(count(|gold, found| gold.tag == found.tag), words);
        Ok(WordScores {
            words,
            tags,
            lemmas: (with_lemmas > 0).then(|| share(lemmas, with_lemmas)),
        })
    }

    /// Tags and parses the words of these trees, and compares.
    pub fn score_trees(&self, gold: &[Tree]) -> Result<BracketScores> {
        let found = gold.par_iter().map(|tree| self.parse(self.tag(tree.sentence.bare())?));
        Ok(BracketScores::new(gold.iter().zip(&found.collect::<Result<Vec<_>>>()?)))
    }
}

#[cfg(test)]
mod tests {
    use nli_core::Place;

    use super::*;

    #[test]
    fn brackets_match_a_worked_example() {
        let text = "(S (NP (PRP I)) (VP (VB go) (PRT (RP up)) (NP (NN now))) (. .))
                    (S (NP (NP (PRP I))) (VP (VB go) (ADVP (RB up)) (NN now) (X (. .))))";
        let trees = crate::ptb::read(text, &Place::named("")).unwrap();
        let scores = BracketScores::new([(&trees[0], &trees[1])].into_iter());
        assert_eq!((scores.precision, scores.recall, scores.f1), (0.8, 0.8, 0.8));
    }
}
