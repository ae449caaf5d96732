//! Counts every n-gram of every text by one sort, with no hashing and no strings.
//!
//! Positions are sorted by the units that follow them. The occurrences of an n-gram of any size
//! are then neighbours, and the n-grams are in the order of their names.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use crate::sequences::Sequences;
use crate::sizes::Sizes;
use crate::units::BOUNDARY;

const MOST_SHARDS: usize = 32;

/// What to count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub sizes: Sizes,
    /// Whether n-grams that only one text has can be left out.
    pub shared_only: bool,
    /// Whether counts are wanted, or only presence.
    pub amounts: bool,
}

/// The n-grams of each text.
#[derive(Debug)]
pub(crate) struct Counts {
    pub sequences: Arc<Sequences>,
    /// By size, and within a size in the order of the n-grams.
    pub pieces: Vec<Piece>,
}

/// The n-grams of one size whose first units lie in one range.
#[derive(Debug)]
pub(crate) struct Piece {
    pub size: usize,
    /// A position where each n-gram occurs.
    pub examples: Vec<u32>,
    starts: Vec<u32>,
    terms: Vec<u32>,
    amounts: Amounts,
}

/// The count of each entry, in as few bytes as hold it exactly.
#[derive(Debug)]
enum Amounts {
    /// Only presence was wanted, so each counts as 1.
    Ones,
    Small(Vec<u8>),
    Any(Vec<f32>),
}

impl Amounts {
    fn new(amounts: Vec<f32>) -> Self {
        let small: Vec<u8> = amounts.iter().map(|&amount| amount as u8).collect();
        let is_exact =
            small.iter().zip(&amounts).fold(true, |all, (&a, &b)| all & (f32::from(a) == b));
        if is_exact { Self::Small(small) } else { Self::Any(amounts) }
    }
}

impl Piece {
    #[inline]
    fn range(&self, text: usize) -> Range<usize> {
        self.starts[text] as usize..self.starts[text + 1] as usize
    }

    /// The n-grams of one text, in rising order.
    #[inline]
    pub fn terms(&self, text: usize) -> &[u32] {
        &self.terms[self.range(text)]
    }

    /// Calls `visit` with each n-gram of one text and its count.
    #[inline]
    pub fn for_each(&self, text: usize, mut visit: impl FnMut(usize, f32)) {
        let (terms, range) = (self.terms(text).iter().map(|&term| term as usize), self.range(text));
        match &self.amounts {
            Amounts::Ones => terms.for_each(|term| visit(term, 1.0)),
            Amounts::Small(all) => {
                terms.zip(&all[range]).for_each(|(term, &n)| visit(term, n.into()))
            }
            Amounts::Any(all) => terms.zip(&all[range]).for_each(|(term, &n)| visit(term, n)),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Suffix {
    /// The next units, the first in the highest bits, and zeros from a boundary on.
    key: u64,
    position: u32,
    text: u32,
}

/// A sorted suffix.
#[derive(Clone, Copy)]
struct Sorted {
    position: u32,
    text: u32,
    /// How many units it has before a boundary, up to the largest size.
    length: u8,
    /// How many units it shares with the suffix before it.
    shared: u8,
}

impl Counts {
    pub fn new(sequences: Arc<Sequences>, plan: Plan) -> Self {
        let count = |positions: Vec<(u32, u32)>| {
            let sorted = Sorter::new(&sequences, plan.sizes.max).sort(positions);
            let mut tally = Tally::new(&sequences, plan, sorted);
            plan.sizes.iter().map(|size| tally.piece(size)).collect::<Vec<_>>()
        };
        let shards = shards(&sequences).into_par_iter().with_max_len(1);
        let mut pieces: Vec<Piece> = shards.flat_map_iter(count).collect();
        pieces.sort_by_key(|piece| piece.size);
        Self { sequences, pieces }
    }
}

/// Each position and its text, dealt by first unit into shards of about one size.
fn shards(sequences: &Sequences) -> Vec<Vec<(u32, u32)>> {
    let total = sequences.symbols.len();
    // Each piece has an index by text, which should not outweigh its entries.
    let wanted = (total / sequences.texts().max(1) / 32).clamp(1, MOST_SHARDS);
    let mut shard_of = vec![0; sequences.names.len() + 1];
    sequences.symbols.iter().for_each(|&symbol| shard_of[symbol as usize] += 1);
    let mut sizes = vec![0];
    for slot in &mut shard_of[1..] {
        if sizes[sizes.len() - 1] > total / wanted {
            sizes.push(0);
        }
        let shard = sizes.len() - 1;
        sizes[shard] += std::mem::replace(slot, shard);
    }
    let mut shards: Vec<Vec<_>> = sizes.into_iter().map(Vec::with_capacity).collect();
    for text in 0..sequences.texts() {
        for position in sequences.range(text) {
            let symbol = sequences.symbols[position];
            if symbol != BOUNDARY {
                shards[shard_of[symbol as usize]].push((position as u32, text as u32));
            }
        }
    }
    shards
}

struct Sorter<'a> {
    symbols: &'a [u32],
    bits: usize,
    largest: usize,
    sorted: Vec<Sorted>,
}

impl<'a> Sorter<'a> {
    fn new(sequences: &'a Sequences, largest: usize) -> Self {
        let bits = sequences.names.len().max(1).ilog2() as usize + 1;
        Self { symbols: &sequences.symbols, bits, largest, sorted: Vec::new() }
    }

    fn sort(mut self, positions: Vec<(u32, u32)>) -> Vec<Sorted> {
        let suffix = |(position, text)| Suffix { key: 0, position, text };
        let mut suffixes: Vec<Suffix> = positions.into_iter().map(suffix).collect();
        self.sorted.reserve_exact(suffixes.len());
        self.refine(&mut suffixes, 0, 0);
        self.sorted
    }

    /// Sorts suffixes that agree in their first `depth` units. The first shares `shared` units
    /// with whatever came before.
    fn refine(&mut self, suffixes: &mut [Suffix], depth: usize, mut shared: usize) {
        let (bits, span) = (self.bits, (64 / self.bits).min(self.largest - depth));
        for suffix in suffixes.iter_mut() {
            let next = self.symbols[suffix.position as usize + depth..].iter().take(span);
            let units = next.take_while(|&&symbol| symbol != BOUNDARY).zip(1..);
            suffix.key = units.fold(0, |key, (&unit, n)| key | u64::from(unit) << (64 - n * bits));
        }
        suffixes.sort_unstable_by_key(|suffix| suffix.key);

        // Divisions by `bits`, looked up.
        let whole: [u8; 65] = std::array::from_fn(|count| (count / bits) as u8);
        let mut previous: Option<u64> = None;
        for run in suffixes.chunk_by_mut(|a, b| a.key == b.key) {
            let key = run[0].key;
            if let Some(previous) = previous.replace(key) {
                shared = depth + whole[(previous ^ key).leading_zeros() as usize] as usize;
            }
            let filled = if key == 0 { 0 } else { whole[63 - key.trailing_zeros() as usize] + 1 };
            let length = depth + filled as usize;
            if length == depth + span && length < self.largest {
                self.refine(run, length, shared);
                continue;
            }
            for &mut Suffix { position, text, .. } in run {
                let entry = Sorted { position, text, length: length as u8, shared: shared as u8 };
                self.sorted.push(entry);
                shared = length;
            }
        }
    }
}

/// Turns the sorted suffixes of one shard into pieces, from the smallest size up.
struct Tally<'a> {
    sequences: &'a Sequences,
    plan: Plan,
    sorted: Vec<Sorted>,
    /// A text, an n-gram and a count, in the order of the n-grams.
    entries: Vec<(u32, u32, f32)>,
}

impl<'a> Tally<'a> {
    fn new(sequences: &'a Sequences, plan: Plan, sorted: Vec<Sorted>) -> Self {
        Self { sequences, plan, entries: Vec::with_capacity(sorted.len()), sorted }
    }

