use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use nli_core::{Corpus, Document, Error, Place, Result, Table};
use unicode_normalization::UnicodeNormalization;

use crate::columns::{Columns, Role};
use crate::decode::{decode, read_file};
use crate::sheet::{Cell, Sheet, SheetRow};
use crate::{Format, delimited, folder, json_lines, numbers};

/// Reads a corpus whose path shows its format and whose columns have usual names.
pub fn read(path: impl AsRef<Path>) -> Result<Corpus> {
    Reader::new().read(path)
}

/// Reads a whole file of UTF-8, or of UTF-16 with a byte-order mark, as the corpus readers do.
///
/// Every line end becomes `\n`.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    Ok(read_file(path.as_ref(), UTF_8)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads corpora, where the defaults of [`read`] need changing.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    format: Option<Format>,
    encoding: Option<String>,
    columns: Columns,
}

impl Reader {
    /// A reader of UTF-8, or of UTF-16 with a byte-order mark.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the layout, where the path does not show it.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Names the encoding, such as `windows-1252`.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// Names the column that holds the text.
    pub fn text_column(self, name: impl Into<String>) -> Self {
        self.column(Role::Text, name.into())
    }

    /// Names the column that holds the first language.
    pub fn label_column(self, name: impl Into<String>) -> Self {
        self.column(Role::Label, name.into())
    }

    /// Names the column that holds the author.
    pub fn author_column(self, name: impl Into<String>) -> Self {
        self.column(Role::Author, name.into())
    }

    /// Names the column that holds the id.
    pub fn id_column(self, name: impl Into<String>) -> Self {
        self.column(Role::Id, name.into())
    }

    fn column(mut self, role: Role, name: String) -> Self {
        self.columns.choose(role, name);
        self
    }

    /// Reads a file or a folder. Documents need not have labels.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Corpus> {
        let (path, encoding) = (path.as_ref(), self.known_encoding()?);
        let place = Place::file(path);
        match self.format.map_or_else(|| Format::of_path(path), Ok)? {
            Format::Folder => not_empty(folder::read(path, encoding, &self.columns)?, &place),
            format => self.parse(read_file(path, encoding)?, format, &place),
        }
    }

    /// Reads a stream, as one document unless a format was named. `name` is for messages.
    pub fn read_from(&self, mut input: impl Read, name: &str) -> Result<Corpus> {
        let (mut bytes, place) = (Vec::new(), Place::named(name));
        input.read_to_end(&mut bytes).map_err(|error| Error::io(name, error))?;
        let text = decode(&bytes, self.known_encoding()?, &place)?;
        self.parse(text, self.format.unwrap_or(Format::Text), &place)
    }

    /// Reads numbers to [join](Corpus::join) to a corpus: CSV, TSV or JSON Lines with an `id`.
    ///
    /// JSON arrays and objects of numbers become one column each. Columns without any number are
    /// not part of the table, and neither are `l1`, `gold`, `author` and `fold`.
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let (text, place) = (read_file(path, self.known_encoding()?)?, Place::file(path));
        numbers::table(sheet(&text, Format::of_path(path)?, &place, &Columns::default())?, &place)
    }

    fn known_encoding(&self) -> Result<&'static Encoding> {
        let Some(name) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            let problem = format!("{name:?} is unknown; try utf-8, windows-1252, utf-16le or gbk");
            Error::setting("encoding", problem)
        })
    }

    fn parse(&self, text: String, format: Format, place: &Place) -> Result<Corpus> {
        if format == Format::Text {
            return Ok(Corpus::new([Document::new(text)
                .id(place.to_string())
                .place(place.clone())]));
        }
        let Sheet { rows, warnings } = sheet(&text, format, place, &self.columns)?;
        drop(text);
        let (mut documents, mut header, mut roles) = (Vec::new(), None, Vec::new());
        for row in rows {
            if !header.as_ref().is_some_and(|known| Rc::ptr_eq(known, &row.header)) {
                (roles, header) = (self.roles(&row)?, Some(row.header.clone()));
            }
            documents.push(document(row, &roles)?);
        }
        not_empty(warnings.into_iter().fold(Corpus::new(documents), Corpus::with_warning), place)
    }

    /// Each role that has a column, with that column.
    fn roles(&self, row: &SheetRow) -> Result<Vec<(Role, usize)>> {
        let mut roles = Vec::new();
        for role in Role::ALL {
            match self.columns.find(role, &row.header)? {
                Some(column) => roles.push((role, column)),
                None if role == Role::Text || self.columns.chosen(role).is_some() => {
                    return Err(self.columns.missing(role, &row.header));
                }
                None => {}
            }
        }
        Ok(roles)
    }
}

fn sheet(text: &str, format: Format, place: &Place, columns: &Columns) -> Result<Sheet> {
    match format {
        Format::JsonLines => json_lines::read(text, place),
        Format::Csv => delimited::read(text, place, delimited::ANY_DELIMITER, columns),
        Format::Tsv => delimited::read(text, place, b"\t", columns),
        Format::Folder | Format::Text => {
            Err(Error::input(place.clone(), "expected a table; give a .csv, .tsv or .jsonl file"))
        }
    }
}

fn document(mut row: SheetRow, roles: &[(Role, usize)]) -> Result<Document> {
    let (mut text, mut fields) = (String::new(), Vec::new());
    for &(role, column) in roles {
        match (&mut row.cells[column], role) {
            (Cell::Nested(_), _) => {
                let name = &row.header.names[column];
                let problem = format!("{name:?} is a list or an object; make it one string");
                return Err(Error::input(row.place, problem));
            }
            (Cell::Plain(value), Role::Text) => text = std::mem::take(value),
            (Cell::Plain(value), _) => fields.push((role.field(), tidy(value))),
            (Cell::Null, _) => {}
        }
    }
    for (name, cell) in row.header.names.iter().zip(&row.cells) {
        // A column called `l1` is not the label when another was chosen.
        let reserved = Role::ALL.iter().any(|role| role.field().eq_ignore_ascii_case(name.trim()));
        if let (Cell::Plain(value) | Cell::Nested(value), false) = (cell, reserved) {
            // Annotation keeps its tabs and lines.
            let is_annotation = name.trim().eq_ignore_ascii_case("conllu");
            fields.push((
                name.trim(),
                if is_annotation { value.trim().to_owned() } else { tidy(value) },
            ));
        }
    }
    let filled = fields.into_iter().filter(|(name, value)| !name.is_empty() && !value.is_empty());
    let document = Document::new(text).place(row.place.clone());
    Ok(filled.fold(document, |document, (name, value)| document.field(name, value)))
}

/// A label or another short value, without the differences that nobody can see.
pub(crate) fn tidy(value: &str) -> String {
    let visible = value.chars().filter(|c| !matches!(c, '\u{feff}' | '\u{200b}'));
    let spaced: String = visible.map(|c| if c.is_whitespace() { ' ' } else { c }).nfc().collect();
    spaced.trim().to_owned()
}

fn not_empty(corpus: Corpus, place: &Place) -> Result<Corpus> {
    match corpus.is_empty() {
        true => Err(Error::input(place.clone(), "there are no documents here; check the path")),
        false => Ok(corpus),
    }
}
