//! Against the answers that `scripts/sklearn_fixtures.py` took from scikit-learn.

use std::sync::{Arc, LazyLock};

use nli::classical::{Loss, Multiclass};
use nli::core::{Classifier, Estimator, Examples, Matrix, Spec, argmax, softmax};
use nli::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Fixture {
    texts: Vec<String>,
    training_texts: usize,
    vectorisers: Vec<Vectorised>,
    matrix: Vec<f64>,
    targets: Vec<usize>,
    probabilities: Vec<Case>,
    svms: Vec<Case>,
    logistics: Vec<Case>,
    one_vs_one: Vec<usize>,
}

#[derive(Deserialize)]
struct Vectorised {
    spec: Spec,
    names: Vec<String>,
    matrix: Vec<f64>,
}

#[derive(Deserialize)]
struct Case {
    spec: Spec,
    /// What each row's loss is multiplied by.
    #[serde(default)]
    costs: Vec<f64>,
    expected: Vec<f64>,
}

const CLASSES: usize = 3;

static FIXTURE: LazyLock<Fixture> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/sklearn.json")).unwrap());

fn matrix() -> Matrix {
    Matrix::from_dense(&FIXTURE.matrix, FIXTURE.matrix.len() / FIXTURE.targets.len()).unwrap()
}

fn fit(spec: &Spec) -> Arc<dyn Classifier> {
    let examples = Examples::new(matrix(), FIXTURE.targets.clone()).unwrap();
    nli::registry().build::<dyn Estimator>(spec).unwrap().fit(&examples, &Context::new()).unwrap()
}

/// A linear classifier's biases and the squared length of each class's weights, read off its scores.
fn biases_and_squares(classifier: &dyn Classifier) -> (Vec<f64>, Vec<f64>) {
    let width = matrix().width();
    let probes = (0..(width + 1) * width).map(|at| f64::from(at / width == at % width + 1));
    let scores =
        classifier.score(&Matrix::from_dense(&Vec::from_iter(probes), width).unwrap()).unwrap();
    let square =
        |class: usize| scores.chunks(CLASSES).map(|row| (row[class] - scores[class]).powi(2)).sum();
    (scores[..CLASSES].to_vec(), (0..CLASSES).map(square).collect())
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], bar: f64, spec: &Spec) {
    assert_eq!(found.len(), expected.len(), "{spec}");
    let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(worst < bar, "{spec} is off by {worst}");
}

#[test]
fn vectorisers_give_the_same_matrices() {
    let (view, context) = (Corpus::new(FIXTURE.texts.clone()).view(), Context::new());
    for Vectorised { spec, names, matrix } in &FIXTURE.vectorisers {
        let features = Features::from_spec(spec, &nli::registry()).unwrap();
        let fitted = features
            .fit(&view.select(&Vec::from_iter(0..FIXTURE.training_texts)), &context)
            .unwrap();
        let columns = fitted
            .names()
            .into_iter()
            .map(|own| names.iter().position(|name| *name == own).unwrap());
        let columns: Vec<usize> = columns.collect();
        assert_eq!(columns.len(), names.len(), "{spec}");
        let expected =
            matrix.chunks(names.len()).flat_map(|row| columns.iter().map(|&column| row[column]));
        let found = fitted.transform(&view, &context).unwrap().to_dense();
        assert_close(&found, &Vec::from_iter(expected), 1e-5, spec);
    }
}

#[test]
fn naive_bayes_and_lda_give_the_same_probabilities() {
    for Case { spec, expected, .. } in &FIXTURE.probabilities {
        let mut found = fit(spec).score(&matrix()).unwrap();
        found.chunks_mut(CLASSES).for_each(softmax);
        assert_close(&found, expected, 1e-5, spec);
    }
}

#[test]
fn svms_reach_the_same_objective() {
    for Case { spec, costs, expected } in &FIXTURE.svms {
        let (classifier, settings) =
            (fit(&spec.clone().with("tolerance", 1e-5)), serde_json::to_value(spec).unwrap());
        let power = if settings["loss"] == "hinge" { 1 } else { 2 };
        let margins = classifier.score(&matrix()).unwrap();
        let loss = margins.chunks(CLASSES).zip(&FIXTURE.targets).zip(costs).map(
            |((row, &target), cost)| {
                cost * (1.0 - if target == 1 { row[1] } else { -row[1] }).max(0.0).powi(power)
            },
        );
        let (biases, squares) = biases_and_squares(&*classifier);
        let bias_penalty = if settings["free_bias"] == true { 0.0 } else { biases[1].powi(2) };
        assert_close(
            &[loss.sum::<f64>() + 0.5 * (squares[1] + bias_penalty)],
            expected,
            1e-3,
            spec,
        );
    }
}

#[test]
fn one_vs_one_gives_the_same_labels() {
    let svm = Svm::new().c(5.0).loss(Loss::Hinge).multiclass(Multiclass::OneVsOne).free_bias(true);
    let votes = fit(&svm.spec()).score(&matrix()).unwrap();
    assert_eq!(Vec::from_iter(votes.chunks(CLASSES).map(argmax)), FIXTURE.one_vs_one);
}

#[test]
fn logistic_regression_reaches_the_same_objective() {
    for Case { spec, costs, expected } in &FIXTURE.logistics {
        let classifier = fit(spec);
        let mut scores = classifier.score(&matrix()).unwrap();
        scores.chunks_mut(CLASSES).for_each(softmax);
        let rows = scores.chunks(CLASSES).zip(&FIXTURE.targets).zip(costs);
        let loss: f64 = rows.map(|((row, &target), cost)| -cost * row[target].ln()).sum();
        let penalty = 0.5 * biases_and_squares(&*classifier).1.iter().sum::<f64>();
        assert_close(&[loss + penalty], expected, 1e-3, spec);
    }
}

#[test]
fn an_svms_held_out_margins_equal_those_of_separate_fits() {
    let (svm, context) = (Svm::new().tolerance(1e-5), Context::new());
    // The wide matrix goes through the Gram matrix, and the other through its sparse rows.
    for matrix in [matrix(), Matrix::join(&vec![matrix(); 6]).unwrap()] {
        let examples = Examples::new(matrix, FIXTURE.targets.clone()).unwrap();
        let shared = svm.fit_held_out(&examples, 4, &context).unwrap().1;
        assert_close(
            &shared,
            &examples.fit_by_folds(&svm, 4, &context).unwrap().1,
            1e-3,
            &svm.spec(),
        );
    }
}
