use std::sync::LazyLock;

use nli_core::MatrixBuilder;
use serde::{Deserialize, Serialize};

use crate::features::Settings;
use crate::selection::Statistics;
use crate::vocabulary::offsets;

/// What an n-gram's count in a text becomes, before IDF and the norm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Weighting {
    /// The count.
    Count,
    /// 1, whatever the count.
    Presence,
    /// The count over the number of units in the text.
    Relative,
    /// 1 + ln(count).
    Sublinear,
    /// A column of its own for the first occurrence, the second and so on. The product of two rows
    /// is then the intersection kernel.
    Occurrences,
}

/// What is scaled to length 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Norm {
    /// A text's n-grams of all sizes together.
    L2,
    /// A text's n-grams of each size apart, so that every size has the same say.
    EachSize,
    /// Nothing.
    None,
}

const TABLED_TEXTS: usize = 1 << 17;

fn idf(spread: usize, texts: usize, settings: &Settings) -> f32 {
    if settings.idf { (((1 + texts) as f64 / (1 + spread) as f64).ln() + 1.0) as f32 } else { 1.0 }
}

fn sublinear(amount: f32) -> f32 {
    if amount > 1.0 { 1.0 + amount.ln() } else { amount }
}

static SUBLINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|count| sublinear(count as f32)));

/// The number of columns that a count fills under [`Weighting::Occurrences`].
pub(crate) fn most_occurrences(amount: f32) -> u32 {
    (amount.ceil() as u16).max(1).into()
}

/// Turns a text's features and their counts into a row.
#[derive(Debug)]
pub(crate) struct Weights {
    pub statistics: Statistics,
    /// The number of training texts.
    pub texts: usize,
    /// The IDF for each small number of texts.
    idf: Vec<f32>,
    /// The first column of each feature, where a feature has several.
    pub first_columns: Vec<u32>,
}

impl Weights {
    pub fn new(statistics: Statistics, texts: usize, settings: &Settings) -> Self {
        let idf =
            (0..=texts.min(TABLED_TEXTS)).map(|spread| idf(spread, texts, settings)).collect();
        let first_columns = match settings.weighting {
            Weighting::Occurrences => offsets(statistics.most.iter().copied()),
            _ => Vec::new(),
        };
        Self { idf, first_columns, statistics, texts }
    }

    pub fn width(&self) -> usize {
        self.first_columns.last().map_or(self.statistics.spread.len(), |&end| end as usize)
    }

    /// Adds the entries to the builder's current row, with their columns moved by `offset`.
    pub fn push(
        &self,
        settings: &Settings,
        found: &mut [(u32, f32)],
        units: u32,
        offset: u32,
        builder: &mut MatrixBuilder,
    ) {
        if settings.norm != Norm::EachSize {
            return self.push_together(settings, found, units, offset, builder);
        }
        let mut rest = found;
        for &end in &self.statistics.size_ends {
            let (size, others) = rest.split_at_mut(rest.partition_point(|entry| entry.0 < end));
            self.push_together(settings, size, units, offset, builder);
            rest = others;
        }
    }

    fn push_together(
        &self,
        settings: &Settings,
        found: &mut [(u32, f32)],
        units: u32,
        offset: u32,
        builder: &mut MatrixBuilder,
    ) {
        let start = builder.row_values().len();
        let idf = |feature: u32| {
            let spread = self.statistics.spread[feature as usize] as usize;
            self.idf.get(spread).copied().unwrap_or_else(|| idf(spread, self.texts, settings))
        };
        let amounts = found.iter_mut().map(|(_, amount)| amount);
        match settings.weighting {
            Weighting::Count | Weighting::Occurrences => {}
            Weighting::Presence => amounts.for_each(|amount| *amount = 1.0),
            Weighting::Relative => amounts.for_each(|amount| *amount /= units as f32),
            Weighting::Sublinear => {
                let table = &*SUBLINEAR;
                // A table, since a branch on counts above 1 would be taken at random.
                let tabled = |n: f32| table.get(n as usize).filter(|_| n == (n as u32) as f32);
                amounts.for_each(|n| *n = tabled(*n).copied().unwrap_or_else(|| sublinear(*n)));
            }
        }
        if settings.weighting == Weighting::Occurrences {
            for &mut (feature, amount) in found {
                let columns = &self.first_columns[feature as usize..];
                let filled = (columns[0]..columns[1]).take(most_occurrences(amount) as usize);
                builder.extend(filled.map(|column| (offset + column, idf(feature))));
            }
        } else {
            builder.extend(found.iter().map(|&(feature, n)| (offset + feature, n * idf(feature))));
        }

        let values = &mut builder.row_values()[start..];
        let length = match settings.norm {
            Norm::None => 1.0,
            Norm::L2 | Norm::EachSize => squared_length(values).sqrt(),
        };
        let factor = if length > 0.0 { (settings.scale / length) as f32 } else { 0.0 };
        values.iter_mut().for_each(|value| *value *= factor);
    }
}

/// Summed in four lanes, so that the additions do not wait for each other.
fn squared_length(values: &[f32]) -> f64 {
    let square = |value: f32| f64::from(value).powi(2);
    let ((fours, rest), mut lanes) = (values.as_chunks::<4>(), [0.0; 4]);
    fours.iter().for_each(|four| lanes = std::array::from_fn(|at| lanes[at] + square(four[at])));
    lanes.into_iter().chain(rest.iter().copied().map(square)).sum()
}
