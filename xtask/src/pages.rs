//! Tables that are written into the docs, between `<!-- NAME -->` and `<!-- end -->`.

use anyhow::{Context, Result};

pub fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let rows = rows.iter().map(|row| row.join(" | "));
    let lines = [header.join(" | "), vec!["---"; header.len()].join(" | ")].into_iter().chain(rows);
    lines.map(|line| format!("| {line} |\n")).collect()
}

/// The page with other contents in its named section.
pub fn splice(page: &str, name: &str, contents: &str) -> Result<String> {
    let (start, end) = (format!("<!-- {name} -->\n"), "<!-- end -->");
    let parts =
        page.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = parts.with_context(|| format!("the page has no section {name}"))?;
    Ok(format!("{before}{start}{contents}{end}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_section_changes() {
        let page = "<!-- a -->\nold\n<!-- end -->\n<!-- b -->\nold\n<!-- end -->\nrest";
        let new = splice(page, "b", &table(&["x"], &[vec!["1".into()]])).unwrap();
        assert_eq!(
            new,
            "<!-- a -->\nold\n<!-- end -->\n<!-- b -->\n| x |\n| --- |\n| 1 |\n<!-- end -->\nrest"
        );
        assert!(splice(page, "c", "").is_err());
    }
}
