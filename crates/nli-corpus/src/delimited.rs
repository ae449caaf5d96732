//! CSV and TSV. The header shows the delimiter and where the table starts.

use std::cmp::Reverse;
use std::rc::Rc;

use nli_core::{Error, Place, Result};

use crate::columns::{Columns, Role};
use crate::decode::LineCounter;
use crate::sheet::{Cell, Header, Sheet, SheetRow};

pub(crate) const ANY_DELIMITER: &[u8] = b",;\t|";
const HEADER_WITHIN_ROWS: usize = 20;

#[derive(Clone, Copy)]
struct Dialect {
    delimiter: u8,
    quoting: bool,
}

struct Line<'a> {
    number: u64,
    raw: &'a str,
    cells: Vec<String>,
}

pub(crate) fn read(
    text: &str,
    file: &Place,
    delimiters: &[u8],
    columns: &Columns,
) -> Result<Sheet> {
    let candidates = delimiters.iter().flat_map(|&delimiter| {
        let rows = lines(text, Dialect { delimiter, quoting: true }).take(HEADER_WITHIN_ROWS);
        rows.map(move |line| (delimiter, line))
    });
    let rank = |(_, line): &(u8, Line)| {
        let parted = line.cells.iter().filter(|cell| !is_blank(cell)).count() > 1;
        let recognised = columns.recognised(&line.cells);
        (Reverse(recognised), !parted && recognised == 0, line.number, Reverse(line.cells.len()))
    };
    let Some((delimiter, header)) = candidates.min_by_key(rank) else {
        return Ok(Sheet::default());
    };

    // Many programs write TSV with no quoting, and an essay may well start with a quotation.
    let quoted = Dialect { delimiter, quoting: true };
    let quoting = delimiter != b'\t' || lines(text, quoted).all(|l| quotes_close(l.raw, delimiter));
    let sheet = table(text, file, Dialect { delimiter, quoting }, &header, columns);
    // With no header to go by, the missing column explains more than a row that does not fit.
    sheet.map_err(|error| match columns.recognised(&header.cells) {
        0 => columns.missing(
            Role::Text,
            &Header { place: file.at_line(header.number), names: header.cells },
        ),
        _ => error,
    })
}

fn table(
    text: &str,
    file: &Place,
    dialect: Dialect,
    top: &Line,
    columns: &Columns,
) -> Result<Sheet> {
    let mut names: Vec<String> = top.cells.iter().map(|name| name.trim().to_owned()).collect();
    names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    let header = Rc::new(Header { place: file.at_line(top.number), names });
    let (width, mut needed) = (header.names.len(), 2.min(header.names.len()));
    for role in [Role::Text, Role::Label] {
        needed = needed.max(columns.find(role, &header)?.map_or(0, |column| column + 1));
    }

    let mut sheet = Sheet::default();
    for Line { number, raw, mut cells } in lines(text, dialect).filter(|l| l.number != top.number) {
        let place = file.at_line(number);
        if number < top.number
            || cells
                .iter()
                .map(|cell| bare_cell(cell))
                .eq(top.cells.iter().map(|cell| bare_cell(cell)))
        {
            let what = if number < top.number { "stands above" } else { "repeats" };
            sheet.warnings.push(format!("{place} {what} the header and was not read as a row"));
            continue;
        }
        if dialect.quoting && !quotes_close(raw, dialect.delimiter) {
            let problem = "a quoted cell in this row is not closed where it ends; close it, and \
                           write a quotation mark inside it twice (\"\")";
            return Err(Error::input(place, problem));
        }
        if cells.len() < needed || cells.iter().skip(width).any(|cell| !is_blank(cell)) {
            let (found, delimiter) = (cells.len(), char::from(dialect.delimiter));
            let problem = format!(
                "this row has {found} cells and the header has {width}; put quotation marks \
                 around any cell that holds {delimiter:?} or a line break"
            );
            return Err(Error::input(place, problem));
        }
        cells.resize(width, String::new());
        let cells = cells.into_iter().map(Cell::Plain).collect();
        sheet.rows.push(SheetRow { place, header: header.clone(), cells });
    }
    Ok(sheet)
}

/// The rows that hold anything.
fn lines(text: &str, dialect: Dialect) -> impl Iterator<Item = Line<'_>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(dialect.delimiter).quoting(dialect.quoting);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    let mut counter = LineCounter::new(text);
    let all = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        // Valid text in memory, with rows of any length, cannot fail to be read.
        reader.read_record(&mut record).ok().filter(|&found| found)?;
        let end = reader.position().byte() as usize;
        let raw = text[start..end].trim_start_matches(['\r', '\n']);
        let cells = record.iter().map(str::to_owned).collect();
        Some(Line { number: counter.line_at(end - raw.len()), raw, cells })
    });
    all.filter(|line| !line.cells.iter().all(|cell| is_blank(cell)))
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

fn bare_cell(cell: &str) -> &str {
    cell.trim_start_matches('\u{feff}').trim()
}

/// Whether each cell that opens with a quotation mark ends with one. The `csv` crate forgives one
/// that does not, and would join the following rows into one text.
fn quotes_close(row: &str, delimiter: u8) -> bool {
    let (delimiter, mut rest) = (char::from(delimiter), row.trim_end_matches(['\r', '\n']));
    loop {
        if rest.starts_with('"') {
            while let Some(inside) = rest.strip_prefix('"') {
                let Some((_, after)) = inside.split_once('"') else { return false };
                rest = after;
            }
            rest = rest.trim_start_matches(' ');
            if !rest.is_empty() && !rest.starts_with(delimiter) {
                return false;
            }
        }
        let Some((_, next)) = rest.split_once(delimiter) else { return true };
        rest = next;
    }
}
