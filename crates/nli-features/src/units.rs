use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexSet;
use nli_core::Result;
use nli_text::Text;

use crate::Extractor;

/// The symbol that no n-gram crosses. Every other symbol is one more than the index of its name.
pub(crate) const BOUNDARY: u32 = 0;

/// Characters below this are looked up without hashing, which covers the alphabets of Europe.
const TABLED_CHARACTERS: usize = 0x800;

/// A word's length, and its first and last bytes, which together cover it. Comparing two follows no pointer.
type ShortKey = (u8, u64, u64);

#[inline]
fn short_key(bytes: &[u8]) -> Option<ShortKey> {
    let (first, last) = match bytes.len() {
        1..=3 => (
            u64::from(bytes[0]) << 8 | u64::from(bytes[bytes.len() / 2]),
            u64::from(*bytes.last()?),
        ),
        4..=7 => (
            u32::from_le_bytes(*bytes.first_chunk()?).into(),
            u32::from_le_bytes(*bytes.last_chunk()?).into(),
        ),
        8..=16 => {
            (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?))
        }
        _ => return None,
    };
    Some((bytes.len() as u8, first, last))
}

/// What an [`Extractor`] reports into. Spans are bytes of [`Text::as_str`].
#[derive(Debug)]
pub struct Units {
    pub(crate) names: IndexSet<Box<str>, foldhash::fast::RandomState>,
    pub(crate) symbols: Vec<u32>,
    /// Shorter than `symbols` where the last values are all 1.
    pub(crate) values: Vec<f32>,
    pub(crate) spans: Option<Vec<Range<usize>>>,
    characters: Vec<u32>,
    short_keys: HashMap<ShortKey, u32>,
    long_keys: HashMap<Box<str>, u32>,
}

impl Units {
    pub(crate) fn new() -> Self {
        Self {
            names: IndexSet::default(),
            symbols: Vec::new(),
            values: Vec::new(),
            spans: None,
            characters: vec![BOUNDARY; TABLED_CHARACTERS],
            short_keys: HashMap::default(),
            long_keys: HashMap::default(),
        }
    }

    /// The units of one text, to look at.
    pub fn of(extractor: &dyn Extractor, text: &Text) -> Result<Self> {
        let mut units = Self { spans: Some(Vec::new()), ..Self::new() };
        extractor.extract(text, &mut units)?;
        Ok(units)
    }

    /// The name, span and value of each unit of [`of`](Self::of).
    pub fn iter(&self) -> impl Iterator<Item = (&str, Range<usize>, f32)> {
        let units = self.symbols.iter().zip(self.spans.iter().flatten()).enumerate();
        units.filter(|(_, (symbol, _))| **symbol != BOUNDARY).map(|(at, (&symbol, span))| {
            let value = self.values.get(at).copied().unwrap_or(1.0);
            (&*self.names[symbol as usize - 1], span.clone(), value)
        })
    }

    /// The spans of the runs of [`of`](Self::of) whose units each pass a test, by their place in the run.
    /// No run crosses a boundary.
    pub fn runs(&self, length: usize, passes: impl Fn(usize, &str) -> bool) -> Vec<Range<usize>> {
        let spans = self.spans.as_deref().unwrap_or_default();
        let fits = |(place, &symbol): (usize, &u32)| {
            symbol != BOUNDARY && passes(place, &self.names[symbol as usize - 1])
        };
        let runs = self.symbols.windows(length.max(1)).zip(spans.windows(length.max(1)));
        runs.filter(|(symbols, _)| symbols.iter().enumerate().all(fits))
            .map(|(_, spans)| covering(spans))
            .collect()
    }

    /// Reports a unit.
    pub fn push(&mut self, name: &str, span: Range<usize>) {
        let symbol = self.intern(name);
        self.push_symbol(symbol, span);
    }

    /// Reports a unit that counts as `value` and not as 1. An n-gram counts as its units' product.
    pub fn push_value(&mut self, name: &str, value: f32, span: Range<usize>) {
        self.values.resize(self.symbols.len(), 1.0);
        self.values.push(value);
        self.push(name, span);
    }

    /// Reports a unit that is one character.
    #[inline]
    pub fn push_char(&mut self, character: char, span: Range<usize>) {
        let mut symbol = self.characters.get(character as usize).copied().unwrap_or(BOUNDARY);
        if symbol == BOUNDARY {
            symbol = self.intern(character.encode_utf8(&mut [0; 4]));
            if let Some(slot) = self.characters.get_mut(character as usize) {
                *slot = symbol;
            }
        }
        self.push_symbol(symbol, span);
    }

    /// Reports the unit that `map` makes of `key`, if it makes one.
    ///
    /// Answers are remembered, so within one extractor `map` must depend on the key alone.
    pub fn push_mapped(
        &mut self,
        key: &str,
        span: Range<usize>,
        map: impl FnOnce(&str) -> Option<String>,
    ) {
        let short = short_key(key.as_bytes());
        let known = short.map_or_else(|| self.long_keys.get(key), |key| self.short_keys.get(&key));
        let symbol = known.copied().unwrap_or_else(|| {
            let symbol = map(key).map_or(BOUNDARY, |name| self.intern(&name));
            match short {
                Some(key) => self.short_keys.insert(key, symbol),
                None => self.long_keys.insert(key.into(), symbol),
            };
            symbol
        });
        if symbol != BOUNDARY {
            self.push_symbol(symbol, span);
        }
    }

    /// Keeps n-grams from joining the units before this point to those after it.
    pub fn boundary(&mut self) {
        self.push_symbol(BOUNDARY, 0..0);
    }

    fn intern(&mut self, name: &str) -> u32 {
        let known = self.names.get_index_of(name);
        known.unwrap_or_else(|| self.names.insert_full(name.into()).0) as u32 + 1
    }

    #[inline]
    fn push_symbol(&mut self, symbol: u32, span: Range<usize>) {
        self.symbols.push(symbol);
        if let Some(spans) = &mut self.spans {
            spans.push(span);
        }
    }
}

/// The least span that holds them all.
pub(crate) fn covering(spans: &[Range<usize>]) -> Range<usize> {
    spans.iter().cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_differ_in_one_byte_or_in_length_are_mapped_apart() {
        let changed = |length: usize| {
            (0..=length).map(move |at| {
                String::from_iter((0..length).map(|place| if place == at { 'b' } else { 'a' }))
            })
        };
        let (words, mut units) = (Vec::from_iter((0..20).flat_map(changed)), Units::new());
        words
            .iter()
            .chain(&words)
            .for_each(|word| units.push_mapped(word, 0..0, |word| Some(word.into())));
        assert!(
            units
                .symbols
                .iter()
                .map(|&symbol| &*units.names[symbol as usize - 1])
                .eq(words.iter().chain(&words))
        );
    }
}
