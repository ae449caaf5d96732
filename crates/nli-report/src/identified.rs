//! Answers for new texts, with their evidence in colour.

use std::ops::Range;

use maud::{Markup, html};
use nli_core::{Evidence, escape};
use nli_verdict::Verdict;

use crate::{Figure, Page};

const LABELS_SHOWN: usize = 5;
/// Evidence below this share of a text's strongest is not coloured.
const FAINTEST: f64 = 0.15;

/// A text, its verdict, and the evidence for some labels.
#[derive(Clone, Debug)]
#[must_use]
pub struct Identified {
    verdict: Verdict,
    text: String,
    layers: Vec<(String, Vec<Evidence>)>,
}

impl Identified {
    /// A verdict on a text, with no evidence yet.
    pub fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        Self { verdict, text: text.into(), layers: Vec::new() }
    }

    /// Adds weights of spans under a name: the evidence for a label, or the attention of a head.
    pub fn layer(mut self, name: impl Into<String>, evidence: Vec<Evidence>) -> Self {
        self.layers.push((name.into(), evidence));
        self
    }

    /// A text cut into runs, each with its weight as a share of the strongest, or 0 if that is faint.
    pub fn shaded<'a>(text: &'a str, evidence: &[Evidence]) -> Vec<(&'a str, f64)> {
        let placed = || evidence.iter().filter(|one| !one.span.is_empty());
        let (strongest, mut runs, mut end) =
            (placed().map(|one| one.weight.abs()).fold(f64::MIN_POSITIVE, f64::max), Vec::new(), 0);
        for one in placed().filter(|one| one.weight.abs() >= FAINTEST * strongest) {
            let run = |span: Range<usize>| text.get(span);
            if let Some((plain, marked)) = run(end..one.span.start).zip(run(one.span.clone())) {
                runs.extend([(plain, 0.0), (marked, one.weight / strongest)]);
                end = one.span.end;
            }
        }
        runs.push((&text[end..], 0.0));
        runs
    }

    fn html(&self, quotes: bool) -> Markup {
        let verdict = &self.verdict;
        let mut bars = Vec::from_iter(
            verdict
                .probabilities
                .iter()
                .flatten()
                .map(|(label, &p)| (label.clone(), vec![Some(p)])),
        );
        bars.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap_or(std::cmp::Ordering::Equal));
        bars.truncate(LABELS_SHOWN);
        html! { article.identified {
            h3 { (escape::line(&verdict.id)) ": " (verdict.l1.as_deref().map_or("no answer".into(), escape::line)) }
            @if let Some(reason) = &verdict.reason { p.notice { (escape::line(&reason.to_string())) } }
            @if let Some(set) = &verdict.prediction_set { p { "Cannot be ruled out: " (escape::line(&set.join(", "))) } }
            @if !bars.is_empty() { (Figure::bars("Probabilities", &[""], &bars).html()) }
            @if quotes && self.layers.is_empty() { p.text { (escape::lines(&self.text)) } }
            @if quotes && !self.layers.is_empty() {
                p { select.layers aria-label="Evidence" { @for (name, _) in &self.layers { option { (escape::line(name)) } } }
                    " " span.up style="--w:.7" { "for" } " " span.down style="--w:.7" { "against" } }
                @for (number, (_, evidence)) in self.layers.iter().enumerate() {
                    p.text.layer hidden[number > 0] { @for (run, weight) in Self::shaded(&self.text, evidence) {
                        @if weight == 0.0 { (escape::lines(run)) } @else {
                            span class=(if weight > 0.0 { "up" } else { "down" }) style=(format!("--w:{:.2}", weight.abs())) { (escape::lines(run)) }
                        }
                    } }
                }
            }
        } }
    }
}

impl Page {
    /// Adds the answers for some texts.
    pub fn identified(self, texts: &[Identified]) -> Self {
        let answers = html! {
            p { "A model chooses only among the first languages that it was trained on. Its answer is no ground for a decision about a person." }
            @for text in texts { (text.html(self.quotes)) }
        };
        self.section("answers", "Answers", answers)
    }
}
