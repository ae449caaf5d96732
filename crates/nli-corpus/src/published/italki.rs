//! The italki corpus: a flat folder of texts, with their labels beside them.

use nli_core::Result;

use super::{Reading, document, heads};
use crate::files::{File, Files};

fn is_index(file: &File) -> bool {
    file.name().starts_with("labels.") && file.extension() == "csv"
}

pub(super) fn is_it(files: &Files) -> bool {
    !files.is_single
        && super::sniff(files, is_index, |start| {
            heads(start, &["document_id", "english_proficiency"])
        })
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let (files, mut records) = (reading.files, Vec::new());
    let split_of = |file: &File| {
        ["train", "dev", "test"].into_iter().find(|split| file.name().contains(split))
    };
    let has_splits = files.all.iter().any(|file| is_index(file) && split_of(file).is_some());
    for file in
        files.all.iter().filter(|file| is_index(file) && split_of(file).is_some() == has_splits)
    {
        reading.rows(file, None, |reading, row| {
            let (id, l1) = (row.get(&["documentid"]), reading.language(row.get(&["l1"])));
            let fields = [
                ("id", id),
                ("author", row.get(&["authorid"])),
                ("l1", &l1),
                ("level", row.get(&["englishproficiency"])),
                ("split", split_of(file).unwrap_or_default()),
            ];
            records.push((id.to_owned(), document("", row.place.clone(), &fields)));
            Ok(())
        })?;
    }
    let texts = files
        .all
        .iter()
        .filter(|file| file.extension() == "txt")
        .map(|file| (file.stem().to_owned(), file));
    reading.with_texts(records, texts.collect(), Reading::push)
}
