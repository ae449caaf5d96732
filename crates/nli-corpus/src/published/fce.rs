//! The FCE scripts of the Cambridge Learner Corpus: a document for each answer.

use nli_core::{Error, Result};

use super::{Reading, document};
use crate::files::{File, Files};
use crate::xml::{Piece, walk};

/// The outliers are scrambled, and the prompts are not by learners.
fn is_script(file: &File) -> bool {
    file.extension() == "xml"
        && !file
            .folders()
            .take(file.names.len())
            .any(|folder| ["outliers", "prompts"].contains(&folder))
}

pub(super) fn is_it(files: &Files) -> bool {
    super::sniff(files, is_script, |start| start.contains("<learner>") && start.contains("sortkey"))
}

#[derive(Default)]
struct Answer {
    question: String,
    score: String,
    text: String,
}

/// The language, and the answers without the examiners' corrections.
fn parse(xml: &str) -> Result<(String, Vec<Answer>), String> {
    let (mut language, mut answers) = (String::new(), Vec::<Answer>::new());
    let (mut element, mut in_paragraph, mut corrections) = (String::new(), false, 0);
    walk(xml, true, |piece| match (piece, answers.last_mut()) {
        (Piece::Open("c", _), _) => corrections += 1,
        (Piece::Close("c"), _) => corrections -= 1,
        (Piece::Open("p", _), _) => in_paragraph = true,
        (Piece::Close("p"), Some(answer)) => {
            in_paragraph = false;
            answer.text.push('\n');
        }
        (Piece::Open(name, _), _) if name.starts_with("answer") => answers.push(Answer::default()),
        (Piece::Open(name, _), _) => name.clone_into(&mut element),
        (Piece::Close(_), _) => element.clear(),
        (Piece::Text(text), Some(answer)) if in_paragraph && corrections == 0 => {
            answer.text.push_str(&text.replace('\n', " "))
        }
        (Piece::Text(text), Some(answer)) if element == "question_number" => {
            answer.question.push_str(text)
        }
        (Piece::Text(text), Some(answer)) if element == "exam_score" => answer.score.push_str(text),
        (Piece::Text(text), _) if element == "language" => language.push_str(text),
        _ => {}
    })?;
    Ok((language, answers))
}

pub(super) fn read(reading: &mut Reading<'_, '_>) -> Result<()> {
    let files = reading.files;
    for file in files.all.iter().filter(|file| is_script(file)) {
        let Some(xml) = reading.text(file) else { continue };
        let Ok((language, answers)) =
            parse(&xml).map_err(|problem| reading.sink.fault(&Error::input(file.place(), problem)))
        else {
            continue;
        };
        if answers.is_empty() {
            reading.sink.skip("have no text", &file.place());
        }
        let (exam, l1) = (file.folders().next().unwrap_or_default(), reading.language(&language));
        let author = format!("{exam}/{}", file.stem());
        let split = [("_2000", "train"), ("_2001", "test")]
            .iter()
            .find(|(year, _)| exam.contains(year))
            .map_or("", |(_, split)| split);
        for (number, Answer { question, score, text }) in (1..).zip(answers) {
            // An insertion that is dropped leaves two spaces.
            let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
            let (id, topic) = (format!("{author}/{number}"), format!("{exam}/{}", question.trim()));
            let fields = [
                ("id", &*id),
                ("author", &author),
                ("l1", &l1),
                ("topic", &topic),
                ("level", &score),
                ("split", split),
            ];
            reading.push(document(
                Vec::from_iter(lines).join("\n").trim(),
                file.place(),
                &fields,
            ))?;
        }
    }
    Ok(())
}
