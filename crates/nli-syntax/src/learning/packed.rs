use std::borrow::Cow;
use std::fmt;
use std::io::{Read, Write};
use std::sync::{Arc, OnceLock};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use nli_core::{Error, Part, Result};

/// Far above any real model, so that a small damaged file cannot fill the memory.
const MOST_UNPACKED_BYTES: u64 = 1 << 29;

/// A model that is stored as one compressed [`Part`].
pub(crate) trait Pack: Sized {
    const KIND: &'static str;
    const VERSION: u32;

    fn save(&self, part: Part) -> Result<Part>;

    fn load(part: &Part) -> Result<Self>;
}

/// A compressed model, which is unpacked when it is first used.
pub(crate) struct Packed<T> {
    bytes: Cow<'static, [u8]>,
    unpacked: OnceLock<T>,
}

impl<T: Pack> Packed<T> {
    pub fn from_bytes(bytes: impl Into<Cow<'static, [u8]>>) -> Arc<Self> {
        Arc::new(Self { bytes: bytes.into(), unpacked: OnceLock::new() })
    }

    pub fn new(model: &T) -> Result<Arc<Self>> {
        let (plain, mut encoder) = (
            model.save(Part::new(T::KIND, T::VERSION))?.to_bytes()?,
            GzEncoder::new(Vec::new(), Compression::best()),
        );
        let bytes = encoder.write_all(&plain).and_then(|()| encoder.finish());
        Ok(Self::from_bytes(bytes.map_err(|error| Error::Other(error.into()))?))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Tells models apart: the checksum and length that end a gzip stream, and the packed length.
    pub fn fingerprint(&self) -> String {
        let trailer = self.bytes.last_chunk().map_or(0, |trailer| u64::from_le_bytes(*trailer));
        format!("{}-{trailer:x}-{:x}", T::KIND, self.bytes.len())
    }

    pub fn get(&self) -> Result<&T> {
        if let Some(model) = self.unpacked.get() {
            return Ok(model);
        }
        let mut plain = Vec::new();
        let read = GzDecoder::new(self.bytes()).take(MOST_UNPACKED_BYTES).read_to_end(&mut plain);
        read.map_err(|error| Error::damaged(format!("its {}: {error}", T::KIND)))?;
        let part = Part::from_bytes(plain)?;
        part.expect(T::KIND, T::VERSION)?;
        let model = T::load(&part)?;
        Ok(self.unpacked.get_or_init(|| model))
    }
}

impl<T: Pack> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fingerprint())
    }
}

/// Adds numbers as their lowest bytes, then their next bytes and so on, which compresses better.
pub(super) fn with_planes(part: Part, name: &str, values: &[u32]) -> Result<Part> {
    let planes = values.iter().max().map_or(0, |largest| largest.max(&1).ilog2() / 8 + 1);
    let bytes =
        (0..planes).flat_map(|plane| values.iter().map(move |value| (value >> (8 * plane)) as u8));
    part.with_array(name, &Vec::from_iter(bytes)).with(name, &values.len())
}

pub(super) fn read_planes(part: &Part, name: &str) -> Result<Vec<u32>> {
    let (bytes, count): (Vec<u8>, usize) = (part.array(name)?, part.get(name)?);
    part.check(count <= bytes.len())?;
    let mut values = vec![0; count];
    for (plane, bytes) in (0..4).zip(bytes.chunks(count.max(1))) {
        values
            .iter_mut()
            .zip(bytes)
            .for_each(|(value, &byte)| *value |= u32::from(byte) << (8 * plane));
    }
    Ok(values)
}
