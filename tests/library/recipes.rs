use nli::core::{Estimator, Examples};
use nli::prelude::*;

use crate::{assert_refused, easy, recipe};

fn pipeline(features: &str, estimator: &str) -> nli::Result<Recipe> {
    recipe(&format!(
        "{{ kind = \"pipeline\", features = [{{ {features} }}], estimator = {{ {estimator} }} }}"
    ))
}

#[test]
fn every_builtin_recipe_comes_back_from_its_resolved_toml() {
    for name in Recipe::builtin_names() {
        let recipe = Recipe::builtin(name).unwrap();
        let again = Recipe::from_toml(&recipe.to_toml().unwrap(), &nli::registry()).unwrap();
        assert_eq!((again.spec(), again.description()), (recipe.spec(), recipe.description()));
    }
}

#[test]
fn a_misspelt_key_or_a_bad_value_is_named_with_its_path() {
    let (word, svm) = ("kind = 'word'", "kind = 'svm'");
    assert_refused(pipeline("kind = 'word', mindf = 2", svm), &["learner.features[0].mindf"]);
    assert_refused(pipeline("kind = 'wrd'", svm), &["learner.features[0].kind", "word"]);
    assert_refused(pipeline("kind = 'word', n = '3-1'", svm), &["learner.features[0].n"]);
    assert_refused(pipeline(word, "kind = 'svm', C = 2"), &["learner.estimator.C"]);
    assert_refused(pipeline(word, "kind = 'svm', c = -1"), &["learner.estimator.c", "above 0"]);
    assert_refused(
        pipeline(word, "kind = 'svm', loss = 'hing'"),
        &["learner.estimator.loss", "hinge"],
    );
    assert_refused(Recipe::from_toml("\nlerner = 1", &nli::registry()), &["line 2", "lerner"]);
    assert_refused(Recipe::from_toml("version = 2\nnew = 1", &nli::registry()), &["too new"]);
}

#[test]
fn every_kind_and_setting_is_in_the_manual() {
    use nli::core::{Estimator, Spec};
    use nli::features::Extractor;

    let (page, registry) = (include_str!("../../docs/recipes.md"), nli::registry());
    let (estimators, extractors) =
        (registry.kinds::<dyn Estimator>(), registry.kinds::<dyn Extractor>());
    let estimator =
        |kind: &&str| Some(registry.build::<dyn Estimator>(&Spec::new(*kind)).ok()?.spec());
    let features = |kind: &&str| Features::from_name(kind, &registry).unwrap().spec();
    let mut names: Vec<String> =
        registry.kinds::<dyn Learner>().into_iter().map(String::from).collect();
    names.extend(Recipe::builtin_names().map(String::from));
    for spec in estimators.iter().filter_map(estimator).chain(extractors.iter().map(features)) {
        names.push(spec.kind().into());
        names.extend(serde_json::to_value(spec).unwrap().as_object().unwrap().keys().cloned());
    }
    names.retain(|name| !page.contains(&format!("`{name}`")));
    assert_eq!(names, [""; 0]);
}

#[test]
fn kernel_ridge_changes_its_solver_when_memory_is_short_and_keeps_its_answers() {
    let (train, test) = (Corpus::new(easy(80, 1)).view(), Corpus::new(easy(5, 2)).view());
    let vectoriser = Features::new(Words::new()).n(1..=2).fit(&train, &Context::new()).unwrap();
    let rows = |view| vectoriser.transform(view, &Context::new()).unwrap();
    let examples = Examples::new(rows(&train), train.targets().unwrap().1).unwrap();
    let fit = |memory| KernelRidge::new().fit(&examples, &Context::new().with_memory(memory));
    let [direct, iterative] =
        [1 << 30, 240 * 240 * 4].map(|memory| fit(memory).unwrap().score(&rows(&test)).unwrap());
    assert_ne!(direct, iterative);
    assert!(direct.iter().zip(&iterative).all(|(a, b)| (a - b).abs() < 0.01));
    assert_refused(fit(10), &["--memory", "min_df"]);
}

#[test]
fn the_default_model_holds_no_text_id_or_author() {
    let private = Document::new("Quetzalcoatlus lives at Xylophone Street.")
        .l1("a")
        .id("id-4711")
        .author("writer-0815");
    let corpus = Corpus::new(easy(8, 1).into_iter().chain([private]));
    let identifier =
        Identifier::train(&Recipe::builtin("default").unwrap(), &corpus, &Context::new()).unwrap();
    let file = String::from_utf8_lossy(&identifier.to_bytes().unwrap()).to_lowercase();
    assert!(file.contains("therefore"));
    assert!(
        ["quetzal", "xylophone", "id-4711", "writer-0815"]
            .iter()
            .all(|secret| !file.contains(secret))
    );
}
