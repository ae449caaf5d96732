use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use nli::eval::Confusion;
use nli::verdict::Verdict;
use nli::{Corpus, Document, Identifier};
use serde::Serialize;

use crate::options::{CorpusOptions, DeviceOptions, PolicyOptions};
use crate::session::Session;
use crate::terminal::{self, figure, table};

const RUNNERS_UP: usize = 2;

#[derive(Debug, clap::Args)]
pub struct Identify {
    /// A file written by `nli train`
    model: PathBuf,
    /// Text files (one document each), corpora with or without labels, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Give one verdict from all the texts of each author
    #[arg(long)]
    by_author: bool,
    /// Give one verdict from all the texts, as one person's
    #[arg(long, conflicts_with = "by_author")]
    same_author: bool,
    /// Answer even for a text that the model would decline; the reason is still shown
    #[arg(long)]
    always_answer: bool,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    reading: CorpusOptions,
}

/// How the model did on its training texts, with their authors held out.
#[derive(Serialize)]
struct HeldOut<'a> {
    accuracy: f64,
    /// The true labels of the texts that got this line's answer.
    truth_of_this_answer: Option<BTreeMap<&'a str, usize>>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_out: Option<HeldOut<'a>>,
}

impl Identify {
    pub fn run(&self, session: &Session) -> Result<()> {
        let policy = self.policy.policy().always_answer(self.always_answer);
        let identifier = Identifier::load_with(&self.model, &crate::bert::registry(&self.device)?)?
            .with_policy(policy)?;
        let (corpus, unread) = self.read(session)?;
        let verdicts = match self.by_author || self.same_author {
            true => identifier.identify_authors(&corpus, &session.context)?,
            false => identifier.identify_all(&corpus, &session.context)?,
        };
        let held_out = identifier.held_out().map(|confusion| (confusion.accuracy(), confusion));
        let lines = verdicts.iter().map(|verdict| {
            let held_out = held_out.as_ref().map(|(accuracy, confusion)| HeldOut {
                accuracy: *accuracy,
                truth_of_this_answer: verdict.l1.as_ref().map(|l1| truths(confusion, l1)),
            });
            Line { verdict, held_out }
        });
        session.print(lines, || {
            let record = held_out.as_ref().map(|(_, confusion)| track_record(confusion, &verdicts));
            format!("{}\n{}", answers(&verdicts), record.unwrap_or_default())
        })?;
        ensure!(
            unread == 0,
            "{unread} of the {} inputs could not be read, and have no answer",
            self.inputs.len()
        );
        Ok(())
    }

    /// All the inputs as one corpus, and how many of them could not be read.
    fn read(&self, session: &Session) -> Result<(Corpus, usize)> {
        let (mut documents, mut unread) = (Vec::new(), 0);
        for input in &self.inputs {
            let corpus = match self.reading.read(input) {
                Err(error) if self.inputs.len() > 1 => {
                    terminal::note("error", &error.to_string());
                    unread += 1;
                    continue;
                }
                corpus => corpus?,
            };
            corpus.warnings().iter().for_each(|warning| session.context.warn(warning));
            let (view, mut records) = (corpus.view(), corpus.records().iter().cloned());
            for batch in view.text_batches() {
                documents.extend(
                    batch?
                        .into_iter()
                        .zip(&mut records)
                        .map(|(text, record)| Document::from_parts(record, text)),
                );
            }
        }
        let credit = |document: Document| {
            if self.same_author { document.author("all texts") } else { document }
        };
        Ok((self.reading.joined(documents.into_iter().map(credit).collect())?, unread))
    }
}

fn truths<'a>(confusion: &'a Confusion, answer: &str) -> BTreeMap<&'a str, usize> {
    let column = confusion.labels().index(answer);
    let counts = confusion.counts().iter().map(|row| column.map_or(0, |column| row[column]));
    confusion.labels().iter().zip(counts).filter(|(_, count)| *count > 0).collect()
}

fn answers(verdicts: &[Verdict]) -> String {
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
    table(&header, [], verdicts.iter().map(row))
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
fn track_record(confusion: &Confusion, verdicts: &[Verdict]) -> String {
    let given = confusion
        .labels()
        .iter()
        .filter(|&l1| verdicts.iter().any(|verdict| verdict.l1.as_deref() == Some(l1)));
    let rows: Vec<_> = given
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
