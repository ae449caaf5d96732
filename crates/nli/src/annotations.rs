use std::collections::HashMap;
use std::path::Path;

use nli_core::{Corpus, Error, Place, Record, Result};
use nli_corpus::read_text;
use nli_syntax::{conllu, ptb};

const NEW_DOCUMENT: &str = "# newdoc id";
/// Each field, and the extensions of the files that fill it.
const FIELDS: [(&str, &[&str]); 2] =
    [("conllu", &["conllu"]), ("trees", &["ptb", "mrg", "tree", "trees"])];

/// For each field, the annotation of each id.
type Found = HashMap<&'static str, HashMap<String, String>>;

/// The field that a file fills, and its name without extensions.
fn kind(name: &str) -> Option<(&'static str, &str)> {
    let (stem, extension) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once('.')?;
    let (field, _) = FIELDS
        .iter()
        .find(|(_, extensions)| extensions.contains(&extension.to_lowercase().as_str()))?;
    Some((field, stem))
}

/// Reads one file. Whatever comes before a `# newdoc id` line belongs to `own_id`.
fn read_file(path: &Path, field: &'static str, own_id: &str, found: &mut Found) -> Result<()> {
    let (text, place) = (read_text(path)?, Place::file(path));
    // Checked whole, so that an error has the line's number in the file.
    if field == "conllu" {
        conllu::read(&text, conllu::Tags::Xpos, &place)?;
    } else {
        ptb::read(
            &String::from_iter(
                text.lines().flat_map(|line| [if line.starts_with('#') { "" } else { line }, "\n"]),
            ),
            &place,
        )?;
    }
    let (documents, mut id, mut is_new) = (found.entry(field).or_default(), own_id, true);
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(rest) = line.strip_prefix(NEW_DOCUMENT) {
            (id, is_new) = (rest.trim_start().trim_start_matches('=').trim(), true);
        } else if !(line.starts_with('#') || is_new && line.trim().is_empty()) {
            if std::mem::take(&mut is_new) && documents.contains_key(id) {
                return Err(Error::input(
                    place.at_line(number),
                    format!("the id {id:?} is annotated twice; keep one"),
                ));
            }
            documents.entry(id.to_owned()).or_default().extend([line, "\n"]);
        }
    }
    Ok(())
}

fn read_folder(folder: &Path, prefix: &str, found: &mut Found) -> Result<()> {
    for entry in folder.read_dir().map_err(|error| Error::io(folder, error))? {
        let path = entry.map_err(|error| Error::io(folder, error))?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() && prefix.is_empty() {
            read_folder(&path, &format!("{name}/"), found)?;
        } else if let Some((field, stem)) = kind(&name).filter(|_| !name.starts_with('.')) {
            read_file(&path, field, &format!("{prefix}{stem}"), found)?;
        }
    }
    Ok(())
}

/// The corpus with another tool's annotation in each document's `conllu` and `trees` fields.
///
/// `path` is a `.conllu` or `.ptb` file in which `# newdoc id = ID` starts each document, or a folder
/// of such files. A file with no such line is named for its document: `ID.conllu`.
pub fn attach_annotations(corpus: &Corpus, path: impl AsRef<Path>) -> Result<Corpus> {
    let (path, mut found) = (path.as_ref(), Found::new());
    if path.is_dir() {
        read_folder(path, "", &mut found)?;
    } else if let Some((field, stem)) =
        kind(&path.file_name().unwrap_or_default().to_string_lossy())
    {
        read_file(path, field, stem, &mut found)?;
    }
    let (mut annotated, mut matched) = (corpus.clone(), false);
    for (field, documents) in &found {
        let of = |record: &Record| {
            let id = record.id();
            let own = documents.get(id).or_else(|| documents.get(id.strip_suffix(".txt")?));
            matched |= own.is_some();
            own.cloned()
        };
        annotated = annotated.with_field(field, of);
    }
    if !matched {
        let id = corpus.records().first().map_or("ID", Record::id);
        let problem = format!(
            "no document has its annotation here; start each with a line such as `{NEW_DOCUMENT} = {id}` in a .conllu or .ptb file, or name its file {id}.conllu"
        );
        return Err(Error::input(Place::file(path), problem));
    }
    Ok(annotated)
}
