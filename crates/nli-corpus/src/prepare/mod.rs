//! Seeded steps from a corpus as it was read to the corpus of an experiment.

mod cutting;
mod joining;
mod labels;
mod sampling;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use nli_core::{Context, Corpus, Document, Error, Record, Result};
use serde::{Deserialize, Serialize};

pub use self::labels::{pooled, shared_labels};
use crate::reader::collect;
use crate::{Condition, Reader};

/// Texts are never joined across the values of these fields.
const BORDERS: [&str; 4] = ["l1", "split", "fold", "corpus"];

/// The field in which a joined text names all its writers, a line each.
const WRITERS: &str = "joined authors";

const USAGE: &str = "the steps are languages, merge-spellings, rename=OLD=NEW, keep=FIELD=VALUE, min-words=N, chunks=N, \
    sub-chunks=N, join=N, authors-per-label=N, texts-per-label=N, texts-per-author=N, texts-per-FIELD=N, \
    equal-labels[=N], largest-labels=N and balance=FIELD; add @FIELD=VALUE to apply one to some texts only";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Languages,
    MergeSpellings,
    Rename(String, String),
    Keep(Condition),
    MinWords(usize),
    Chunks(usize),
    SubChunks(usize),
    Join(usize),
    AuthorsPerLabel(usize),
    TextsPer(String, usize),
    EqualLabels(Option<usize>),
    LargestLabels(usize),
    Balance(String),
}

/// One step of a [`Preparation`], parsed from a text such as `texts-per-author=3@split=europe`.
///
/// | Step | Does |
/// | --- | --- |
/// | `languages` | Makes each label that is a country or a language's code the English name of a language |
/// | `merge-spellings` | Gives labels that differ only in case and punctuation their commonest spelling |
/// | `rename=OLD=NEW` | Renames a label |
/// | `keep=FIELD=VALUE` | Keeps the texts that pass a [`Condition`] |
/// | `min-words=N` | Leaves out shorter texts |
/// | `chunks=N` | Makes chunks of N sentences of each author's texts, and leaves out the remainder |
/// | `sub-chunks=N` | Cuts each text into runs of whole lines of up to N words |
/// | `join=N` | Joins texts until they have N tokens, within one author where they suffice |
/// | `authors-per-label=N` | Keeps the texts of at most N random authors under each label |
/// | `texts-per-FIELD=N` | Keeps at most N random texts for each `label`, `author` or value of any field |
/// | `equal-labels=N` | Keeps N texts of each label that has them; without N, as many as the smallest has |
/// | `largest-labels=N` | Keeps the N labels with the most texts |
/// | `balance=FIELD` | Gives every label the same number of texts for each value of a field |
///
/// After `@`, a condition names the texts that the step applies to. The others stay as they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Step {
    action: Action,
    only: Option<Condition>,
    written: String,
}

impl FromStr for Step {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let (step, only) = written
            .trim()
            .split_once('@')
            .map_or((written.trim(), None), |(step, only)| (step, Some(only)));
        let (name, value) = step.split_once('=').unwrap_or((step, ""));
        let count = || {
            value.trim().parse().ok().filter(|&count| count > 0).ok_or_else(|| {
                Error::setting("", format!("write it as {name}=N, with a number above 0"))
            })
        };
        let action = match (name, name.strip_prefix("texts-per-"), value.split_once('=')) {
            ("languages", ..) => Action::Languages,
            ("merge-spellings", ..) => Action::MergeSpellings,
            ("rename", _, Some((old, new))) if !new.is_empty() => {
                Action::Rename(old.into(), new.into())
            }
            ("keep", ..) => Action::Keep(value.parse()?),
            ("min-words", ..) => Action::MinWords(count()?),
            ("chunks", ..) => Action::Chunks(count()?),
            ("sub-chunks", ..) => Action::SubChunks(count()?),
            ("join", ..) => Action::Join(count()?),
            ("authors-per-label", ..) => Action::AuthorsPerLabel(count()?),
            ("equal-labels", ..) => {
                Action::EqualLabels((!value.is_empty()).then(count).transpose()?)
            }
            ("largest-labels", ..) => Action::LargestLabels(count()?),
            ("balance", ..) if !value.is_empty() => Action::Balance(value.into()),
            (_, Some(field), _) => {
                Action::TextsPer(if field == "label" { "l1" } else { field }.into(), count()?)
            }
            _ => return Err(Error::setting("", format!("{written:?} is no step; {USAGE}"))),
        };
        Ok(Self { action, only: only.map(str::parse).transpose()?, written: written.trim().into() })
    }
}

