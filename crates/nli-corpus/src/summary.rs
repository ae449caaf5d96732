use std::collections::{BTreeMap, BTreeSet, HashSet};

use nli_core::{Corpus, Record, Result};
use rayon::prelude::*;
use serde::Serialize;

use crate::audit;
use crate::sketch::{Norm, Sketch};

/// What a corpus holds, and what in it would bias a result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of documents.
    pub documents: usize,
    /// The number of authors. A document with no author counts as one.
    pub authors: usize,
    /// The number of runs of non-space characters.
    pub words: usize,
    /// The number of documents with no label.
    pub unlabelled: usize,
    /// The number of documents under each label.
    pub labels: BTreeMap<String, usize>,
    /// More about each label.
    pub per_label: BTreeMap<String, LabelSummary>,
    /// The fields besides `text`, `l1`, `author` and `id`.
    pub fields: BTreeSet<String>,
    /// What to know before trusting a result.
    pub warnings: Vec<String>,
}

/// The documents under one label.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LabelSummary {
    /// The number of documents.
    pub documents: usize,
    /// The number of authors.
    pub authors: usize,
    /// The median number of words in a document.
    pub median_words: usize,
}

/// What is kept of a document once its text has been read.
pub(crate) struct Entry<'a> {
    pub record: &'a Record,
    pub group: usize,
    pub text: Sketch,
}

impl Summary {
    /// Reads every text once.
    pub fn of(corpus: &Corpus) -> Result<Self> {
        let view = corpus.view();
        let (mut entries, mut rows) = (Vec::new(), view.records().zip(view.rows()));
        let norm = Norm::of(&view)?;
        for batch in view.text_batches() {
            let sketches: Vec<_> = batch?.par_iter().map(|text| norm.sketch(text)).collect();
            entries.extend(
                sketches.into_iter().zip(&mut rows).map(|(text, (record, row))| Entry {
                    record,
                    group: row.group,
                    text,
                }),
            );
        }
        let authors =
            |entries: &[&Entry]| HashSet::<_>::from_iter(entries.iter().map(|e| e.group)).len();
        let describe = |(label, entries): (&str, Vec<&Entry>)| {
            let mut lengths: Vec<usize> = entries.iter().map(|entry| entry.text.words).collect();
            let median_words = *lengths.select_nth_unstable(entries.len() / 2).1;
            let (documents, authors) = (entries.len(), authors(&entries));
            (label.to_owned(), LabelSummary { documents, authors, median_words })
        };
        let per_label: BTreeMap<_, _> =
            grouped(&entries, |entry| entry.record.l1()).into_iter().map(describe).collect();
        let fields: BTreeSet<&str> =
            view.records().flat_map(Record::fields).map(|(name, _)| name).collect();
        Ok(Self {
            documents: entries.len(),
            authors: authors(&Vec::from_iter(&entries)),
            words: entries.iter().map(|entry| entry.text.words).sum(),
            unlabelled: entries.iter().filter(|entry| entry.record.l1().is_none()).count(),
            labels: per_label.iter().map(|(label, of)| (label.clone(), of.documents)).collect(),
            fields: fields.into_iter().map(str::to_owned).collect(),
            warnings: [corpus.warnings(), &audit::warnings(&entries, &per_label, &norm)].concat(),
            per_label,
        })
    }
}

/// The entries under each key. Those with no key are left out.
pub(crate) fn grouped<'a, 'b, K: Ord>(
    entries: impl IntoIterator<Item = &'b Entry<'a>>,
    key: impl Fn(&Entry<'a>) -> Option<K>,
) -> BTreeMap<K, Vec<&'b Entry<'a>>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for entry in entries {
        if let Some(key) = key(entry) {
            groups.entry(key).or_default().push(entry);
        }
    }
    groups
}
