use std::collections::HashMap;
use std::path::Path;

use nli_core::{Error, Place, Result};

use crate::columns::bare;
use crate::read_text;
use crate::reader::tidy;

/// Reads pairs of a word and a category, from lines of a word and then its categories.
///
/// Cells are parted by tabs, semicolons or commas. As in the NRC lexicon, a line may end in 1 or 0,
/// and 0 says that the word is not in the category. Under a header that has `word` and `category`,
/// those two columns are read, wherever they are.
pub fn read_word_list(path: impl AsRef<Path>) -> Result<Vec<(String, String)>> {
    let (text, place) = (read_text(&path)?, Place::file(&path));
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = [b'\t', b';']
        .into_iter()
        .find(|&byte| first_line.contains(char::from(byte)))
        .unwrap_or(b',');
    let (mut reader, mut pairs, mut header, mut spellings) =
        (csv::ReaderBuilder::new(), Vec::new(), None, HashMap::new());
    for row in reader
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .records()
    {
        let row = row.map_err(|error| Error::input(place.clone(), error.to_string()))?;
        let fault = |problem: String| {
            Error::input(place.at_line(row.position().map_or(1, csv::Position::line)), problem)
        };
        if row.as_slice().contains('\n') {
            return Err(fault(
                "a quotation mark opens here and swallows the next lines; close it".into(),
            ));
        }
        let column = |name: &str| row.iter().position(|cell| bare(cell) == name);
        if let Some(columns) = column("word").zip(column("category")).filter(|_| pairs.is_empty()) {
            header = Some(columns);
            continue;
        }
        for (word, category) in entries(&row, header).map_err(fault)? {
            let first = spellings
                .entry(category.trim_end_matches('.').to_lowercase())
                .or_insert_with(|| category.clone());
            if *first != category {
                return Err(fault(format!(
                    "the category {category:?} was {first:?} before; spell it one way"
                )));
            }
            pairs.push((word, category));
        }
    }
    if pairs.is_empty() {
        Err(Error::input(place, "there are no words here; check the path"))
    } else {
        Ok(pairs)
    }
}

fn entries(
    row: &csv::StringRecord,
    header: Option<(usize, usize)>,
) -> Result<Vec<(String, String)>, String> {
    let mut cells: Vec<String> = row.iter().map(tidy).collect();
    if let Some((word, category)) = header {
        let is_denied = cells.len() == 3 && word.max(category) < 2 && cells[2] == "0";
        cells = [word, category]
            .iter()
            .filter(|_| !is_denied)
            .filter_map(|&column| cells.get(column).cloned())
            .collect();
    }
    cells.retain(|cell| !cell.is_empty());
    Ok(match &cells[..] {
        [] => Vec::new(),
        [_] => {
            return Err(
                "expected a word and then its category; part them by a tab or a comma".into()
            );
        }
        [_, _, flag] if flag == "0" => Vec::new(),
        [word, category, flag] if flag == "1" => vec![(word.clone(), category.clone())],
        [word, categories @ ..] => {
            categories.iter().map(|category| (word.clone(), category.clone())).collect()
        }
    })
}
