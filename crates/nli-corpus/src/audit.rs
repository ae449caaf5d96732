//! The ways in which a corpus can make a result mislead.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::LabelSummary;
use crate::columns::bare;
use crate::sketch::{BINS, ENOUGH_WORDS, Norm};
use crate::summary::{Entry, grouped};

type PerLabel = BTreeMap<String, LabelSummary>;

pub(crate) fn warnings(entries: &[Entry], labels: &PerLabel, norm: &Norm) -> Vec<String> {
    let found = [
        unlabelled(entries),
        blank(entries),
        repeated_ids(entries),
        similar_labels(labels),
        thin_labels(labels, "has one text", |label| label.documents == 1),
        thin_labels(labels, "has one author", |label| label.documents > 1 && label.authors == 1),
        repeated_texts(entries, true),
        repeated_texts(entries, false),
        near_copies(entries),
        other_languages(entries, norm),
        second_languages(entries),
        unspaced_script(norm),
        missing_authors(entries),
        dominant_author(entries),
        authors_with_two_labels(entries),
        imbalance(entries, labels),
        lengths(labels),
        confound(entries, "topic", "; try --hold-out topic"),
        confound(entries, "prompt", "; try --hold-out prompt"),
        confound(entries, "level", "; try --prepare balance=level or --per level"),
    ];
    found.into_iter().flatten().collect()
}

fn unlabelled(entries: &[Entry]) -> Option<String> {
    let mut found = entries.iter().filter(|entry| entry.record.l1().is_none());
    let first = found.next()?.record.place();
    Some(format!("{} text(s) have no l1, first at {first}", found.count() + 1))
}

fn blank(entries: &[Entry]) -> Option<String> {
    let mut found = entries.iter().filter(|entry| entry.text.words == 0);
    let first = found.next()?.record.place();
    Some(format!("{} text(s) are empty, first at {first}", found.count() + 1))
}

fn repeated_ids(entries: &[Entry]) -> Option<String> {
    let mut seen = foldhash::HashMap::default();
    let (first, second) = entries
        .iter()
        .find_map(|entry| Some((seen.insert(entry.record.id(), entry.record)?, entry.record)))?;
    let (id, first, second) = (first.id(), first.place(), second.place());
    Some(format!(
        "ids repeat, such as {id:?} ({first} and {second}); if they name authors, say so with \
         --author-column"
    ))
}

fn similar_labels(labels: &PerLabel) -> Option<String> {
    let mut spellings: BTreeMap<String, Vec<String>> = BTreeMap::new();
    labels.keys().for_each(|l| spellings.entry(bare(l)).or_default().push(format!("{l:?}")));
    let alike = spellings.values().filter(|same| same.len() > 1).map(|same| same.join(" and "));
    let alike = Vec::from_iter(alike).join(", ");
    (!alike.is_empty()).then(|| {
        format!("{alike} count as different labels; if they are one, add --prepare merge-spellings")
    })
}

fn thin_labels(
    labels: &PerLabel,
    has: &str,
    thin: impl Fn(&LabelSummary) -> bool,
) -> Option<String> {
    let names: Vec<_> =
        labels.iter().filter(|(_, of)| thin(of)).map(|(l, _)| format!("{l:?}")).collect();
    let subject = match &names[..] {
        [] => return None,
        [only] => format!("the label {only}"),
        _ => format!("each of the labels {}", names.join(", ")),
    };
    Some(format!("{subject} {has}, so it cannot be both learnt and tested; add more authors"))
}

fn repeated_texts(entries: &[Entry], across_labels: bool) -> Option<String> {
    let mut copies = Vec::from_iter(entries.iter().filter(|entry| entry.text.words > 0));
    copies.par_sort_by_key(|entry| entry.text.fingerprint);
    let pairs =
        copies.chunk_by(|a, b| a.text.fingerprint == b.text.fingerprint).filter_map(|same| {
            let differs = |other: &&&Entry| match across_labels {
                true => other.record.l1() != same[0].record.l1(),
                false => other.record.l1() == same[0].record.l1(),
            };
            Some((same[0].record, same[1..].iter().find(differs)?.record))
        });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by_key(|(first, _)| (first.place().line(), first.id()));
    let (count, (first, second)) = (pairs.len(), pairs.first()?);
    let example = format!("such as {} and {}", first.place(), second.place());
    Some(match across_labels {
        true => format!("{count} text(s) are duplicated under two labels, {example}; correct them"),
        false => format!(
            "{count} text(s) are duplicated, {example}; a copy on each side of a split flatters \
             a result, so keep one"
        ),
    })
}

/// Texts by different authors that share most of their runs of three words.
fn near_copies(entries: &[Entry]) -> Option<String> {
    const BAND: usize = 2;
    const NEIGHBOURS: usize = 4;
    let are_close = |a: &Entry, b: &Entry| {
        let shared = a
            .text
            .minima
            .iter()
            .zip(b.text.minima)
            .filter(|(own, other)| **own == *other && *other != u32::MAX)
            .count();
        a.group != b.group && a.text.fingerprint != b.text.fingerprint && 8 * shared >= 5 * BINS
    };
    let mut found = BTreeMap::new();
    for band in (0..BINS).step_by(BAND) {
        let long = entries.iter().enumerate().filter(|(_, entry)| entry.text.words >= ENOUGH_WORDS);
        let mut keyed = Vec::from_iter(
            long.map(|(at, entry)| ([entry.text.minima[band], entry.text.minima[band + 1]], at)),
        );
        keyed.par_sort_unstable();
        for alike in keyed.chunk_by(|a, b| a.0 == b.0) {
            for (turn, &(_, later)) in alike.iter().enumerate() {
                let earlier = alike[..turn]
                    .iter()
                    .rev()
                    .take(NEIGHBOURS)
                    .find(|(_, at)| are_close(&entries[*at], &entries[later]));
                found.extend(earlier.map(|&(_, earlier)| (later, earlier)));
            }
        }
    }
    let (later, earlier) = found.first_key_value().map(|(&later, &earlier)| {
        (entries[later].record.place(), entries[earlier].record.place())
    })?;
    Some(format!(
        "{} text(s) are near-duplicates of another author's, such as {earlier} and {later}; shared wording on \
         both sides of a split flatters a result, so remove it",
        found.len()
    ))
}

