//! Annotation that a document brings in its own fields.

use std::sync::Arc;

use nli_core::{Error, Place, Result};
use nli_text::Text;

use crate::conllu::Tags;
use crate::{Sentence, Tree, conllu, ptb};

pub(crate) const WORDS: &str = "conllu";
pub(crate) const TREES: &str = "trees";
/// How far ahead a token is sought, in bytes. The reach grows by as much with each that is not found.
const REACH: usize = 24;

fn place(text: &Text) -> Place {
    text.record().map_or(Place::named("a text"), |record| record.place())
}

fn field<'a>(text: &'a Text, name: &str) -> Option<(&'a str, Place)> {
    Some((text.record()?.field(name)?, Place::named(&format!("{}, its {name}", place(text)))))
}

/// Whether a text has annotation in one of these fields, or needs none.
pub(crate) fn has_any(text: &Text, fields: &[&str]) -> bool {
    text.is_blank() || fields.iter().any(|name| field(text, name).is_some())
}

pub(crate) fn missing(text: &Text, name: &str) -> Error {
    Error::input(
        place(text),
        format!(
            "this text has no {name:?} annotation; supply it in a field of that name or with --annotations"
        ),
    )
}

/// Finds each word in the text. One that another tool has respelt gets an empty span.
fn align<'a>(sentences: impl Iterator<Item = &'a mut Sentence>, text: &Text) -> Result<()> {
    let (all, mut cursor, mut reach, mut lost, mut total) = (text.as_str(), 0, REACH, 0, 0);
    for sentence in sentences {
        for (words, token) in sentence.tokens() {
            cursor = all.len() - all[cursor..].trim_start().len();
            let ahead = &all[cursor..all.floor_char_boundary(cursor + token.len() + reach)];
            let span = ahead
                .find(token.as_str())
                .map_or(cursor..cursor, |at| cursor + at..cursor + at + token.len());
            reach = if span.is_empty() { (reach + REACH).min(50 * REACH) } else { REACH };
            (cursor, lost, total) = (span.end, lost + usize::from(span.is_empty()), total + 1);
            sentence.words[words].iter_mut().for_each(|word| word.span = span.clone());
        }
    }
    if 2 * lost > total {
        return Err(Error::input(
            place(text),
            format!(
                "{lost} of the {total} words of its annotation are not in this text; check that they belong together"
            ),
        ));
    }
    Ok(())
}

pub(crate) fn sentences(text: &Text) -> Result<Arc<Vec<Sentence>>> {
    text.analysis(WORDS, || {
        let Some((lines, place)) = field(text, WORDS) else {
            let trees =
                has_any(text, &[TREES]).then(|| trees(text)).ok_or_else(|| missing(text, WORDS))?;
            return Ok(trees?.iter().map(|tree| tree.sentence.clone()).collect());
        };
        let mut sentences = conllu::read(lines, Tags::Xpos, &place)?;
        align(sentences.iter_mut(), text).map(|()| sentences)
    })
}

pub(crate) fn trees(text: &Text) -> Result<Arc<Vec<Tree>>> {
    text.analysis(TREES, || {
        let Some((brackets, place)) = field(text, TREES) else {
            return if text.is_blank() { Ok(Vec::new()) } else { Err(missing(text, TREES)) };
        };
        let mut trees = ptb::read(brackets, &place)?;
        align(trees.iter_mut().map(|tree| &mut tree.sentence), text).map(|()| trees)
    })
}
