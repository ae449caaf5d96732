//! What one reading of a text keeps of it: its length, and enough to find its copies and its language.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use nli_core::{Result, View};
use nli_text::{Language, Text, spaced_words};

/// The least hash of a text's runs of three words, in each of so many ranges of hashes.
pub(crate) const BINS: usize = 16;
/// Shorter texts are too often alike by chance, and too short to show their language.
pub(crate) const ENOUGH_WORDS: usize = 30;
const SAMPLE_BYTES: u64 = 256 << 10;
const COMMON_WORDS: usize = 100;

pub(crate) struct Sketch {
    pub words: usize,
    /// Equal for texts that differ in white space alone.
    pub fingerprint: u64,
    /// The share of these that two texts have in common is about the share of their runs that they do.
    pub minima: [u32; BINS],
    /// Its language, if that is clearly not the corpus's.
    pub other_language: Option<Language>,
}

/// What most of a corpus's texts are like.
pub(crate) struct Norm {
    pub language: Option<Language>,
    pub script: Option<String>,
    common: HashSet<u64>,
    /// The share of all words that are common ones.
    share: f64,
}

fn hashes(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split_whitespace().flat_map(|run| {
        // Where no spaces are written, each character is a word.
        let is_unspaced = !run.is_ascii() && spaced_words(run) > 1;
        run.split_inclusive(move |_| is_unspaced)
    });
    words.map(|word| FixedState::default().hash_one(word))
}

impl Norm {
    pub fn of(view: &View) -> Result<Self> {
        let sample = view.sample(SAMPLE_BYTES);
        let (texts, mut counts) = (sample.texts()?, HashMap::<u64, usize>::new());
        texts
            .iter()
            .flat_map(|text| hashes(text))
            .for_each(|word| *counts.entry(word).or_default() += 1);
        let mut counts = Vec::from_iter(counts.into_iter().map(|(word, count)| (count, word)));
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let (common, total) =
            (&counts[..counts.len().min(COMMON_WORDS)], |counts: &[(usize, u64)]| {
                counts.iter().map(|(count, _)| *count as f64).sum::<f64>()
            });
        let starts = Vec::from_iter(texts.iter().map(|text| start_of(text)));
        Ok(Self {
            language: Language::of_texts(&Vec::from_iter(&starts)),
            script: nli_text::script_of(&Vec::from_iter(&starts)),
            common: common.iter().map(|(_, word)| *word).collect(),
            share: total(common) / total(&counts).max(1.0),
        })
    }

    pub fn sketch(&self, text: &str) -> Sketch {
        let mut sketch =
            Sketch { words: 0, fingerprint: 0, minima: [u32::MAX; BINS], other_language: None };
        let (mut common, mut before) = (0, [0u64; 2]);
        for word in hashes(text) {
            let run = (word ^ before[0].rotate_left(21) ^ before[1].rotate_left(42))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let least = &mut sketch.minima[(run >> 60) as usize];
            *least = (*least).min((run >> 28) as u32);
            sketch.fingerprint =
                (sketch.fingerprint.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (sketch.words, common, before) = (
                sketch.words + 1,
                common + usize::from(self.common.contains(&word)),
                [word, before[0]],
            );
        }
        // Detection is slow, and errors mislead it, so it is asked only about texts with few common words.
        if text.len() >= 5 * ENOUGH_WORDS
            && (common as f64) < 0.5 * self.share * sketch.words as f64
        {
            sketch.other_language = Language::of_texts(&[&start_of(text)])
                .filter(|&own| self.language.is_some_and(|usual| usual != own));
        }
        sketch
    }
}

fn start_of(text: &str) -> Text {
    Text::new(&text[..text.floor_char_boundary(2000)])
}
