//! Text for people. Whatever came from a user's files goes through [`safe`].

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
use nli::eval::Confusion;

/// With more labels than this, a confusion matrix no longer fits a screen.
const MOST_MATRIX_LABELS: usize = 25;

/// Control characters, and the marks that reorder the text after them.
fn acts(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut result = String::with_capacity(text.len());
    text.chars().for_each(|c| if acts(c) { result.push_str(&escape(c)) } else { result.push(c) });
    result
}

/// The text, with whatever a terminal would act on spelt out.
pub fn safe(text: &str) -> String {
    escaped(text, |character| character.escape_default().to_string())
}

/// As [`safe`], for output of our own that has tabs and lines.
pub fn safe_lines(text: &str) -> String {
    escaped(
        text,
        |c| if matches!(c, '\t' | '\n') { c.into() } else { c.escape_default().to_string() },
    )
}

/// The same JSON, with whatever a terminal would act on as an escape.
pub fn safe_json(json: &str) -> String {
    escaped(json, |character| format!("\\u{:04x}", u32::from(character)))
}

/// Prints a line on standard error.
pub fn note(kind: &str, message: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{kind}: {}", safe(message));
}

/// Three decimals.
pub fn figure(value: f64) -> String {
    format!("{value:.3}")
}

/// Aligned columns, of which those in `numbers` are set to the right. Empty headings are no row.
pub fn table(
    header: &[impl AsRef<str>],
    numbers: impl IntoIterator<Item = usize>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header.iter().map(|cell| safe(cell.as_ref())));
    }
    for row in rows {
        table.add_row(row.iter().map(|cell| safe(cell)));
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    for number in numbers {
        table
            .column_mut(number)
            .into_iter()
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    }
    table.trim_fmt() + "\n"
}

/// Each label's figures, and what it was taken for.
pub fn classes(confusion: &Confusion) -> String {
    let names = confusion.labels().names();
    let figures = confusion.per_class().into_iter().map(|(label, class)| {
        vec![
            label,
            figure(class.precision),
            figure(class.recall),
            figure(class.f1),
            class.support.to_string(),
        ]
    });
    let figures = table(&["L1", "precision", "recall", "F1", "texts"], 1..5, figures);
    if names.len() > MOST_MATRIX_LABELS {
        return figures + "\n--json gives the confusion matrix.\n";
    }
    let header = std::iter::once("true \\ answer".to_owned())
        .chain((1..=names.len()).map(|n| n.to_string()));
    let rows =
        (1..).zip(names).zip(confusion.counts()).map(|((number, name), counts): ((u32, _), _)| {
            let cells =
                counts.iter().map(|&count| if count == 0 { ".".into() } else { count.to_string() });
            std::iter::once(format!("{number:>2} {name}")).chain(cells).collect()
        });
    format!("{figures}\n{}", table(&header.collect::<Vec<_>>(), 1..=names.len(), rows))
}