fn other_languages(entries: &[Entry], norm: &Norm) -> Option<String> {
    let mut found = entries.iter().filter_map(|entry| {
        entry.text.other_language.map(|own| (entry.record.place(), own.name()))
    });
    let ((first, language), usual) = (found.next()?, norm.language?.name());
    Some(format!(
        "{} text(s) seem to be in another language than {usual}, first at {first} ({language}); that may give \
         their label away, so leave them out",
        found.count() + 1
    ))
}

fn second_languages(entries: &[Entry]) -> Option<String> {
    let stated = BTreeSet::from_iter(
        entries
            .iter()
            .filter(|entry| entry.record.l1().is_some())
            .filter_map(|entry| entry.record.field("language")),
    );
    let are_languages =
        stated.len() > 1 && stated.iter().all(|name| crate::language_name(name).is_some());
    are_languages.then(|| {
        format!(
            "the texts are in several languages, {stated:?}; choose one with --where language=NAME"
        )
    })
}

fn unspaced_script(norm: &Norm) -> Option<String> {
    let script =
        norm.script.as_deref().filter(|script| ["Thai", "Khmer", "Myanmar"].contains(script))?;
    Some(format!(
        "{script} has no spaces between words, so word features see whole phrases; rely on character features, or segment the texts"
    ))
}

fn missing_authors(entries: &[Entry]) -> Option<String> {
    let missing = entries.iter().filter(|entry| entry.record.author().is_none()).count();
    (missing > 0).then(|| {
        format!(
            "{missing} text(s) name no author, so each counts as its own writer's; if anyone \
             wrote several, results will be too high: name the column with --author-column"
        )
    })
}

fn dominant_author(entries: &[Entry]) -> Option<String> {
    let by_author = grouped(entries, |entry| entry.record.author());
    let (author, own) = by_author.iter().max_by_key(|(_, own)| own.len())?;
    let (count, all) = (own.len(), entries.len());
    (count > 2 && count * 4 > all).then(|| {
        format!(
            "the author {author:?} wrote {count} of the {all} texts, so results lean on one \
             person's style; keep fewer of them"
        )
    })
}

fn authors_with_two_labels(entries: &[Entry]) -> Option<String> {
    let by_author = grouped(entries, |entry| entry.record.author());
    let labels = |own: &[&Entry]| grouped(own.iter().copied(), |entry| entry.record.l1()).len();
    let mut mixed = by_author.iter().filter(|(_, own)| labels(own) > 1);
    let first = mixed.next()?.0;
    let count = mixed.count() + 1;
    Some(format!("{count} author(s) have texts under two labels, such as {first:?}; check them"))
}

fn imbalance(entries: &[Entry], labels: &PerLabel) -> Option<String> {
    let (name, largest) = labels.iter().max_by_key(|(_, label)| label.documents)?;
    let share = 100 * largest.documents / entries.len();
    let smallest = labels.values().map(|label| label.documents).min()?;
    ((share >= 50 && largest.documents >= 3 * smallest) || largest.documents >= 10 * smallest).then(|| {
        format!("the labels are very unequal: {name:?} has {share}% of the texts and the smallest has {smallest}, so judge by macro-F1 rather than accuracy")
    })
}

fn lengths(labels: &PerLabel) -> Option<String> {
    let sizeable = labels.iter().filter(|(_, label)| label.documents >= 10);
    let medians = sizeable.map(|(name, label)| (label.median_words, name));
    let ((short, brief), (long, wordy)) = (medians.clone().min()?, medians.max()?);
    (long >= 2 * short.max(1)).then(|| {
        format!(
            "length gives labels away: the median text has {long} words for {wordy:?} and {short} \
             for {brief:?}"
        )
    })
}

/// Warns when a field alone predicts the label clearly better than the largest label does.
fn confound(entries: &[Entry], field: &str, advice: &str) -> Option<String> {
    let known: Vec<&Entry> = entries
        .iter()
        .filter(|entry| entry.record.l1().is_some() && entry.record.field(field).is_some())
        .collect();
    // Right guesses when each text is guessed from the others, so that rare values prove nothing.
    let guessed = |same: &[&Entry]| {
        let by_label = grouped(same.iter().copied(), |entry| entry.record.l1());
        let mut sizes: Vec<usize> = by_label.values().map(Vec::len).collect();
        sizes.sort_unstable();
        let largest = sizes.pop().unwrap_or(0);
        (largest, if largest > sizes.pop().unwrap_or(0) && largest > 1 { largest } else { 0 })
    };
    let by_value = grouped(known.iter().copied(), |entry| entry.record.field(field));
    let right: usize = by_value.values().map(|same| guessed(same).1).sum();
    let percent = |count: usize| (100 * count).checked_div(known.len());
    let (by_field, by_size) = (percent(right)?, percent(guessed(&known).0)?);
    (known.len() >= 20 && by_field >= by_size + 10).then(|| {
        format!(
            "{field} alone gives the label of {by_field}% of the texts, against {by_size}% for \
             the largest label, so a model may learn the {field}{advice}"
        )
    })
}
