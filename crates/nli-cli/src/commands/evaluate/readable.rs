//! An evaluation for a terminal.

use nli::eval::{Interval, Report};

use crate::terminal::{classes, figure, safe, table};

pub(super) fn readable(recipe: &str, report: &Report) -> String {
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
    let parts = report.accuracy_by.iter().filter(|(field, _)| {
        *field == "corpus" || report.protocol.contains(&format!("each {field}"))
    });
    sections.extend(parts.map(|(field, shares)| {
        table(
            &[field.as_str(), "accuracy", "texts"],
            1..3,
            shares.iter().map(|share| {
                vec![share.name.clone(), figure(share.accuracy), share.documents.to_string()]
            }),
        )
    }));
    if !report.choices.is_empty() {
        sections.push(table(
            &["fold", "chosen"],
            [],
            report.choices.iter().map(|choice| vec![choice.fold.clone(), choice.chosen.clone()]),
        ));
    }
    sections.join("\n")
}

/// A name, a figure and a remark for each line.
fn headline(report: &Report) -> Vec<Vec<String>> {
    let line = |name: &str, value: f64, remark: String| vec![name.into(), figure(value), remark];
    let interval =
        |interval: Interval| format!("95% interval {:.3} to {:.3}", interval.low, interval.high);
    let (baselines, accuracy) = (&report.baselines, interval(report.accuracy_interval));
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
        report.by_piece.as_ref().map(|by| {
            line("accuracy by piece", by.accuracy, format!("{} pieces of the texts", by.pieces))
        }),
        report
            .by_author
            .as_ref()
            .map(|by| line("accuracy by author", by.accuracy, format!("{} verdicts", by.authors))),
        Some(line(
            "declined",
            report.declined,
            "share that `nli identify` would not answer".into(),
        )),
    ];
    lines.into_iter().flatten().collect()
}
