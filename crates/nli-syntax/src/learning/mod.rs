//! The linear models under the tagger and the parser. They are all whole numbers, so every machine
//! gives the same answers.

mod packed;
mod perceptron;
mod rows;
mod weights;

pub(crate) use packed::{Pack, Packed};
pub(crate) use perceptron::Perceptron;
pub(crate) use weights::Weights;

/// Stored weights are found by these hashes, so they must never change.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline]
pub(crate) fn combine(first: u32, rest: &[u32]) -> u32 {
    let mix =
        |hash: u64, &atom: &u32| (hash.rotate_left(29) ^ u64::from(atom)).wrapping_mul(MULTIPLIER);
    (rest.iter().fold(mix(MULTIPLIER, &first), mix) >> 32) as u32
}

#[inline]
pub(crate) fn hash(text: &str) -> u32 {
    let mix =
        |hash: u64, byte: u8| (hash.rotate_left(29) ^ u64::from(byte)).wrapping_mul(MULTIPLIER);
    (text.bytes().fold(MULTIPLIER, mix) >> 32) as u32
}

/// One feature for each list of atoms. A list's place is part of its feature.
macro_rules! features {
    ($first:expr; $([$($atom:expr),*])*) => {{
        let mut template: u32 = $first;
        [$({
            template += 1;
            $crate::learning::combine(template, &[$($atom),*])
        }),*]
    }};
}
pub(crate) use features;

/// The highest-scoring few of what it is offered, the highest first. Among equals the earlier wins.
#[derive(Debug)]
pub(crate) struct Beam<T> {
    width: usize,
    /// The score that an offer must beat.
    bar: i64,
    kept: Vec<(i64, T)>,
}

impl<T> Beam<T> {
    pub fn new(width: usize) -> Self {
        Self { width, bar: i64::MIN, kept: Vec::with_capacity(width + 1) }
    }

    #[inline]
    pub fn offer(&mut self, score: i64, item: T) {
        if score > self.bar {
            self.insert(score, item);
        }
    }

    fn insert(&mut self, score: i64, item: T) {
        self.kept.insert(self.kept.partition_point(|(other, _)| *other >= score), (score, item));
        self.kept.truncate(self.width);
        self.bar = self.kept.get(self.width - 1).map_or(i64::MIN, |(last, _)| *last);
    }

    pub fn drain(&mut self) -> impl Iterator<Item = (i64, T)> {
        self.bar = i64::MIN;
        self.kept.drain(..)
    }
}
