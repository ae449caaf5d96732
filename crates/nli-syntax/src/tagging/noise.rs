//! Makes edited text look like a learner's, so that the tagger does not lean on tidy writing.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::Sentence;

const NO_CAPITALS: f64 = 0.1;
const NO_LAST_STOP: f64 = 0.1;
const RUN_ON: f64 = 0.05;
const MISSPELT: f64 = 0.015;

/// Drops, doubles or swaps a letter inside a word.
fn misspelt(form: &str, random: &mut ChaCha8Rng) -> String {
    let mut letters: Vec<char> = form.chars().collect();
    let at = random.random_range(1..letters.len() - 2);
    match random.random_range(0..3) {
        0 => _ = letters.remove(at),
        1 => letters.insert(at, letters[at]),
        _ => letters.swap(at, at + 1),
    }
    letters.into_iter().collect()
}

/// A copy of a sentence with a writer's slips. It may run on into the next with no stop between.
pub(super) fn roughened(
    sentence: &Sentence,
    next: Option<&Sentence>,
    random: &mut ChaCha8Rng,
) -> Sentence {
    let (mut words, next) = (sentence.words.clone(), next.filter(|_| random.random_bool(RUN_ON)));
    if words.len() > 1 && (next.is_some() || random.random_bool(NO_LAST_STOP)) {
        words.pop_if(|last| last.form == ".");
    }
    words.extend(next.iter().flat_map(|next| next.words.clone()));
    let has_no_capitals = random.random_bool(NO_CAPITALS);
    for word in &mut words {
        if has_no_capitals {
            word.form = word.form.to_lowercase();
        }
        if random.random_bool(MISSPELT)
            && word.form.chars().filter(|c| c.is_alphabetic()).count() > 4
        {
            word.form = misspelt(word.form(), random).into();
        }
    }
    Sentence::of(words)
}
