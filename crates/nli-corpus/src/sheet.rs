//! Named cells, whichever format they came from.

use std::rc::Rc;

use nli_core::Place;

#[derive(Debug)]
pub(crate) enum Cell {
    /// A string, a number or a truth value, as spelt.
    Plain(String),
    /// A JSON array or object, as spelt.
    Nested(String),
    Null,
}

#[derive(Debug)]
pub(crate) struct SheetRow {
    pub place: Place,
    /// Shared by consecutive rows with the same names.
    pub header: Rc<Header>,
    pub cells: Vec<Cell>,
}

#[derive(Debug)]
pub(crate) struct Header {
    pub place: Place,
    pub names: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Sheet {
    pub rows: Vec<SheetRow>,
    pub warnings: Vec<String>,
}
