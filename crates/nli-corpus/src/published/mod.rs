//! The field's corpora, as they are distributed.
//!
//! Each reader gives the learner's own words under the English name of a language. A bad record is
//! counted with its place, and the reading goes on.

mod cows;
mod efcamdat;
mod fce;
mod icle;
mod icnale;
mod italki;
mod merlin;
mod pelic;
mod reddit;
mod toefl;

use std::collections::HashMap;

use nli_core::{Document, Error, Place, Result};

use crate::columns::Columns;
use crate::decode::TextStream;
use crate::files::{File, Files};
use crate::reader::{text_rows, tidy};
use crate::sheet::{Found, SheetRow};
use crate::sink::Sink;
use crate::{Format, Reader, language_name};

type Layout = (Format, fn(&Files) -> bool, fn(&mut Reading<'_, '_>) -> Result<()>);

const LAYOUTS: [Layout; 10] = [
    (Format::Toefl11, toefl::is_it, toefl::read),
    (Format::RedditL2, reddit::is_it, reddit::read),
    (Format::Icnale, icnale::is_it, icnale::read),
    (Format::Icle, icle::is_it, icle::read),
    (Format::Italki, italki::is_it, italki::read),
    (Format::Pelic, pelic::is_it, pelic::read),
    (Format::Merlin, merlin::is_it, merlin::read),
    (Format::CowsL2h, cows::is_it, cows::read),
    (Format::Fce, fce::is_it, fce::read),
    (Format::Efcamdat, efcamdat::is_it, efcamdat::read),
];

pub(crate) fn recognise(files: &Files) -> Option<Format> {
    LAYOUTS.iter().find(|(_, is_it, _)| is_it(files)).map(|(format, ..)| *format)
}

pub(crate) fn read(
    format: Format,
    reader: &Reader,
    files: &Files,
    sink: &mut Sink<'_>,
) -> Result<()> {
    let mut reading = Reading { reader, files, sink, names: HashMap::new() };
    LAYOUTS.iter().filter(|(own, ..)| *own == format).try_for_each(|(.., read)| read(&mut reading))
}

/// Whether one of the first few files that `is_candidate` accepts starts as `starts` says.
fn sniff(
    files: &Files,
    is_candidate: impl Fn(&File) -> bool,
    starts: impl Fn(&str) -> bool,
) -> bool {
    files
        .all
        .iter()
        .filter(|file| is_candidate(file))
        .take(4)
        .any(|file| starts(&files.start(file)))
}

/// Whether the first line has all these pieces.
fn heads(start: &str, pieces: &[&str]) -> bool {
    let first = start.split(['\n', '\r']).next().unwrap_or_default().to_lowercase();
    pieces.iter().all(|piece| first.contains(piece))
}

fn document(text: impl Into<String>, place: Place, fields: &[(&str, &str)]) -> Document {
    let filled = fields
        .iter()
        .map(|(name, value)| (name, tidy(value)))
        .filter(|(_, value)| !value.is_empty());
    filled.fold(Document::new(text).place(place), |document, (name, value)| {
        document.field(*name, value)
    })
}

struct Reading<'a, 'b> {
    reader: &'a Reader,
    files: &'a Files,
    sink: &'a mut Sink<'b>,
    names: HashMap<String, String>,
}

impl Reading<'_, '_> {
    /// The English name of a language. Several are joined by `+`, and an unknown one stays as spelt.
    fn language(&mut self, label: &str) -> String {
        let name = |label: &str| language_name(label).map_or_else(|| tidy(label), String::from);
        let joined = || {
            Vec::from_iter(label.split(',').filter(|one| !one.trim().is_empty()).map(name))
                .join("+")
        };
        self.names.entry(label.to_owned()).or_insert_with(joined).clone()
    }

    /// Adds a document, unless it has no text or no first language.
    fn push(&mut self, document: Document) -> Result<()> {
        let place = document.record().place();
        match document.record().l1() {
            None => self.sink.skip("have no mother tongue", &place),
            _ if document.text().trim().is_empty() => self.sink.skip("have no text", &place),
            _ if document.text().len() > crate::limits::TEXT_BYTES => {
                self.sink.fault(&crate::limits::too_long(place))
            }
            Some(l1) => {
                if l1.contains('+') || l1 == "Other" {
                    self.sink.count("name several first languages or \"Other\", which count as labels (--prepare largest-labels=N drops them)", &place);
                }
                return self.sink.push(document);
            }
        }
        Ok(())
    }

    fn nationalities(&mut self, corpus: &str, what: &str) {
        self.sink.remark(format!("{corpus} gives each writer's {what}, so its labels are nationalities, which only suggest a first language"));
    }

    fn stream<T>(
        &mut self,
        file: &File,
        read: impl FnOnce(&mut Self, &mut TextStream<'_>) -> Result<T>,
    ) -> Result<T> {
        let files = self.files;
        files.stream(file, |stream| {
            stream.is_lossy = true;
            if stream.fill()? && stream.rest().starts_with("version https://git-lfs") {
                return Err(Error::input(file.place(), "this is a Git LFS pointer and not the data; install Git LFS and run `git lfs pull`"));
            }
            let result = read(self, stream)?;
            let what = "are files with bytes that are not text, which became U+FFFD (--encoding names another encoding)";
            stream.damaged.iter().for_each(|place| self.sink.count(what, place));
            Ok(result)
        })
    }

    /// A file's text with `\n` for every line end, or `None` if it was counted as unreadable.
    fn text(&mut self, file: &File) -> Option<String> {
        let text = self
            .stream(file, |_, stream| stream.whole())
            .inspect_err(|error| self.sink.fault(error))
            .ok()?;
        Some(if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text
        })
    }

    /// Calls `visit` with each row of a CSV file, or of a workbook's sheet. It must not open another file.
    fn rows(
        &mut self,
        file: &File,
        sheet: Option<&str>,
        mut visit: impl FnMut(&mut Self, &SheetRow) -> Result<()>,
    ) -> Result<()> {
        let (files, columns) = (self.files, &Columns::default());
        let mut take = |this: &mut Self, found| {
            match found {
                Found::Row(row) => return visit(this, &row),
                Found::Fault(error) => this.sink.fault(&error),
                Found::Remark(remark) => this.sink.remark(remark),
            }
            Ok(())
        };
        match Format::of_file(file)? {
            Format::Xlsx => sheet.into_iter().fold(self.reader.clone(), Reader::sheet).rows(
                files,
                file,
                Format::Xlsx,
                columns,
                &mut |found| take(self, found),
            ),
            _ => self.stream(file, |this, stream| {
                text_rows(stream, Format::Csv, columns, &mut |found| take(this, found))
            }),
        }
    }

    /// Gives each record the text of its file, and counts the files and records that lack each other.
    fn with_texts(
        &mut self,
        records: Vec<(String, Document)>,
        mut texts: HashMap<String, &File>,
        mut push: impl FnMut(&mut Self, Document) -> Result<()>,
    ) -> Result<()> {
        for (key, draft) in records {
            let (record, _) = draft.into_parts();
            match texts.remove(&key).map(|file| self.text(file)) {
                Some(Some(text)) => push(self, Document::from_parts(record, text.trim()))?,
                Some(None) => {}
                None => self
                    .sink
                    .skip("name a text file that is missing or was named before", &record.place()),
            }
        }
        let mut unlisted = Vec::from_iter(texts.into_values());
        unlisted.sort_by_key(|file| &file.path);
        unlisted
            .into_iter()
            .for_each(|file| self.sink.skip("are files that no index lists", &file.place()));
        Ok(())
    }
}
