//! Model files of format version 1, and the scores that every release must keep giving with them.
//!
//! A file that is missing is trained and written, and the test then fails once. None is ever written again.

use std::fs;
use std::path::{Path, PathBuf};

use nli::core::Place;
use nli::prelude::*;
use nli::syntax::{Training, Tree, ptb};

use crate::{easy, recipe};

const FOLDER: &str = "tests/fixtures/version-1";
const TEXTS: [&str; 3] = [
    "However, although the people would think that it is a good opinion, we work in the city.",
    "\u{feff}My friend in Tokyo is always so very beautiful!\r\nBecause of the cafe\u{301}, they make time for school.",
    "There must also be informations; since the possibility is already new, Dr. Lee does not think of many 日本.",
];
const TREES: &str = "(S (NP (PRP We)) (VP (VBP work) (PP (IN in) (NP (DT the) (NN city)))) (. .)) \
    (S (ADVP (RB However)) (, ,) (NP (NNP Lee)) (VP (VBZ is) (ADJP (RB very) (JJ good))) (. !))";
const ESTIMATORS: [&str; 14] = [
    "'naive-bayes'",
    "'svm'",
    "'svm', probabilities = true",
    "'svm', multiclass = 'one-vs-one'",
    "'svm', multiclass = 'one-vs-one', probabilities = true",
    "'logistic'",
    "'lda'",
    "'ffnn', hidden = 4",
    "'kernel-ridge'",
    "'kernel-discriminant', quantise = true",
    "'dense-logistic'",
    "'random-forest', trees = 3",
    "'nearest-neighbours'",
    "'bagging', draws = 4, share = 0.2, estimator = { kind = 'logistic' }",
];
const FEATURES: [&str; 14] = [
    "'word', n = '1-2', first_letters = 4, max_terms = 60",
    "'char', n = 2, weighting = 'occurrences', max_terms = 60",
    "'stem', language = 'en', weighting = 'presence'",
    "'function', language = 'en', weighting = 'relative'",
    "'skeleton', most_frequent = 9, weighting = 'sublinear'",
    "'punctuation', n = '1-2', norm = 'each-size'",
    "'word-length'",
    "'sentence-length'",
    "'category', categories = { joy = ['beaut*', 'good'], doubt = ['however'] }",
    "'pos', n = 2, annotator = FILE",
    "'lemma', annotator = FILE",
    "'mixed', annotator = FILE",
    "'rule', parents = true, annotator = FILE",
    "'word', idf = false, norm = 'none', scale = 0.1",
];

/// Those that this build can load.
pub fn fixtures() -> Vec<PathBuf> {
    let mut paths =
        Vec::from_iter(fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()));
    paths.retain(|path| {
        path.extension().is_some_and(|own| own == "nli")
            && (cfg!(feature = "bert") || !path.ends_with("bert.nli"))
    });
    paths.sort();
    paths
}

fn pipeline(features: &str, estimator: &str) -> String {
    format!(
        "{{ kind = 'pipeline', features = [{{ kind = {features} }}], estimator = {{ kind = {estimator} }} }}"
    )
}

fn train(name: &str, folder: &Path) -> Identifier {
    let trees = [("We", "Lee"), ("They", "Rome"), ("You", "Oslo")]
        .map(|(pronoun, name)| TREES.replace("We", pronoun).replace("Lee", name));
    let (annotator, trees) =
        (folder.join("annotator.nli"), ptb::read(&trees.concat(), &Place::named("trees")).unwrap());
    Training::new()
        .sentences(trees.iter().map(Tree::sentence).cloned())
        .trees(trees)
        .run(&Context::new())
        .unwrap()
        .save(&annotator)
        .unwrap();
    let words = pipeline("'word', max_terms = 40", "'logistic'");
    let learner = match name {
        "estimators" => format!(
            "{{ kind = 'stack', folds = 2, meta = {{ kind = 'temperature' }}, members = [{}] }}",
            ESTIMATORS.map(|own| pipeline("'word', max_terms = 40", own)).join(", ")
        ),
        "features" => format!(
            "{{ kind = 'mean', members = [{}] }}",
            FEATURES.map(|own| pipeline(own, "'logistic'")).join(", ")
        ),
        "nested" => format!(
            "{{ kind = 'vote', members = [{{ kind = 'masked', annotator = FILE, learner = {words} }}, {{ kind = 'chunked', chunker = {{ kind = 'sentences', sentences = 1 }}, learner = {words} }}, \
             {{ kind = 'chunked', chunker = {{ kind = 'lines', words = 9 }}, combine = 'vote', learner = {words} }}, \
             {{ kind = 'stack', meta = {{ kind = 'bagging', draws = 2, over = 'members', estimator = {{ kind = 'lda' }} }}, members = [{words}, {words}] }}] }}"
        ),
        "hashed" => pipeline("'word', n = '1-2'", "'kernel-ridge', quantise = true"),
        _ => String::new(),
    };
    let recipe = match name {
        "default" => Recipe::builtin("default"),
        #[cfg(feature = "bert")]
        "bert" => return crate::bert::toy_of_every_kind(),
        _ => recipe(&learner.replace(
            "FILE",
            &format!("{:?}", annotator.strip_prefix(std::env::current_dir().unwrap()).unwrap()),
        )),
    };
    let (texts, memory) = if name == "hashed" { (300, 3 << 20) } else { (6, 1 << 30) };
    Identifier::train(
        &recipe.unwrap(),
        &Corpus::new(easy(texts, 1)),
        &Context::new().with_memory(memory),
    )
    .unwrap()
}

/// The scores of the model, and of each of its members.
fn scores(identifier: &Identifier) -> Vec<f64> {
    let scores = identifier.model().predict(&Corpus::new(TEXTS).view(), &Context::new()).unwrap();
    scores
        .members()
        .iter()
        .map(|(_, member)| member)
        .chain([&scores])
        .flat_map(|own| own.values().to_vec())
        .collect()
}

#[test]
fn saved_models_give_the_scores_that_they_gave() {
    let mut written = Vec::new();
    for name in ["default", "estimators", "features", "nested", "hashed"]
        .into_iter()
        .chain(cfg!(feature = "bert").then_some("bert"))
    {
        let (model, expected) = (
            Path::new(FOLDER).join(format!("{name}.nli")),
            Path::new(FOLDER).join(format!("{name}.json")),
        );
        if !model.exists() {
            let identifier =
                train(name, tempfile::tempdir_in(std::env::current_dir().unwrap()).unwrap().path());
            crate::write(&expected, serde_json::to_string(&scores(&identifier)).unwrap());
            identifier.save(&model).unwrap();
            written.push(name);
        }
        let (found, expected) = (
            scores(&Identifier::load(&model).unwrap()),
            serde_json::from_slice::<Vec<f64>>(&fs::read(expected).unwrap()).unwrap(),
        );
        assert!(
            found.len() == expected.len()
                && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3),
            "{name}: {found:?}"
        );
    }
    assert!(written.is_empty(), "commit the new fixtures {written:?}");
}
