use std::path::PathBuf;

use anyhow::Result;
use nli::core::write_atomically;
use nli::eval::{Evaluator, Interval, Report};
use serde::Serialize;

use crate::options::{CorpusOptions, MethodOptions, PolicyOptions, ProtocolOptions};
use crate::session::{Session, check_output, json_lines};
use crate::terminal::{classes, figure, safe, table};

#[derive(Debug, clap::Args)]
pub struct Evaluate {
    /// A JSON Lines, CSV or TSV file, or a folder with one subfolder for each first language
    corpus: PathBuf,
    /// Write each test text's answer, true label and fold as JSON Lines
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    pub method: MethodOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
    #[command(flatten)]
    policy: PolicyOptions,
    #[command(flatten)]
    reading: CorpusOptions,
}

#[derive(Serialize)]
struct Named<'a> {
    recipe: &'a str,
    #[serde(flatten)]
    report: &'a Report,
}

impl Evaluate {
    pub fn run(&self, session: &Session) -> Result<()> {
        let recipe = self.method.recipe(&session.context)?;
        if let Some(path) = &self.predictions {
            let inputs = [&self.corpus, &self.method.recipe].into_iter().chain(&self.protocol.test);
            check_output(path, inputs.map(PathBuf::as_path).chain(self.reading.files()))?;
        }
        let corpus = self.reading.read_labelled(&self.corpus, session)?;
        let evaluator = Evaluator::new(self.protocol.protocol(&self.reading, session)?);
        let evaluation =
            evaluator.policy(self.policy.policy()).run(&recipe, &corpus, &session.context)?;
        if let Some(path) = &self.predictions {
            write_atomically(path, |out| json_lines(out, &evaluation.predictions))?;
        }
        let (recipe, report) = (&*self.method.recipe.to_string_lossy(), &evaluation.report);
        session.print([Named { recipe, report }], || readable(recipe, report))
    }
}

fn readable(recipe: &str, report: &Report) -> String {
    let (documents, labels) = (report.documents, report.per_class.len());
    let mut sections = vec![
        format!(
            "recipe: {}, seed {}\nprotocol: {}\ntested on {documents} texts, {labels} first languages\n",
            safe(recipe),
            report.seed,
            safe(&report.protocol)
        ),
        table(&[""; 0], [1], headline(report)),
        classes(&report.confusion),
    ];
    if let Some(oracle) = report.oracle {
        let members =
            report.members.iter().map(|member| vec![member.name.clone(), figure(member.accuracy)]);
        let oracle = vec!["oracle (any member right)".into(), figure(oracle)];
        sections.push(table(&["member", "accuracy"], [1], members.chain([oracle])));
    }
    sections.join("\n")
}

/// A name, a figure and a remark for each line.
fn headline(report: &Report) -> Vec<Vec<String>> {
    let line = |name: &str, value: f64, remark: String| vec![name.into(), figure(value), remark];
    let interval =
        |interval: Interval| format!("95% interval {:.3} to {:.3}", interval.low, interval.high);
    let (baselines, accuracy) = (report.baselines, interval(report.accuracy_interval));
    let beside =
        format!("{accuracy}; majority {:.3}, random {:.3}", baselines.majority, baselines.random);
    let lines = [
        Some(line("accuracy", report.accuracy, beside)),
        Some(line("macro-F1", report.macro_f1, interval(report.macro_f1_interval))),
        report.log_loss.map(|loss| {
            line("log-loss", loss, format!("label frequencies alone {:.3}", baselines.log_loss))
        }),
        report.calibration_error.map(|error| line("calibration error", error, String::new())),
        report.prediction_sets.as_ref().map(|sets| {
            line(
                "set coverage",
                sets.coverage,
                format!("{:.2} first languages in a set", sets.mean_size),
            )
        }),
        report.by_piece.map(|by| {
            line("accuracy by piece", by.accuracy, format!("{} pieces of the texts", by.pieces))
        }),
        report
            .by_author
            .map(|by| line("accuracy by author", by.accuracy, format!("{} verdicts", by.authors))),
        Some(line(
            "declined",
            report.declined,
            "share that `nli identify` would not answer".into(),
        )),
    ];
    lines.into_iter().flatten().collect()
}
