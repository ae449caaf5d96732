use std::collections::BTreeSet;

use nli_core::{Context, Error, Result};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::clues::Clues;
use super::lexicon::Lexicon;
use super::noise::roughened;
use super::tagger::{START, Tagger, search};
use crate::Sentence;
use crate::learning::{Perceptron, Weights, combine};

const EPOCHS: usize = 8;
/// The right tag must win by this much.
const MARGIN: i32 = 40;
/// Smaller weights are left out. They add more time than accuracy.
const LEAST_WEIGHT: f64 = 2.75;
/// Each stretch of the sentences is trained with the lexicon of the others, and so meets unknown
/// words as often as a new text does.
const STRETCHES: usize = 10;
/// So many of a word's first features are about the word itself.
const OWN_FEATURES: usize = 4;

struct Example<'a> {
    source: u32,
    stretch: usize,
    sentence: &'a Sentence,
    next: Option<&'a Sentence>,
}

/// The features by which a later source may differ from the first.
fn quirks(fixed: &[u32], source: u32) -> impl Iterator<Item = u32> {
    fixed[..if source == 0 { 0 } else { OWN_FEATURES }]
        .iter()
        .map(move |&feature| combine(feature, &[source]))
}

struct Trainer {
    shared: Perceptron,
    /// Takes up the habits of other sources' annotators, and is then thrown away.
    quirks: Perceptron,
}

impl Trainer {
    fn learn(&mut self, clues: &Clues, gold: &[u32], source: u32) {
        let found = search(clues, self.shared.weights(), |position, scores| {
            if source > 0 {
                self.quirks
                    .weights()
                    .add_to(&Vec::from_iter(quirks(&clues.fixed(position), source)), scores);
            }
            scores[gold[position] as usize] -= MARGIN;
        });
        for position in 0..gold.len() {
            let before = |tags: &[u32]| {
                [1, 2].map(|back| position.checked_sub(back).map_or(START, |at| tags[at]))
            };
            let is_wrong = found[position] != gold[position];
            for (tags, change) in [(gold, 1), (&found[..], -1)] {
                let tag = tags[position] as usize;
                if is_wrong || before(gold) != before(&found) {
                    clues
                        .following(position, before(tags))
                        .into_iter()
                        .for_each(|feature| self.shared.change(feature, tag, change));
                }
                if is_wrong {
                    let fixed = clues.fixed(position);
                    fixed.into_iter().for_each(|feature| self.shared.change(feature, tag, change));
                    quirks(&fixed, source)
                        .for_each(|feature| self.quirks.change(feature, tag, change));
                }
            }
        }
        self.shared.tick();
    }
}

/// An averaged structured perceptron. Where sources disagree, the tagger follows the first.
pub(crate) fn train_tagger(sources: &[Vec<&Sentence>], context: &Context) -> Result<Tagger> {
    let mut examples = Vec::new();
    for (source, sentences) in (0..).zip(sources) {
        examples.extend(sentences.iter().enumerate().map(|(at, sentence)| Example {
            source,
            stretch: at * STRETCHES / sentences.len(),
            sentence,
            next: sentences.get(at + 1).copied(),
        }));
    }
    let words = examples.iter().flat_map(|example| example.sentence.words());
    let tags = Vec::from_iter(BTreeSet::from_iter(words.map(|word| word.tag.clone())));
    if !(1..=Weights::MOST_CLASSES).contains(&tags.len()) {
        let (found, most) = (tags.len(), Weights::MOST_CLASSES);
        return Err(Error::data(format!(
            "a tagger learns 1 to {most} tags, but the treebank has {found}; check the file, or use --tags upos"
        )));
    }
    let without = |stretch: usize| {
        Lexicon::new(examples.iter().filter(|e| e.stretch != stretch).map(|e| e.sentence))
    };
    let (lexicons, lexicon): (Vec<_>, _) =
        ((0..STRETCHES).into_par_iter().map(without).collect(), without(STRETCHES));

    let mut trainer =
        Trainer { shared: Perceptron::new(tags.len()), quirks: Perceptron::new(tags.len()) };
    let (mut random, task) =
        (ChaCha8Rng::seed_from_u64(context.seed()), context.task("tagger", EPOCHS));
    for _ in 0..EPOCHS {
        examples.shuffle(&mut random);
        for example in &examples {
            context.check_cancelled()?;
            let words = roughened(example.sentence, example.next, &mut random).words;
            let gold = Vec::from_iter(
                words.iter().map(|word| tags.partition_point(|tag| *tag < word.tag) as u32),
            );
            trainer.learn(&Clues::new(&words, &lexicons[example.stretch]), &gold, example.source);
        }
        task.advance();
    }
    Ok(Tagger { tags, lexicon, weights: trainer.shared.averaged(2.0, LEAST_WEIGHT) })
}
