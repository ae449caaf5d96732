use nli_core::{Error, MatrixBuilder, Part, Result, Spec, Table, View};
use serde::{Deserialize, Serialize};

use crate::block::RowWriter;

pub(crate) const KIND: &str = "columns";

/// Numbers from a table that was [joined](nli_core::Corpus::join) to the corpus, as features.
///
/// By default each column is standardised on the training rows, and all are scaled so that a row
/// has about length 1, as a row of n-grams has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Columns {
    table: String,
    only: Option<Vec<String>>,
    #[serde(default = "yes")]
    standardise: bool,
    #[serde(default = "one")]
    scale: f64,
}

fn yes() -> bool {
    true
}

fn one() -> f64 {
    1.0
}

impl Columns {
    /// Every column of the table with this name.
    pub fn new(table: impl Into<String>) -> Self {
        Self { table: table.into(), only: None, standardise: true, scale: 1.0 }
    }

    /// Takes only these columns.
    pub fn only(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { only: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets whether the columns are standardised, or used as they are.
    pub fn standardise(self, standardise: bool) -> Self {
        Self { standardise, ..self }
    }

    /// Multiplies the values, to give them more or less say than other features.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    pub(crate) fn from_spec(spec: &Spec) -> Result<Self> {
        let columns: Self = spec.parse()?;
        columns.check().map(|()| columns)
    }

    fn check(&self) -> Result<()> {
        let sound = self.scale.is_finite() && self.scale > 0.0;
        if sound { Ok(()) } else { Err(Error::setting("scale", "must be a number above 0")) }
    }

    pub(crate) fn name(&self) -> String {
        format!("{KIND}:{}", self.table)
    }

    pub(crate) fn fit(&self, view: &View) -> Result<FittedColumns> {
        self.check()?;
        let table = view.corpus().table(&self.table)?;
        let names = self.only.clone().unwrap_or_else(|| table.columns().to_vec());
        let rows = view.records().map(|record| table.row_of(record, &self.table));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let standardise = |column: usize| {
            if !self.standardise {
                return (0.0, self.scale);
            }
            let values = || rows.iter().map(|row| f64::from(row[column]));
            let mean = values().sum::<f64>() / rows.len() as f64;
            let variance = values().map(|x| (x - mean).powi(2)).sum::<f64>() / rows.len() as f64;
            let spread = (variance * names.len() as f64).sqrt();
            (mean, if spread > 1e-9 * mean.abs() { self.scale / spread } else { 0.0 })
        };
        let positions = positions(table, &self.table, &names)?;
        let (means, factors) = positions.into_iter().map(standardise).unzip();
        Ok(FittedColumns { table: self.table.clone(), names, means, factors })
    }
}

/// Where each named column is in a table.
fn positions(table: &Table, name: &str, columns: &[String]) -> Result<Vec<usize>> {
    let known: foldhash::HashMap<&String, usize> = table.columns().iter().zip(0..).collect();
    let position = |column| {
        let problem = || format!("the table {name:?} has no numeric column {column:?}; add it");
        known.get(column).copied().ok_or_else(|| Error::data(problem()))
    };
    columns.iter().map(position).collect()
}

#[derive(Debug)]
pub(crate) struct FittedColumns {
    table: String,
    names: Vec<String>,
    means: Vec<f64>,
    factors: Vec<f64>,
}

impl FittedColumns {
    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn writer<'a>(&'a self, view: &'a View) -> Result<RowWriter<'a>> {
        let table = view.corpus().table(&self.table)?;
        let positions = positions(table, &self.table, &self.names)?;
        let rows = view.records().map(|record| table.row_of(record, &self.table));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |row, offset, _, builder: &mut MatrixBuilder| {
            for (column, &position) in positions.iter().enumerate() {
                let centred = f64::from(rows[row][position]) - self.means[column];
                builder.push(offset + column as u32, (centred * self.factors[column]) as f32);
            }
            Ok(())
        }))
    }

    pub fn save(&self) -> Result<Part> {
        let part = Part::new(KIND, 1).with("table", &self.table)?.with("names", &self.names)?;
        Ok(part.with_array("means", &self.means).with_array("factors", &self.factors))
    }

    pub fn load(part: &Part) -> Result<Self> {
        part.expect(KIND, 1)?;
        let (table, names): (_, Vec<String>) = (part.get("table")?, part.get("names")?);
        let (means, factors) = (part.array("means")?, part.array("factors")?);
        part.check(means.len() == names.len() && factors.len() == names.len())?;
        Ok(Self { table, names, means, factors })
    }
}
