use std::sync::Arc;

use nli::core::{Classifier, Estimator, Examples, Matrix, Part, ScoreKind, Spec};
use nli::{Context, Error, Result};

pub const KIND: &str = "nearest-centroid";

/// Scores a row by its cosine with the mean row of each class.
#[derive(Debug)]
pub struct NearestCentroid;

impl Estimator for NearestCentroid {
    fn spec(&self) -> Spec {
        Spec::new(KIND)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Margins
    }

    fn fit(&self, examples: &Examples, _: &Context) -> Result<Arc<dyn Classifier>> {
        let (width, classes) = (examples.matrix().width(), examples.classes());
        let mut values = vec![0.0; classes * width];
        for (row, class) in examples.matrix().rows().zip(examples.targets()) {
            row.iter().for_each(|(column, value)| values[class * width + column] += value);
        }
        for centroid in values.chunks_mut(width.max(1)) {
            let length = centroid.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::EPSILON);
            centroid.iter_mut().for_each(|x| *x /= length);
        }
        Ok(Arc::new(Centroids { values, classes }))
    }
}

#[derive(Debug)]
struct Centroids {
    values: Vec<f32>,
    classes: usize,
}

impl Classifier for Centroids {
    fn classes(&self) -> usize {
        self.classes
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Margins
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        if matrix.width() * self.classes != self.values.len() {
            return Err(Error::data("the centroids were fitted on other features"));
        }
        let pairs = matrix.rows().flat_map(|row| (0..self.classes).map(move |class| (row, class)));
        let cosine = |(row, class): (nli::core::SparseRow<'_>, usize)| {
            row.iter()
                .map(|(column, x)| f64::from(x * self.values[class * matrix.width() + column]))
                .sum::<f64>()
        };
        Ok(pairs.map(cosine).collect())
    }

    fn save(&self) -> Result<Part> {
        Part::new(KIND, 1).with_array("values", &self.values).with("classes", &self.classes)
    }
}

pub fn load(part: &Part) -> Result<Arc<dyn Classifier>> {
    Ok(Arc::new(Centroids { values: part.array("values")?, classes: part.get("classes")? }))
}
