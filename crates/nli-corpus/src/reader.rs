use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use nli_core::{Corpus, CorpusBuilder, Document, Error, Place, Result, Table};
use unicode_normalization::UnicodeNormalization;

use crate::columns::{Columns, Role};
use crate::decode::TextStream;
use crate::files::{File, Files};
use crate::sheet::{Found, Visit};
use crate::sink::Sink;
use crate::table::Rows;
use crate::{Format, delimited, folder, json, numbers, published};

/// Reads a corpus whose path shows its format and whose columns have usual names.
pub fn read(path: impl AsRef<Path>) -> Result<Corpus> {
    Reader::new().read(path)
}

/// Reads a whole file of UTF-8, or of UTF-16 with a byte-order mark, as the corpus readers do.
///
/// Every line end becomes `\n`.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let (files, mut text) = (Files::single(path.as_ref(), UTF_8), String::new());
    files.stream(&files.all[0], |stream| {
        while let Some((_, line)) = stream.next_line()? {
            text.extend([&line, "\n"]);
        }
        Ok(())
    })?;
    Ok(text)
}

/// Reads corpora, where the defaults of [`read`] need changing.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    format: Option<Format>,
    encoding: Option<String>,
    sheet: Option<String>,
    pub(crate) columns: Columns,
    pub(crate) keeps_cells: bool,
    pub(crate) tokenized: bool,
    pub(crate) speech: bool,
}

/// Makes a corpus of the documents that `fill` gives, with the warnings that it returns.
pub(crate) fn collect(
    fill: impl FnOnce(&mut dyn FnMut(Document) -> Result<()>) -> Result<Vec<String>>,
) -> Result<Corpus> {
    let mut builder = CorpusBuilder::new();
    let warnings = fill(&mut |document| builder.push(document))?;
    Ok(warnings.into_iter().fold(builder.finish(), Corpus::with_warning))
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

    /// Names the column that holds the name of each text's file.
    pub fn file_column(self, name: impl Into<String>) -> Self {
        self.column(Role::File, name.into())
    }

    /// Names the sheet of a workbook. By default it is the first with a column of texts.
    pub fn sheet(self, name: impl Into<String>) -> Self {
        Self { sheet: Some(name.into()), ..self }
    }

    /// Takes TOEFL11's tokenised texts in place of the original ones.
    pub fn tokenized(self, tokenized: bool) -> Self {
        Self { tokenized, ..self }
    }

    /// Takes the transcripts of speech in place of the essays, in TOEFL11 of 2017 and in ICNALE.
    pub fn speech(self, speech: bool) -> Self {
        Self { speech, ..self }
    }

    /// Keeps each row of a table whole, as its record's [`cells`](nli_core::Record::cells).
    pub fn keep_cells(self, keeps_cells: bool) -> Self {
        Self { keeps_cells, ..self }
    }

    /// Reads a file, a folder or a zip archive. Documents need not have labels.
    ///
    /// The texts of a large corpus are kept in a temporary file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Corpus> {
        collect(|visit| self.stream(path, visit))
    }

    /// Reads a stream, as one document unless a format was named. `name` is for messages.
    pub fn read_from(&self, input: impl Read, name: &str) -> Result<Corpus> {
        collect(|visit| self.stream_from(input, name, visit))
    }

    /// As [`read`](Self::read), but hands over each document and keeps none. It gives the warnings.
    pub fn stream(
        &self,
        path: impl AsRef<Path>,
        mut visit: impl FnMut(Document) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (files, mut sink) =
            (Files::open(path.as_ref(), self.known_encoding()?)?, Sink::new(&mut visit));
        let is_custom = Role::ALL.iter().any(|&role| self.columns.chosen(role).is_some());
        let format = self.format.or_else(|| published::recognise(&files).filter(|_| !is_custom));
        if (self.tokenized || self.speech)
            && !matches!(format, Some(Format::Toefl11 | Format::Icnale))
        {
            sink.remark(format!(
                "{} has one kind of text, so --text-version changes nothing",
                files.place()
            ));
        }
        match format {
            Some(Format::Folder) => folder::read(&files, &self.columns, &mut sink)?,
            Some(format) if !format.is_table() && format != Format::Text => {
                published::read(format, self, &files, &mut sink)?
            }
            _ if files.is_single => match format
                .map_or_else(|| Format::of_file(&files.all[0]), Ok)?
            {
                Format::Text => sink.push(whole_file(files.text(&files.all[0])?, files.place()))?,
                format => _ = self.read_table_file(&files, &files.all[0], format, &mut sink)?,
            },
            _ => self.read_folder(&files, &mut sink)?,
        }
        finish(sink, files.place())
    }

    /// As [`read_from`](Self::read_from), but hands over each document and keeps none.
    pub fn stream_from(
        &self,
        mut input: impl Read,
        name: &str,
        mut visit: impl FnMut(Document) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (files, mut sink) =
            (Files::single(Path::new(name), self.known_encoding()?), Sink::new(&mut visit));
        let (mut stream, mut rows) =
            (TextStream::new(&mut input, files.encoding, files.place()), Rows::new(self));
        match self.format.unwrap_or(Format::Text) {
            Format::Text => sink.push(whole_file(stream.whole()?, files.place()))?,
            format => text_rows(&mut stream, format, &self.columns, &mut |found| {
                rows.take(found, &mut sink)
            })?,
        }
        rows.finish(&files, &files.all[0], &mut sink)?;
        finish(sink, files.place())
    }

    /// A folder is its tables if it has no texts, or if its one table names them.
    fn read_folder(&self, files: &Files, sink: &mut Sink<'_>) -> Result<()> {
        let table =
            |file| Some((file, Format::of_file(file).ok().filter(|format| format.is_table())?));
        let tables = Vec::from_iter(files.all.iter().filter_map(table));
        let is_about = |file: &File| {
            ["readme", "license", "licence"]
                .iter()
                .any(|name| file.name().to_lowercase().starts_with(name))
        };
        let has_texts = files.all.iter().any(|file| folder::is_text(file) && !is_about(file));
        match tables[..] {
            [(file, format)] if has_texts && self.lists_texts(files, file, format) => {
                if !self.read_table_file(files, file, format, sink)? {
                    sink.remark(format!(
                        "{} holds the texts, so the files beside it were not read",
                        file.place()
                    ));
                }
                Ok(())
            }
            [_, ..] if !has_texts => tables.iter().try_for_each(|&(file, format)| {
                self.read_table_file(files, file, self.format.unwrap_or(format), sink).map(drop)
            }),
            _ => folder::read(files, &self.columns, sink),
        }
    }

    fn lists_texts(&self, files: &Files, file: &File, format: Format) -> bool {
        let mut lists = false;
        // The first row settles it, and the error stops the reading there.
        _ = self.rows(files, file, format, &self.columns, &mut |found| {
            let Found::Row(row) = found else { return Ok(()) };
            lists = [Role::Text, Role::File]
                .iter()
                .any(|&role| self.columns.has(role, &row.header.names));
            Err(Error::Cancelled)
        });
        lists
    }

    /// Says whether its rows named files.
    fn read_table_file(
        &self,
        files: &Files,
        file: &File,
        format: Format,
        sink: &mut Sink<'_>,
    ) -> Result<bool> {
        let mut rows = Rows::new(self);
        self.rows(files, file, format, &self.columns, &mut |found| rows.take(found, sink))?;
        rows.finish(files, file, sink)
    }

    pub(crate) fn rows(
        &self,
        files: &Files,
        file: &File,
        format: Format,
        columns: &Columns,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        match format {
            #[cfg(feature = "xlsx")]
            Format::Xlsx => crate::workbook::read(
                files.office(file)?,
                &file.place(),
                self.sheet.as_deref(),
                columns,
                visit,
            ),
            #[cfg(not(feature = "xlsx"))]
            Format::Xlsx => {
                let sheet = self.sheet.as_deref().unwrap_or("the sheet");
                Err(crate::format::lacks_feature(
                    file.place(),
                    "xlsx",
                    &format!("save {sheet} as CSV (UTF-8)"),
                ))
            }
            format => files.stream(file, |stream| text_rows(stream, format, columns, visit)),
        }
    }

    /// Reads numbers to [join](Corpus::join) to a corpus: any table with an `id`.
    ///
    /// JSON arrays and objects of numbers become one column each. Columns without any number are
    /// not part of the table, and neither are the label, the author, `gold` and `fold`.
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Table> {
        let (files, mut rows) = (Files::single(path.as_ref(), self.known_encoding()?), Vec::new());
        Self::new().rows(
            &files,
            &files.all[0],
            Format::of_file(&files.all[0])?,
            &Columns::default(),
            &mut |found| {
                match found {
                    Found::Row(row) => rows.push(row),
                    Found::Fault(error) => return Err(error),
                    Found::Remark(_) => {}
                }
                Ok(())
            },
        )?;
        numbers::table(&rows, &self.columns, &files.place())
    }

    fn known_encoding(&self) -> Result<&'static Encoding> {
        let Some(name) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            let problem = format!("{name:?} is unknown; try utf-8, windows-1252, utf-16le or gbk");
            Error::setting("encoding", problem)
        })
    }
}

