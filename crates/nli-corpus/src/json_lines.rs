use std::rc::Rc;

use indexmap::IndexMap;
use nli_core::{Error, Place, Result};
use serde_json::value::RawValue;

use crate::decode::LineCounter;
use crate::sheet::{Cell, Header, Sheet, SheetRow};

pub(crate) fn read(text: &str, file: &Place) -> Result<Sheet> {
    let (mut sheet, mut lines, mut offset) = (Sheet::default(), LineCounter::new(text), 0);
    for line in text.split_inclusive(['\n', '\r']) {
        let place = file.at_line(lines.line_at(offset));
        offset += line.len();
        // Files that were joined end to end keep their byte-order marks.
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let (names, cells): (Vec<_>, Vec<_>) =
            parse(line).map_err(|error| fault(line, &error, &place))?.into_iter().unzip();
        let same = sheet.rows.last().map(|row| &row.header).filter(|header| header.names == names);
        let header =
            same.cloned().unwrap_or_else(|| Rc::new(Header { place: place.clone(), names }));
        sheet.rows.push(SheetRow { place, header, cells });
    }
    Ok(sheet)
}

fn parse(line: &str) -> serde_json::Result<Vec<(String, Cell)>> {
    // Raw values keep a number as it was spelt, so that the labels 1 and 1.0 stay apart.
    let object: IndexMap<String, &RawValue> = serde_json::from_str(line)?;
    let cell = |raw: &str| match raw.as_bytes().first() {
        Some(b'"') => serde_json::from_str(raw).map(Cell::Plain),
        Some(b'[' | b'{') => Ok(Cell::Nested(raw.to_owned())),
        Some(b'n') => Ok(Cell::Null),
        _ => Ok(Cell::Plain(raw.to_owned())),
    };
    object.into_iter().map(|(name, raw)| Ok((name, cell(raw.get())?))).collect()
}

fn fault(line: &str, error: &serde_json::Error, place: &Place) -> Error {
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    let problem = match line {
        _ if line.starts_with('[') => "this is a JSON array; write one object a line".to_owned(),
        "{" => "this JSON spreads over several lines; write one object a line".to_owned(),
        _ => format!("this is not a JSON object ({cause}); correct or remove the line"),
    };
    Error::input(place.clone(), problem)
}
