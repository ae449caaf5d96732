//! Bytes to text. Nothing is guessed, because wrongly decoded accents would become features.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use nli_core::{Error, Place, Result};

use crate::format::is_gzipped;

pub(crate) fn read_file(path: &Path, encoding: &'static Encoding) -> Result<String> {
    let mut file = File::open(path).map_err(|error| Error::io(path, error))?;
    let mut bytes = Vec::new();
    if is_gzipped(path) {
        MultiGzDecoder::new(file).read_to_end(&mut bytes).map_err(|error| {
            let problem = format!("this is not a whole gzip file ({error}); copy it again");
            Error::input(Place::file(path), problem)
        })?;
    } else {
        file.read_to_end(&mut bytes).map_err(|error| Error::io(path, error))?;
    }
    decode(&bytes, encoding, &Place::file(path))
}

/// A byte-order mark overrides `encoding`.
pub(crate) fn decode(bytes: &[u8], encoding: &'static Encoding, place: &Place) -> Result<String> {
    let (text, used, malformed) = encoding.decode(bytes);
    let Some(fault) = text.find('\0').or(malformed.then(|| text.find('\u{fffd}').unwrap_or(0)))
    else {
        return Ok(text.into_owned());
    };
    let problem = format!(
        "these bytes are not {} text; save the file as UTF-8, or name its encoding, as in \
         --encoding windows-1252 or --encoding utf-16le",
        used.name()
    );
    Err(Error::input(place.at_line(LineCounter::new(&text).line_at(fault)), problem))
}

/// Finds the lines of rising offsets, whichever line ends the text has.
pub(crate) struct LineCounter<'a> {
    bytes: &'a [u8],
    offset: usize,
    line: u64,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), offset: 0, line: 1 }
    }

    pub fn line_at(&mut self, offset: usize) -> u64 {
        let ends_line = |&at: &usize| match self.bytes[at] {
            b'\r' => self.bytes.get(at + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        self.line += (self.offset..offset).filter(ends_line).count() as u64;
        self.offset = offset;
        self.line
    }
}
