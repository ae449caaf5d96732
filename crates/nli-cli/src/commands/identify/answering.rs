//! Each batch's answers, to standard output and to whatever else was asked for.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use nli::core::Evidence;
use nli::eval::Confusion;
use nli::report::Identified;
use nli::verdict::Verdict;
use nli::{Corpus, Explained, Identifier};
use serde::Serialize;

use super::sheet::Sheet;
use super::{Identify, readable};
use crate::bert::{self, Attend};
use crate::session::Session;

const MOST_REPORTED: usize = 500;

/// How the model did on its training texts, with their authors held out.
#[derive(Serialize)]
struct HeldOut<'a> {
    accuracy: f64,
    /// The true labels of the texts that got this line's answer.
    truth_of_this_answer: Option<BTreeMap<&'a str, usize>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Plain(Verdict),
    Explained(Explained),
}

#[derive(Serialize)]
struct Head {
    layer: usize,
    head: usize,
    weights: Vec<Evidence>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    answer: &'a Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_out: Option<HeldOut<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attention: Vec<Head>,
}

impl Answer {
    fn verdict(&self) -> &Verdict {
        match self {
            Self::Plain(verdict) | Self::Explained(Explained { verdict, .. }) => verdict,
        }
    }

    /// The evidence for the answer and for the runner-up, each under a title.
    fn evidence(&self) -> Vec<(String, &[Evidence])> {
        let Self::Explained(own) = self else { return Vec::new() };
        let both = [(&own.verdict.l1, &own.evidence), (&own.runner_up, &own.runner_up_evidence)];
        both.into_iter()
            .filter_map(|(label, evidence)| {
                Some((format!("evidence for {}", label.as_ref()?), &evidence[..]))
            })
            .collect()
    }
}

pub struct Answering<'a> {
    command: &'a Identify,
    identifier: &'a Identifier,
    session: &'a Session,
    held_out: Option<(f64, Confusion)>,
    attend: Option<Attend>,
    sheet: Option<Sheet<'a>>,
    given: BTreeSet<String>,
    reported: Vec<Identified>,
    /// The batches that the report has texts of.
    batches: Vec<Corpus>,
}

impl<'a> Answering<'a> {
    pub fn new(
        command: &'a Identify,
        identifier: &'a Identifier,
        sheet: Option<Sheet<'a>>,
        session: &'a Session,
    ) -> Result<Self> {
        let attend =
            command.attention.then(|| bert::attention(identifier, &command.device)).transpose()?;
        if attend.is_some() && !session.is_json() && !command.page.is_wanted() {
            session
                .context
                .warn("attention is too much for a terminal; add --report FILE or --json");
        }
        let held_out = identifier.held_out().map(|confusion| (confusion.accuracy(), confusion));
        Ok(Self {
            command,
            identifier,
            session,
            held_out,
            attend,
            sheet,
            given: BTreeSet::new(),
            reported: Vec::new(),
            batches: Vec::new(),
        })
    }

    fn answers(&self, batch: &Corpus) -> Result<Vec<Answer>> {
        let (identifier, context) = (self.identifier, &self.session.context);
        Ok(match (self.command.explain, self.command.is_by_author()) {
            (true, _) => {
                identifier.explain(batch, context)?.into_iter().map(Answer::Explained).collect()
            }
            (_, true) => identifier
                .identify_authors(batch, context)?
                .into_iter()
                .map(Answer::Plain)
                .collect(),
            _ => identifier.identify_all(batch, context)?.into_iter().map(Answer::Plain).collect(),
        })
    }

    pub fn take(&mut self, batch: &Corpus) -> Result<()> {
        let (answers, view, context) = (self.answers(batch)?, batch.view(), &self.session.context);
        let (verdicts, texts) = (
            Vec::from_iter(answers.iter().map(Answer::verdict)),
            if self.command.is_by_author() { Vec::new() } else { view.texts()? },
        );
        let (text, mut lines) = (|row: usize| texts.get(row).map_or("", |text| text), Vec::new());
        for (row, answer) in answers.iter().enumerate() {
            let layers = self
                .attend
                .as_ref()
                .map(|attend| attend(text(row)))
                .transpose()?
                .unwrap_or_default();
            let heads = (1..).zip(layers).flat_map(|(layer, heads)| {
                (1..).zip(heads).map(move |(head, weights)| Head { layer, head, weights })
            });
            let held_out = self.held_out.as_ref().map(|(accuracy, confusion)| HeldOut {
                accuracy: *accuracy,
                truth_of_this_answer: answer
                    .verdict()
                    .l1
                    .as_ref()
                    .map(|l1| readable::truths(confusion, l1)),
            });
            lines.push(Line { answer, held_out, attention: heads.collect() });
        }

        if self.command.page.is_wanted() {
            let room = MOST_REPORTED - self.reported.len();
            self.reported.extend(
                lines.iter().enumerate().take(room).map(|(row, line)| line.identified(text(row))),
            );
            self.batches.extend((room > 0).then(|| batch.clone()));
            if lines.len() > room {
                context.warn(format!("the report shows the first {MOST_REPORTED} texts; --out or --json gives every answer"));
            }
        }
        self.sheet.iter_mut().try_for_each(|sheet| sheet.add(batch, &verdicts, context))?;
        self.given.extend(verdicts.iter().filter_map(|verdict| verdict.l1.clone()));
        let printed = self.session.print(&lines, || {
            let each = answers.iter().enumerate().flat_map(|(row, answer)| {
                answer.evidence().into_iter().map(move |(title, evidence)| {
                    readable::evidence(
                        &format!("{}: {title}", answer.verdict().id),
                        text(row),
                        evidence,
                    )
                })
            });
            readable::answers(&verdicts) + &String::from_iter(each)
        });
        self.unless_files_remain(printed)
    }

    /// A closed pipe does not stop the files that were asked for.
    fn unless_files_remain(&self, printed: Result<()>) -> Result<()> {
        let writes_files = self.sheet.is_some() || self.command.page.is_wanted();
        printed.or_else(|error| {
            if writes_files && crate::session::is_closed_pipe(&error) { Ok(()) } else { Err(error) }
        })
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some((_, confusion)) = &self.held_out {
            self.unless_files_remain(self.session.print([(); 0], || {
                format!("\n{}", readable::track_record(confusion, &self.given))
            }))?;
        }
        self.sheet.take().map(Sheet::finish).transpose()?;
        if !self.command.page.is_wanted() {
            return Ok(());
        }
        let (command, context) =
            (self.command, &self.session.context.clone().with_seed(self.identifier.seed()));
        let page = command.page.page(
            format!("Answers of {}", command.model.display()),
            &[("the first inputs".into(), Corpus::chain(self.batches))],
            context,
        )?;
        let page = self.held_out.iter().fold(page, |page, (accuracy, _)| {
            page.fact("accuracy on held-out authors", format!("{accuracy:.3}"))
        });
        command.page.write(
            page.fact("recipe", self.identifier.recipe_toml()).identified(&self.reported),
            context,
        )
    }
}

impl Line<'_> {
    fn identified(&self, text: &str) -> Identified {
        let evidence =
            self.answer.evidence().into_iter().map(|(title, evidence)| (title, evidence.to_vec()));
        let attention = self.attention.iter().map(|own| {
            (
                format!("attention of [CLS] in layer {}, head {}", own.layer, own.head),
                own.weights.clone(),
            )
        });
        evidence
            .chain(attention)
            .fold(Identified::new(self.answer.verdict().clone(), text), |all, (name, layer)| {
                all.layer(name, layer)
            })
    }
}
