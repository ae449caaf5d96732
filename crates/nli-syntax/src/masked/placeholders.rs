//! Which words are masked. A change here changes what saved models see, and needs a new version.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;
use nli_core::{Document, Evidence, Record, Result};
use nli_text::Text;

use crate::conllu::Tags;
use crate::{Sentence, Source, Word, conllu, ptb, supplied};

const NAME: &str = "Xname";
/// The tags of proper nouns: Penn, universal, German, Italian and Chinese.
const PROPER: [&str; 6] = ["NNP", "NNPS", "PROPN", "NE", "SP", "NR"];

static LISTED: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lists =
        [(include_str!("places.txt"), "Xland"), (include_str!("nationalities.txt"), "Xish")];
    lists
        .into_iter()
        .flat_map(|(list, placeholder)| {
            list.split_whitespace().map(move |word| (word, placeholder))
        })
        .collect()
});

fn listed(word: &str) -> Option<&'static str> {
    let lower = word.to_lowercase();
    LISTED.get(lower.as_str()).or_else(|| LISTED.get(lower.strip_suffix('s')?)).copied()
}

/// Whether a word, in any case, is on the English list of countries, large cities and nationalities.
pub fn is_place_or_nationality(word: &str) -> bool {
    listed(word).is_some()
}

fn placeholder(word: &Word) -> Option<&'static str> {
    listed(&word.form).or(PROPER.contains(&word.tag()).then_some(NAME))
}

/// The span of each masked word and its placeholder, in order.
fn replacements(text: &Text, source: &Source) -> Result<Vec<(Range<usize>, &'static str)>> {
    let (mut found, mut end) = (Vec::new(), 0);
    for word in source.sentences(text)?.iter().flat_map(Sentence::words) {
        if let Some(placeholder) =
            placeholder(word).filter(|_| !word.span.is_empty() && word.span.start >= end)
        {
            found.push((word.span(), placeholder));
            end = word.span.end;
        }
    }
    Ok(found)
}

/// Evidence in a masked text, moved to the text that it was made from.
pub(super) fn unmasked(
    evidence: Vec<Evidence>,
    text: &Text,
    source: &Source,
) -> Result<Vec<Evidence>> {
    // Each placeholder's span in the masked text, and its word's.
    let mut pairs: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for (span, placeholder) in replacements(text, source)? {
        let start =
            pairs.last().map_or(span.start, |(masked, own)| masked.end + span.start - own.end);
        pairs.push((start..start + placeholder.len(), span));
    }
    let moved = |offset: usize| match pairs
        [..pairs.partition_point(|(masked, _)| masked.start < offset)]
        .last()
    {
        Some((masked, own)) => own.end + offset.saturating_sub(masked.end),
        None => offset,
    };
    Ok(text.by_token(
        evidence.into_iter().map(|one| (moved(one.span.start)..moved(one.span.end), one.weight)),
    ))
}

fn masked(sentence: &Sentence) -> Sentence {
    let mut sentence = sentence.clone();
    for word in &mut sentence.words {
        if let Some(placeholder) = placeholder(word) {
            (word.form, word.lemma) = (placeholder.into(), placeholder.into());
        }
    }
    sentence
}

/// The document with a placeholder for each masked word, in its text and in its own annotation.
pub(super) fn document(record: &Record, text: &Text, source: &Source) -> Result<Document> {
    let (mut result, mut copied) = (String::new(), 0);
    for (span, placeholder) in replacements(text, source)? {
        result.extend([&text.as_str()[copied..span.start], placeholder]);
        copied = span.end;
    }
    let mut document = Document::from_parts(record.clone(), result + &text.as_str()[copied..]);
    if record.field(supplied::WORDS).is_some() {
        let sentences = supplied::sentences(text)?;
        document = document.field(
            supplied::WORDS,
            String::from_iter(
                sentences.iter().map(|sentence| conllu::write(&masked(sentence), Tags::Xpos)),
            ),
        );
    }
    if record.field(supplied::TREES).is_some() {
        let written = |tree: &crate::Tree| {
            ptb::write(&crate::Tree {
                sentence: masked(&tree.sentence),
                phrases: tree.phrases.clone(),
            })
        };
        document = document
            .field(supplied::TREES, String::from_iter(supplied::trees(text)?.iter().map(written)));
    }
    Ok(document)
}
