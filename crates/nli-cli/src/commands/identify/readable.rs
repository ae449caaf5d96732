//! Answers for a terminal.

use std::collections::{BTreeMap, BTreeSet};

use nli::core::Evidence;
use nli::eval::Confusion;
use nli::verdict::Verdict;

use crate::terminal::{coloured, figure, has_colour, safe, table};

const RUNNERS_UP: usize = 2;
const STRONGEST: usize = 8;

pub fn truths<'a>(confusion: &'a Confusion, answer: &str) -> BTreeMap<&'a str, usize> {
    let column = confusion.labels().index(answer);
    let counts = confusion.counts().iter().map(|row| column.map_or(0, |column| row[column]));
    confusion.labels().iter().zip(counts).filter(|(_, count)| *count > 0).collect()
}

pub fn answers(verdicts: &[&Verdict]) -> String {
    type Cell = fn(&Verdict) -> Option<String>;
    let columns: [(&str, Cell); 7] = [
        ("id", |verdict| Some(verdict.id.clone())),
        ("texts", |verdict| verdict.texts.map(|texts| texts.to_string())),
        ("L1", |verdict| Some(verdict.l1.clone().unwrap_or("-".into()))),
        ("probability", |verdict| verdict.probability().map(figure)),
        ("next", runners_up),
        ("cannot be ruled out", |verdict| Some(verdict.prediction_set.as_ref()?.join(", "))),
        ("reason to decline", |verdict| verdict.reason.as_ref().map(ToString::to_string)),
    ];
    let used = columns
        .into_iter()
        .filter(|(_, cell)| verdicts.iter().any(|verdict| cell(verdict).is_some()));
    let (header, cells): (Vec<_>, Vec<_>) = used.unzip();
    let row = |verdict| cells.iter().map(|cell| cell(verdict).unwrap_or_default()).collect();
    table(&header, [], verdicts.iter().copied().map(row))
}

fn runners_up(verdict: &Verdict) -> Option<String> {
    let mut others: Vec<_> = verdict
        .probabilities
        .as_ref()?
        .iter()
        .filter(|(l1, _)| Some(*l1) != verdict.l1.as_ref())
        .collect();
    others.sort_by(|a, b| b.1.total_cmp(a.1));
    Some(
        Vec::from_iter(others.iter().take(RUNNERS_UP).map(|(l1, p)| format!("{l1} {p:.3}")))
            .join(", "),
    )
}

/// How often the model was right in training, overall and with each of the answers just given.
pub fn track_record(confusion: &Confusion, given: &BTreeSet<String>) -> String {
    let rows: Vec<_> = given
        .iter()
        .map(String::as_str)
        .map(|l1| {
            let mut others = truths(confusion, l1);
            let (all, right) = (others.values().sum::<usize>(), others.remove(l1).unwrap_or(0));
            let mut others = Vec::from_iter(others);
            others.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
            let others = others.iter().take(3).map(|(l1, count)| format!("{l1} {count}"));
            vec![l1.to_owned(), format!("{right} of {all}"), Vec::from_iter(others).join(", ")]
        })
        .collect();
    let (labels, accuracy) = (confusion.labels().len(), confusion.accuracy());
    let details = if rows.is_empty() {
        String::new()
    } else {
        table(&["answer", "was right", "or else the L1 was mostly"], [1], rows)
    };
    format!(
        "The model knows only {labels} first languages. Its accuracy on held-out authors was {accuracy:.3}.\n{details}"
    )
}

/// The text in colour where there is any, and the words that weigh most.
pub fn evidence(title: &str, text: &str, evidence: &[Evidence]) -> String {
    let mut words = BTreeMap::<&str, f64>::new();
    evidence.iter().for_each(|one| {
        *words.entry(text.get(one.span.clone()).unwrap_or_default()).or_default() += one.weight
    });
    let strongest = |sign: f64| {
        let mut own = Vec::from_iter(
            words.iter().filter(|(word, weight)| sign * **weight > 0.0 && !word.is_empty()),
        );
        own.sort_by(|a, b| (sign * b.1).total_cmp(&(sign * a.1)));
        Vec::from_iter(
            own.iter().take(STRONGEST).map(|(word, weight)| format!("{} {weight:+.2}", safe(word))),
        )
        .join("   ")
    };
    let shown = if has_colour() { coloured(text, evidence) + "\n" } else { String::new() };
    format!(
        "\n{}\n{shown}  for:      {}\n  against:  {}\n",
        safe(title),
        strongest(1.0),
        strongest(-1.0)
    )
}
