use std::ops::Range;

use serde::Serialize;

use crate::{Error, Labels, Result, View};

/// A span of a text and its share in a score.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// Bytes of the row's text as given. An empty span stands for what is not in the text.
    #[serde(flatten)]
    pub span: Range<usize>,
    /// Positive for the label, negative against it.
    pub weight: f64,
}

impl Evidence {
    /// A span and its weight.
    pub fn new(span: Range<usize>, weight: f64) -> Self {
        Self { span, weight }
    }

    /// The evidence in the order of the text, with that of equal spans added up.
    pub fn merged(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|evidence| (evidence.span.start, evidence.span.end));
        let sum = |same: &[Self]| {
            Self::new(same[0].span.clone(), same.iter().map(|one| one.weight).sum())
        };
        all.chunk_by(|a, b| a.span == b.span).map(sum).filter(|sum| sum.weight != 0.0).collect()
    }

    /// Fails unless there is a direction for each row, with a weight for each label.
    pub fn check_directions(directions: &[Vec<f64>], view: &View, labels: &Labels) -> Result<()> {
        match directions.len() == view.len()
            && directions.iter().all(|row| row.len() == labels.len())
        {
            true => Ok(()),
            false => Err(Error::data("each row needs a direction with a weight for each label")),
        }
    }
}
