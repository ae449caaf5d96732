//! What the tagger sees of a sentence.

use super::lexicon::{Entry, Lexicon};
use crate::Word;
use crate::learning::{combine, features, hash};

/// Words on each side that a feature may look at.
const REACH: usize = 2;

/// Sets `buffer` to a form in lower case, with one spelling for each digit, quotation mark and bracket.
pub(crate) fn plain(form: &str, buffer: &mut String) {
    buffer.clear();
    let form = match form {
        "-LRB-" | "-LCB-" => "(",
        "-RRB-" | "-RCB-" => ")",
        "-LSB-" => "[",
        "-RSB-" => "]",
        "``" | "''" => "\"",
        "…" => "...",
        _ => form,
    };
    for character in form.chars() {
        match character {
            '0'..='9' => buffer.push('0'),
            '’' | '‘' | '´' | '`' => buffer.push('\''),
            '“' | '”' | '„' | '«' | '»' => buffer.push('"'),
            _ if character.is_ascii() => buffer.push(character.to_ascii_lowercase()),
            _ => buffer.extend(character.to_lowercase()),
        }
    }
}

/// The kinds of a form's characters, each run as one: `McD-20` is `AaA-0`.
fn shape(form: &str, is_caseless: bool) -> u32 {
    let kind = |character: char| match character {
        _ if character.is_uppercase() && !is_caseless => 'A',
        _ if character.is_alphabetic() => 'a',
        _ if character.is_numeric() => '0',
        _ => character,
    };
    let step = |(shape, last): (u32, char), kind: char| {
        (if kind == last { shape } else { combine(shape, &[kind.into()]) }, kind)
    };
    form.chars().map(kind).fold((is_caseless.into(), ' '), step).0
}

/// The key under which the lexicon has a form with its capitals.
pub(super) fn cased_key(word: u32, form: &str) -> u32 {
    combine(word, &[form.starts_with(char::is_uppercase).into()])
}

#[derive(Clone, Copy, Debug, Default)]
struct Clue {
    /// 1 if the lexicon lacks it.
    word: u32,
    suffixes: [u32; 5],
    prefixes: [u32; 3],
    shape: u32,
    known: Entry,
    known_cased: Entry,
    /// For an unknown word, an ending and what is known of the word without it.
    stem: u32,
    /// Whether a quotation mark is open before it.
    is_quoted: bool,
}

impl Clue {
    fn new(form: &str, lower: &str, is_caseless: bool, lexicon: &Lexicon) -> Self {
        let (word, mut ends, mut starts) =
            (hash(lower), lower.char_indices().rev(), lower.char_indices().skip(1));
        let cuts: [usize; 5] = std::array::from_fn(|_| ends.next().map_or(0, |(at, _)| at));
        let (suffixes, known) = (cuts.map(|cut| hash(&lower[cut..])), lexicon.get(word));
        let stem = |(&cut, suffix): (&usize, u32)| {
            let entry = lexicon.get(hash(&lower[..cut])).filter(|_| cut > 2)?;
            Some(combine(entry.usual, &[suffix]))
        };
        Self {
            word: if known.is_some() { word } else { 1 },
            suffixes,
            prefixes: std::array::from_fn(|_| {
                hash(&lower[..starts.next().map_or(lower.len(), |(at, _)| at)])
            }),
            shape: shape(form, is_caseless),
            known: known.unwrap_or(Entry::UNKNOWN),
            known_cased: if is_caseless { known } else { lexicon.get(cased_key(word, form)) }
                .unwrap_or(Entry::UNKNOWN),
            stem: if known.is_some() {
                0
            } else {
                cuts[..4].iter().zip(suffixes).find_map(stem).unwrap_or(1)
            },
            is_quoted: false,
        }
    }
}

/// A clue for each word, between blank ones.
pub(super) struct Clues(Vec<Clue>);

impl Clues {
    pub fn new(words: &[Word], lexicon: &Lexicon) -> Self {
        // Case says nothing where a writer uses only one.
        let has = |case: fn(char) -> bool| words.iter().any(|word| word.form.contains(case));
        let is_caseless = !(has(char::is_uppercase) && has(char::is_lowercase));
        let (mut clues, mut lower, mut is_quoted) =
            (Vec::with_capacity(words.len() + 2 * REACH), String::new(), false);
        clues.extend([Clue::default(); REACH]);
        for word in words {
            plain(word.form(), &mut lower);
            clues.push(Clue { is_quoted, ..Clue::new(word.form(), &lower, is_caseless, lexicon) });
            is_quoted ^= lower == "\"";
        }
        clues.extend([Clue::default(); REACH]);
        Self(clues)
    }

    pub fn len(&self) -> usize {
        self.0.len() - 2 * REACH
    }

    /// The features that do not depend on the tags chosen so far.
    pub fn fixed(&self, position: usize) -> [u32; 31] {
        let [far_left, left, own, right, far_right]: [&Clue; 5] =
            std::array::from_fn(|at| &self.0[position + at]);
        let (is_first, [s1, s2, s3, s4, s5], [p1, p2, p3]) =
            (u32::from(position == 0), own.suffixes, own.prefixes);
        let is_unknown = u32::from(own.word == 1);
        features![0;
            [own.word] [own.word, own.shape, is_first] [own.known.possible] [own.known_cased.possible, own.shape, is_first]
            [s1, is_unknown] [s2, own.shape] [s3] [s4] [s5] [p1, own.is_quoted.into()] [p2] [p3] [own.stem, own.shape]
            [left.word] [right.word] [far_left.word] [far_right.word] [left.suffixes[2]] [right.suffixes[2]]
            [right.known_cased.possible] [right.known.usual, far_right.known.usual]
            [own.known.possible, right.known_cased.usual] [own.word, right.known_cased.usual]
            [own.word, right.known.usual, far_right.known.usual]
            [left.word, own.word] [own.word, right.word] [left.word, own.known.possible] [own.known.possible, right.word]
            [left.shape, own.shape, right.shape] [s2, right.known.usual, is_unknown] [far_left.word, left.known.usual, own.known.usual]
        ]
    }

    /// The features that depend on the two tags before, the nearer first.
    pub fn following(&self, position: usize, [last, earlier]: [u32; 2]) -> [u32; 6] {
        let (own, right) = (&self.0[position + REACH], &self.0[position + REACH + 1]);
        features![100;
            [last, earlier] [last, own.word] [last, own.known.possible] [last, right.known.usual]
            [last, own.suffixes[1], own.shape] [last, earlier, own.known.usual]
        ]
    }
}