impl TryFrom<String> for Step {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        written.parse()
    }
}

impl From<Step> for String {
    fn from(step: Step) -> Self {
        step.written
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

/// Steps that are applied in order. What each leaves out is told in the corpus's warnings.
///
/// ```
/// # use nli_core::{Context, Corpus, Document};
/// let corpus = Corpus::new(["Austria", "GER", "Brazil"].map(|label| Document::new("…").l1(label)));
/// let preparation = nli_corpus::Preparation::parse(["languages", "texts-per-label=1"])?;
/// assert_eq!(preparation.apply(&corpus, &Context::new())?.len(), 2);
/// # Ok::<(), nli_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Preparation {
    steps: Vec<Step>,
    borders: Vec<String>,
}

impl Preparation {
    /// These steps.
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { steps: steps.into_iter().collect(), borders: Vec::new() }
    }

    /// The steps that these texts name.
    pub fn parse(steps: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        steps
            .into_iter()
            .map(|step| step.as_ref().parse())
            .collect::<Result<Vec<_>>>()
            .map(Self::new)
    }

    /// Never joins texts that differ in this field. That always holds for `l1`, `split`, `fold` and `corpus`.
    pub fn within(mut self, field: impl Into<String>) -> Self {
        self.borders.push(field.into());
        self
    }

    /// The steps.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The values that two texts must share to be joined.
    fn side(&self, record: &Record) -> Vec<String> {
        let fields = BORDERS.into_iter().chain(self.borders.iter().map(String::as_str));
        fields.map(|field| record.field(field).unwrap_or_default().to_owned()).collect()
    }

    /// Reads and prepares. A first step of `chunks=N` is done on the way, so that no record is kept for each post.
    pub fn read(
        &self,
        reader: &Reader,
        path: impl AsRef<Path>,
        context: &Context,
    ) -> Result<Corpus> {
        let [Step { action: Action::Chunks(sentences), only: None, .. }, rest @ ..] =
            &self.steps[..]
        else {
            return self.apply(&reader.read(path)?, context);
        };
        let corpus = collect(|visit| {
            let mut chunks = cutting::Chunks::new(*sentences, self);
            let warnings = reader.stream(path, |document| chunks.take(document, visit))?;
            Ok(warnings.into_iter().chain(chunks.remainder()).collect())
        })?;
        Self { steps: rest.to_vec(), ..self.clone() }
            .apply(&not_empty(corpus, &self.steps[0])?, context)
    }

    /// The prepared corpus.
    pub fn apply(&self, corpus: &Corpus, context: &Context) -> Result<Corpus> {
        self.steps.iter().try_fold(corpus.clone(), |corpus, step| {
            let only = step.only.as_slice();
            let prepared = self
                .act(&step.action, &Condition::apply(only, &corpus)?, context)
                .map_err(|error| match error {
                    Error::Data(problem) => Error::data(format!("{step}: {problem}")),
                    other => other,
                })?;
            let (others, warnings) =
                (corpus.filter(|record| !Condition::accept(only, record)), prepared.clone());
            let prepared = not_empty(
                if others.is_empty() {
                    prepared
                } else {
                    warnings.replaced_by(Corpus::chain([others, prepared]))
                },
                step,
            )?;
            Ok(match (corpus.len(), prepared.len()) {
                (before, after) if before == after => prepared,
                (before, after) => {
                    prepared.with_warning(format!("{step} made {after} texts of {before}"))
                }
            })
        })
    }

