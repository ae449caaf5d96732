//! Sizes far above real use, past which input is refused before it can take the memory.

use nli_core::{Error, Place};

pub(crate) const TEXT_BYTES: usize = 8 << 20;
/// A row with all its cells, or a record with its markup.
pub(crate) const RECORD_BYTES: usize = 64 << 20;
/// A link that leads back up the tree would otherwise never end.
pub(crate) const FOLDER_DEPTH: usize = 16;

/// What so many packed bytes may unpack to. Text packs about 3 to 1.
pub(crate) fn unpacked_bytes(packed: u64) -> u64 {
    packed.saturating_mul(100).max(128 << 20)
}

pub(crate) fn too_long(place: Place) -> Error {
    Error::input(
        place,
        format!(
            "this text or row is over the limit of {} MiB for a text; cut it into several, or close any quotation \
         mark that opens here",
            TEXT_BYTES >> 20
        ),
    )
}
