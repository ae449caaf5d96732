//! A folder with one subfolder for each label, or with unlabelled texts alone.

use nli_core::{Document, Error, Result};

use crate::columns::{Columns, Role};
use crate::files::{File, Files};
use crate::sink::Sink;

pub(crate) fn read(files: &Files, columns: &Columns, sink: &mut Sink<'_>) -> Result<()> {
    let folder_is_author = columns.chosen(Role::Author) == Some("folder");
    let misplaced = |&role: &Role| {
        columns.chosen(role).is_some() && !(role == Role::Author && folder_is_author)
    };
    if let Some(role) = Role::ALL.into_iter().find(misplaced) {
        return Err(Error::input(
            files.place(),
            format!(
                "a folder has no columns, so leave out {}; with one subfolder for each author inside each \
             label's, give --author-column folder",
                role.flag()
            ),
        ));
    }
    let labelled = files.all.iter().any(|file| file.names.len() > 1 && is_text(file));
    let (texts, others): (Vec<_>, Vec<_>) =
        files.all.iter().partition(|file| is_text(file) && (file.names.len() > 1) == labelled);
    for file in &texts {
        let mut document =
            Document::new(files.text(file)?).place(file.place()).id(file.names.join("/"));
        if let [label, inner @ .., _] = &file.names[..] {
            document = document.l1(label);
            if let Some(folder) = inner.first() {
                document =
                    document.field(if folder_is_author { "author" } else { "folder" }, folder);
            }
        }
        sink.push(document)?;
    }
    let Some(example) = others.first() else { return Ok(()) };
    let passed_over = format!(
        "{} file(s) were not read, such as {}: only plain-text and .docx files count{}",
        others.len(),
        example.place(),
        if labelled { ", each inside a label's subfolder" } else { "" }
    );
    if texts.is_empty() {
        return Err(Error::input(
            files.place(),
            format!("{passed_over}; name a corpus file itself, or save the texts as .txt"),
        ));
    }
    sink.remark(passed_over);
    Ok(())
}

pub(crate) fn is_text(file: &File) -> bool {
    ["txt", "text", "md", "docx", ""].contains(&file.extension().as_str())
}
