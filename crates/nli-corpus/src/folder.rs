//! A folder with one subfolder for each label, or with unlabelled texts alone.

use std::fs;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use nli_core::{Corpus, Document, Error, Place, Result};

use crate::columns::{Columns, Role};
use crate::decode::read_file;
use crate::format::{Format, extension};
use crate::reader::tidy;

/// A link that leads back up the tree would otherwise never end.
const MAX_DEPTH: usize = 16;

pub(crate) fn read(root: &Path, encoding: &'static Encoding, columns: &Columns) -> Result<Corpus> {
    let folder_is_author = columns.chosen(Role::Author) == Some("folder");
    let misplaced = |&role: &Role| {
        columns.chosen(role).is_some() && !(role == Role::Author && folder_is_author)
    };
    if let Some(role) = Role::ALL.into_iter().find(misplaced) {
        let problem = format!(
            "a folder has no columns, so leave out {}; with one subfolder for each author inside \
             each label's, give --author-column folder",
            role.flag()
        );
        return Err(Error::input(Place::file(root), problem));
    }

    let mut files = Vec::new();
    list(root, Vec::new(), &mut files)?;
    let labelled = files.iter().any(|(path, names)| names.len() > 1 && is_text(path));
    let (texts, others): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, names)| is_text(path) && (names.len() > 1) == labelled);
    let document = |(path, names): &(PathBuf, Vec<String>)| {
        let document = Document::new(read_file(path, encoding)?).place(Place::file(path));
        let mut document = document.id(names.join("/"));
        if let [label, inner @ .., _] = &names[..] {
            document = document.l1(label);
            if let Some(folder) = inner.first() {
                document =
                    document.field(if folder_is_author { "author" } else { "folder" }, folder);
            }
        }
        Ok(document)
    };
    let corpus = Corpus::new(texts.into_iter().map(document).collect::<Result<Vec<_>>>()?);

    let Some((example, _)) = others.first() else { return Ok(corpus) };
    let passed_over = format!(
        "{} file(s) were not read, such as {}: only plain-text files count{}",
        others.len(),
        example.display(),
        if labelled { ", each inside a label's subfolder" } else { "" }
    );
    match corpus.is_empty() {
        true => Err(Error::input(
            Place::file(root),
            format!("{passed_over}; name a corpus file itself, or save the texts as .txt"),
        )),
        false => Ok(corpus.with_warning(passed_over)),
    }
}

/// Each file with the names that lead to it from the root, in order of name.
fn list(folder: &Path, above: Vec<String>, files: &mut Vec<(PathBuf, Vec<String>)>) -> Result<()> {
    if above.len() > MAX_DEPTH {
        let problem = format!("folders nest over {MAX_DEPTH} deep; look for a link that loops");
        return Err(Error::input(Place::file(folder), problem));
    }
    let named = |entry: fs::DirEntry| (tidy(&entry.file_name().to_string_lossy()), entry.path());
    let entries = fs::read_dir(folder).and_then(|all| all.map(|entry| entry.map(named)).collect());
    let mut entries: Vec<_> = entries.map_err(|error| Error::io(folder, error))?;
    entries.sort();
    for (name, path) in entries.into_iter().filter(|(name, _)| !is_clutter(name)) {
        let names = [&above[..], &[name]].concat();
        if path.is_dir() { list(&path, names, files)? } else { files.push((path, names)) }
    }
    Ok(())
}

/// What operating systems and editors leave in a folder.
fn is_clutter(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || name.ends_with('~')
        || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&name)
}

fn is_text(path: &Path) -> bool {
    let plain = ["txt", "text", "md", "gz", ""].contains(&extension(path).as_str());
    plain && matches!(Format::of_path(path), Ok(Format::Text))
}
