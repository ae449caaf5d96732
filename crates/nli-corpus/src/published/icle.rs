//! ICLE: a file for each essay, and perhaps a table about them.

use std::collections::HashMap;

use nli_core::Result;

use super::{Reading, document};
use crate::files::{File, Files};

const PREFIXES: &str = "BG:Bulgarian CN:Chinese CZ:Czech DB:Dutch DN:Dutch FI:Finnish FR:French GE:German IT:Italian \
    JP:Japanese NO:Norwegian PO:Polish RU:Russian SP:Spanish SW:Swedish TR:Turkish TS:Tswana";

/// Such as `BGSU9001.txt`.
fn is_essay(file: &File) -> bool {
    let (letters, digits) = file.stem().split_at_checked(4).unwrap_or_default();
    file.extension() == "txt"
        && letters.bytes().all(|byte| byte.is_ascii_uppercase())
        && digits.ends_with(|c: char| c.is_ascii_digit())
}

pub(super) fn is_it(files: &Files) -> bool {
    super::sniff(files, |file| file.extension() == "txt", |start| start.starts_with("<ICLE-"))
        || super::sniff(files, is_essay, |start| start.starts_with("<ICLE-"))
        || (files.all.iter().any(is_essay)
            && super::sniff(
                files,
                |file| file.extension() == "csv",
                |start| {
                    super::heads(start, &["file name", "native language"])
                        || super::heads(start, &["llanguage"])
                },
            ))
}

/// The text without its id, which gives the label away, and without the marks of removed passages.
fn own_words(text: &str) -> String {
    let text = text.trim_start();
    let body = text
        .split_once('>')
        .filter(|(id, _)| id.starts_with("<ICLE"))
        .map_or(text, |(_, body)| body);
    [" <R>", " <*>", "<R>", "<*>"]
        .iter()
        .fold(body.to_owned(), |text, mark| text.replace(mark, ""))
        .trim()
        .to_owned()
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let (files, mut about) = (reading.files, HashMap::new());
    for file in files.all.iter().filter(|file| ["csv", "xlsx"].contains(&file.extension().as_str()))
    {
        reading.rows(file, None, |reading, row| {
            let name = row.get(&["filename", "file"]).trim_end_matches(".txt").to_uppercase();
            about.insert(
                name,
                (
                    reading.language(row.get(&["nativelanguage", "llanguage"])),
                    row.get(&["title"]).to_owned(),
                ),
            );
            Ok(())
        })?;
    }
    for file in files.all.iter().filter(|file| file.extension() == "txt") {
        let (l1, topic) =
            about.get(&file.stem().to_uppercase()).map_or(("", ""), |(l1, title)| (l1, title));
        let by_prefix = PREFIXES
            .split_whitespace()
            .find(|entry| is_essay(file) && file.stem().starts_with(&entry[..2]));
        let l1 = match by_prefix.filter(|_| l1.is_empty()) {
            Some(entry) => {
                reading.nationalities("ICLE, without its metadata,", "national subcorpus");
                &entry[3..]
            }
            None => l1,
        };
        if let Some(text) = reading.text(file) {
            let fields =
                [("id", file.stem()), ("author", file.stem()), ("l1", l1), ("topic", topic)];
            reading.push(document(own_words(&text), file.place(), &fields))?;
        }
    }
    Ok(())
}
