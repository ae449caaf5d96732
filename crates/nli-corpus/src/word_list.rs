use std::path::Path;

use nli_core::{Error, Place, Result};

use crate::read_text;
use crate::reader::tidy;

/// Reads pairs of a word and a category, from lines of a word and then its categories.
///
/// Cells are parted by tabs, semicolons or commas. As in the NRC lexicon, a line may end in 1 or 0,
/// and 0 says that the word is not in the category. A header of `word` and `category` is passed over.
pub fn read_word_list(path: impl AsRef<Path>) -> Result<Vec<(String, String)>> {
    let (text, place) = (read_text(&path)?, Place::file(&path));
    let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = [b'\t', b';']
        .into_iter()
        .find(|&byte| first_line.contains(char::from(byte)))
        .unwrap_or(b',');
    let (mut reader, mut pairs) = (csv::ReaderBuilder::new(), Vec::new());
    for row in reader
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .records()
    {
        let row = row.map_err(|error| Error::input(place.clone(), error.to_string()))?;
        let cells: Vec<String> = row.iter().map(tidy).filter(|cell| !cell.is_empty()).collect();
        let fault = |problem| {
            Err(Error::input(place.at_line(row.position().map_or(1, csv::Position::line)), problem))
        };
        match &cells[..] {
            _ if row.as_slice().contains('\n') => {
                return fault("a quotation mark opens here and swallows the next lines; close it");
            }
            [] => {}
            [_] => {
                return fault(
                    "expected a word and then its category; part them by a tab or a comma",
                );
            }
            [word, category]
                if word.eq_ignore_ascii_case("word")
                    && category.eq_ignore_ascii_case("category") => {}
            [_, _, flag] if flag == "0" => {}
            [word, category, flag] if flag == "1" => pairs.push((word.clone(), category.clone())),
            [word, categories @ ..] => {
                pairs.extend(categories.iter().map(|category| (word.clone(), category.clone())))
            }
        }
    }
    Ok(pairs)
}
