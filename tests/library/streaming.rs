//! Corpora that the memory budget does not hold, and run folders.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nli::core::{RunFolder, Spec, Unit, View};
use nli::prelude::*;

use crate::{assert_refused, easy, evaluate, recipe, words};

/// About 220 kB of text, which needs a budget of 35 MB to be held.
fn corpus() -> Corpus {
    let noisy = |(number, document): (usize, Document)| {
        let (record, text) = document.into_parts();
        Document::from_parts(
            record,
            format!(
                "{} rare{} {}",
                &text[..40],
                number % 200,
                "The école is near. ".repeat(15 + number % 7)
            ),
        )
    };
    easy(180, 1).into_iter().enumerate().map(noisy).collect()
}

fn within(megabytes: u64) -> Context {
    Context::new().with_memory(megabytes << 20)
}

#[test]
fn streamed_and_held_corpora_give_the_same_predictions() {
    let (corpus, evaluator) = (corpus(), Evaluator::new(Protocol::folds(3).only_fold("0")));
    assert!(!within(24).holds(&corpus.view()));
    let capped = "{ kind = 'pipeline', features = [{ kind = 'word', n = '1-3', max_terms = 700 }, { kind = 'char', n = 2, weighting = 'occurrences' }], estimator = { kind = 'svm' } }";
    let nested = format!(
        "{{ kind = 'masked', learner = {{ kind = 'chunked', chunker = {{ kind = 'sentences', sentences = 9 }}, learner = {capped} }} }}"
    );
    for recipe in ["nb-word", "svm-word", "lda-stack"].map(Recipe::builtin).into_iter().chain([recipe(capped), recipe(&nested), recipe("{ kind = 'calibrated', learner = { kind = 'pipeline', features = [{ kind = 'char', n = '2-5', min_df = 2, norm = 'each-size' }], estimator = { kind = 'kernel-ridge' } } }")]) {
        let recipe = recipe.unwrap().screen(false);
        let [held, streamed] = [Context::new(), within(24)].map(|context| evaluator.run(&recipe, &corpus, &context).unwrap());
        assert_eq!((&held.predictions, &held.report.members), (&streamed.predictions, &streamed.report.members), "{}", recipe.name());
    }
}

#[test]
fn ridge_hashes_and_takes_passes_where_its_gram_matrix_does_not_fit() {
    let (corpus, test) = (Corpus::new(easy(500, 1)), Corpus::new(easy(20, 2)));
    let recipe =
        Recipe::new(Pipeline::new(Features::new(Words::new()).n(1..=2), KernelRidge::new()));
    let train = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| Identifier::train(&recipe, &corpus, &within(12)).unwrap())
    };
    let (identifier, bytes) = (train(1), train(3).to_bytes().unwrap());
    assert!(
        identifier.to_bytes().unwrap() == bytes
            && identifier.model().save().unwrap().find("buckets").len() == 1
    );
    let explained = Identifier::from_bytes(bytes, &nli::registry())
        .unwrap()
        .explain(&test, &Context::new())
        .unwrap();
    assert!(
        explained
            .iter()
            .zip(test.records())
            .all(|(own, record)| own.verdict.l1.as_deref() == record.l1()
                && !own.evidence.is_empty())
    );
}

#[test]
fn what_cannot_fit_is_refused_with_an_estimate() {
    let hungry = Recipe::new(Pipeline::new(Features::new(Characters::new()).n(1..=9), Ffnn::new()));
    assert_refused(
        Identifier::train(&hungry, &corpus(), &within(8)),
        &["char:1-9 on 540 texts needs about", "--memory", "max_terms"],
    );
    assert_refused(nli::core::check_disk("a job", u64::MAX, "use less"), &["MB of disk", "TMPDIR"]);
}

/// Counts its fits.
#[derive(Debug, Default)]
struct Counted(AtomicUsize);

impl Learner for Counted {
    fn spec(&self) -> Spec {
        Spec::new("counted")
    }

    fn fit(&self, view: &View, context: &Context) -> nli::Result<Arc<dyn Model>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        context.warn("counted");
        words().fit(view, context)
    }
}

#[test]
fn a_run_folder_serves_reruns_and_other_stacks_and_nothing_else() {
    let (folder, counted, corpus) =
        (tempfile::tempdir().unwrap(), Arc::new(Counted::default()), Corpus::new(easy(8, 1)));
    let stack = |c: f64| {
        Stack::new(Logistic::new().c(c)).in_sample(true).member(counted.clone() as Arc<dyn Learner>)
    };
    let run = |c: f64, corpus: &Corpus, seed: u64| {
        let context = Context::new()
            .with_seed(seed)
            .with_run_folder(RunFolder::open(folder.path(), nli::registry()).unwrap());
        (
            Evaluator::new(Protocol::folds(2)).run(&stack(c), corpus, &context).unwrap(),
            counted.0.swap(0, Ordering::Relaxed),
        )
    };
    let first = run(1.0, &corpus, 0);
    assert_eq!(
        (run(1.0, &corpus, 0), first.1, run(9.0, &corpus, 0).1),
        ((first.0.clone(), 0), 2, 0)
    );
    assert_eq!(run(1.0, &corpus, 1).1, 2);
    assert_eq!(
        run(
            1.0,
            &corpus.with_field("topic", |record| (record.id() == "1-0").then(|| "new".into())),
            0
        )
        .1,
        1
    );

    folder
        .path()
        .join("units")
        .read_dir()
        .unwrap()
        .for_each(|entry| std::fs::write(entry.unwrap().path(), "damaged").unwrap());
    assert_eq!(run(1.0, &corpus, 0), first);
    assert_eq!(evaluate(&stack(1.0), &corpus, Protocol::folds(2)), first.0);
}

#[test]
fn a_key_follows_the_contents_of_the_files_that_a_recipe_names() {
    let (folder, view) = (tempfile::tempdir().unwrap(), Corpus::new(easy(2, 1)).view());
    for features in ["kind = 'pos', annotator", "kind = 'category', file"] {
        let key = |contents: &str| {
            std::fs::write(folder.path().join("file"), contents).unwrap();
            let recipe = recipe(&format!("{{ kind = 'pipeline', features = [{{ {features} = {:?} }}], estimator = {{ kind = 'svm' }} }}", folder.path().join("file"))).unwrap();
            Unit::new(&recipe, view.clone())
                .key(
                    &Context::new().with_run_folder(RunFolder::temporary(nli::registry()).unwrap()),
                )
                .unwrap()
        };
        assert!(key("glad,joy") == key("glad,joy") && key("glad,joy") != key("glad,fear"));
    }
}
