use std::ops::Range;
use std::sync::Arc;

use nli_core::{Context, Error, Result, View};
use nli_text::{Text, Texts};
use rayon::prelude::*;

use crate::units::BOUNDARY;
use crate::{Extractor, Units};

/// The units of many texts as numbers, end to end, each text closed by a boundary.
///
/// Symbols are in the order of their names, so nothing depends on which other texts are present.
#[derive(Debug)]
pub(crate) struct Sequences {
    pub names: Vec<Box<str>>,
    pub symbols: Vec<u32>,
    /// Empty where every value is 1.
    values: Vec<f32>,
    starts: Vec<usize>,
    /// The number of units in each text.
    pub lengths: Vec<u32>,
}

/// The distinct names of all chunks in order, and for each chunk the new number of each of its symbols.
fn in_order(chunks: &[&Units]) -> (Vec<Box<str>>, Vec<Vec<u32>>) {
    // Most comparisons are settled by the first bytes, which follow no pointer.
    let prefix = |name: &str| {
        (0..8).fold(0u64, |bits, at| {
            bits << 8 | u64::from(name.as_bytes().get(at).copied().unwrap_or(0))
        })
    };
    let mut all = Vec::new();
    for (chunk, units) in chunks.iter().enumerate() {
        all.extend(
            (1u32..)
                .zip(&units.names)
                .map(|(symbol, name)| ((prefix(name), &**name), chunk as u32, symbol)),
        );
    }
    all.par_sort_unstable_by_key(|&(key, _, _)| key);
    let mut renumberings =
        Vec::from_iter(chunks.iter().map(|units| vec![BOUNDARY; units.names.len() + 1]));
    let mut names = Vec::new();
    for alike in all.chunk_by(|a, b| a.0 == b.0) {
        names.push(alike[0].0.1.into());
        for &(_, chunk, symbol) in alike {
            renumberings[chunk as usize][symbol as usize] = names.len() as u32;
        }
    }
    (names, renumberings)
}

impl Sequences {
    /// The sequences of every row of the base of `view`.
    pub fn of(extractor: &dyn Extractor, view: &View, context: &Context) -> Result<Arc<Self>> {
        context.cached(view, &extractor.spec().to_string(), || {
            Self::new(extractor, &Texts::of(&view.base(), context)?.to_vec())
        })
    }

    pub fn new(extractor: &dyn Extractor, texts: &[&Text]) -> Result<Self> {
        // Long chunks, because each has to map every distinct word for itself.
        let chunk = texts.len().div_ceil(rayon::current_num_threads()).max(1);
        let extract = |texts: &[&Text]| {
            let (mut units, mut ends) = (Units::new(), Vec::new());
            for text in texts {
                extractor.extract(text, &mut units)?;
                units.boundary();
                ends.push(units.symbols.len());
            }
            Ok((units, ends))
        };
        Self::joined(texts.par_chunks(chunk).map(extract).collect::<Result<_>>()?)
    }

    /// Each chunk has its units, and where each of its texts ends.
    pub fn joined(chunks: Vec<(Units, Vec<usize>)>) -> Result<Self> {
        let total: usize = chunks.iter().map(|(units, _)| units.symbols.len()).sum();
        if u32::try_from(total).is_err() {
            return Err(Error::data("the corpus has over 4 billion units; train on a part of it"));
        }
        let (names, renumberings) =
            in_order(&Vec::from_iter(chunks.iter().map(|(units, _)| units)));
        let (mut symbols, mut values, mut starts) = (Vec::with_capacity(total), vec![], vec![0]);
        for ((units, ends), renumbered) in chunks.into_iter().zip(renumberings) {
            let offset = symbols.len();
            symbols.extend(units.symbols.iter().map(|&symbol| renumbered[symbol as usize]));
            starts.extend(ends.iter().map(|end| offset + end));
            if !units.values.is_empty() {
                values.resize(total, 1.0);
                values[offset..][..units.values.len()].copy_from_slice(&units.values);
            }
        }
        let length = |range: &[usize]| {
            symbols[range[0]..range[1]].iter().filter(|&&symbol| symbol != BOUNDARY).count() as u32
        };
        let lengths = starts.windows(2).map(length).collect();
        Ok(Self { names, symbols, values, starts, lengths })
    }

    pub fn texts(&self) -> usize {
        self.lengths.len()
    }

    /// The positions of one text, its closing boundary included.
    pub fn range(&self, text: usize) -> Range<usize> {
        self.starts[text]..self.starts[text + 1]
    }

    pub fn gram(&self, position: u32, size: usize) -> &[u32] {
        &self.symbols[position as usize..][..size]
    }

    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    /// What one occurrence of an n-gram counts as.
    #[inline]
    pub fn value(&self, position: usize, size: usize) -> f32 {
        self.values.get(position..position + size).map_or(1.0, |values| values.iter().product())
    }

    /// The `count` units that most of the given texts contain, in the order of their names.
    ///
    /// One text is not enough, or a small corpus would leave its rarest words in a model.
    pub fn most_widespread(&self, texts: &[usize], count: usize) -> Vec<String> {
        let mut spread = vec![(0u32, usize::MAX); self.names.len() + 1];
        for (turn, &text) in texts.iter().enumerate() {
            for &symbol in &self.symbols[self.range(text)] {
                let (texts, last) = &mut spread[symbol as usize];
                *texts += u32::from(std::mem::replace(last, turn) != turn);
            }
        }
        let mut symbols: Vec<usize> = (1..spread.len()).filter(|&at| spread[at].0 > 1).collect();
        symbols.sort_by_key(|&symbol| std::cmp::Reverse(spread[symbol].0));
        symbols.truncate(count);
        symbols.sort_unstable();
        symbols.into_iter().map(|symbol| self.names[symbol - 1].to_string()).collect()
    }
}
