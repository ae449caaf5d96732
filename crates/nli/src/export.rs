use std::fs;
use std::io::{self, Write};
use std::path::Path;

use nli_core::{Context, Corpus, Error, Labels, Matrix, Record, Result, View, write_atomically};
use nli_eval::Protocol;
use nli_features::{Features, Vectoriser};
use nli_report::CsvWriter;

/// A CSV file of more cells than this is better off as svmlight.
const MOST_CSV_CELLS: usize = 500_000_000;

/// How an [`Export`] writes a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixFormat {
    /// A line of `class column:value …` for each text, with both counted from 1.
    Svmlight,
    /// A row of `id`, `l1` and every column for each text.
    Csv,
}

/// Writes feature matrices and folds for other tools to read.
///
/// | File | Holds |
/// | --- | --- |
/// | `labels.csv` | the number of each class |
/// | `features.csv` | the number, kind and n-gram of each column |
/// | `rows.csv` | each row's matrix, number, id, label and author |
/// | `all`, or `train` and `test`, with `.svm` or `.csv` | the matrices |
///
/// Under a protocol, `folds.csv` gives each test text's fold, and each fold has a subfolder with
/// features fitted on its training rows alone. In CSV, a text that a spreadsheet would take for a
/// formula gets a `'` before it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    features: Vec<Features>,
    format: MatrixFormat,
    protocol: Option<Protocol>,
}

fn write_csv(path: &Path, header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    write_atomically(path, |out| {
        let mut writer = CsvWriter::new(out);
        writer.row(header)?;
        rows.into_iter().try_for_each(|row| writer.row(row))?;
        writer.finish()
    })
}

/// The cells that say whose text a row is.
fn identity(record: &Record) -> [String; 3] {
    [Some(record.id()), record.l1(), record.author()]
        .map(|cell| cell.unwrap_or_default().to_owned())
}

fn write_svmlight(
    out: &mut dyn Write,
    matrix: &Matrix,
    view: &View,
    labels: &Labels,
) -> io::Result<()> {
    for (row, record) in matrix.rows().zip(view.records()) {
        write!(
            out,
            "{}",
            record.l1().and_then(|l1| labels.index(l1)).map_or(0, |class| class + 1)
        )?;
        row.iter().try_for_each(|(column, value)| write!(out, " {}:{value}", column + 1))?;
        writeln!(out)?;
    }
    Ok(())
}

impl Export {
    /// These features side by side, as svmlight, fitted on the whole corpus.
    pub fn new(features: impl IntoIterator<Item = Features>) -> Self {
        Self {
            features: features.into_iter().collect(),
            format: MatrixFormat::Svmlight,
            protocol: None,
        }
    }

    /// Sets the format of the matrices.
    pub fn format(self, format: MatrixFormat) -> Self {
        Self { format, ..self }
    }

    /// Writes a training and a test matrix for each fold.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol: Some(protocol), ..self }
    }

    /// Writes the files into a folder, which must be new or empty.
    pub fn write(
        &self,
        corpus: &Corpus,
        folder: impl AsRef<Path>,
        context: &Context,
    ) -> Result<()> {
        let folder = folder.as_ref();
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::io(
                folder,
                io::Error::other("this folder is not empty; name a new one"),
            ));
        }
        let labels = Labels::new(corpus.records().iter().filter_map(Record::l1));
        if let Some(protocol) = &self.protocol {
            let folds = protocol.divide(corpus, context)?;
            let subfolder = |number: usize| format!("fold-{number}");
            for (number, fold) in folds.iter().enumerate() {
                let sides = [("train", &fold.train), ("test", &fold.test)];
                self.write_matrices(&sides, &labels, &folder.join(subfolder(number)), context)?;
            }
            let rows = folds.iter().enumerate().flat_map(|(number, fold)| {
                let place = [fold.name.clone(), subfolder(number)];
                fold.test.records().map(move |record| [&identity(record)[..], &place].concat())
            });
            write_csv(&folder.join("folds.csv"), &["id", "l1", "author", "fold", "folder"], rows)?;
        } else {
            self.write_matrices(&[("all", &corpus.view())], &labels, folder, context)?;
        }
        let rows = (1..)
            .zip(labels.iter())
            .map(|(class, l1): (u32, _)| vec![class.to_string(), l1.into()]);
        write_csv(&folder.join("labels.csv"), &["class", "l1"], rows)
    }

    /// The features are fitted on the first side.
    fn write_matrices(
        &self,
        sides: &[(&str, &View)],
        labels: &Labels,
        folder: &Path,
        context: &Context,
    ) -> Result<()> {
        let fitted = self.features.iter().map(|features| features.fit(sides[0].1, context));
        let vectorisers = fitted.collect::<Result<Vec<Vectoriser>>>()?;
        let columns = self.features.iter().zip(&vectorisers).flat_map(|(features, vectoriser)| {
            let kind = features.name();
            vectoriser.names().into_iter().map(move |name| (kind.clone(), name))
        });
        let columns: Vec<(String, String)> = columns.collect();
        if columns.is_empty() {
            return Err(Error::no_features("the export"));
        }
        if self.format == MatrixFormat::Csv
            && columns.len().saturating_mul(sides[0].1.len()) > MOST_CSV_CELLS
        {
            let count = columns.len();
            return Err(Error::data(format!(
                "{count} columns are too many for CSV; set --max-terms, or use svmlight"
            )));
        }
        fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
        for (side, view) in sides {
            let blocks = vectorisers.iter().map(|vectoriser| vectoriser.transform(view, context));
            let (matrix, path) =
                (Matrix::join(&blocks.collect::<Result<Vec<_>>>()?)?, folder.join(side));
            match self.format {
                MatrixFormat::Csv => {
                    write_table(&path.with_extension("csv"), &matrix, view, &columns)
                }
                MatrixFormat::Svmlight => write_atomically(path.with_extension("svm"), |out| {
                    write_svmlight(out, &matrix, view, labels)
                }),
            }?;
        }
        let rows = sides.iter().flat_map(|(side, view)| {
            let numbered = (1usize..).zip(view.records());
            numbered.map(|(row, record)| {
                [&[side.to_string(), row.to_string()][..], &identity(record)].concat()
            })
        });
        write_csv(&folder.join("rows.csv"), &["matrix", "row", "id", "l1", "author"], rows)?;
        let rows = (1usize..)
            .zip(&columns)
            .map(|(at, (kind, name))| vec![at.to_string(), kind.clone(), name.clone()]);
        write_csv(&folder.join("features.csv"), &["column", "kind", "feature"], rows)
    }
}

fn write_table(
    path: &Path,
    matrix: &Matrix,
    view: &View,
    columns: &[(String, String)],
) -> Result<()> {
    let names: Vec<String> = columns.iter().map(|(kind, name)| format!("{kind} {name}")).collect();
    let header: Vec<&str> =
        ["id", "l1"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let rows = matrix.rows().zip(view.records()).map(|(row, record)| {
        let mut cells = identity(record)[..2].to_vec();
        cells.resize(header.len(), "0".into());
        row.iter().for_each(|(column, value)| cells[2 + column] = value.to_string());
        cells
    });
    write_csv(path, &header, rows)
}
