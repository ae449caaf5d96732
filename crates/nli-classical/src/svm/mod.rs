//! The linear support vector machine.

mod descent;
mod machines;
mod platt;

use std::sync::Arc;

use nli_core::{
    Classifier, Context, Estimator, Examples, Registry, Result, ScoreKind, Spec, Split,
};
use serde::{Deserialize, Serialize};

use self::machines::{Machines, Problem};
use self::platt::Platt;
use crate::logistic::class_weights;
use crate::{Settings, checks};

const PLATT_FOLDS: usize = 5;

/// What a row on the wrong side of its margin costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// Its distance from the margin.
    Hinge,
    /// The square of that distance.
    SquaredHinge,
}

/// How more than two classes are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Multiclass {
    /// One machine for each class. Scores are their margins.
    OneVsRest,
    /// One machine for each pair of classes. Scores are the numbers of pairs won.
    OneVsOne,
}

/// A linear SVM, by dual coordinate descent.
///
/// The defaults are those of scikit-learn's `LinearSVC`. Its `SVC(kernel="linear")` is
/// [`Loss::Hinge`], [`Multiclass::OneVsOne`] and a [free bias](Self::free_bias).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Svm {
    c: f64,
    loss: Loss,
    multiclass: Multiclass,
    free_bias: bool,
    balanced: bool,
    probabilities: bool,
    tolerance: f64,
    epochs: usize,
}

impl Default for Svm {
    fn default() -> Self {
        Self {
            c: 1.0,
            loss: Loss::SquaredHinge,
            multiclass: Multiclass::OneVsRest,
            free_bias: false,
            balanced: false,
            probabilities: false,
            tolerance: 0.01,
            epochs: 1000,
        }
    }
}

impl Svm {
    /// C = 1, squared hinge, one-vs-rest.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the weight of the loss against the penalty.
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Sets the loss.
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// Sets how more than two classes are told apart.
    pub fn multiclass(self, multiclass: Multiclass) -> Self {
        Self { multiclass, ..self }
    }

    /// Sets whether the bias goes unpenalised, or is penalised like a feature that is always 1.
    pub fn free_bias(self, free_bias: bool) -> Self {
        Self { free_bias, ..self }
    }

    /// Sets whether a class's rows weigh more the fewer they are.
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Sets whether scores are probabilities, from Platt's sigmoids on five inner folds.
    pub fn probabilities(self, probabilities: bool) -> Self {
        Self { probabilities, ..self }
    }

    /// Sets by how much a margin may miss its optimum when training stops.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the most passes over the rows.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }
}

impl Settings for Svm {
    const KIND: &'static str = "svm";

    fn check(&self) -> Result<()> {
        checks::positive("c", self.c)?;
        checks::positive("tolerance", self.tolerance)?;
        checks::at_least(1, "epochs", self.epochs)
    }
}

impl Estimator for Svm {
    fn spec(&self) -> Spec {
        Spec::of(Self::KIND, self)
    }

    fn score_kind(&self) -> ScoreKind {
        if self.probabilities { ScoreKind::Probabilities } else { ScoreKind::Margins }
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        if !self.probabilities {
            return Ok(self.solve(examples, &[], context)?.0.into_classifier());
        }
        let splits = examples.inner_folds(PLATT_FOLDS, context)?;
        let (machines, margins) = self.solve(examples, &splits, context)?;
        Ok(Arc::new(Platt::fit(machines, &margins, examples.targets(), context)?))
    }

    fn fit_held_out(
        &self,
        examples: &Examples,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Classifier>, Vec<f64>)> {
        if self.probabilities || self.multiclass == Multiclass::OneVsOne {
            return examples.fit_by_folds(self, folds, context);
        }
        let (machines, margins) =
            self.solve(examples, &examples.inner_folds(folds, context)?, context)?;
        Ok((machines.into_classifier(), margins))
    }
}

impl Svm {
    fn solve(
        &self,
        examples: &Examples,
        splits: &[Split],
        context: &Context,
    ) -> Result<(Machines, Vec<f64>)> {
        self.check()?;
        let class_weights = class_weights(examples, self.balanced);
        Problem { svm: self, examples, class_weights, context }.solve(splits)
    }
}

pub(crate) fn add_loaders(registry: &mut Registry) {
    registry.add_loader::<dyn Classifier>(machines::PAIRS, 1, |part, _| {
        Ok(Machines::load(part)?.into_classifier())
    });
    registry
        .add_loader::<dyn Classifier>(platt::KIND, 1, |part, _| Ok(Arc::new(Platt::load(part)?)));
}