pub(crate) fn text_rows(
    stream: &mut TextStream<'_>,
    format: Format,
    columns: &Columns,
    visit: &mut Visit<'_>,
) -> Result<()> {
    match format {
        Format::Json => json::read(stream, visit),
        Format::Csv => delimited::read(stream, delimited::ANY_DELIMITER, columns, visit),
        Format::Tsv => delimited::read(stream, b"\t", columns, visit),
        _ => Err(Error::input(
            stream.file.clone(),
            "expected a table; give CSV, TSV or JSON, or the path of an .xlsx file",
        )),
    }
}

fn whole_file(text: String, place: Place) -> Document {
    Document::new(text).id(place.to_string()).place(place)
}

fn finish(sink: Sink<'_>, place: Place) -> Result<Vec<String>> {
    let (documents, warnings) = (sink.documents, sink.warnings());
    match documents {
        0 => Err(Error::input(
            place,
            ["there are no documents here; check the path and --corpus-format".to_owned()]
                .into_iter()
                .chain(warnings)
                .collect::<Vec<_>>()
                .join(". "),
        )),
        _ => Ok(warnings),
    }
}

/// A label or another short value, without the differences that nobody can see.
pub(crate) fn tidy(value: &str) -> String {
    if value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return value.to_owned();
    }
    let visible = value.chars().filter(|c| !matches!(c, '\u{feff}' | '\u{200b}'));
    let spaced: String = visible.map(|c| if c.is_whitespace() { ' ' } else { c }).nfc().collect();
    spaced.trim().to_owned()
}
