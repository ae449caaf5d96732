use std::collections::{BTreeMap, HashSet};

use nli_core::{Context, Corpus, Error, Result};
use nli_features::{Features, Units, Words};
use nli_syntax::{PosTags, Rules};
use nli_text::{Text, Texts};
use rayon::prelude::*;
use serde::Serialize;

use crate::Quotation;

/// Each universal tag, and the Penn tags that it finds too.
const TAGS: [(&str, &[&str]); 17] = [
    ("ADJ", &["JJ", "JJR", "JJS"]),
    ("ADP", &["IN", "RP"]),
    ("ADV", &["RB", "RBR", "RBS", "WRB"]),
    ("AUX", &["MD"]),
    ("CCONJ", &["CC"]),
    ("DET", &["DT", "PDT", "WDT"]),
    ("INTJ", &["UH"]),
    ("NOUN", &["NN", "NNS"]),
    ("NUM", &["CD"]),
    ("PART", &["POS", "TO"]),
    ("PRON", &["EX", "PRP", "PRP$", "WP", "WP$"]),
    ("PROPN", &["NNP", "NNPS"]),
    ("PUNCT", &[".", ",", ":", "``", "''", "-LRB-", "-RRB-", "HYPH"]),
    ("SCONJ", &["IN"]),
    ("SYM", &["SYM", "$"]),
    ("VERB", &["VB", "VBD", "VBG", "VBN", "VBP", "VBZ"]),
    ("X", &["FW", "LS"]),
];

/// Counts a pattern under each label, and shows it in context.
///
/// A pattern with `->` is a production rule, one of Penn or universal tags is a tag sequence, and any other
/// is a phrase in any case. `*` stands for any one word or tag, and `happ*` for any that starts so.
#[derive(Clone, Debug)]
#[must_use]
pub struct Concordance {
    pattern: String,
    features: Option<Features>,
    field: String,
    lines: usize,
}

/// What a [`Concordance`] found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Occurrences {
    /// The pattern.
    pub pattern: String,
    /// What it was taken for, such as `word`, `pos` or `rule`.
    pub kind: String,
    /// Its use under each label. Texts with none are under the empty label.
    pub labels: BTreeMap<String, Usage>,
}

/// How one label uses a pattern.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// The number of matches.
    pub count: usize,
    /// The same for each million words.
    pub per_million: f64,
    /// The number of authors with a match.
    pub authors: usize,
    /// The number of the label's authors.
    pub all_authors: usize,
    /// The first match of each of the first authors.
    pub quotations: Vec<Quotation>,
}

fn fits(wanted: &str, unit: &str) -> bool {
    wanted.strip_suffix('*').map_or(wanted == unit, |start| unit.starts_with(start))
}

fn fits_tag(wanted: &str, tag: &str) -> bool {
    fits(wanted, tag)
        || TAGS.iter().any(|(universal, penn)| wanted == *universal && penn.contains(&tag))
}

/// A `*` is any one symbol, and at the end any number of them.
fn fits_rule(wanted: &str, rule: &str) -> bool {
    let mut symbols = rule.split(' ');
    wanted.split(' ').all(|wanted| symbols.next().is_some_and(|symbol| fits(wanted, symbol)))
        && (symbols.next().is_none() || wanted.ends_with(" *"))
}

