//! Tables 3 to 5: the features that give a first language away in every corpus.

use anyhow::Result;
use nli::explain::{Finding, Lists};
use nli::prelude::*;
use nli::report::Table;

use crate::Named;
use crate::replication::Experiment;

const WORDS: [(&str, &str); 3] = [
    ("Arabic", "Saudi Arabia Arabic Mohammed Ali"),
    ("German", "Germany Berlin Hamburg Frankfurt Munich"),
    ("Japanese", "Japan Tokyo Osaka Nagoya Yen"),
];
const RULES: [&str; 3] = ["S -> SBAR , NP VP .", "S -> ADVP , NP VP .", "S -> CC NP VP ."];
const FUNCTION_WORDS: [&str; 2] = [
    "however though cannot therefore such into",
    "perhaps somebody everything behind upon between",
];

/// The lists of the labels that were asked for, or else of the paper's, or else of all.
fn lists(
    experiment: &Experiment,
    corpora: &[Named],
    features: Features,
    top: usize,
    asked: &[String],
    papers: &[&str],
) -> Result<Vec<(String, Lists)>> {
    let explainer = Explainer::new([features]).top(top).stable_only(experiment.options.strict);
    let all = explainer.run_across(corpora, &experiment.context)?.labels;
    if let Some(unknown) = asked.iter().find(|label| !all.contains_key(*label)) {
        anyhow::bail!(
            "{unknown:?} is not in every corpus; give --l1 one of {:?}",
            Vec::from_iter(all.keys())
        );
    }
    let wanted = if asked.is_empty() {
        Vec::from_iter(papers.iter().copied().filter(|label| all.contains_key(*label)))
    } else {
        asked.iter().map(String::as_str).collect()
    };
    Ok(all
        .into_iter()
        .filter(|(label, _)| wanted.is_empty() || wanted.contains(&label.as_str()))
        .collect())
}

fn joined<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    Vec::from_iter(findings.into_iter().map(|finding| finding.feature.as_str())).join(" ")
}

pub fn table3(experiment: &Experiment, corpora: &[Named], asked: &[String]) -> Result<()> {
    let rows = lists(
        experiment,
        corpora,
        Features::new(Words::new()),
        15,
        asked,
        &WORDS.map(|(label, _)| label),
    )?
    .into_iter()
    .map(|(label, lists)| {
        let published = WORDS.iter().find(|(own, _)| *own == label).map_or("-", |(_, words)| words);
        [
            label,
            joined(&lists.overused),
            joined(lists.overused.iter().filter(|finding| !finding.flags.is_empty())),
            published.into(),
        ]
    });
    experiment.publish(
        "paper2-table3",
        "Table 3: the 15 most telling words",
        &Table::new(["L1", "words", "flagged", "published selection"]).rows(rows),
    )
}

pub fn table4(experiment: &Experiment, corpora: &[Named], asked: &[String]) -> Result<()> {
    let all =
        lists(experiment, corpora, Features::new(Rules::new()), RULES.len(), asked, &["Japanese"])?;
    let rows = all.iter().flat_map(|(label, lists)| {
        lists.overused.iter().zip(RULES).map(move |(finding, published)| {
            [
                label.as_str(),
                &finding.feature,
                finding.examples.first().map_or("", String::as_str),
                if label == "Japanese" { published } else { "-" },
            ]
        })
    });
    experiment.publish(
        "paper2-table4",
        "Table 4: the top production rules",
        &Table::new(["L1", "rule", "example", "published"]).rows(rows),
    )
}

pub fn table5(experiment: &Experiment, corpora: &[Named], asked: &[String]) -> Result<()> {
    let all =
        lists(experiment, corpora, Features::new(FunctionWords::new()), 6, asked, &["Japanese"])?;
    let rows = all.iter().flat_map(|(label, lists)| {
        let row = move |((direction, findings), published): ((&str, &[Finding]), &str)| {
            [
                label.clone(),
                direction.into(),
                joined(findings),
                if label == "Japanese" { published } else { "-" }.into(),
            ]
        };
        lists.both().into_iter().zip(FUNCTION_WORDS).map(row)
    });
    experiment.publish(
        "paper2-table5",
        "Table 5: function words",
        &Table::new(["L1", "use", "words", "published"]).rows(rows),
    )
}
