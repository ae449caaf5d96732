//! The input's rows as CSV, with the answers added.

use std::io::{self, Write};

use nli::core::Record;
use nli::report::CsvWriter;
use nli::verdict::Verdict;
use nli::{Context, Corpus};

const ADDED: [&str; 4] = ["predicted_l1", "probability", "cannot_be_ruled_out", "reason"];

pub struct Sheet<'a> {
    writer: CsvWriter<&'a mut dyn Write>,
    /// Each column's name, and how many before it have that name. They are those of the first batch.
    columns: Vec<(String, usize)>,
}

/// A text that came from no table has only its id, and its label if it has one.
fn cells(record: &Record) -> Vec<((String, usize), &str)> {
    let own = [("id", Some(record.id())), ("l1", record.l1())]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)));
    let cells: Vec<(&str, &str)> = if record.cells().is_empty() {
        own.collect()
    } else {
        record.cells().iter().map(|(name, value)| (&**name, &**value)).collect()
    };
    let numbered = |(at, &(name, value)): (usize, &(&str, _))| {
        ((name.to_owned(), cells[..at].iter().filter(|(other, _)| *other == name).count()), value)
    };
    cells.iter().enumerate().map(numbered).collect()
}

impl<'a> Sheet<'a> {
    pub fn new(out: &'a mut dyn Write) -> io::Result<Self> {
        // Without a byte-order mark, Excel misreads every accent.
        out.write_all("\u{feff}".as_bytes())?;
        Ok(Self { writer: CsvWriter::new(out), columns: Vec::new() })
    }

    pub fn add(
        &mut self,
        batch: &Corpus,
        verdicts: &[&Verdict],
        context: &Context,
    ) -> io::Result<()> {
        let (rows, is_first) =
            (Vec::from_iter(batch.records().iter().map(cells)), self.columns.is_empty());
        for (column, _) in rows.iter().flatten() {
            match self.columns.contains(column) {
                false if is_first => self.columns.push(column.clone()),
                false => context.warn(format!(
                    "the column {:?} is not in the first rows, and was not written",
                    column.0
                )),
                true => {}
            }
        }
        if is_first {
            self.writer.row(self.columns.iter().map(|(name, _)| name.as_str()).chain(ADDED))?;
        }
        for (row, verdict) in rows.iter().zip(verdicts) {
            let own = self.columns.iter().map(|column| {
                row.iter().find(|(own, _)| own == column).map_or("", |(_, value)| value)
            });
            let added = [
                verdict.l1.clone(),
                verdict.probability().map(crate::terminal::figure),
                verdict.prediction_set.as_ref().map(|set| set.join(", ")),
                verdict.reason.as_ref().map(ToString::to_string),
            ];
            self.writer
                .row(own.chain(added.iter().map(|cell| cell.as_deref().unwrap_or_default())))?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finish()
    }
}
