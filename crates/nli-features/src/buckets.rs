//! Features that are hashes of n-grams, which need no vocabulary and are quick to find again.

use std::sync::atomic::{AtomicU32, Ordering};

use nli_core::{Context, Part, Result, View};
use nli_text::Texts;
use rayon::prelude::*;

use crate::Extractor;
use crate::features::Settings;
use crate::selection::{Statistics, UNUSED};
use crate::sequences::Sequences;
use crate::sizes::Sizes;
use crate::units::BOUNDARY;
use crate::vocabulary::{numbered, offsets, packed, unpacked};

pub(crate) const KIND: &str = "buckets";
pub(crate) const MOST_BITS: u32 = 20;
/// Saved models depend on the hash, so it can change only with the part's version.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each size of n-gram has its own 2^`bits` buckets.
#[derive(Debug)]
pub(crate) struct Buckets {
    bits: u32,
    sizes: Sizes,
    /// The feature of each bucket, or [`UNUSED`].
    features: Vec<u32>,
}

fn mixed(hash: u64, next: u64) -> u64 {
    (hash.rotate_left(23) ^ next).wrapping_mul(MULTIPLIER)
}

impl Buckets {
    /// Counts the texts in each bucket, and makes features of those that enough have.
    pub fn fit(
        extractor: &dyn Extractor,
        settings: &Settings,
        bits: u32,
        view: &View,
        context: &Context,
    ) -> Result<(Self, Statistics)> {
        let count = settings.n.iter().count() << bits;
        let all = Self { bits, sizes: settings.n, features: (0..count as u32).collect() };
        let spread = Vec::from_iter((0..count).map(|_| AtomicU32::new(0)));
        Texts::in_batches(view, context, |_, texts| {
            let sequences = Sequences::new(extractor, texts)?;
            let hashes = Self::translation(&sequences);
            (0..texts.len()).into_par_iter().for_each(|text| {
                all.hits(&sequences, &hashes, text, |_, hits| {
                    for run in hits.chunk_by(|a, b| a >> 32 == b >> 32) {
                        spread[(run[0] >> 32) as usize].fetch_add(1, Ordering::Relaxed);
                    }
                });
            });
            Ok(())
        })?;
        let mut spread = Vec::from_iter(spread.into_iter().map(AtomicU32::into_inner));
        let is_kept = |texts: &u32| *texts as usize >= settings.min_df.max(1);
        let buckets = Self { features: numbered(spread.iter().map(is_kept), &mut 0), ..all };
        spread.retain(is_kept);
        let statistics = Statistics { spread, most: Vec::new(), size_ends: buckets.size_ends() };
        Ok((buckets, statistics))
    }

    /// The first feature after each size.
    pub fn size_ends(&self) -> Vec<u32> {
        let used = |size: &[u32]| size.iter().filter(|&&feature| feature != UNUSED).count() as u32;
        offsets(self.features.chunks(1 << self.bits).map(used)).split_off(1)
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
            let features = &self.features[turn << self.bits..];
            hits.clear();
            hits.extend(alive.iter().map(|&(hash, start)| {
                u64::from(features[(hash >> (64 - self.bits)) as usize]) << 32 | u64::from(start)
            }));
            hits.retain(|hit| (hit >> 32) as u32 != UNUSED);
            radsort::sort_by_key(&mut hits, |hit| (hit >> 32) as u32);
            visit(size, &hits);
        }
    }

    pub fn save(&self) -> Result<Part> {
        Part::new(KIND, 1).with_array("features", &packed(&self.features)).with("bits", &self.bits)
    }

    pub fn load(part: &Part, sizes: Sizes) -> Result<Self> {
        part.expect(KIND, 1)?;
        let (bits, flags): (u32, _) = (part.get("bits")?, part.array("features")?);
        part.check((3..=26).contains(&bits) && flags.len() == sizes.iter().count() << (bits - 3))?;
        Ok(Self { bits, sizes, features: numbered(unpacked(&flags), &mut 0) })
    }
}
