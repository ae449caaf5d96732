//! The spans of one text that spoke for a label.

use nli::prelude::*;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::{easy, recipe, shared, texts};

#[test]
fn the_parts_and_the_bias_sum_to_a_linear_models_score() {
    let (context, view) = (
        Context::new(),
        Corpus::new([
            "\u{feff}Howe\u{301}ver,\r\nmy  friend is always so beautiful; however they must!",
            "",
        ])
        .view(),
    );
    for estimator in [
        "kind = 'svm'",
        "kind = 'logistic'",
        "kind = 'naive-bayes'",
        "kind = 'kernel-ridge', quantise = true",
    ] {
        let features = "{ kind = 'word', n = '1-2' }, { kind = 'char', n = '2-4', weighting = 'occurrences' }, { kind = 'function', n = 2, weighting = 'sublinear' }";
        let learner = recipe(&format!(
            "{{ kind = 'pipeline', features = [{features}], estimator = {{ {estimator} }} }}"
        ))
        .unwrap();
        let model = learner.fit(&Corpus::new(easy(12, 1)).view(), &context).unwrap();
        let scores = model.predict(&view, &context).unwrap();
        for (column, label) in model.labels().iter().enumerate() {
            // An empty text scores the bias.
            let parts: f64 = model.evidence(&view, label, &context).unwrap()[0]
                .iter()
                .map(|one| one.weight)
                .sum();
            assert!(
                (parts + scores.row(1)[column] - scores.row(0)[column]).abs() < 1e-4,
                "{estimator}"
            );
        }
    }
}

#[test]
fn every_kind_of_model_points_at_the_telling_words_in_the_text_as_given() {
    let text = "\u{feff}Today in Tokyo we think\r\nof the cafe\u{301} and the people, because my friend is always very beautiful. They work for the city.";
    let words =
        "{ kind = 'pipeline', features = [{ kind = 'word' }], estimator = { kind = 'logistic' } }";
    let nested = [
        format!("{{ kind = 'masked', learner = {words} }}"),
        format!(
            "{{ kind = 'chunked', chunker = {{ kind = 'lines', words = 3 }}, learner = {words} }}"
        ),
        format!("{{ kind = 'mean', members = [{words}, {words}] }}"),
    ];
    let builtin = ["default", "thorough", "svm-word", "lda-stack", "string-kernel", "paper-stack"]
        .map(Recipe::builtin);
    for recipe in
        builtin.into_iter().chain(nested.iter().map(|learner| recipe(learner))).map(Result::unwrap)
    {
        let identifier = Identifier::train(
            &recipe.clone().screen(false),
            &Corpus::new(easy(12, 1)),
            &Context::new(),
        )
        .unwrap();
        let explained = identifier.explain(&Corpus::new(["", text]), &Context::new()).unwrap();
        let strongest =
            explained[1].evidence.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap();
        assert!(
            ["because", "my", "friend", "always", "very", "beautiful"]
                .contains(&&text[strongest.span.clone()]),
            "{}: {}",
            recipe.name(),
            &text[strongest.span.clone()]
        );
        assert!(
            explained[0].evidence.is_empty()
                && explained[1].runner_up.as_deref() != Some("b")
                && !explained[1].runner_up_evidence.is_empty()
        );
    }
}

#[test]
fn deleting_the_strongest_evidence_costs_twice_as_much_as_deleting_at_random() {
    let Some(path) = shared("data/merlin-it.jsonl") else { return };
    let (corpus, context, mut random) =
        (nli::corpus::read(path).unwrap(), Context::new(), ChaCha8Rng::seed_from_u64(1));
    let [train, test] = [false, true]
        .map(|is_test| corpus.filter(|record| (record.field("fold") == Some("0")) == is_test));
    for name in ["default", "lda-stack"] {
        let identifier =
            Identifier::train(&Recipe::builtin(name).unwrap().screen(false), &train, &context)
                .unwrap();
        let mut drops = [0.0; 2];
        for (text, explained) in
            texts(&test).iter().zip(identifier.explain(&test, &context).unwrap())
        {
            let (mut strongest, mut shuffled) = (explained.evidence.clone(), explained.evidence);
            strongest.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            shuffled.shuffle(&mut random);
            for (order, drop) in [strongest, shuffled].iter().zip(&mut drops) {
                let mut room = text.len() as isize / 10;
                let spans = Vec::from_iter(order.iter().map(|one| &one.span).take_while(|span| {
                    room -= span.len() as isize;
                    room > 0
                }));
                let rest = String::from_iter(
                    text.char_indices()
                        .filter(|(at, _)| !spans.iter().any(|span| span.contains(at)))
                        .map(|(_, c)| c),
                );
                *drop += explained.verdict.probability().unwrap()
                    - identifier.identify(&rest).unwrap().probabilities.unwrap()
                        [explained.verdict.l1.as_ref().unwrap()];
            }
        }
        assert!(drops[0] > 2.0 * drops[1].abs(), "{name}: {drops:?}");
    }
}
