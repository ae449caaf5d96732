//! PELIC: the compiled table, or the answers joined to the students.

use std::collections::HashMap;

use nli_core::Result;

use super::{Reading, document, heads};
use crate::files::Files;

const COMPILED: &str = "PELIC_compiled.csv";
const STUDENTS: &str = "student_information.csv";
const ANSWERS: &str = "answer.csv";
const SHORT_WORDS: usize = 30;

pub(super) fn is_it(files: &Files) -> bool {
    let has = |name: &str| files.all.iter().any(|file| file.name() == name);
    has(COMPILED)
        || (has(ANSWERS) && has(STUDENTS))
        || super::sniff(
            files,
            |file| file.extension() == "csv",
            |start| heads(start, &["answer_id", "anon_id", ",l1,"]),
        )
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let (files, mut students) = (reading.files, HashMap::new());
    let named = |name: &str| files.all.iter().find(|file| file.name() == name);
    if let Some(file) = named(STUDENTS).filter(|_| named(COMPILED).is_none()) {
        reading.rows(file, None, |_, row| {
            students
                .insert(row.get(&["anonid"]).to_owned(), row.get(&["nativelanguage"]).to_owned());
            Ok(())
        })?;
    }
    let Some(table) = named(COMPILED)
        .or(named(ANSWERS))
        .or(files.all.iter().find(|file| file.extension() == "csv"))
    else {
        return Ok(());
    };
    reading.rows(table, None, |reading, row| {
        if !["", "1"].contains(&row.get(&["version"])) {
            reading.sink.skip("are revisions of an earlier text", &row.place);
            return Ok(());
        }
        let (author, text) = (row.get(&["anonid"]), row.get(&["text"]));
        if (1..SHORT_WORDS).contains(&text.split_whitespace().count()) {
            reading.sink.count(&format!("are short answers to exercises, which --prepare min-words={SHORT_WORDS} leaves out"), &row.place);
        }
        let l1 = reading.language(students.get(author).map_or(row.get(&["l1"]), String::as_str));
        let fields = [
            ("id", row.get(&["answerid"])), ("author", author), ("l1", &l1), ("topic", row.get(&["questionid"])),
            ("level", row.get(&["levelid"])), ("class", row.get(&["classid"])),
        ];
        reading.push(document(text, row.place.clone(), &fields))
    })
}
