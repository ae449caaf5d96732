//! Steps that choose among the texts, and keep their order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use nli_core::{Corpus, Error, Record, Result};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::writer;

fn grouped<'a, K: Ord>(
    corpus: &'a Corpus,
    key: impl Fn(&'a Record) -> K,
) -> BTreeMap<K, Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    corpus
        .records()
        .iter()
        .enumerate()
        .for_each(|(text, record)| groups.entry(key(record)).or_default().push(text));
    groups
}

/// So many random texts of each group.
fn drawn(
    corpus: &Corpus,
    groups: impl IntoIterator<Item = (Vec<usize>, usize)>,
    seed: u64,
) -> Corpus {
    let (mut random, mut kept) = (ChaCha8Rng::seed_from_u64(seed), Vec::new());
    for (mut texts, count) in groups {
        texts.shuffle(&mut random);
        kept.extend(texts.into_iter().take(count));
    }
    kept.sort_unstable();
    corpus.select(&kept)
}

fn check_field(corpus: &Corpus, field: &str) -> Result<()> {
    match corpus.records().iter().any(|record| record.field(field).is_some()) {
        true => Ok(()),
        false => Err(Error::data(format!(
            "no text has the field {field:?}; `nli inspect` lists the fields"
        ))),
    }
}

pub(super) fn min_words(corpus: &Corpus, least: usize) -> Result<Corpus> {
    let mut long_enough = Vec::new();
    for batch in corpus.view().text_batches() {
        long_enough.extend(batch?.iter().map(|text| nli_text::spaced_words(text) >= least));
    }
    Ok(corpus.select(&Vec::from_iter((0..corpus.len()).filter(|&text| long_enough[text]))))
}

pub(super) fn authors_per_label(corpus: &Corpus, count: usize, seed: u64) -> Corpus {
    let (mut random, mut kept) = (ChaCha8Rng::seed_from_u64(seed), HashSet::new());
    for (label, texts) in grouped(corpus, Record::l1) {
        // An author with texts in every split can serve each scenario, and so goes first.
        let mut splits = BTreeMap::<_, BTreeSet<_>>::new();
        texts.iter().map(|&text| &corpus.records()[text]).for_each(|record| {
            _ = splits.entry(writer(record)).or_default().insert(record.field("split"))
        });
        let mut authors = Vec::from_iter(splits);
        authors.shuffle(&mut random);
        authors.sort_by_key(|(_, splits)| Reverse(splits.len()));
        kept.extend(authors.into_iter().take(count).map(|(author, _)| (label, author)));
    }
    let is_kept = |text: &usize| {
        kept.contains(&(corpus.records()[*text].l1(), writer(&corpus.records()[*text])))
    };
    corpus.select(&Vec::from_iter((0..corpus.len()).filter(is_kept)))
}

/// Texts without the field are all kept.
pub(super) fn texts_per(corpus: &Corpus, field: &str, count: usize, seed: u64) -> Result<Corpus> {
    check_field(corpus, field)?;
    let groups = grouped(corpus, |record| record.field(field)).into_iter();
    Ok(drawn(
        corpus,
        groups.map(|(value, texts)| (texts, value.map_or(usize::MAX, |_| count))),
        seed,
    ))
}

pub(super) fn equal_labels(corpus: &Corpus, count: Option<usize>, seed: u64) -> Corpus {
    let mut labels = grouped(corpus, Record::l1);
    labels.remove(&None);
    let count = count.or(labels.values().map(Vec::len).min()).unwrap_or(0);
    let (enough, short): (Vec<_>, Vec<_>) =
        labels.into_iter().partition(|(_, texts)| texts.len() >= count);
    let (kept, short) = (
        drawn(corpus, enough.into_iter().map(|(_, texts)| (texts, count)), seed),
        Vec::from_iter(short.iter().filter_map(|(label, _)| *label)),
    );
    if short.is_empty() {
        kept
    } else {
        kept.with_warning(format!("{short:?} have fewer than {count} texts, and were left out"))
    }
}

pub(super) fn largest_labels(corpus: &Corpus, count: usize) -> Corpus {
    let mut labels = Vec::from_iter(
        grouped(corpus, Record::l1).into_iter().filter(|(label, _)| label.is_some()),
    );
    labels.sort_by_key(|(_, texts)| Reverse(texts.len()));
    drawn(corpus, labels.into_iter().take(count).map(|(_, texts)| (texts, usize::MAX)), 0)
}

pub(super) fn balance(corpus: &Corpus, field: &str, seed: u64) -> Result<Corpus> {
    check_field(corpus, field)?;
    let (cells, labels) =
        (grouped(corpus, |record| (record.field(field), record.l1())), grouped(corpus, Record::l1));
    let least = |value| {
        labels
            .keys()
            .map(|&label| cells.get(&(value, label)).map_or(0, Vec::len))
            .min()
            .unwrap_or(0)
    };
    let kept =
        drawn(corpus, cells.iter().map(|(&(value, _), texts)| (texts.clone(), least(value))), seed);
    match kept.is_empty() {
        true => Err(Error::data(format!(
            "no {field} has texts under every label; first keep fewer, as with largest-labels=N"
        ))),
        false => Ok(kept),
    }
}
