//! Features that are hashes of n-grams, which need no vocabulary and are quick to find again.

use std::sync::{Mutex, PoisonError};

use nli_core::{Context, Part, Result, View};
use nli_text::Texts;
use rayon::prelude::*;

use crate::Extractor;
use crate::features::Settings;
use crate::selection::{Statistics, UNUSED};
use crate::sequences::Sequences;
use crate::sizes::Sizes;
use crate::units::BOUNDARY;
use crate::vocabulary::offsets;

pub(crate) const KIND: &str = "buckets";
pub(crate) const MOST_BITS: u32 = 20;
/// Saved models depend on the hash, so it can change only with the part's version.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each size of n-gram has its own 2^`bits` buckets.
#[derive(Debug)]
pub(crate) struct Buckets {
    bits: u32,
    sizes: Sizes,
    /// A table of every bucket's feature would not fit the cache.
    groups: Vec<Group>,
}

/// [`GROUP`] buckets: a bit for whether each is a feature, and the number of features before them.
#[derive(Clone, Copy, Debug)]
struct Group {
    used: u32,
    before: u32,
}

const GROUP: usize = u32::BITS as usize;

fn mixed(hash: u64, next: u64) -> u64 {
    (hash.rotate_left(23) ^ next).wrapping_mul(MULTIPLIER)
}

impl Buckets {
    fn new(bits: u32, sizes: Sizes, used: Vec<u32>) -> Self {
        let before = offsets(used.iter().map(|used| used.count_ones()));
        let groups = used.into_iter().zip(before).map(|(used, before)| Group { used, before });
        Self { bits, sizes, groups: groups.collect() }
    }

    /// Counts the texts in each bucket, and makes features of those that enough have.
    pub fn fit(
        extractor: &dyn Extractor,
        settings: &Settings,
        bits: u32,
        view: &View,
        context: &Context,
    ) -> Result<(Self, Statistics)> {
        let sizes = settings.n;
        let all = Self::new(bits, sizes, vec![u32::MAX; (sizes.iter().count() << bits) / GROUP]);
        // Atomic counts would wait for each cache miss in turn.
        let tables = Vec::from_iter(sizes.iter().map(|_| Mutex::new(vec![0u32; 1 << bits])));
        let count = |size: usize, hits: &[u64]| {
            let mut table = tables[size - sizes.min].lock().unwrap_or_else(PoisonError::into_inner);
            let mut last = UNUSED;
            for feature in hits.iter().map(|hit| (hit >> 32) as u32) {
                table[feature as usize % (1 << bits)] +=
                    u32::from(std::mem::replace(&mut last, feature) != feature);
            }
        };
        Texts::in_batches(view, context, |_, texts| {
            let sequences = Sequences::new(extractor, texts)?;
            let hashes = Self::translation(&sequences);
            (0..texts.len())
                .into_par_iter()
                .for_each(|text| all.hits(&sequences, &hashes, text, count));
            Ok(())
        })?;
        let tables = tables
            .into_iter()
            .map(|table| table.into_inner().unwrap_or_else(PoisonError::into_inner));
        let mut spread = Vec::from_iter(tables.flatten());
        let is_kept = |texts: &u32| *texts as usize >= settings.min_df.max(1);
        let used = |group: &[u32]| {
            group.iter().rev().fold(0, |used, texts| used << 1 | u32::from(is_kept(texts)))
        };
        let buckets = Self::new(bits, sizes, spread.chunks(GROUP).map(used).collect());
        spread.retain(is_kept);
        let statistics = Statistics { spread, most: Vec::new(), size_ends: buckets.size_ends() };
        Ok((buckets, statistics))
    }

    /// The first feature after each size.
    pub fn size_ends(&self) -> Vec<u32> {
        let lasts = self.groups.chunks((1 << self.bits) / GROUP).filter_map(<[_]>::last);
        lasts.map(|last| last.before + last.used.count_ones()).collect()
    }

    #[inline]
    fn feature(&self, bucket: usize) -> u32 {
        let (Group { used, before }, bit) = (self.groups[bucket / GROUP], 1 << (bucket % GROUP));
        if used & bit == 0 { UNUSED } else { before + (used & (bit - 1)).count_ones() }
    }

    /// A hash of each symbol's name. Only the boundary has [`UNUSED`].
    pub fn translation(sequences: &Sequences) -> Vec<u32> {
        let hash = |name: &str| {
            (name.bytes().fold(MULTIPLIER, |hash, byte| mixed(hash, byte.into())) >> 33) as u32
        };
        let mut hashes = vec![UNUSED; BOUNDARY as usize + 1];
        hashes.extend(sequences.names.iter().map(|name| hash(name)));
        hashes
    }

    /// As [`Vocabulary::hits`](crate::vocabulary::Vocabulary::hits).
    pub fn hits(
        &self,
        sequences: &Sequences,
        hashes: &[u32],
        text: usize,
        mut visit: impl FnMut(usize, &[u64]),
    ) {
        let units = Vec::from_iter(
            sequences.symbols[sequences.range(text)].iter().map(|&symbol| hashes[symbol as usize]),
        );
        let (mut alive, mut hits) =
            (Vec::from_iter((0..units.len() as u32).map(|start| (MULTIPLIER, start))), Vec::new());
        for size in 1..=self.sizes.max {
            alive.retain_mut(|(hash, start)| {
                let unit = units[*start as usize + size - 1];
                *hash = mixed(*hash, unit.into());
                unit != UNUSED
            });
            let Some(turn) = size.checked_sub(self.sizes.min) else { continue };
            hits.clear();
            hits.extend(alive.iter().map(|&(hash, start)| {
                u64::from(self.feature(turn << self.bits | (hash >> (64 - self.bits)) as usize))
                    << 32
                    | u64::from(start)
            }));
            hits.retain(|hit| (hit >> 32) as u32 != UNUSED);
            radsort::sort_by_key(&mut hits, |hit| (hit >> 32) as u32);
            visit(size, &hits);
        }
    }

    pub fn save(&self) -> Result<Part> {
        let flags = Vec::from_iter(self.groups.iter().flat_map(|group| group.used.to_le_bytes()));
        Part::new(KIND, 1).with_array("features", &flags).with("bits", &self.bits)
    }

    pub fn load(part: &Part, sizes: Sizes) -> Result<Self> {
        part.expect(KIND, 1)?;
        let (bits, flags): (u32, Vec<u8>) = (part.get("bits")?, part.array("features")?);
        part.check((5..=26).contains(&bits) && flags.len() == sizes.iter().count() << (bits - 3))?;
        Ok(Self::new(
            bits,
            sizes,
            flags.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
        ))
    }
}
