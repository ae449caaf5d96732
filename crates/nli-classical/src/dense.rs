//! `smartcore`'s classifiers, for narrow inputs such as the scores of a stack's members.

use std::sync::Arc;

use nli_core::{
    Classifier, Context, Error, Estimator, Examples, Matrix, Part, Registry, Result, ScoreKind,
    Spec,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smartcore::algorithm::neighbour::KNNAlgorithmName;
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::linalg::basic::arrays::Array;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};
use smartcore::metrics::distance::euclidian::Euclidian;
use smartcore::neighbors::knn_classifier::{KNNClassifier, KNNClassifierParameters};

use crate::linear::Linear;
use crate::{Settings, checks};

type Dense = DenseMatrix<f64>;

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Other(error.into())
}

fn dense(matrix: &Matrix) -> Result<Dense> {
    DenseMatrix::new(matrix.height(), matrix.width(), matrix.to_dense(), false).map_err(failed)
}

fn training(name: &str, examples: &Examples, context: &Context) -> Result<(Dense, Vec<u32>)> {
    let matrix = examples.matrix();
    if matrix.width() == 0 {
        return Err(Error::no_features(name));
    }
    let needed = checks::bytes::<f64>(&[matrix.height(), matrix.width(), 4]);
    context.check_memory(name, needed, "set max_terms, since it works on a dense matrix")?;
    Ok((dense(matrix)?, examples.targets().iter().map(|&target| target as u32).collect()))
}

/// `smartcore`'s logistic regression.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct DenseLogistic {
    alpha: f64,
}

impl Default for DenseLogistic {
    fn default() -> Self {
        Self { alpha: 1.0 }
    }
}

impl DenseLogistic {
    /// A penalty of 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the L2 penalty.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha }
    }
}

impl Settings for DenseLogistic {
    const KIND: &'static str = "dense-logistic";

    fn check(&self) -> Result<()> {
        checks::positive("alpha", self.alpha)
    }
}

impl Estimator for DenseLogistic {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Logits
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        self.check()?;
        let (rows, targets) = training(Self::KIND, examples, context)?;
        let parameters = LogisticRegressionParameters::default().with_alpha(self.alpha);
        let fitted = LogisticRegression::fit(&rows, &targets, parameters).map_err(failed)?;
        // For two classes it keeps the second one's weights alone.
        let (classes, width) = (examples.classes(), examples.matrix().width());
        let implicit = classes - fitted.coefficients().shape().0;
        let entry = |of: &Dense, class: usize, column| {
            class.checked_sub(implicit).map_or(0.0, |row| *of.get((row, column)))
        };
        let weights = (0..width * classes)
            .map(|at| entry(fitted.coefficients(), at % classes, at / classes) as f32);
        let biases = (0..classes).map(|class| entry(fitted.intercept(), class, 0)).collect();
        Ok(Arc::new(Linear::new(weights.collect(), biases, ScoreKind::Logits)))
    }
}

/// `smartcore`'s random forest. A class's probability is its share of the trees' votes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct RandomForest {
    trees: usize,
    max_depth: Option<u16>,
}

impl Default for RandomForest {
    fn default() -> Self {
        Self { trees: 100, max_depth: None }
    }
}

impl RandomForest {
    /// A hundred trees of any depth.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of trees.
    pub fn trees(self, trees: usize) -> Self {
        Self { trees, ..self }
    }

    /// Limits the depth of the trees.
    pub fn max_depth(self, depth: u16) -> Self {
        Self { max_depth: Some(depth), ..self }
    }
}

impl Settings for RandomForest {
    const KIND: &'static str = "random-forest";

    fn check(&self) -> Result<()> {
        checks::at_least(1, "trees", self.trees)?;
        checks::at_least(2, "max_depth", self.max_depth.map_or(2, usize::from))
    }
}

impl Estimator for RandomForest {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Probabilities
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        self.check()?;
        let (rows, targets) = training(Self::KIND, examples, context)?;
        // A forest shows only its winner, so each tree is a forest of its own.
        let tree = |number: usize| {
            context.check_cancelled()?;
            let seed = context.seed().rotate_left(32).wrapping_add(number as u64);
            let mut parameters =
                RandomForestClassifierParameters::default().with_n_trees(1).with_seed(seed);
            parameters.max_depth = self.max_depth;
            RandomForestClassifier::fit(&rows, &targets, parameters).map_err(failed)
        };
        let trees = (0..self.trees).into_par_iter().map(tree).collect::<Result<_>>()?;
        Ok(Arc::new(Forest {
            trees,
            classes: examples.classes(),
            width: examples.matrix().width(),
        }))
    }
}

#[derive(Debug)]
struct Forest {
    trees: Vec<RandomForestClassifier<f64, u32, Dense, Vec<u32>>>,
    classes: usize,
    width: usize,
}

