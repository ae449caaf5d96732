//! One sheet of an Excel workbook, read until its cells run out, whatever size it declares.

use std::io::{Cursor, Seek};

use calamine::{DataRef, Reader as _, Xlsx};
use nli_core::{Error, Place, Result};

use crate::archive::{Archive, OFFICE_BYTES, fault};
use crate::columns::{Columns, Role};
use crate::sheet::{Grid, HEADER_WITHIN_ROWS, Line, Visit, header_rank};

const MOST_COLUMNS: usize = 1 << 14;

fn shown(value: &DataRef<'_>) -> String {
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(date) => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}")
        }
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

struct Workbook<'a>(Xlsx<Cursor<Vec<u8>>>, &'a Place);

impl Workbook<'_> {
    /// Calls `visit` with the rows that hold anything, while it gives `true`.
    fn lines(&mut self, sheet: &str, mut visit: impl FnMut(Line) -> Result<bool>) -> Result<()> {
        let mut cells =
            self.0.worksheet_cells_reader(sheet).map_err(|error| fault(self.1, error))?;
        let mut line = Line::default();
        while let Some(cell) = cells.next_cell().map_err(|error| fault(self.1, error))? {
            let ((row, column), value) = (cell.get_position(), shown(cell.get_value()));
            if value.trim().is_empty() || column as usize >= MOST_COLUMNS {
                continue;
            }
            if line.number != u64::from(row) + 1
                && !line.cells.is_empty()
                && !visit(std::mem::take(&mut line))?
            {
                return Ok(());
            }
            line.number = u64::from(row) + 1;
            line.cells.resize(line.cells.len().max(column as usize + 1), String::new());
            line.cells[column as usize] = value;
        }
        if line.cells.is_empty() { Ok(()) } else { visit(line).map(drop) }
    }

    fn header(&mut self, sheet: &str, columns: &Columns) -> Option<Line> {
        let mut first = Vec::new();
        // A sheet that is a chart has no cells.
        self.lines(sheet, |line| {
            first.push(line);
            Ok(first.len() < HEADER_WITHIN_ROWS)
        })
        .ok()?;
        first.into_iter().min_by_key(|line| header_rank(line, columns))
    }
}

/// Reads the named sheet, or else the first with a column of texts or of file names.
pub(crate) fn read(
    mut file: Cursor<Vec<u8>>,
    place: &Place,
    named: Option<&str>,
    columns: &Columns,
    visit: &mut Visit<'_>,
) -> Result<()> {
    let mut archive = Archive::open(&mut file, OFFICE_BYTES, place)?;
    // The strings are read whole, so their size is checked by unpacking them.
    for (_, number) in
        archive.files.clone().into_iter().filter(|(name, _)| name.contains("sharedStrings"))
    {
        archive.read(number, |input| {
            std::io::copy(input, &mut std::io::sink()).map_err(|error| fault(place, error))
        })?;
    }
    file.rewind().map_err(|error| fault(place, error))?;
    let mut book = Workbook(Xlsx::new(file).map_err(|error| fault(place, error))?, place);
    let names = book.0.sheet_names();
    let wanted = names
        .iter()
        .filter(|name| named.is_none_or(|named| name.trim().eq_ignore_ascii_case(named.trim())));
    let headed =
        Vec::from_iter(wanted.filter_map(|name| Some((name, book.header(name, columns)?))));
    let has_texts = |(_, top): &&(&String, Line)| {
        [Role::Text, Role::File].iter().any(|&role| columns.has(role, &top.cells))
    };
    let likeliest = headed.iter().min_by_key(|(_, top)| header_rank(top, columns));
    let Some((sheet, top)) = headed.iter().find(has_texts).or(likeliest) else {
        return Err(Error::input(
            place.clone(),
            format!("there is no such sheet with rows in it; give --sheet one of {names:?}"),
        ));
    };
    let others = Vec::from_iter(
        headed.iter().filter(has_texts).map(|(name, _)| name).filter(|name| name != &sheet),
    );
    if !others.is_empty() {
        visit(crate::sheet::Found::Remark(format!(
            "{place}: only the sheet {sheet:?} was read, and not {others:?}; choose with --sheet"
        )))?;
    }
    let grid =
        Grid::new(top.clone(), &Place::named(&format!("{place}, sheet {sheet:?}")), columns, None)?;
    book.lines(sheet, |line| grid.take(line, visit).map(|()| true))
}
