//! CSV and TSV. The header shows the delimiter and where the table starts.

use nli_core::Result;

use crate::columns::Columns;
use crate::decode::{TextStream, line_ends};
use crate::sheet::{Grid, HEADER_WITHIN_ROWS, Line, Visit, header_rank, is_blank};

pub(crate) const ANY_DELIMITER: &[u8] = b",;\t|";
/// The header and the dialect are found in this much of a file.
const SAMPLE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    delimiter: u8,
    quoting: bool,
}

pub(crate) const COMMAS: Dialect = Dialect { delimiter: b',', quoting: true };

pub(crate) fn read(
    stream: &mut TextStream<'_>,
    delimiters: &[u8],
    columns: &Columns,
    visit: &mut Visit<'_>,
) -> Result<()> {
    while stream.rest().len() < SAMPLE_BYTES && stream.fill()? {}
    let first_lines = |delimiter| {
        lines(stream, Dialect { delimiter, quoting: true })
            .map(|(line, _)| line)
            .filter(holds_anything)
    };
    let candidates = delimiters.iter().flat_map(|&delimiter| {
        first_lines(delimiter).take(HEADER_WITHIN_ROWS).map(move |line| (delimiter, line))
    });
    let Some((delimiter, top)) = candidates.min_by_key(|(_, line)| header_rank(line, columns))
    else {
        return Ok(());
    };
    // Many programs write TSV with no quoting, and an essay may well start with a quotation.
    let quoting = delimiter != b'\t' || first_lines(delimiter).all(|line| !line.has_open_quote);
    // Under a lone heading, `""` is a blank text, and only an empty line is no row.
    let (first, is_lone) = (top.number, top.cells.len() == 1);
    let is_row = |line: &Line| {
        holds_anything(line) || (is_lone && line.number > first && line.cells == [""])
    };
    let grid = Grid::new(top, &stream.file, columns, Some(delimiter.into()))?;
    each_line_where(stream, Dialect { delimiter, quoting }, is_row, |line| grid.take(line, visit))
}

/// Calls `visit` with each row that holds anything.
pub(crate) fn each_line(
    stream: &mut TextStream<'_>,
    dialect: Dialect,
    visit: impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    each_line_where(stream, dialect, holds_anything, visit)
}

fn each_line_where(
    stream: &mut TextStream<'_>,
    dialect: Dialect,
    is_row: impl Fn(&Line) -> bool,
    mut visit: impl FnMut(Line) -> Result<()>,
) -> Result<()> {
    loop {
        let mut read = 0;
        for (line, end) in lines(stream, dialect) {
            read = end;
            if is_row(&line) {
                visit(line)?;
            }
        }
        stream.consume(read);
        if !stream.fill()? {
            return Ok(());
        }
    }
}

fn holds_anything(line: &Line) -> bool {
    !line.cells.iter().all(|cell| is_blank(cell))
}

/// The rows that are whole in what has been decoded, and where each ends.
fn lines<'a>(
    stream: &'a TextStream<'_>,
    dialect: Dialect,
) -> impl Iterator<Item = (Line, usize)> + 'a {
    let (text, ended, mut builder) = (stream.rest(), stream.ended, csv::ReaderBuilder::new());
    builder.has_headers(false).flexible(true).delimiter(dialect.delimiter).quoting(dialect.quoting);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), csv::StringRecord::new());
    let (mut number, mut counted) = (stream.place().line().unwrap_or(1), 0);
    std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        // Valid text in memory, with rows of any length, cannot fail to be read.
        reader.read_record(&mut record).ok().filter(|&found| found)?;
        let end =
            Some(reader.position().byte() as usize).filter(|&end| ended || end < text.len())?;
        let raw = text[start..end].trim_start_matches(['\r', '\n']);
        number +=
            line_ends(text, std::mem::replace(&mut counted, end - raw.len())..end - raw.len());
        let has_open_quote = dialect.quoting && !quotes_close(raw, dialect.delimiter);
        Some((
            Line { number, cells: record.iter().map(str::to_owned).collect(), has_open_quote },
            end,
        ))
    })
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
