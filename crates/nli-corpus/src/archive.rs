//! Zip files, read in place: archives of corpora, and the containers of Word and Excel files.

use std::io::{Read, Seek};

use nli_core::{Error, Place, Result};
use zip::ZipArchive;

/// What an archive of a corpus may unpack to. Its files are streamed.
pub(crate) const CORPUS_BYTES: u64 = 256 << 30;
/// What a Word or Excel file may unpack to.
pub(crate) const OFFICE_BYTES: u64 = 1 << 30;

pub(crate) fn fault(place: &Place, error: impl std::fmt::Display) -> Error {
    Error::input(
        place.clone(),
        format!("this file cannot be unpacked ({error}); copy or save it again, with no password"),
    )
}

pub(crate) struct Archive<R> {
    zip: ZipArchive<R>,
    place: Place,
    /// Each file's name and number.
    pub files: Vec<(String, usize)>,
}

impl<R: Read + Seek> Archive<R> {
    pub fn open(mut input: R, most_bytes: u64, place: &Place) -> Result<Self> {
        let packed = input.seek(std::io::SeekFrom::End(0)).map_err(|error| fault(place, error))?;
        let (mut zip, mut files, mut unpacked) =
            (ZipArchive::new(input).map_err(|error| fault(place, error))?, Vec::new(), 0u64);
        for number in 0..zip.len() {
            let entry = zip.by_index_raw(number).map_err(|error| fault(place, error))?;
            unpacked = unpacked.saturating_add(entry.size());
            if !entry.is_dir() {
                files.push((
                    entry.name().map_err(|error| fault(place, error))?.into_owned(),
                    number,
                ));
            }
        }
        let limit = most_bytes.min(crate::limits::unpacked_bytes(packed));
        if unpacked > limit {
            return Err(Error::input(
                place.clone(),
                format!(
                    "this unpacks to {} MiB, over the limit of {} MiB for a file of its size; if that is right, \
                 unpack it or save it as CSV or plain text",
                    unpacked >> 20,
                    limit >> 20
                ),
            ));
        }
        Ok(Self { zip, place: place.clone(), files })
    }

    pub fn read<T>(
        &mut self,
        number: usize,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let mut entry = self.zip.by_index(number).map_err(|error| fault(&self.place, error))?;
        // A byte more than was declared lets the checksum be read, and stops a file that lies.
        let limit = entry.size().saturating_add(1);
        read(&mut entry.by_ref().take(limit))
    }
}
