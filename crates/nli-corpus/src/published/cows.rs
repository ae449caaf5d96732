//! COWS-L2H: a table for each prompt and quarter.

use nli_core::Result;

use super::{Reading, document, heads};
use crate::files::{File, Files};
use crate::language_name;

fn has_its_header(start: &str) -> bool {
    heads(start, &["l1 language", "quarter", "essay"])
}

fn is_table(file: &File) -> bool {
    file.extension() == "csv"
}

pub(super) fn is_it(files: &Files) -> bool {
    super::sniff(files, is_table, has_its_header)
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let files = reading.files;
    for file in files.all.iter().filter(|file| is_table(file)) {
        if !has_its_header(&files.start(file)) {
            reading.sink.skip("are tables with other columns", &file.place());
            continue;
        }
        reading.rows(file, None, |reading, row| {
            let (stated, other) = (row.get(&["l1language"]), row.get(&["otherl1languages"]));
            // Free text such as "NO" or "n/a" is no language code.
            let other = if other.len() > 3 { other } else { "" };
            let l1 = reading.language(match stated {
                // In four files this column holds a count, and the next one the language.
                _ if stated.starts_with(|c: char| c.is_ascii_digit()) => other,
                "Other" if language_name(other).is_some() => other,
                _ => stated,
            });
            let (author, prompt, quarter) =
                (row.get(&["id"]), row.get(&["prompt"]), row.get(&["quarter"]));
            let id = [author, prompt, quarter].join(".");
            let fields = [
                ("id", &*id),
                ("author", author),
                ("l1", &l1),
                ("topic", prompt),
                ("quarter", quarter),
                ("level", row.get(&["course"])),
            ];
            reading.push(document(row.get(&["essay"]), row.place.clone(), &fields))
        })?;
    }
    Ok(())
}
