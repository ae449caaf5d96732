//! MERLIN: a file for each text, under a header.

use nli_core::{Error, Result};

use super::{Reading, document};
use crate::files::{File, Files};

const MARKER: &str = "Learner text:";

/// The other folders hold the same texts renamed, with no header, or with corrections.
fn is_original(file: &File) -> bool {
    let repeats =
        |folder: &str| folder.ends_with("_metafn") || ["plain", "meta_ltext_THs"].contains(&folder);
    file.extension() == "txt" && !file.folders().take(file.names.len() - 1).any(repeats)
}

pub(super) fn is_it(files: &Files) -> bool {
    super::sniff(files, is_original, |start| {
        start.starts_with("METADATA") && start.contains("Mother tongue:")
    })
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let files = reading.files;
    for file in files.all.iter().filter(|file| is_original(file)) {
        let Some(whole) = reading.text(file) else { continue };
        let Some((header, text)) = whole.split_once(MARKER) else {
            reading.sink.fault(&Error::input(file.place(), format!("there is no line {MARKER:?}")));
            continue;
        };
        let value = |key: &str| {
            let found = header
                .lines()
                .filter_map(|line| line.split_once(':'))
                .find(|(own, _)| own.trim() == key);
            found
                .map(|(_, value)| value.trim())
                .filter(|value| !["not reported", "other", "EMPTY", "unrated"].contains(value))
                .unwrap_or_default()
        };
        let (description, task) = value("Task").rsplit_once("- ID:").unwrap_or((value("Task"), ""));
        let (l1, author) = (reading.language(value("Mother tongue")), value("Author ID"));
        // Corrected versions follow the text after another rule.
        let own = text.split("\n----------------\n\nTarget hypothesis").next().unwrap_or(text);
        let lines = Vec::from_iter(
            own.lines().filter(|line| !line.starts_with("Notice: Undefined index:")),
        );
        let fields = [
            ("id", author),
            ("author", author),
            ("l1", &l1),
            ("language", value("Test language")),
            ("topic", if description.trim().is_empty() { task } else { description }),
            ("level", value("Overall CEFR rating")),
        ];
        reading.push(document(lines.join("\n").trim(), file.place(), &fields))?;
    }
    Ok(())
}
