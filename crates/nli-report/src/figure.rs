use maud::{Markup, PreEscaped, html};
use nli_core::escape;
use nli_eval::{Confusion, Reliability};

/// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const COLOURS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const GRID: &str = "#d8dde3";
const LONGEST_NAME: usize = 30;

/// A chart, as SVG with no script and no outside font.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figure(String);

fn shortened(name: &str) -> String {
    let name = escape::line(name);
    if name.chars().count() > LONGEST_NAME {
        name.chars().take(LONGEST_NAME - 1).chain(['…']).collect()
    } else {
        name
    }
}

/// Room for the longest of some names.
fn margin<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    let width = |name: &str| {
        shortened(name).chars().map(|c| if c < '\u{2e80}' { 7 } else { 12 }).sum::<usize>()
    };
    14 + names.map(width).max().unwrap_or(0)
}

impl Figure {
    fn new(title: &str, (width, height): (usize, usize), body: Markup) -> Self {
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}"))
                font-family="system-ui, sans-serif" font-size="12" fill="#1c2430" {
                title { (escape::line(title)) }
                rect width="100%" height="100%" fill="white" {}
                (body)
            }
        };
        Self(svg.into_string())
    }

    /// A group of bars from 0 to 1 for each name, with a bar for each series. Several series get a legend.
    pub fn bars(title: &str, series: &[&str], groups: &[(String, Vec<Option<f64>>)]) -> Self {
        const LENGTH: usize = 300;
        const BAR: usize = 16;
        let (left, step) =
            (margin(groups.iter().map(|(name, _)| name.as_str())), BAR * series.len().max(1) + 8);
        let top = if series.len() > 1 { 18 * series.len() + 8 } else { 6 };
        let (bottom, length) = (top + step * groups.len(), |value: f64| {
            (value.clamp(0.0, 1.0) * LENGTH as f64) as usize
        });
        Self::new(
            title,
            (left + LENGTH + 46, bottom + 22),
            html! {
                @for (number, name) in series.iter().enumerate().filter(|_| series.len() > 1) {
                    rect x=(left) y=(18 * number + 4) width="12" height="12" fill=(COLOURS[number % COLOURS.len()]) {}
                    text x=(left + 18) y=(18 * number + 14) { (shortened(name)) }
                }
                @for quarter in 0..=4 {
                    @let x = left + quarter * LENGTH / 4;
                    line x1=(x) x2=(x) y1=(top - 2) y2=(bottom) stroke=(GRID) {}
                    text x=(x) y=(bottom + 15) text-anchor="middle" fill="#5b6675" { (quarter as f64 / 4.0) }
                }
                @for (row, (name, values)) in groups.iter().enumerate() {
                    text x=(left - 8) y=(top + row * step + step / 2) text-anchor="end" { title { (escape::line(name)) } (shortened(name)) }
                    @for (number, value) in values.iter().enumerate().filter_map(|(number, value)| Some((number, (*value)?))) {
                        @let y = top + row * step + number * BAR;
                        rect x=(left) y=(y) width=(length(value)) height=(BAR - 2) fill=(COLOURS[number % COLOURS.len()]) {}
                        text x=(left + length(value) + 5) y=(y + 11) { (format!("{value:.3}")) }
                    }
                }
            },
        )
    }

    /// A heat map with a row for each true label, shaded by each answer's share of that row.
    pub fn confusion(confusion: &Confusion) -> Self {
        let (names, counts) = (confusion.labels().names(), confusion.counts());
        let digits = counts.iter().flatten().max().map_or(1, |most| most.to_string().len());
        let (left, side) = (
            margin(confusion.labels().iter()) + 18,
            (440 / names.len().max(1)).clamp(7 * digits.max(3) + 6, 64.max(7 * digits + 6)),
        );
        let (top, span) = (left * 3 / 4 + 16, side * names.len());
        Self::new(
            "Confusion matrix",
            (left + span + left / 2, top + span + 4),
            html! {
                text x=(left + span / 2) y="14" text-anchor="middle" fill="#5b6675" { "answer" }
                text transform=(format!("translate(14 {}) rotate(-90)", top + span / 2)) text-anchor="middle" fill="#5b6675" { "true first language" }
                rect x=(left) y=(top) width=(span) height=(span) fill="none" stroke=(GRID) {}
                @for (gold, (name, row)) in names.iter().zip(counts).enumerate() {
                    text x=(left - 8) y=(top + gold * side + side / 2 + 4) text-anchor="end" { (shortened(name)) }
                    text transform=(format!("translate({} {}) rotate(-45)", left + gold * side + side / 2, top - 6)) { (shortened(name)) }
                    @for (answer, &count) in row.iter().enumerate().filter(|(_, count)| **count > 0) {
                        @let (x, y, share) = (left + answer * side, top + gold * side, count as f64 / row.iter().sum::<usize>() as f64);
                        g.cell data-cell=(format!("{gold}-{answer}")) tabindex="0" {
                            title { (escape::line(&format!("{name} taken for {}: {count} ({:.0}%)", names[answer], 100.0 * share))) }
                            rect x=(x) y=(y) width=(side) height=(side) stroke="white" fill=(COLOURS[0]) fill-opacity=(format!("{:.2}", 0.04 + 0.96 * share.sqrt())) {}
                            text x=(x + side / 2) y=(y + side / 2 + 4) text-anchor="middle" fill=(if share > 0.45 { "white" } else { "#1c2430" }) { (count) }
                        }
                    }
                }
            },
        )
    }

    /// Accuracy against confidence. Honest probabilities lie on the diagonal.
    pub fn reliability(bins: &[Reliability]) -> Self {
        let point = |confidence: f64, accuracy: f64| {
            ((54.0 + 260.0 * confidence) as usize, (274.0 - 260.0 * accuracy) as usize)
        };
        let most = bins.iter().map(|bin| bin.documents).max().unwrap_or(1) as f64;
        Self::new(
            "Reliability diagram",
            (334, 316),
            html! {
                @for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
                    @let (x, y) = point(share, share);
                    path d=(format!("M54 {y}H314M{x} 14V274")) stroke=(GRID) {}
                    text x=(x) y="290" text-anchor="middle" fill="#5b6675" { (share) }
                    text x="48" y=(y + 4) text-anchor="end" fill="#5b6675" { (share) }
                }
                path d="M54 274L314 14" stroke="#5b6675" stroke-dasharray="4 4" {}
                text x="184" y="310" text-anchor="middle" { "probability of the answer" }
                text transform="translate(12 144) rotate(-90)" text-anchor="middle" { "share right" }
                @for bin in bins {
                    @let (x, y) = point(bin.confidence, bin.accuracy);
                    circle cx=(x) cy=(y) r=(format!("{:.1}", 2.5 + 8.0 * (bin.documents as f64 / most).sqrt())) fill=(COLOURS[0]) fill-opacity="0.8" {
                        title { (format!("{} answers: probability {:.2}, right {:.2}", bin.documents, bin.confidence, bin.accuracy)) }
                    }
                }
            },
        )
    }

    /// The contents of an `.svg` file.
    pub fn svg(&self) -> &str {
        &self.0
    }

    pub(crate) fn html(&self) -> Markup {
        PreEscaped(self.0.clone())
    }
}
