//! Named cells, whichever format they came from.

use std::cmp::Reverse;
use std::rc::Rc;

use nli_core::{Error, Place, Result};

use crate::columns::{Columns, Role, bare};

pub(crate) const HEADER_WITHIN_ROWS: usize = 20;

#[derive(Debug)]
pub(crate) enum Cell {
    /// A string, a number or a truth value, as spelt.
    Plain(String),
    /// A JSON array or object, as spelt.
    Nested(String),
    Null,
}

impl Cell {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Plain(value) | Self::Nested(value) => value,
            Self::Null => "",
        }
    }
}

#[derive(Debug)]
pub(crate) struct SheetRow {
    pub place: Place,
    /// Shared by consecutive rows with the same names.
    pub header: Rc<Header>,
    pub cells: Vec<Cell>,
}

impl SheetRow {
    /// The cell of the first of these columns that there is, whatever its case and punctuation.
    pub fn get(&self, names: &[&str]) -> &str {
        let column = |name: &&str| self.header.bare_names.iter().position(|own| own == name);
        names.iter().find_map(column).map_or("", |column| self.cells[column].as_str().trim())
    }
}

#[derive(Debug)]
pub(crate) struct Header {
    pub place: Place,
    pub names: Vec<String>,
    bare_names: Vec<String>,
}

impl Header {
    pub fn new(place: Place, names: Vec<String>) -> Self {
        Self { place, bare_names: names.iter().map(|name| bare(name)).collect(), names }
    }
}

pub(crate) enum Found {
    Row(SheetRow),
    /// A row that cannot be read. The rows after it can.
    Fault(Error),
    Remark(String),
}

pub(crate) type Visit<'a> = dyn FnMut(Found) -> Result<()> + 'a;

/// A row of a CSV file or of a worksheet that holds anything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    pub number: u64,
    pub cells: Vec<String>,
    pub has_open_quote: bool,
}

/// A line with a longer cell is likely a row, even if others read `essay` or `student`.
const HEADING_BYTES: usize = 60;

pub(crate) fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// Of the first lines, the one with the least rank is the header.
pub(crate) fn header_rank(line: &Line, columns: &Columns) -> impl Ord + use<> {
    let (parted, recognised) = (
        line.cells.iter().filter(|cell| !is_blank(cell)).count() > 1,
        columns.recognised(&line.cells),
    );
    let has_prose = line.cells.iter().any(|cell| cell.len() > HEADING_BYTES);
    let recognised = if has_prose { recognised.min(1) } else { recognised };
    (Reverse(recognised), !parted && recognised == 0, line.number, Reverse(line.cells.len()))
}

/// Lines under a header.
pub(crate) struct Grid<'a> {
    top: Line,
    file: Place,
    header: Rc<Header>,
    columns: &'a Columns,
    /// The delimiter, and the fewest cells that a row may have. A worksheet has neither.
    parting: Option<(char, usize)>,
}

impl<'a> Grid<'a> {
    pub fn new(
        top: Line,
        file: &Place,
        columns: &'a Columns,
        delimiter: Option<char>,
    ) -> Result<Self> {
        let mut names: Vec<String> = top.cells.iter().map(|name| name.trim().to_owned()).collect();
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        let header = Rc::new(Header::new(file.at_line(top.number), names));
        let mut needed = 2.min(header.names.len());
        for role in [Role::Text, Role::Label] {
            needed = needed.max(columns.find(role, &header)?.map_or(0, |column| column + 1));
        }
        Ok(Self {
            top,
            file: file.clone(),
            header,
            columns,
            parting: delimiter.map(|delimiter| (delimiter, needed)),
        })
    }

    pub fn take(&self, line: Line, visit: &mut Visit<'_>) -> Result<()> {
        let (place, width) = (self.file.at_line(line.number), self.header.names.len());
        let same = |(own, top): (&String, &String)| {
            own.trim_start_matches('\u{feff}').trim() == top.trim()
        };
        let repeats = line.cells.len() == self.top.cells.len()
            && line.cells.iter().zip(&self.top.cells).all(same);
        if line.number == self.top.number {
            return Ok(());
        } else if line.number < self.top.number || repeats {
            let what = if repeats { "repeats" } else { "stands above" };
            return visit(Found::Remark(format!(
                "{place} {what} the header and was not read as a row"
            )));
        }
        let mut cells = line.cells;
        let is_wide = cells.iter().skip(width).any(|cell| !is_blank(cell));
        let problem = match self.parting {
            _ if line.has_open_quote => {
                "a quoted cell in this row is not closed where it ends; close it, and \
                write a quotation mark inside it twice (\"\")"
                    .to_owned()
            }
            Some((delimiter, needed)) if is_wide || cells.len() < needed => format!(
                "this row has {} cells and the header has {width}; put quotation marks around any cell that \
                 holds {delimiter:?} or a line break",
                cells.len()
            ),
            _ => {
                if is_wide {
                    visit(Found::Remark(format!(
                        "{}: cells with no heading were not read",
                        self.file
                    )))?;
                }
                cells.resize(width, String::new());
                let cells = cells.into_iter().map(Cell::Plain).collect();
                return visit(Found::Row(SheetRow { place, header: self.header.clone(), cells }));
            }
        };
        // With no header to go by, the missing column explains more than a row that does not fit.
        visit(Found::Fault(match self.columns.recognised(&self.header.names) {
            0 => self.columns.missing(Role::Text, &self.header),
            _ => Error::input(place, problem),
        }))
    }
}
