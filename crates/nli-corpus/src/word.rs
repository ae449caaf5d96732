//! The body of a Word file, as its writer left it.

use std::io::{Read, Seek};

use encoding_rs::UTF_8;
use nli_core::{Place, Result};

use crate::archive::{Archive, OFFICE_BYTES, fault};
use crate::decode::TextStream;
use crate::xml::{Piece, walk};

/// What to pass over to undo tracked changes, and to accept them. A fallback repeats a text box.
const UNDOING: [&str; 3] = ["ins", "moveTo", "Fallback"];
const ACCEPTING: [&str; 3] = ["del", "moveFrom", "Fallback"];

/// A line for each paragraph. Tracked changes are undone, and comments, headers and notes are left out.
pub(crate) fn text(file: impl Read + Seek, place: &Place) -> Result<String> {
    let mut archive = Archive::open(file, OFFICE_BYTES, place)?;
    let is_body = |name: &str| name.starts_with("word/document") && name.ends_with(".xml");
    let body = archive
        .files
        .iter()
        .find(|(name, _)| is_body(name))
        .ok_or_else(|| fault(place, "it is no Word file"))?
        .1;
    let xml = archive.read(body, |input| TextStream::new(input, UTF_8, place.clone()).whole())?;
    let text = |hidden| body_text(&xml, hidden).map_err(|error| fault(place, error));
    let (original, changed) = (text(UNDOING)?, text(ACCEPTING)?);
    // Insertions are someone's corrections, unless the writer typed most of the text with tracking on.
    Ok(if 2 * original.len() < changed.len() { changed } else { original })
}

fn body_text(xml: &str, passed_over: [&str; 3]) -> Result<String, String> {
    let (mut text, mut hidden, mut runs, mut in_text) = (String::new(), 0, 0, false);
    let is_hidden = |name: &str| passed_over.contains(&name);
    walk(xml, true, |piece| match piece {
        Piece::Open(name, _) if is_hidden(name) => hidden += 1,
        Piece::Close(name) if is_hidden(name) => hidden -= 1,
        _ if hidden > 0 => {}
        Piece::Open("r", _) => runs += 1,
        Piece::Close("r") => runs -= 1,
        Piece::Open("t" | "delText", _) => in_text = true,
        Piece::Close("t" | "delText") => in_text = false,
        Piece::Text(piece) if in_text => text.push_str(piece),
        Piece::Open("tab", _) if runs > 0 => text.push('\t'),
        Piece::Open("noBreakHyphen", _) => text.push('-'),
        Piece::Open("br" | "cr", _) | Piece::Close("p") => text.push('\n'),
        _ => {}
    })?;
    Ok(text.trim_end().to_owned())
}
