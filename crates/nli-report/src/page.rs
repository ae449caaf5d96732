use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use nli_core::{Error, Result, escape, write_atomically};

use crate::{Figure, Table};

/// Nothing may be fetched, whatever a text holds.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// One self-contained HTML report. Its figures and tables can also be saved as files.
#[derive(Clone, Debug)]
#[must_use]
pub struct Page {
    title: String,
    pub(crate) quotes: bool,
    /// Each section's anchor, heading and contents.
    sections: Vec<(&'static str, &'static str, String)>,
    facts: Vec<(String, String)>,
    warnings: Vec<String>,
    files: Vec<(String, String)>,
}

impl Page {
    /// An empty report. With `quotes` it shows texts and sentences of the corpus, and says so.
    pub fn new(title: impl Into<String>, quotes: bool) -> Self {
        let facts = vec![("nli version".to_owned(), env!("CARGO_PKG_VERSION").to_owned())];
        Self {
            title: title.into(),
            quotes,
            sections: Vec::new(),
            facts,
            warnings: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Records how the result was made: its seed, the hash of its data, or its recipe on many lines.
    pub fn fact(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.facts.push((name.into(), value.to_string()));
        self
    }

    /// Adds what the reader should know before trusting the result.
    pub fn warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// Adds a section that is one table. `name` is its anchor, and the name of its CSV file.
    pub fn table(mut self, name: &'static str, heading: &'static str, table: &Table) -> Self {
        let contents = self.kept_table(name, table);
        self.section(name, heading, contents)
    }

    pub(crate) fn section(
        mut self,
        anchor: &'static str,
        heading: &'static str,
        contents: Markup,
    ) -> Self {
        self.sections.push((anchor, heading, contents.into_string()));
        self
    }

    pub(crate) fn keep(&mut self, file: String, contents: String) {
        self.files.push((file, contents));
    }

    pub(crate) fn kept_table(&mut self, name: &str, table: &Table) -> Markup {
        self.keep(format!("{name}.csv"), table.csv());
        table.html()
    }

    pub(crate) fn kept_figure(&mut self, name: &str, caption: &str, figure: &Figure) -> Markup {
        self.keep(format!("{name}.svg"), figure.svg().to_owned());
        html! { figure { (figure.html()) figcaption { (caption) " " button.save data-file=(format!("{name}.svg")) { "Save as SVG" } } } }
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let page = html! { (DOCTYPE) html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (escape::line(&self.title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (escape::line(&self.title)) }
                    nav { @for (anchor, heading, _) in &self.sections { a href=(format!("#{anchor}")) { (heading) } } a href="#method" { "Method" } }
                    @if self.quotes {
                        p.notice { "This report quotes the corpus, whose licence may forbid passing it on. " code { "--no-quotes" } " makes one that does not." }
                    } @else {
                        p.notice { "This report has no text or sentence of the corpus." }
                    }
                    @if !self.warnings.is_empty() {
                        details.warnings open[self.warnings.len() <= 3] {
                            summary { (self.warnings.len()) " warning(s)" }
                            ul { @for warning in &self.warnings { li { (escape::line(warning)) } } }
                        }
                    }
                }
                main {
                    @for (anchor, heading, contents) in &self.sections { section id=(anchor) { h2 { (heading) } (PreEscaped(contents)) } }
                    section #method { h2 { "Method" } dl { @for (name, value) in &self.facts {
                        dt { (escape::line(name)) }
                        dd { @if value.contains('\n') { details { summary { "Show" } pre { (escape::lines(value)) } } } @else { (escape::line(value)) } }
                    } } }
                }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        } };
        page.into_string()
    }

    /// Writes the page.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, |file| file.write_all(self.html().as_bytes()))
    }

    /// Writes each figure as SVG and each table as CSV into a folder, which is made if need be.
    pub fn write_figures(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
        self.files.iter().try_for_each(|(name, contents)| {
            write_atomically(folder.join(name), |file| file.write_all(contents.as_bytes()))
        })
    }
}