    fn piece(&mut self, size: usize) -> Piece {
        let mut examples = Vec::new();
        // For each text, one more than the index of its latest entry.
        let mut latest = vec![0u32; self.sequences.texts()];
        self.entries.clear();
        let mut start = 0;
        while start < self.sorted.len() {
            let rest = &self.sorted[start + 1..];
            let end = start + 1 + rest.iter().take_while(|s| s.shared as usize >= size).count();
            let (run, first) = (start..end, self.sorted[start]);
            start = end;
            let alone = || self.sorted[run.clone()].iter().all(|other| other.text == first.text);
            if (first.length as usize) < size || (self.plan.shared_only && alone()) {
                continue;
            }
            self.add(run, size, examples.len() as u32, &mut latest);
            examples.push(first.position);
        }
        examples.shrink_to_fit();
        self.by_text(size, examples)
    }

    /// Adds the entries of one n-gram.
    #[inline]
    fn add(&mut self, run: Range<usize>, size: usize, term: u32, latest: &mut [u32]) {
        let mut run = &self.sorted[run];
        // Sums of values other than 1 depend on their order, which the sort leaves open.
        let in_text_order;
        if self.sequences.has_values() {
            let mut copy = run.to_vec();
            copy.sort_unstable_by_key(|suffix| suffix.position);
            in_text_order = copy;
            run = &in_text_order;
        }
        let before = self.entries.len() as u32;
        for suffix in run {
            let value = self.sequences.value(suffix.position as usize, size);
            let latest = &mut latest[suffix.text as usize];
            if *latest > before {
                self.entries[*latest as usize - 1].2 += value;
            } else {
                self.entries.push((suffix.text, term, value));
                *latest = self.entries.len() as u32;
            }
        }
    }

    fn by_text(&self, size: usize, examples: Vec<u32>) -> Piece {
        // Each cursor starts one place late, and so ends as the start of the next text.
        let mut starts = vec![0u32; self.sequences.texts() + 2];
        self.entries.iter().for_each(|entry| starts[entry.0 as usize + 2] += 1);
        (1..starts.len()).for_each(|text| starts[text] += starts[text - 1]);
        let mut terms = vec![0; self.entries.len()];
        let mut amounts = vec![0.0; if self.plan.amounts { terms.len() } else { 0 }];
        for &(text, term, amount) in &self.entries {
            let cursor = &mut starts[text as usize + 1];
            terms[*cursor as usize] = term;
            if let Some(slot) = amounts.get_mut(*cursor as usize) {
                *slot = amount;
            }
            *cursor += 1;
        }
        let amounts = if self.plan.amounts { Amounts::new(amounts) } else { Amounts::Ones };
        Piece { size, examples, starts, terms, amounts }
    }
}
