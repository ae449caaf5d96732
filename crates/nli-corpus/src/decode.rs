//! Bytes to text, a block at a time. Nothing is guessed: wrongly decoded accents would become features.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use nli_core::{Error, Place, Result};

use crate::limits;

const BLOCK_BYTES: u64 = 1 << 20;

/// The text that has been decoded and not yet consumed. A byte-order mark overrides the encoding.
pub(crate) struct TextStream<'a> {
    input: &'a mut dyn Read,
    decoder: Decoder,
    pub file: Place,
    buffer: String,
    start: usize,
    line: u64,
    pub ended: bool,
    /// Whether bad bytes become U+FFFD, and are no error.
    pub is_lossy: bool,
    /// Where that first happened.
    pub damaged: Option<Place>,
}

impl<'a> TextStream<'a> {
    pub fn new(input: &'a mut dyn Read, encoding: &'static Encoding, file: Place) -> Self {
        Self {
            input,
            decoder: encoding.new_decoder(),
            file,
            buffer: String::new(),
            start: 0,
            line: 1,
            ended: false,
            is_lossy: false,
            damaged: None,
        }
    }

    pub fn rest(&self) -> &str {
        &self.buffer[self.start..]
    }

    /// The line on which the rest starts.
    pub fn place(&self) -> Place {
        self.file.at_line(self.line)
    }

    pub fn consume(&mut self, bytes: usize) {
        self.line += line_ends(self.rest(), 0..bytes);
        self.start += bytes;
    }

    /// Decodes more, unless the input has ended.
    pub fn fill(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        if self.buffer.len() > limits::RECORD_BYTES {
            return Err(limits::too_long(self.place()));
        }
        // A long record is parsed again after each fill, so fills grow with it.
        let (mut bytes, wanted, known) =
            (Vec::new(), BLOCK_BYTES.max(self.buffer.len() as u64), self.buffer.len());
        let unreadable = |error: std::io::Error| {
            let problem = match error.kind() {
                std::io::ErrorKind::FileTooLarge => error.to_string(),
                _ => format!("this file cannot be read to its end ({error}); copy it again"),
            };
            Error::input(self.file.clone(), problem)
        };
        self.ended =
            (self.input.take(wanted).read_to_end(&mut bytes).map_err(unreadable)? as u64) < wanted;
        let mut bytes = &bytes[..];
        loop {
            self.buffer.reserve(bytes.len() + 16);
            let (result, read) = self.decoder.decode_to_string_without_replacement(
                bytes,
                &mut self.buffer,
                self.ended,
            );
            bytes = &bytes[read..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) if self.is_lossy => {
                    self.damaged =
                        self.damaged.take().or_else(|| Some(self.place_of(self.buffer.len())));
                    self.buffer.push(char::REPLACEMENT_CHARACTER);
                }
                DecoderResult::Malformed(..) => return Err(self.not_text(self.buffer.len())),
            }
        }
        match self.buffer[known..].find('\0').filter(|_| !self.is_lossy) {
            Some(at) => Err(self.not_text(known + at)),
            None => Ok(true),
        }
    }

    pub fn place_of(&self, offset: usize) -> Place {
        self.file.at_line(self.line + line_ends(self.rest(), 0..offset))
    }

    fn not_text(&self, offset: usize) -> Error {
        Error::input(
            self.place_of(offset),
            format!(
                "these bytes are not {} text; save the file as UTF-8, or name the encoding that all the \
                 files have, as in --encoding windows-1252 or --encoding utf-16le",
                self.decoder.encoding().name()
            ),
        )
    }

    /// All that is left.
    pub fn whole(&mut self) -> Result<String> {
        while self.fill()? {}
        let text = self.rest().to_owned();
        self.start = self.buffer.len();
        Ok(text)
    }

    /// The next line, without its end, and where it is.
    pub fn next_line(&mut self) -> Result<Option<(Place, String)>> {
        loop {
            let (rest, place) = (self.rest(), self.place());
            let end = rest.find(['\n', '\r']).filter(|&end| self.ended || end + 1 < rest.len());
            if let Some(end) = end.or((self.ended && !rest.is_empty()).then_some(rest.len())) {
                let (line, after) =
                    (rest[..end].to_owned(), if rest[end..].starts_with("\r\n") { 2 } else { 1 });
                self.consume((end + after).min(rest.len()));
                return Ok(Some((place, line)));
            }
            if !self.fill()? {
                return Ok(None);
            }
        }
    }
}

/// The line ends in some bytes of a text, whichever kind it has.
pub(crate) fn line_ends(text: &str, range: std::ops::Range<usize>) -> u64 {
    let (all, piece) = (text.as_bytes(), &text.as_bytes()[range.clone()]);
    let lone_returns =
        || range.filter(|&at| all[at] == b'\r' && all.get(at + 1) != Some(&b'\n')).count();
    (piece.iter().filter(|&&byte| byte == b'\n').count()
        + if piece.contains(&b'\r') { lone_returns() } else { 0 }) as u64
}