    fn act(&self, action: &Action, corpus: &Corpus, context: &Context) -> Result<Corpus> {
        let seed = context.seed();
        match action {
            Action::Languages => Ok(labels::languages(corpus)),
            Action::MergeSpellings => Ok(labels::merge_spellings(corpus)),
            Action::Rename(old, new) => Ok(labels::rename(corpus, old, new)),
            Action::Keep(condition) => Condition::apply(std::slice::from_ref(condition), corpus),
            Action::MinWords(words) => sampling::min_words(corpus, *words),
            Action::Chunks(sentences) => remade(corpus, |visit| {
                let mut chunks = cutting::Chunks::new(*sentences, self);
                each_document(corpus, |document| chunks.take(document, visit))?;
                Ok(Vec::from_iter(chunks.remainder()))
            }),
            Action::SubChunks(words) => remade(corpus, |visit| {
                each_document(corpus, |document| cutting::sub_chunks(&document, *words, visit))
                    .map(|()| Vec::new())
            }),
            Action::Join(tokens) => {
                remade(corpus, |visit| joining::join(corpus, *tokens, self, seed, visit))
            }
            Action::AuthorsPerLabel(authors) => {
                Ok(sampling::authors_per_label(corpus, *authors, seed))
            }
            Action::TextsPer(field, texts) => sampling::texts_per(corpus, field, *texts, seed),
            Action::EqualLabels(texts) => Ok(sampling::equal_labels(corpus, *texts, seed)),
            Action::LargestLabels(count) => Ok(sampling::largest_labels(corpus, *count)),
            Action::Balance(field) => sampling::balance(corpus, field, seed),
        }
    }
}

fn not_empty(corpus: Corpus, step: &Step) -> Result<Corpus> {
    if corpus.is_empty() {
        Err(Error::data(format!("{step} leaves no text; change its number, or leave it out")))
    } else {
        Ok(corpus)
    }
}

fn remade(
    corpus: &Corpus,
    fill: impl FnOnce(&mut dyn FnMut(Document) -> Result<()>) -> Result<Vec<String>>,
) -> Result<Corpus> {
    let new = collect(fill)?;
    Ok(new.warnings().iter().fold(corpus.replaced_by(new.clone()), Corpus::with_warning))
}

fn each_document(corpus: &Corpus, mut visit: impl FnMut(Document) -> Result<()>) -> Result<()> {
    let (view, mut records) = (corpus.view(), corpus.records().iter());
    view.text_batches().try_for_each(|batch| {
        batch?
            .into_iter()
            .zip(&mut records)
            .try_for_each(|(text, record)| visit(Document::from_parts(record.clone(), text)))
    })
}

/// A document made of several. It has the label and the fields that they agree on.
fn merged<'a>(records: impl IntoIterator<Item = &'a Record>, text: String) -> Document {
    let records = Vec::from_iter(records);
    let Some(first) = records.first() else { return Document::new(text) };
    let own = [("l1", first.l1()), ("author", first.author())]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)));
    // Annotation is of the old text.
    let fields = own.chain(first.fields()).filter(|(name, _)| !["conllu", "trees"].contains(name));
    let agreed = fields
        .filter(|(name, value)| records.iter().all(|record| record.field(name) == Some(value)));
    let document = agreed
        .fold(Document::new(text).place(first.place()), |document, (name, value)| {
            document.field(name, value)
        });
    let were_joined = records.iter().any(|record| record.field(WRITERS).is_some());
    if were_joined { naming_writers(document, records) } else { document }
}

fn naming_writers<'a>(document: Document, parts: impl IntoIterator<Item = &'a Record>) -> Document {
    let names = BTreeSet::from_iter(parts.into_iter().flat_map(authors_of));
    document.field(WRITERS, Vec::from_iter(names).join("\n"))
}

/// The named authors of a text: several if it was joined from theirs, and none if nobody is named.
pub fn authors_of(record: &Record) -> impl Iterator<Item = &str> {
    let joined = record.field(WRITERS);
    joined.into_iter().flat_map(str::lines).chain(record.author().filter(|_| joined.is_none()))
}

/// Who wrote a text. Without an author it is its own.
fn writer(record: &Record) -> &str {
    record.author().unwrap_or(record.id())
}
