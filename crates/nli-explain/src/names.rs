use std::collections::{HashMap, HashSet};

use nli_core::{Context, Corpus, CorpusBuilder, Document, Result, View};
use nli_features::FunctionWords;
use nli_text::{Language, Text, Texts};

/// German gives every noun a capital. Its common nouns follow these, and its names hardly do.
const DETERMINERS: [&str; 14] = [
    "d", "ein", "kein", "mein", "dein", "sein", "ihr", "unser", "eur", "dies", "viel", "jed",
    "welch", "all",
];
const ENDINGS: [&str; 9] = ["", "e", "er", "en", "em", "es", "ie", "as", "ere"];

/// The words of a corpus that are names, places or nationalities, found with no tagger and no labels.
///
/// A name nearly always has a capital in the middle of a sentence. Places and nationalities also come from
/// an English list, which needs no capitals.
#[derive(Clone, Debug)]
pub struct Names {
    words: HashSet<String>,
    language: Option<Language>,
}

#[derive(Default)]
struct Tally {
    all: usize,
    capitalised: usize,
    determined: usize,
}

/// A determiner, a contraction with one, a number, or what may be an inflected adjective.
fn goes_with_common_nouns(word: &str) -> bool {
    let is_determiner = DETERMINERS
        .iter()
        .any(|stem| word.strip_prefix(stem).is_some_and(|ending| ENDINGS.contains(&ending)));
    let is_adjective = word.len() > 4
        && !word.starts_with("lieb")
        && !word.starts_with("geehrt")
        && ["e", "en", "es", "er"].iter().any(|ending| word.ends_with(ending));
    is_determiner
        || is_adjective
        || ["im", "am", "zum", "zur", "vom", "beim", "ins", "zu"].contains(&word)
        || word.starts_with(|c: char| c.is_ascii_digit())
}

impl Names {
    /// Finds them in the rows of a view, or in a sample if there are too many.
    pub fn of(view: &View, context: &Context) -> Result<Self> {
        let view = &context.held_sample(view);
        let (texts, mut tallies) = (Texts::of(view, context)?, HashMap::<String, Tally>::new());
        let language = Language::of_texts(&texts.to_vec());
        let is_german = language.is_some_and(|language| language.code() == "de");
        for text in texts.iter() {
            for [before, token] in text
                .tokens()
                .array_windows()
                .filter(|[before, token]| before.is_word() && token.is_word())
            {
                let (before, word) = (&text.as_str()[before.span()], &text.as_str()[token.span()]);
                let tally = tallies.entry(word.to_lowercase()).or_default();
                tally.all += 1;
                tally.capitalised += usize::from(word.starts_with(char::is_uppercase));
                tally.determined +=
                    usize::from(is_german && goes_with_common_nouns(&before.to_lowercase()));
            }
        }
        let mut words: HashSet<_> = tallies
            .into_iter()
            .filter(|(word, tally)| {
                word.chars().count() > 1
                    && 5 * tally.capitalised >= 4 * tally.all
                    && 6 * tally.determined <= tally.all
            })
            .map(|(word, _)| word)
            .collect();
        if let Some(language) = language {
            FunctionWords::new()
                .language(language.code())
                .list(view, context)?
                .iter()
                .for_each(|word| _ = words.remove(word));
        }
        Ok(Self { words, language })
    }

    /// Whether the texts are English, or of no clear language.
    pub fn are_english(&self) -> bool {
        self.language.is_none_or(|language| language.code() == "en")
    }

    /// Whether a word, in any case, is one.
    pub fn contains(&self, word: &str) -> bool {
        self.words.contains(&word.to_lowercase())
            || (self.are_english() && nli_syntax::is_place_or_nationality(word))
    }

    pub(crate) fn touch(&self, text: &Text, span: &std::ops::Range<usize>) -> bool {
        let touched = text
            .tokens()
            .iter()
            .filter(|token| token.span().start < span.end && span.start < token.span().end);
        touched.into_iter().any(|token| self.contains(&text.as_str()[token.span()]))
    }

    /// The corpus with `Xname` in place of each.
    pub fn masked(&self, corpus: &Corpus, context: &Context) -> Result<Corpus> {
        let mut builder = CorpusBuilder::new();
        Texts::in_batches(&corpus.view(), context, |rows, texts| {
            rows.records().zip(texts).try_for_each(|(record, text)| {
                let (mut masked, mut copied, all) = (String::new(), 0, text.as_str());
                for span in text
                    .tokens()
                    .iter()
                    .map(|token| token.span())
                    .filter(|span| self.contains(&all[span.clone()]))
                {
                    masked.extend([&all[copied..span.start], "Xname"]);
                    copied = span.end;
                }
                builder.push(Document::from_parts(record.clone(), masked + &all[copied..]))
            })
        })?;
        Ok(corpus.replaced_by(builder.finish()))
    }
}
