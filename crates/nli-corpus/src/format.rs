use std::path::Path;
use std::str::FromStr;

use nli_core::{Error, Place, Result};

/// The layout of a corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One JSON object a line.
    JsonLines,
    /// A table with a header, whose cells are parted by commas, semicolons, tabs or bars.
    Csv,
    /// A table with a header, whose cells are parted by tabs.
    Tsv,
    /// Text files, in one subfolder for each label.
    Folder,
    /// One document with no label.
    Text,
}

impl Format {
    /// The format that a path shows. A final `.gz` is looked past.
    pub fn of_path(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder);
        }
        let inner = if is_gzipped(path) { path.with_extension("") } else { path.to_owned() };
        let advice = match extension(&inner).as_str() {
            "jsonl" | "ndjson" | "json" => return Ok(Self::JsonLines),
            "csv" => return Ok(Self::Csv),
            "tsv" | "tab" => return Ok(Self::Tsv),
            "xlsx" | "xls" | "ods" => "this is a workbook; save the sheet as CSV (UTF-8)",
            "docx" | "doc" | "odt" | "rtf" | "pdf" => "this is not plain text; save it as .txt",
            "zip" | "tar" | "tgz" | "7z" | "bz2" | "xz" | "zst" => "this is an archive; unpack it",
            _ => return Ok(Self::Text),
        };
        Err(Error::input(Place::file(path), advice))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "jsonl" => Ok(Self::JsonLines),
            "csv" => Ok(Self::Csv),
            "tsv" => Ok(Self::Tsv),
            "folder" => Ok(Self::Folder),
            "text" => Ok(Self::Text),
            _ => Err(Error::setting("", "choose one of jsonl, csv, tsv, folder, text")),
        }
    }
}

pub(crate) fn is_gzipped(path: &Path) -> bool {
    extension(path) == "gz"
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
