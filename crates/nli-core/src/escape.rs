//! Users' text, made safe for whatever would act on it.

use std::borrow::Cow;

/// Control characters, and the marks that reorder the text after them.
fn acts(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn replaced(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut result = String::with_capacity(text.len());
    text.chars().for_each(|c| if acts(c) { result.push_str(&escape(c)) } else { result.push(c) });
    result
}

/// The text on one line, with whatever a terminal would act on spelt out.
pub fn line(text: &str) -> String {
    replaced(text, |character| character.escape_default().to_string())
}

/// As [`line()`], but tabs and line ends stay.
pub fn lines(text: &str) -> String {
    replaced(&text.replace("\r\n", "\n"), |c| {
        if matches!(c, '\t' | '\n') { c.into() } else { c.escape_default().to_string() }
    })
}

/// The same JSON, with whatever a terminal would act on as an escape.
pub fn json(json: &str) -> String {
    replaced(json, |character| format!("\\u{:04x}", u32::from(character)))
}

/// A cell of CSV, with a `'` before anything that a spreadsheet would take for a formula.
pub fn cell(text: &str) -> Cow<'_, str> {
    let is_plain = text == "-" || text.starts_with('-') && text.parse().is_ok_and(f64::is_finite);
    match text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
        && !is_plain
    {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}

/// The text as LaTeX that prints it.
pub fn latex(text: &str) -> String {
    let mut result = String::new();
    for character in line(text).chars() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => result.extend(['\\', character]),
            '\\' => result.push_str("\\textbackslash{}"),
            '~' => result.push_str("\\textasciitilde{}"),
            '^' => result.push_str("\\textasciicircum{}"),
            '<' => result.push_str("\\textless{}"),
            '>' => result.push_str("\\textgreater{}"),
            '|' => result.push_str("\\textbar{}"),
            // After the end of a row, these would be its arguments.
            '[' | '*' => result.extend(['{', character, '}']),
            _ => result.push(character),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_left_to_act() {
        assert_eq!(line("a\u{1b}[2J\n"), "a\\u{1b}[2J\\n");
        assert_eq!(
            [cell("=1+1"), cell(" @x"), cell("-1.5"), cell("-1+1"), cell("-")],
            ["'=1+1", "' @x", "-1.5", "'-1+1", "-"]
        );
        assert_eq!(latex("\\input{x} 5%"), "\\textbackslash{}input\\{x\\} 5\\%");
    }
}
