//! The sections of an evaluation.

use std::collections::BTreeMap;

use maud::{Markup, html};
use nli_core::{Result, escape};
use nli_eval::{Evaluation, Interval, Report};

use crate::{Figure, Page, Table};

/// The bytes of text that all cells may quote together, and that one text may have.
const QUOTED_BYTES: usize = 6 << 20;
const TEXT_BYTES: usize = 6000;
const TEXTS_IN_A_CELL: usize = 30;

fn headline(report: &Report) -> Markup {
    let range =
        |interval: Interval| format!("95% interval {:.3} to {:.3}", interval.low, interval.high);
    let cards = [
        Some(("Accuracy", report.accuracy, range(report.accuracy_interval))),
        Some(("Macro-F1", report.macro_f1, range(report.macro_f1_interval))),
        Some((
            "Always the largest",
            report.baselines.majority,
            format!("a random guess {:.3}", report.baselines.random),
        )),
        report.log_loss.map(|loss| {
            ("Log-loss", loss, format!("label frequencies alone {:.3}", report.baselines.log_loss))
        }),
        report.calibration_error.map(|error| ("Calibration error", error, "over ten bins".into())),
    ];
    html! {
        p { (report.documents) " texts, " (report.per_class.len()) " first languages: " (escape::line(&report.protocol)) "." }
        div.cards { @for (name, value, remark) in cards.into_iter().flatten() { div { span { (name) } strong { (format!("{value:.3}")) } small { (remark) } } } }
    }
}

impl Table {
    /// The precision, recall and F1 of each label.
    pub fn of_classes(confusion: &nli_eval::Confusion) -> Self {
        let rows = confusion.per_class().into_iter().map(|(label, class)| {
            [label]
                .into_iter()
                .chain(
                    [class.precision, class.recall, class.f1].map(|figure| format!("{figure:.3}")),
                )
                .chain([class.support.to_string()])
        });
        Self::new(["L1", "precision", "recall", "F1", "texts"]).numbers(1..5).rows(rows)
    }
}

impl Page {
    /// Adds the figures of an evaluation, and a confusion matrix whose cells open their texts.
    pub fn evaluation(mut self, evaluation: &Evaluation) -> Result<Self> {
        let report = &evaluation.report;
        let classes = self.kept_table("classes", &Table::of_classes(&report.confusion));
        let confusion = self.kept_figure(
            "confusion",
            "Choose a cell to see its texts.",
            &Figure::confusion(&report.confusion),
        );
        let confusion = html! { div.row { (confusion) (classes) } div #texts aria-live="polite" {} (self.cells(evaluation)?) };

        let members = report.members.iter().map(|member| (member.name.clone(), member.accuracy));
        let whole = [
            ("whole system", Some(report.accuracy)),
            ("oracle: any member right", report.oracle),
            ("always the largest", Some(report.baselines.majority)),
            ("random", Some(report.baselines.random)),
        ];
        let bars = Vec::from_iter(
            members
                .chain(
                    whole.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))),
                )
                .map(|(name, value)| (name, vec![Some(value)])),
        );
        let mut figures = vec![self.kept_figure(
            "members",
            "Accuracy beside the baselines.",
            &Figure::bars("Members and baselines", &[""], &bars),
        )];
        if !report.reliability.is_empty() {
            figures.push(self.kept_figure(
                "reliability",
                "Honest probabilities lie on the diagonal.",
                &Figure::reliability(&report.reliability),
            ));
        }
        for (field, shares) in &report.accuracy_by {
            let bars = Vec::from_iter(shares.iter().map(|share| {
                (format!("({}) {}", share.documents, share.name), vec![Some(share.accuracy)])
            }));
            let title = format!("Accuracy by {field}");
            figures.push(self.kept_figure(
                &format!("by-{field}"),
                &format!("{title}, with the number of texts."),
                &Figure::bars(&title, &[""], &bars),
            ));
        }
        Ok(self
            .section("result", "Result", headline(report))
            .section("confusion", "What is taken for what", confusion)
            .section(
                "where",
                "Where it is right",
                html! { div.row { @for figure in figures { (figure) } } },
            ))
    }

    /// What each cell opens: its most confident answers.
    fn cells(&self, evaluation: &Evaluation) -> Result<Markup> {
        let (labels, predictions, mut cells) = (
            evaluation.report.confusion.labels(),
            &evaluation.predictions,
            BTreeMap::<_, Vec<usize>>::new(),
        );
        for (row, prediction) in predictions.iter().enumerate() {
            let cell = labels
                .index(&prediction.gold)
                .zip(prediction.verdict.l1.as_ref().and_then(|l1| labels.index(l1)));
            cell.into_iter().for_each(|cell| cells.entry(cell).or_default().push(row));
        }
        let (each, mut templates) = (QUOTED_BYTES / cells.len().max(1), Vec::new());
        for ((gold, answer), mut rows) in cells {
            let probability = |row: usize| predictions[row].verdict.probability();
            rows.sort_by(|&a, &b| {
                probability(b).unwrap_or(0.0).total_cmp(&probability(a).unwrap_or(0.0))
            });
            let first = evaluation.texts.select(&rows[..rows.len().min(TEXTS_IN_A_CELL)]);
            let (texts, mut room) = (first.texts()?, each);
            let fitting = texts.iter().map_while(|text| {
                let shown =
                    (room > 0).then(|| &text[..text.floor_char_boundary(TEXT_BYTES.min(each))])?;
                room = room.saturating_sub(shown.len() + 200);
                Some((shown, shown.len() < text.len()))
            });
            let shown = Vec::from_iter(fitting.zip(&rows));
            templates.push(html! { template id=(format!("cell-{gold}-{answer}")) {
                h3 { (escape::line(&format!("{} taken for {}: {} of {} texts", labels.names()[gold], labels.names()[answer], shown.len(), rows.len()))) }
                @for ((text, is_cut), &row) in shown { article {
                    small { (escape::line(&predictions[row].verdict.id)) @if let Some(p) = probability(row) { (format!(", probability {p:.3}")) } }
                    @if self.quotes { p.text { (escape::lines(text)) @if is_cut { " …" } } }
                } }
            } });
        }
        Ok(html! { @for template in templates { (template) } })
    }
}
