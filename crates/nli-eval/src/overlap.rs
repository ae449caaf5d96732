//! Keeps each author on one side of a fold.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use nli_core::{Context, Error, Record, Result, View, grouped_folds};
use nli_corpus::authors_of;

use crate::Fold;

/// How many parts a test set is cut into when its authors wrote most of the training texts.
const PARTS: usize = 3;

/// The training rows that are by test authors, and the others.
fn by_test_authors(fold: &Fold) -> (Vec<usize>, Vec<usize>) {
    // Two corpora may number their authors alike, but one person has one first language.
    let one_corpus = fold.train.base_id() == fold.test.base_id();
    let names = |record| {
        let own = Record::author(record).filter(|_| one_corpus).map(|author| (author, None));
        authors_of(record).map(move |author| (author, Some(record.l1()))).chain(own)
    };
    let tested: HashSet<_> = fold.test.records().flat_map(names).collect();
    let is_shared = |record| names(record).any(|name| tested.contains(&name));
    let shared = Vec::from_iter(fold.train.records().map(is_shared));
    (0..shared.len()).partition(|&row| shared[row])
}

fn without_test_authors(fold: Fold) -> Result<Fold> {
    let train = fold.train.select(&by_test_authors(&fold).1);
    if train.is_empty() {
        return Err(Error::data(format!(
            "in fold {:?} the test authors wrote every training text; add other authors, check \
             --author-column, or accept a flattering result with --allow-author-overlap",
            fold.name
        )));
    }
    Ok(Fold { train, ..fold })
}

fn in_parts(fold: &Fold, context: &Context) -> Result<Vec<Fold>> {
    let splits = grouped_folds(&fold.test.targets()?.1, &fold.test.groups(), PARTS, context.seed());
    // With one test author there is nothing to cut.
    let Ok(splits) = splits else { return Ok(vec![fold.clone()]) };
    Ok(splits
        .iter()
        .map(|split| Fold { test: fold.test.select(&split.test), ..fold.clone() })
        .collect())
}

/// The folds with no author on both sides, or as they are if that is allowed.
pub(crate) fn settle(folds: Vec<Fold>, allowed: bool, context: &Context) -> Result<Vec<Fold>> {
    let (mut settled, mut authors, mut was_cut) = (Vec::new(), BTreeSet::new(), false);
    for fold in folds {
        let (shared, others) = by_test_authors(&fold);
        authors.extend(
            fold.train.select(&shared).records().filter_map(Record::author).map(str::to_owned),
        );
        if allowed || shared.is_empty() {
            settled.push(fold);
            continue;
        }
        let parts =
            if shared.len() > others.len() { in_parts(&fold, context)? } else { vec![fold] };
        was_cut |= parts.len() > 1;
        for part in parts {
            settled.push(without_test_authors(part)?);
        }
    }
    if let Some(first) = authors.first() {
        let remedy = match (allowed, was_cut) {
            (true, _) => "the result is too high for new writers".to_owned(),
            (false, false) => {
                "their training texts were left out there (--allow-author-overlap keeps them)"
                    .to_owned()
            }
            (false, true) => format!(
                "such a fold was tested in up to {PARTS} parts, each without its own authors in \
                 training (--allow-author-overlap keeps them)"
            ),
        };
        let count = authors.len();
        context.warn(format!(
            "{count} author(s), such as {first:?}, have texts on both sides of a fold, so {remedy}"
        ));
    }
    settled.iter().try_for_each(|fold| warn_of_copies(fold, context))?;
    Ok(settled)
}

fn fingerprints(view: &View) -> Result<Vec<u64>> {
    let fingerprint = |text: &str| {
        let mut hasher = DefaultHasher::new();
        text.split_whitespace().for_each(|word| word.hash(&mut hasher));
        hasher.finish()
    };
    let mut all = Vec::new();
    for batch in view.text_batches() {
        all.extend(batch?.iter().map(|text| fingerprint(text)));
    }
    Ok(all)
}

/// Copies within one corpus are found when it is inspected. This finds those across two.
fn warn_of_copies(fold: &Fold, context: &Context) -> Result<()> {
    let origins = HashSet::<_>::from_iter(
        fold.train.records().chain(fold.test.records()).map(|record| record.field("corpus")),
    );
    if fold.train.base_id() != fold.test.base_id() || origins.len() > 1 {
        let trained = HashSet::<u64>::from_iter(fingerprints(&fold.train)?);
        let tested = fold.test.records().zip(fingerprints(&fold.test)?);
        let mut copies = tested.filter(|(_, fingerprint)| trained.contains(fingerprint));
        if let Some((first, _)) = copies.next() {
            let (count, first) = (copies.count() + 1, first.place());
            context.warn(format!(
                "{count} test text(s) are duplicated in training, first at {first}; that flatters the result, so remove them"
            ));
        }
    }
    Ok(())
}