impl Classifier for Forest {
    fn classes(&self) -> usize {
        self.classes
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Probabilities
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        checks::width(matrix, self.width)?;
        let mut shares = Vec::new();
        for block in matrix.blocks(256) {
            let (rows, mut votes) = (dense(&block)?, vec![0.0; block.height() * self.classes]);
            for tree in &self.trees {
                for (votes, class) in
                    votes.chunks_mut(self.classes).zip(tree.predict(&rows).map_err(failed)?)
                {
                    *votes
                        .get_mut(class as usize)
                        .ok_or_else(|| Error::damaged("a tree has another class"))? += 1.0;
                }
            }
            shares.extend(votes.iter().map(|votes| votes / self.trees.len() as f64));
        }
        Ok(shares)
    }

    fn save(&self) -> Result<Part> {
        let part = Part::new(RandomForest::KIND, 1)
            .with("classes", &self.classes)?
            .with("width", &self.width)?;
        Ok(part.with_array("trees", &serde_json::to_vec(&self.trees).map_err(failed)?))
    }
}

/// `smartcore`'s nearest neighbours, by Euclidean distance. Its model keeps the training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct NearestNeighbours {
    k: usize,
}

impl Default for NearestNeighbours {
    fn default() -> Self {
        Self { k: 5 }
    }
}

impl NearestNeighbours {
    /// Five neighbours.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of neighbours, which must be at least 2.
    pub fn k(self, k: usize) -> Self {
        Self { k }
    }
}

impl Settings for NearestNeighbours {
    const KIND: &'static str = "nearest-neighbours";

    fn check(&self) -> Result<()> {
        checks::at_least(2, "k", self.k)
    }
}

impl Estimator for NearestNeighbours {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Probabilities
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        self.check()?;
        training(Self::KIND, examples, context)?;
        Ok(Arc::new(Neighbours::new(examples.clone(), self.k.min(examples.len()))?))
    }
}

#[derive(Debug)]
struct Neighbours {
    search: KNNClassifier<f64, u32, Dense, Vec<u32>, Euclidian<f64>>,
    examples: Examples,
    k: usize,
}

impl Neighbours {
    fn new(examples: Examples, k: usize) -> Result<Self> {
        let targets = examples.targets().iter().map(|&target| target as u32).collect();
        let parameters = KNNClassifierParameters::default()
            .with_k(k)
            .with_algorithm(KNNAlgorithmName::LinearSearch);
        let search =
            KNNClassifier::fit(&dense(examples.matrix())?, &targets, parameters).map_err(failed)?;
        Ok(Self { search, examples, k })
    }
}

impl Classifier for Neighbours {
    fn classes(&self) -> usize {
        self.examples.classes()
    }

    fn score_kind(&self) -> ScoreKind {
        ScoreKind::Probabilities
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        checks::width(matrix, self.examples.matrix().width())?;
        let score = |block: &Matrix| {
            Ok(self.search.predict_proba(&dense(block)?).map_err(failed)?.concat())
        };
        let blocks: Vec<Matrix> = matrix.blocks(64).collect();
        Ok(blocks.par_iter().map(score).collect::<Result<Vec<_>>>()?.concat())
    }

    fn save(&self) -> Result<Part> {
        let (matrix, targets) = (self.examples.matrix(), self.examples.targets());
        Ok(Part::new(NearestNeighbours::KIND, 1)
            .with("k", &self.k)?
            .with("width", &matrix.width())?
            .with_array("rows", &Vec::from_iter(matrix.to_dense().iter().map(|&x| x as f32)))
            .with_indices("targets", &Vec::from_iter(targets.iter().map(|&target| target as u32))))
    }
}

pub(crate) fn add_loaders(registry: &mut Registry) {
    registry.add_loader::<dyn Classifier>(RandomForest::KIND, 1, |part, _| {
        let trees = serde_json::from_slice(&part.array::<u8>("trees")?);
        let trees = trees.map_err(|error| Error::damaged(format!("its forest: {error}")))?;
        let forest = Forest { trees, classes: part.get("classes")?, width: part.get("width")? };
        part.check(forest.classes > 0 && !forest.trees.is_empty())?;
        Ok(Arc::new(forest))
    });
    registry.add_loader::<dyn Classifier>(NearestNeighbours::KIND, 1, |part, _| {
        let rows: Vec<f64> = part.array::<f32>("rows")?.into_iter().map(f64::from).collect();
        let targets = part.indices("targets")?.into_iter().map(|target| target as usize).collect();
        let examples = Examples::new(Matrix::from_dense(&rows, part.get("width")?)?, targets)?;
        Ok(Arc::new(Neighbours::new(examples, part.get("k")?)?))
    });
}
