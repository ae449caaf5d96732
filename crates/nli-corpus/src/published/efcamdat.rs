//! EFCAMDAT: the XML export, and the cleaned subcorpus's workbooks.

use nli_core::{Error, Place, Result};

use super::{Reading, document, heads};
use crate::files::{File, Files};
use crate::languages::of_country_code;
use crate::xml::{Piece, attribute, unescaped, walk};

const START: &str = "<writing ";
const END: &str = "</writing>";
/// Any other `<` is the learner's own.
const ELEMENTS: &str =
    "writing learner topic date grade text br code change selection tag symbol correct";

fn is_cleaned(file: &File) -> bool {
    file.name().starts_with("Final database")
        && ["xlsx", "csv"].contains(&file.extension().as_str())
}

pub(super) fn is_it(files: &Files) -> bool {
    let is_export = |start: &str| start.contains("<selection") || start.contains("<writings");
    files.all.iter().any(is_cleaned)
        || super::sniff(files, |file| file.extension() == "xml", is_export)
        || super::sniff(
            files,
            |file| file.extension() == "csv",
            |start| heads(start, &["writing_id", "text_corrected"]),
        )
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    reading.nationalities("EFCAMDAT", "nationality");
    let files = reading.files;
    let has_cleaned = files.all.iter().any(is_cleaned);
    for file in &files.all {
        match file.extension().as_str() {
            "xml" if has_cleaned => {
                reading.sink.skip("are exports that the cleaned workbooks repeat", &file.place())
            }
            "xml" => read_export(reading, file)?,
            "xlsx" | "csv" if !has_cleaned || is_cleaned(file) => read_cleaned(reading, file)?,
            _ => {}
        }
    }
    Ok(())
}

/// The CEFR level of one of the course's 16.
fn cefr(level: &str) -> &'static str {
    let band = level
        .trim()
        .parse::<usize>()
        .ok()
        .and_then(|level| level.checked_sub(1))
        .map(|level| level / 3);
    band.and_then(|band| ["A1", "A2", "B1", "B2", "C1", "C2"].get(band))
        .copied()
        .unwrap_or_default()
}

fn read_cleaned(reading: &mut Reading<'_, '_>, file: &File) -> Result<()> {
    reading.rows(file, None, |reading, row| {
        let (nationality, level) = (row.get(&["nationality"]), row.get(&["level"]));
        let l1 = match row.get(&["l1"]) {
            "" => of_country_code(nationality).unwrap_or_default().to_owned(),
            label => of_country_code(label).map_or_else(|| reading.language(label), String::from),
        };
        let band = Some(row.get(&["cefr"]))
            .filter(|band| !band.is_empty())
            .unwrap_or(cefr(level))
            .to_uppercase();
        let fields = [
            ("id", row.get(&["writingid"])),
            ("author", row.get(&["learnerid"])),
            ("l1", &l1),
            ("nationality", nationality),
            ("topic", row.get(&["topicid", "topic"])),
            ("level", &band),
            ("course_level", level),
        ];
        reading.push(document(row.get(&["text"]), row.place.clone(), &fields))
    })
}

/// Cuts the stream at each writing, so that one bad record cannot end the run.
fn read_export(reading: &mut Reading<'_, '_>, file: &File) -> Result<()> {
    reading.stream(file, |reading, stream| {
        loop {
            let rest = stream.rest();
            let Some(start) = rest.find(START) else {
                stream.consume(rest.floor_char_boundary(rest.len().saturating_sub(START.len())));
                if stream.fill()? { continue } else { return Ok(()) }
            };
            stream.consume(start);
            let (rest, place) = (stream.rest(), stream.place());
            let next = rest[1..].find(START).map(|at| at + 1);
            let length = next.unwrap_or(rest.len());
            match rest[..length].find(END) {
                Some(end) => match Writing::parse(&rest[..end]) {
                    Ok(writing) => writing.push(reading, place)?,
                    Err(problem) => reading.sink.fault(&Error::input(place, problem)),
                },
                None if next.is_none() && !stream.ended => {
                    stream.fill()?;
                    continue;
                }
                None => reading.sink.fault(&Error::input(place, "this writing does not end")),
            }
            stream.consume(length.min(START.len()));
        }
    })
}

#[derive(Default)]
struct Writing {
    id: String,
    level: String,
    learner: String,
    nationality: String,
    topic: String,
    text: String,
}

/// The markup with every stray `<` escaped, and without control characters.
fn well_formed(markup: &str) -> String {
    let (mut result, markup) =
        (String::new(), markup.replace(|c: char| c.is_control() && !c.is_whitespace(), ""));
    for piece in markup.split('<').skip(1) {
        let name = piece
            .trim_start_matches('/')
            .split(['>', '/', ' ', '\n', '\r', '\t'])
            .next()
            .unwrap_or_default();
        result.extend([
            if piece.contains('>') && ELEMENTS.split(' ').any(|known| known == name) {
                "<"
            } else {
                "&lt;"
            },
            piece,
        ]);
    }
    result
}

impl Writing {
    fn parse(markup: &str) -> Result<Self, String> {
        let (mut writing, mut in_text, mut corrections) = (Self::default(), false, 0);
        // The annotation repeats the text.
        let markup = markup.find("<annotation").map_or(markup, |end| &markup[..end]);
        walk(&well_formed(markup), false, |piece| match piece {
            Piece::Open("writing", tag) => {
                (writing.id, writing.level) = (attribute(tag, "id"), attribute(tag, "level"))
            }
            Piece::Open("learner", tag) => {
                (writing.learner, writing.nationality) =
                    (attribute(tag, "id"), attribute(tag, "nationality"))
            }
            Piece::Open("topic", tag) => writing.topic = attribute(tag, "id"),
            Piece::Open("text", _) => in_text = true,
            Piece::Close("text") => in_text = false,
            Piece::Open("tag", _) => corrections += 1,
            Piece::Close("tag") => corrections -= 1,
            Piece::Open("br", _) if in_text && corrections == 0 => writing.text.push('\n'),
            Piece::Text(text) if in_text && corrections == 0 => writing.text.push_str(text),
            _ => {}
        })?;
        // Some entities are escaped twice.
        writing.text = Vec::from_iter(unescaped(&writing.text).lines().map(str::trim))
            .join("\n")
            .trim()
            .to_owned();
        if corrections == 0 {
            Ok(writing)
        } else {
            Err("a correction in this writing is not closed".into())
        }
    }

    fn push(self, reading: &mut Reading<'_, '_>, place: Place) -> Result<()> {
        let Some(l1) = of_country_code(&self.nationality) else {
            reading.sink.skip(
                "have a nationality with no one usual language",
                &Place::named(&format!("{:?} at {place}", self.nationality)),
            );
            return Ok(());
        };
        let fields = [
            ("id", &*self.id),
            ("author", &self.learner),
            ("l1", l1),
            ("nationality", &self.nationality),
            ("topic", &self.topic),
            ("level", cefr(&self.level)),
            ("course_level", &self.level),
        ];
        reading.push(document(&self.text, place, &fields))
    }
}
