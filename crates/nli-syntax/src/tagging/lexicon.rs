use std::collections::BTreeMap;

use foldhash::HashMap;
use nli_core::{Part, Result};

use super::clues::{cased_key, plain};
use crate::Sentence;
use crate::learning::{combine, hash};

/// A tag is possible for a word that has it at least once in this many times.
const RARE_TAG: u32 = 12;

/// The tags that a word had in training.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub usual: u32,
    /// Stands for the set of its tags, and whether it was rare.
    pub possible: u32,
}

impl Entry {
    pub const UNKNOWN: Self = Self { usual: 1, possible: 1 };
}

/// Entries by the hash of a word.
#[derive(Debug)]
pub(super) struct Lexicon(HashMap<u32, Entry>);

impl Lexicon {
    pub fn new<'a>(sentences: impl Iterator<Item = &'a Sentence>) -> Self {
        let (mut counts, mut lower) =
            (HashMap::<u32, BTreeMap<u32, u32>>::default(), String::new());
        for word in sentences.flat_map(Sentence::words) {
            plain(word.form(), &mut lower);
            for key in [hash(&lower), cased_key(hash(&lower), word.form())] {
                *counts.entry(key).or_default().entry(hash(word.tag())).or_default() += 1;
            }
        }
        let entry = |(key, tags): (u32, BTreeMap<u32, u32>)| {
            let total: u32 = tags.values().sum();
            let usual = tags.iter().max_by_key(|(_, count)| **count).map_or(0, |(tag, _)| *tag);
            let possible =
                tags.iter().filter(|(_, count)| RARE_TAG * **count >= total).map(|(tag, _)| *tag);
            let possible = combine(usual, &Vec::from_iter(possible.chain([u32::from(total < 3)])));
            (key, Entry { usual, possible })
        };
        Self(counts.into_iter().map(entry).collect())
    }

    #[inline]
    pub fn get(&self, key: u32) -> Option<Entry> {
        self.0.get(&key).copied()
    }

    pub fn save(&self, part: Part) -> Part {
        let mut entries: Vec<[u32; 3]> =
            self.0.iter().map(|(&key, entry)| [entry.usual, entry.possible, key]).collect();
        entries.sort_unstable();
        let column = |at: usize| entries.iter().map(move |entry| entry[at]);
        part.with_array("lexicon", &Vec::from_iter((0..3).flat_map(column)))
    }

    pub fn load(part: &Part) -> Result<Self> {
        let columns: Vec<u32> = part.array("lexicon")?;
        let words = columns.len() / 3;
        let entry = |at: usize| {
            (columns[2 * words + at], Entry { usual: columns[at], possible: columns[words + at] })
        };
        Ok(Self((0..words).map(entry).collect()))
    }
}
