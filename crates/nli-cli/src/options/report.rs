use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use nli::report::Page;
use nli::{Context, Corpus};

use crate::session::check_outputs;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// Write one HTML page that works offline
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Save the report's figures as SVG, and its tables as CSV, in a new or empty folder
    #[arg(long, value_name = "FOLDER")]
    figures: Option<PathBuf>,
    /// Quote no text or sentence, so that the result may be passed on where the corpus may not
    #[arg(long)]
    pub no_quotes: bool,
}

impl ReportOptions {
    pub fn is_wanted(&self) -> bool {
        self.report.is_some() || self.figures.is_some()
    }

    /// Fails before any work is done if the report or another output cannot be written, or would replace an input.
    pub fn check(&self, other: Option<&Path>, inputs: &[&Path]) -> Result<()> {
        check_outputs(&[self.report.as_deref(), other], inputs)?;
        let Some(folder) = &self.figures else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| nli::Error::io(folder, error))?;
        ensure!(
            folder.read_dir()?.next().is_none(),
            "{} is not empty; name a new folder",
            folder.display()
        );
        Ok(nli::core::check_writable(folder.join("figure"))?)
    }

    pub fn page(
        &self,
        title: String,
        corpora: &[(String, Corpus)],
        context: &Context,
    ) -> Result<Page> {
        let mut page = Page::new(title, !self.no_quotes).fact("seed", context.seed());
        for (name, corpus) in corpora {
            page = page.fact(
                format!("data: {name}"),
                format!("{} texts, hash {}", corpus.len(), corpus.view().digest(context)?),
            );
        }
        Ok(page)
    }

    pub fn write(&self, page: Page, context: &Context) -> Result<()> {
        let page = page.warnings(context.warnings());
        self.report.iter().try_for_each(|path| page.write(path))?;
        Ok(self.figures.iter().try_for_each(|folder| page.write_figures(folder))?)
    }
}
