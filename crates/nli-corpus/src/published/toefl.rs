//! TOEFL11: the LDC's release, and those of the shared tasks of 2013 and 2017.

use std::collections::HashMap;

use indexmap::IndexMap;
use nli_core::{Error, Place, Result};

use super::{Reading, document, heads};
use crate::columns::bare;
use crate::delimited::{COMMAS, each_line};
use crate::files::{File, Files};

const VERSIONS: [&str; 2] = ["original", "tokenized"];

fn is_index(file: &File) -> bool {
    file.extension() == "csv"
        && ["index", "labels."].iter().any(|start| file.name().starts_with(start))
        && !file.name().contains("train_dev")
}

pub(super) fn is_it(files: &Files) -> bool {
    let has_versions = files
        .all
        .iter()
        .any(|file| file.folders().next().is_some_and(|folder| VERSIONS.contains(&folder)));
    let lists_essays = |start: &str| {
        heads(start, &["test_taker_id"])
            || heads(start, &["filename", "score level"])
            || heads(start, &[".txt,"])
    };
    has_versions && super::sniff(files, is_index, lists_essays)
}

#[derive(Default)]
struct Essay {
    place: Option<Place>,
    fields: HashMap<&'static str, String>,
}

/// The field of each column, under a header or else by what the cell holds.
fn field_of(heading: Option<&str>, cell: &str, speech: bool) -> Option<&'static str> {
    let is_prompt = cell.starts_with(['P', 'p']) && cell[1..].parse::<u8>().is_ok();
    match heading {
        Some("language" | "l1") => Some("l1"),
        Some("scorelevel") => Some("level"),
        Some(name) => ["prompt", if speech { "speechprompt" } else { "essayprompt" }]
            .contains(&name)
            .then_some("topic"),
        None if is_prompt => Some("topic"),
        None if ["low", "medium", "high"].contains(&cell.to_lowercase().as_str()) => Some("level"),
        None => {
            (cell.len() == 3 && cell.bytes().all(|byte| byte.is_ascii_uppercase())).then_some("l1")
        }
    }
}

fn read_index(
    reading: &mut Reading<'_, '_>,
    file: &File,
    essays: &mut IndexMap<String, Essay>,
) -> Result<()> {
    let (split, speech) = (
        ["train", "dev", "test"].into_iter().find(|split| file.name().contains(split)),
        reading.reader.speech,
    );
    let mut header: Option<Vec<String>> = None;
    reading.stream(file, |reading, stream| {
        each_line(stream, COMMAS, |line| {
            let (place, id) =
                (file.place().at_line(line.number), line.cells[0].trim().trim_end_matches(".txt"));
            if ["filename", "testtakerid"].contains(&bare(id).as_str()) {
                header = Some(line.cells.iter().map(|name| bare(name)).collect());
            } else if id.is_empty() || line.has_open_quote {
                reading.sink.skip("are rows with no file name", &place);
            } else {
                let essay = essays.entry(id.to_owned()).or_default();
                essay.place.get_or_insert(place);
                let cells = line
                    .cells
                    .iter()
                    .map(|cell| cell.trim())
                    .enumerate()
                    .skip(1)
                    .filter(|(_, cell)| !cell.is_empty());
                let heading = |column: usize| {
                    header.as_ref().map(|names| names.get(column).map_or("", String::as_str))
                };
                let named = cells.filter_map(|(column, cell)| {
                    Some((field_of(heading(column), cell, speech)?, cell))
                });
                named.chain(split.map(|split| ("split", split))).for_each(|(field, value)| {
                    _ = essay.fields.entry(field).or_insert(value.into())
                });
            }
            Ok(())
        })
    })
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let (files, mut essays) = (reading.files, IndexMap::new());
    let mut indexes = Vec::from_iter(files.all.iter().filter(|file| is_index(file)));
    // The LDC's full index has the labels, and its split files only add the split.
    indexes.sort_by_key(|file| file.name() != "index.csv");
    indexes.into_iter().try_for_each(|file| read_index(reading, file, &mut essays))?;

    let is_speech =
        |file: &File| file.folders().take(3).any(|folder| folder == "speech_transcriptions");
    let texts_in = |version: &str| -> HashMap<String, &File> {
        let own = files
            .all
            .iter()
            .filter(|file| file.extension() == "txt" && file.folders().next() == Some(version));
        own.filter(|file| is_speech(file) == reading.reader.speech)
            .map(|file| (file.stem().to_owned(), file))
            .collect()
    };
    let (mut texts, tokenized) =
        (texts_in(VERSIONS[usize::from(reading.reader.tokenized)]), texts_in(VERSIONS[1]));
    // Versions are never mixed, since the splits would then differ in their spacing.
    if texts.len() < tokenized.len() {
        reading.sink.remark("the original texts are not all here, so the tokenized ones were read");
        texts = tokenized;
    }
    if texts.is_empty() {
        return Err(Error::input(
            files.place(),
            "TOEFL11's texts of this version are not here; check --text-version, and give the folder that holds both index and texts",
        ));
    }
    let mut records = Vec::new();
    for (id, Essay { place, mut fields }) in essays {
        fields.get_mut("l1").into_iter().for_each(|l1| *l1 = reading.language(l1));
        // Each test taker wrote one essay.
        let fields = Vec::from_iter(
            fields
                .iter()
                .map(|(name, value)| (*name, value.as_str()))
                .chain([("id", &*id), ("author", &*id)]),
        );
        records.push((id.clone(), document("", place.unwrap_or(files.place()), &fields)));
    }
    // The test essays of a shared task may come with no labels, and can still be identified.
    let has_labels = records.iter().any(|(_, essay)| essay.record().l1().is_some());
    reading.with_texts(records, texts, |reading, essay| {
        let record = essay.record();
        match record.l1().is_none() && (!has_labels || record.field("split") == Some("test")) {
            true => reading.sink.push(essay),
            false => reading.push(essay),
        }
    })
}
