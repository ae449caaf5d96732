use nli_core::{Context, Error, Result};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Parser;
use super::features::Atoms;
use super::grammar::Grammar;
use super::search::{Handicap, Search};
use crate::learning::{Perceptron, Weights};
use crate::{Sentence, Tree};

const EPOCHS: usize = 16;
/// The right action must win by this much.
const MARGIN: i64 = 40;
/// A feature gets weights only after it has had a part in so many mistakes.
const PROBATION: u8 = 4;
/// Smaller weights are left out. They are most of the bytes, and add nothing to the accuracy.
const LEAST_WEIGHT: f64 = 2.25;
/// The share of the words that are shown as unknown ones.
const UNKNOWN: f64 = 0.1;
/// So many sentences are parsed side by side with the same weights.
const BATCH: usize = 16;
/// The share of the sentences that are shown without their last mark.
const NO_LAST_STOP: f64 = 0.1;

/// Mistakes are counted by so many of a feature's bits.
const COUNTER_BITS: u32 = 27;

struct Example {
    atoms: Atoms,
    actions: Vec<usize>,
}

/// The kind of step, a feature, an action and how its weight changes.
type Change = (u8, u32, u16, i16);

/// What to change where the search is furthest ahead of the right path (Huang and others, 2012).
fn corrections(mut search: Search<'_>, actions: &[usize]) -> Vec<Change> {
    let (mut gold, mut worst) = (0, None::<(i64, usize, [usize; 2])>);
    for (step, &action) in actions.iter().enumerate() {
        search.advance(step, Some(Handicap { item: gold, action, margin: MARGIN }));
        gold = search.follow(gold, step, action);
        let (best, lead) = (search.best(), search.score(search.best()) - search.score(gold));
        if best != gold && worst.is_none_or(|(most, ..)| lead >= most) {
            worst = Some((lead, step, [gold, best]));
        }
    }
    let Some((_, last, mut items)) = worst else { return Vec::new() };
    let mut changes = Vec::new();
    for step in (0..=last).rev() {
        for (item, change) in items.iter_mut().zip([1, -1]) {
            let action;
            (*item, action) = search.origin(*item);
            search.features(*item, step, |features| {
                changes.extend(
                    features
                        .iter()
                        .map(|&feature| ((step % 2) as u8, feature, action as u16, change)),
                )
            });
        }
        if items[0] == items[1] {
            break;
        }
    }
    changes.sort_unstable();
    let net = changes
        .chunk_by(|a, b| (a.0, a.1, a.2) == (b.0, b.1, b.2))
        .map(|same| (same[0].0, same[0].1, same[0].2, same.iter().map(|change| change.3).sum()));
    net.filter(|change| change.3 != 0).collect()
}

/// An averaged structured perceptron. Each tree comes with the tags that a tagger would give it.
pub(crate) fn train_parser(trees: &[(&Tree, Sentence)], context: &Context) -> Result<Parser> {
    let grammar = Grammar::new(&Vec::from_iter(trees.iter().map(|(tree, _)| *tree)));
    if !grammar.is_sound()
        || grammar.classes().iter().any(|&classes| classes > Weights::MOST_CLASSES)
    {
        return Err(Error::data(
            "the trees have too few phrases or too many labels to learn from; check the treebank",
        ));
    }
    // Each example whole, and without its last mark if it has one.
    let versions = |(tree, tagged): &(&Tree, Sentence)| {
        let (atoms, last) = (Atoms::new(tagged), tagged.words.len().checked_sub(1)?);
        let cut = tree.retain(|position, word| position < last || word.form != ".");
        let short = grammar.actions(&cut).map(|actions| Example {
            atoms: Atoms::new(&Sentence::of(tagged.words[..cut.sentence.words.len()].to_vec())),
            actions,
        });
        Some((Example { atoms, actions: grammar.actions(tree)? }, short))
    };
    let mut examples: Vec<_> = trees.par_iter().filter_map(versions).collect();
    if examples.len() < trees.len() {
        let count = trees.len() - examples.len();
        context.warn(format!(
            "{count} tree(s) have a rare label or no single top phrase, and were left out"
        ));
    }

    let (mut perceptrons, mut random) =
        (grammar.classes().map(Perceptron::new), ChaCha8Rng::seed_from_u64(context.seed()));
    let mut mistakes = [(); 2].map(|()| vec![0u8; 1 << COUNTER_BITS]);
    let task = context.task("parser", EPOCHS);
    for _ in 0..EPOCHS {
        examples.shuffle(&mut random);
        for batch in examples.chunks(BATCH) {
            context.check_cancelled()?;
            let mut shown = Vec::new();
            for (whole, short) in batch {
                let example =
                    short.as_ref().filter(|_| random.random_bool(NO_LAST_STOP)).unwrap_or(whole);
                let mut atoms = example.atoms.clone();
                atoms.0.iter_mut().for_each(|atom| {
                    atom.word = if random.random_bool(UNKNOWN) { 1 } else { atom.word }
                });
                shown.push((atoms, &example.actions));
            }
            // The longest first, so that the threads end together.
            shown.sort_by_key(|(_, actions)| std::cmp::Reverse(actions.len()));
            let weights = perceptrons.each_ref().map(Perceptron::weights);
            let changes: Vec<_> = shown
                .par_iter()
                .with_max_len(1)
                .map(|(atoms, actions)| corrections(Search::new(&grammar, atoms, weights), actions))
                .collect();
            perceptrons.par_iter_mut().zip(&mut mistakes).enumerate().for_each(
                |(kind, (perceptron, mistakes))| {
                    let by_feature = changes
                        .iter()
                        .flat_map(|changes| changes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)));
                    for same in by_feature.filter(|same| usize::from(same[0].0) == kind) {
                        let count = &mut mistakes[(same[0].1 >> (32 - COUNTER_BITS)) as usize];
                        *count = count.saturating_add(1);
                        if *count > PROBATION {
                            same.iter().for_each(|&(_, feature, action, change)| {
                                perceptron.change(feature, action.into(), change)
                            });
                        }
                    }
                    perceptron.tick();
                },
            );
        }
        task.advance();
    }
    Ok(Parser {
        weights: perceptrons.map(|perceptron| perceptron.averaged(2.0, LEAST_WEIGHT)),
        grammar,
    })
}