impl Concordance {
    /// One of this pattern, with 5 lines for each first language.
    pub fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), features: None, field: "l1".into(), lines: 5 }
    }

    /// Looks for the pattern among these features' units, such as lemmas or function words.
    pub fn among(self, features: Features) -> Self {
        Self { features: Some(features), ..self }
    }

    /// Takes the values of another field for the labels.
    pub fn by(self, field: impl Into<String>) -> Self {
        Self { field: field.into(), ..self }
    }

    /// Sets how many lines are shown for each label.
    pub fn lines(self, lines: usize) -> Self {
        Self { lines, ..self }
    }

    /// The features to search, and the units to find in a row.
    fn query(&self) -> (Features, Vec<String>) {
        let pattern = Text::new(&self.pattern.replace('→', "->").replace("->", " -> "));
        let pieces = Vec::from_iter(pattern.as_str().split_whitespace());
        let tags = TAGS.iter().flat_map(|(universal, penn)| penn.iter().chain([universal]));
        let is_tag = |piece: &&str| {
            piece.len() > 1
                && piece.starts_with(char::is_alphabetic)
                && tags.clone().any(|tag| fits(piece, tag))
        };
        let has_marks = pattern
            .tokens()
            .iter()
            .any(|token| !token.is_word() && &pattern.as_str()[token.span()] != "*");
        let features = self.features.clone().unwrap_or_else(|| match () {
            () if pieces.contains(&"->") => Features::new(Rules::new()),
            () if pieces.iter().any(is_tag)
                && pieces
                    .iter()
                    .all(|piece| is_tag(piece) || !piece.contains(char::is_alphanumeric)) =>
            {
                Features::new(PosTags::new())
            }
            () => Features::new(Words::new().punctuation(has_marks)),
        });
        let tokens = |piece: &&str| {
            let piece = Text::new(&piece.to_lowercase());
            let whole = piece.as_str().ends_with('*').then(|| vec![piece.as_str().to_owned()]);
            whole.unwrap_or_else(|| {
                piece.tokens().iter().map(|token| piece.as_str()[token.span()].to_owned()).collect()
            })
        };
        let units = match features.spec().kind() {
            "rule" | "dependency" | "category" | "sentence-length" | "word-length" => {
                vec![pieces.join(" ")]
            }
            "char" => self.pattern.to_lowercase().chars().map(String::from).collect(),
            "word" => pieces.iter().flat_map(tokens).collect(),
            "lemma" | "stem" | "function" => pieces.into_iter().map(str::to_lowercase).collect(),
            _ => pieces.into_iter().map(String::from).collect(),
        };
        (features, units)
    }

    /// Searches a corpus.
    pub fn run(&self, corpus: &Corpus, context: &Context) -> Result<Occurrences> {
        let ((features, wanted), view) = (self.query(), corpus.view());
        if wanted.iter().all(String::is_empty) {
            return Err(Error::data(
                "the pattern is empty; give a phrase, tags such as \"DT JJ NN\", or a rule such as \"NP -> DT NN\"",
            ));
        }
        if self.field != "l1"
            && corpus.records().iter().all(|record| record.field(&self.field).is_none())
        {
            return Err(Error::data(format!(
                "no text has the field {:?}; `nli inspect` lists the fields",
                self.field
            )));
        }
        // Each label's usage, its words, all its authors, and those with a match.
        let (extractor, mut found) = (
            features.extractor_for(&view, context)?,
            BTreeMap::<String, (Usage, usize, HashSet<usize>, HashSet<usize>)>::new(),
        );
        let fits = match features.spec().kind() {
            "pos" => fits_tag,
            "rule" => fits_rule,
            _ => fits,
        };
        Texts::in_batches(&view, context, |rows, texts| {
            let search = |text: &&Text| {
                Ok(Units::of(&*extractor, text)?
                    .runs(wanted.len(), |place, unit| fits(&wanted[place], unit)))
            };
            let spans = texts.par_iter().map(search).collect::<Result<Vec<_>>>()?;
            for (((record, row), text), spans) in
                rows.records().zip(rows.rows()).zip(texts).zip(spans)
            {
                let (usage, words, authors, users) =
                    found.entry(record.field(&self.field).unwrap_or_default().into()).or_default();
                (usage.count, *words) = (usage.count + spans.len(), *words + text.words().count());
                authors.insert(row.group);
                if !spans.is_empty()
                    && users.insert(row.group)
                    && usage.quotations.len() < self.lines
                {
                    usage.quotations.push(Quotation::new(record, text, spans[0].clone()));
                }
            }
            Ok(())
        })?;
        let labels = found.into_iter().map(|(label, (usage, words, authors, users))| {
            (
                label,
                Usage {
                    per_million: 1e6 * usage.count as f64 / words.max(1) as f64,
                    authors: users.len(),
                    all_authors: authors.len(),
                    ..usage
                },
            )
        });
        Ok(Occurrences {
            pattern: self.pattern.clone(),
            kind: features.spec().kind().into(),
            labels: labels.collect(),
        })
    }
}
