//! ICNALE: a file for each essay, whose name says all that is known of it.

use std::collections::{HashMap, HashSet};

use nli_core::Result;

use super::{Reading, document};
use crate::files::{File, Files};

/// A region with many first languages keeps its own name.
const REGIONS: [(&str, &str); 14] = [
    ("CHN", "Chinese"),
    ("TWN", "Chinese"),
    ("JPN", "Japanese"),
    ("KOR", "Korean"),
    ("THA", "Thai"),
    ("IDN", "Indonesian"),
    ("VNM", "Vietnamese"),
    ("ENS", "English"),
    ("UAE", "Arabic"),
    ("HKG", "Hong Kong"),
    ("PAK", "Pakistan"),
    ("PHL", "Philippines"),
    ("SIN", "Singapore"),
    ("MYS", "Malaysia"),
];

/// The module, region, task, student and the two halves of the level. Edited essays have none.
fn parts(file: &File) -> Option<[&str; 6]> {
    let parts: [&str; 6] =
        Vec::from_iter(file.stem().trim_end_matches("_ORIG").split('_')).try_into().ok()?;
    let fits = ["W", "WE", "WEP", "SM", "SD"].contains(&parts[0])
        && parts[1].len() == 3
        && parts[3].parse::<u32>().is_ok();
    (fits && file.extension() == "txt").then_some(parts)
}

pub(super) fn is_it(files: &Files) -> bool {
    !files.is_single && files.all.iter().any(|file| parts(file).is_some())
}

/// The first language of each participant in a survey workbook.
fn survey(reading: &mut Reading<'_, '_>) -> HashMap<String, String> {
    let (files, mut languages) = (reading.files, HashMap::new());
    for file in files.all.iter().filter(|file| file.extension() == "xlsx") {
        let read = reading.rows(file, Some("Participants"), |reading, row| {
            languages.insert(row.get(&["code"]).to_owned(), reading.language(row.get(&["l1"])));
            Ok(())
        });
        read.err()
            .into_iter()
            .for_each(|error| reading.sink.remark(format!("no survey was read from {error}")));
    }
    languages
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let (files, speech, surveyed) = (reading.files, reading.reader.speech, survey(reading));
    let mut essays = Vec::from_iter(files.all.iter().filter_map(|file| Some((file, parts(file)?))));
    essays.retain(|(_, [module, ..])| module.starts_with('S') == speech);
    // Sibling folders repeat the essays, some with tags.
    let is_plain =
        |file: &File| file.folders().any(|folder| folder.contains("Unclassified_Unmerged"));
    essays.sort_by_key(|(file, _)| {
        (
            !is_plain(file),
            file.folders().take(file.names.len()).any(|folder| folder.contains("Tagged")),
        )
    });
    let mut seen = HashSet::new();
    for (file, [module, region, task, student, band, grade]) in essays {
        let module = if module == "W" { "WE" } else { module };
        if !seen.insert([module, region, task, student]) {
            reading.sink.skip("repeat an essay of another folder", &file.place());
            continue;
        }
        let author = [module, region, student].join("_");
        let l1 = surveyed.get(&author).filter(|l1| !l1.is_empty()).map_or_else(
            || {
                reading.nationalities("ICNALE, without its survey workbook,", "region");
                REGIONS.iter().find(|(code, _)| *code == region).map_or(region, |(_, name)| name)
            },
            String::as_str,
        );
        let level = if band == "XX" { "native".to_owned() } else { format!("{band}_{grade}") };
        let fields = [
            ("id", file.stem()),
            ("author", &author),
            ("l1", l1),
            ("region", region),
            ("topic", task),
            ("level", &level),
        ];
        if let Some(text) = reading.text(file) {
            reading.push(document(text.trim(), file.place(), &fields))?;
        }
    }
    Ok(())
}
