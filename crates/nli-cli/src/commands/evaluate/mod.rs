mod readable;
mod study;

use std::path::{Path, PathBuf};

use anyhow::Result;
use nli::core::write_atomically;
use nli::eval::{Evaluation, Evaluator, Report};
use nli::explain::Explainer;
use nli::{Corpus, Recipe};
use serde::Serialize;

use self::readable::readable;
use self::study::{Findings, StudyOptions};
use crate::options::{
    CorpusOptions, MethodOptions, PolicyOptions, ProtocolOptions, ReportOptions, RunOptions,
    names_of,
};
use crate::session::{Session, json_lines};

/// What the report's browser lists, in any language.
const BROWSED: [&str; 2] = ["word:1-2", "function:1"];

#[derive(Debug, clap::Args)]
pub struct Evaluate {
    /// A table, a folder with a subfolder for each first language, a zip archive or a published corpus
    corpus: PathBuf,
    /// A built-in recipe (`nli recipe` lists them) or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    recipe: PathBuf,

    /// Write each test text's answer, true label and fold as JSON Lines
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
    #[command(flatten)]
    study: StudyOptions,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    page: ReportOptions,
    #[command(flatten)]
    pub running: RunOptions,
    #[command(flatten)]
    reading: CorpusOptions,
}

#[derive(Serialize)]
struct Named<'a> {
    recipe: &'a str,
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    findings: &'a Findings,
}

impl Evaluate {
    pub fn run(&self, session: &Session) -> Result<()> {
        let (recipe, name) =
            (self.method.recipe(&self.recipe, &session.context)?, &*self.recipe.to_string_lossy());
        let inputs: Vec<&Path> = [&*self.corpus, &self.recipe]
            .into_iter()
            .chain(self.protocol.files())
            .chain(self.reading.files())
            .collect();
        self.page.check(self.predictions.as_deref(), &inputs)?;

        let corpus = self.reading.read_labelled(&self.corpus, self.protocol.border(), session)?;
        let protocol = self.protocol.protocol(&self.corpus, &self.reading, session)?;
        let study = self.study.plan(
            &recipe,
            &corpus,
            &Evaluator::new(protocol.clone()).policy(self.policy.policy()),
            &session.context,
        )?;
        if !self.running.spread(|| Ok(study.jobs(name)), &inputs, session)? {
            return Ok(());
        }
        let (evaluation, findings) = study.run(&corpus, &protocol)?;
        if let Some(path) = &self.predictions {
            write_atomically(path, |out| json_lines(out, &evaluation.predictions))?;
        }
        if self.page.is_wanted() {
            self.write_page(&recipe, corpus, &evaluation, &findings, session)?;
        }
        let report = &evaluation.report;
        session.print([Named { recipe: name, report, findings: &findings }], || {
            findings
                .tables(report)
                .iter()
                .fold(readable(name, report), |text, (.., table)| text + "\n" + &table.text())
        })
    }

    fn write_page(
        &self,
        recipe: &Recipe,
        corpus: Corpus,
        evaluation: &Evaluation,
        findings: &Findings,
        session: &Session,
    ) -> Result<()> {
        let (name, context) = (names_of([&self.corpus]).concat(), &session.context);
        let explanation =
            Explainer::new(super::features(&BROWSED)?).run(&corpus, &context.apart())?;
        let page = self.page.page(
            format!("{} on {name}", self.recipe.display()),
            &[(name, corpus)],
            context,
        )?;
        let page = page
            .fact("protocol", &evaluation.report.protocol)
            .fact("recipe", recipe.to_toml()?)
            .evaluation(evaluation)?;
        let page = findings
            .tables(&evaluation.report)
            .iter()
            .fold(page, |page, (name, heading, table)| page.table(name, heading, table));
        self.page.write(page.explanation(&explanation), context)
    }
}
