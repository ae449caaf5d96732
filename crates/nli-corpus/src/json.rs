//! JSON objects, one after another or in one array.

use std::rc::Rc;

use indexmap::IndexMap;
use nli_core::{Error, Result};
use serde_json::value::RawValue;

use crate::decode::TextStream;
use crate::sheet::{Cell, Found, Header, SheetRow, Visit};

pub(crate) fn read(stream: &mut TextStream<'_>, visit: &mut Visit<'_>) -> Result<()> {
    let (mut header, mut in_array) = (None::<Rc<Header>>, false);
    loop {
        // Files that were joined end to end keep their byte-order marks.
        let rest = stream.rest().trim_start_matches(|c: char| {
            c.is_whitespace() || c == '\u{feff}' || (in_array && c == ',')
        });
        // A final carriage return may be half of a line end.
        let (next, skipped) = (rest.chars().next(), stream.rest().len() - rest.len());
        stream.consume(if next.is_none() {
            stream.rest().trim_end_matches('\r').len()
        } else {
            skipped
        });
        let parsed = match next {
            Some(bracket @ ('[' | ']')) if in_array == (bracket == ']') => {
                in_array = !in_array;
                stream.consume(1);
                continue;
            }
            Some(_) => parse(stream.rest()),
            None if stream.fill()? => continue,
            None if in_array => {
                return Err(Error::input(
                    stream.place(),
                    "the JSON array is not closed; copy the file again",
                ));
            }
            None => return Ok(()),
        };
        let (names, cells, length) = match parsed {
            Err(error) if error.is_eof() && stream.fill()? => continue,
            parsed => parsed.map_err(|error| {
                let cause = error
                    .to_string()
                    .replace(" at line 1 column ", " at column ")
                    .replace(" at line ", " on its line ");
                Error::input(
                    stream.place(),
                    format!("this is not a JSON object ({cause}); correct or remove it"),
                )
            })?,
        };
        let same = header.take().filter(|header| header.names == names);
        let header =
            header.insert(same.unwrap_or_else(|| Rc::new(Header::new(stream.place(), names))));
        visit(Found::Row(SheetRow { place: stream.place(), header: header.clone(), cells }))?;
        stream.consume(length);
    }
}

/// The names and cells of the object that a text starts with, and its length.
fn parse(text: &str) -> serde_json::Result<(Vec<String>, Vec<Cell>, usize)> {
    // Raw values keep a number as it was spelt, so that the labels 1 and 1.0 stay apart.
    let mut objects =
        serde_json::Deserializer::from_str(text).into_iter::<IndexMap<String, &RawValue>>();
    let object = objects.next().unwrap_or_else(|| serde_json::from_str(""))?;
    let cell = |raw: &&RawValue| match raw.get().as_bytes().first() {
        Some(b'"') => serde_json::from_str(raw.get()).map(Cell::Plain),
        Some(b'[' | b'{') => Ok(Cell::Nested(raw.get().to_owned())),
        Some(b'n') => Ok(Cell::Null),
        _ => Ok(Cell::Plain(raw.get().to_owned())),
    };
    let cells = object.values().map(cell).collect::<serde_json::Result<_>>()?;
    Ok((object.into_keys().collect(), cells, objects.byte_offset()))
}
