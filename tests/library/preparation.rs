//! Preparing corpora, and the protocols and tests that a publication needs.

use std::collections::{BTreeMap, BTreeSet};

use nli::core::Record;
use nli::corpus::Preparation;
use nli::eval::{Answers, Comparison, Fold};
use nli::prelude::*;

use crate::{assert_mentions, assert_refused, easy, evaluate, shared, texts, words};

/// Each row is a label, an author, a split and a text.
fn corpus(rows: &[[&str; 4]]) -> Corpus {
    rows.iter()
        .map(|[l1, author, split, text]| {
            Document::new(*text).l1(*l1).author(*author).field("split", *split)
        })
        .collect()
}

fn prepared(corpus: &Corpus, steps: &str) -> Corpus {
    Preparation::parse(steps.split(' ')).unwrap().apply(corpus, &Context::new()).unwrap()
}

fn sizes(corpus: &Corpus, field: &str) -> Vec<usize> {
    let mut sizes = BTreeMap::<_, usize>::new();
    corpus.records().iter().for_each(|record| *sizes.entry(record.field(field)).or_default() += 1);
    sizes.into_values().collect()
}

#[test]
fn sampling_is_seeded_and_says_what_it_leaves_out() {
    let all = Corpus::new(easy(12, 1))
        .filter(|record| record.l1() != Some("c") || record.author() == Some("1-2-0"));
    let all = all.with_field("level", |record| {
        Some(if record.id().len() == 3 { "A1" } else { "B1" }.into())
    });
    for (steps, expected) in [
        ("authors-per-label=3", &[6, 6, 2][..]),
        ("texts-per-author=1", &[6, 6, 1]),
        ("texts-per-label=5@l1=b", &[12, 5, 2]),
        ("equal-labels", &[2, 2, 2]),
        ("equal-labels=9", &[9, 9]),
        ("largest-labels=2 balance=level", &[11, 11]),
        ("keep=level=A1 rename=c=a", &[6, 3]),
    ] {
        assert_eq!(sizes(&prepared(&all, steps), "l1"), expected, "{steps}");
    }
    assert_mentions(prepared(&all, "equal-labels=9").warnings(), &["\"c\"", "fewer than 9"]);
    let drawn = |seed| {
        texts(
            &Preparation::parse(["texts-per-label=4"])
                .unwrap()
                .apply(&all, &Context::new().with_seed(seed))
                .unwrap(),
        )
    };
    assert!(drawn(1) == drawn(1) && drawn(1) != drawn(2));
    assert_refused(Preparation::parse(["chunk=3"]), &["no step", "chunks=N"]);
    assert_refused(
        Preparation::parse(["min-words=900"]).unwrap().apply(&all, &Context::new()),
        &["leaves no text"],
    );
}

#[test]
fn labels_are_lined_up() {
    let labels = |labels: &[&str], steps| {
        Vec::from_iter(
            prepared(&labels.iter().map(|label| Document::new("").l1(*label)).collect(), steps)
                .records()
                .iter()
                .map(|record| record.l1().unwrap().to_owned()),
        )
    };
    assert_eq!(
        labels(&["UK", "NewZealand", "Mexico", "FRE", "Belgium"], "languages"),
        ["English", "English", "Spanish", "French", "Belgium"]
    );
    assert_eq!(labels(&["uk", "en"], "languages"), ["Ukrainian", "English"]);
    assert_eq!(labels(&["Persian"], "rename=Farsi=Persian"), ["Persian"]);
    assert_eq!(labels(&["german.", "German", "German"], "merge-spellings"), ["German"; 3]);
}

#[test]
fn chunks_and_joined_texts_keep_to_their_author_and_split() {
    let posts = corpus(&[
        ["x", "p", "in", "One. Two. Three."],
        ["x", "q", "in", "Alone here."],
        ["x", "p", "out", "Far.\nAway"],
        ["x", "p", "in", "Four! Five."],
    ]);
    let chunks = prepared(&posts, "chunks=2");
    assert_eq!(texts(&chunks), ["One.\nTwo.", "Far.\nAway", "Three.\nFour!"]);
    assert_mentions(chunks.warnings(), &["2 sentence(s)"]);
    assert_eq!(texts(&prepared(&chunks, "sub-chunks=1@split=out")).len(), 4);

    let joined = prepared(
        &corpus(&[
            ["x", "p", "in", "a b"],
            ["x", "q", "in", "c"],
            ["x", "p", "in", "d e"],
            ["x", "r", "in", "f g"],
            ["x", "p", "in", "h"],
            ["x", "r", "out", "i j k"],
            ["y", "s", "in", "l"],
        ]),
        "join=3",
    );
    let words = Vec::from_iter(
        texts(&joined)
            .iter()
            .map(|text| String::from_iter(BTreeSet::from_iter(text.split_whitespace()))),
    );
    assert_eq!(words, ["abdeh", "cfg", "ijk"]);
    let authors = Vec::from_iter(joined.records().iter().map(Record::author));
    assert!(authors[0] != authors[1] && authors[1] == authors[2], "r wrote part of both");
    assert_mentions(joined.warnings(), &["1 text(s) were left out"]);
}

#[test]
fn a_text_that_a_test_author_wrote_part_of_is_not_trained_on() {
    let posts = corpus(&[
        ["x", "p", "train", "a"],
        ["x", "q", "train", "b"],
        ["x", "r", "train", "c d"],
        ["y", "s", "train", "e f"],
        ["x", "p", "one", "g"],
        ["x", "q", "two", "h"],
    ]);
    for test in ["one", "two"] {
        let joined = prepared(&posts, "join=2@split=train");
        let train = &folds(&joined, Protocol::splits(&["train"], &[test]))[0].train;
        assert_eq!(train.texts().unwrap(), ["c d", "e f"]);
    }
}

#[test]
fn a_recipe_prepares_all_that_it_trains_on_within_the_protocols_fields() {
    let by_turns = |seed| {
        Corpus::new(easy(8, seed)).with_field("topic", |record| {
            Some((record.id()[2..].parse::<usize>().unwrap() / 3 % 2).to_string())
        })
    };
    let plan = |steps: &str, protocol| {
        let recipe = Recipe::new(words()).preparation(Preparation::parse([steps]).unwrap());
        Evaluator::new(protocol).plan_for(&recipe, &by_turns(1), &Context::new()).unwrap()
    };
    let by_topic = plan("join=100", Protocol::hold_out("topic"));
    let topics = BTreeSet::from_iter(by_topic.folds().iter().map(|fold| fold.name.as_str()));
    assert_eq!(topics, BTreeSet::from(["0", "1"]));
    let across = plan("texts-per-label=2", Protocol::across("one", [("two".into(), by_turns(2))]));
    assert!(across.folds().iter().all(|fold| fold.train.len() == 6));
}

fn folds(corpus: &Corpus, protocol: Protocol) -> Vec<Fold> {
    let folds = protocol.divide(corpus, &Context::new()).unwrap();
    assert!(folds.iter().all(|fold| {
        fold.train
            .records()
            .all(|one| fold.test.records().all(|other| one.author() != other.author()))
    }));
    folds
}

#[test]
fn protocols_put_the_right_texts_on_each_side() {
    let domains = |record: &Record| {
        Some(["in", "out"][record.id()[2..].parse::<usize>().unwrap() / 3 % 2].to_owned())
    };
    let (own, other) = (
        Corpus::new(easy(12, 1)).with_field("split", domains),
        Corpus::new(nli::core::conformance::documents(&["a", "b", "d"], 4, 2)),
    );
    let values = |view: &nli::core::View, field| {
        String::from_iter(BTreeSet::from_iter(
            view.records().filter_map(|record| record.field(field)),
        ))
    };

    for fold in folds(
        &own,
        Protocol::folds(3)
            .train_where("split=in".parse().unwrap())
            .test_where("split=out".parse().unwrap()),
    ) {
        assert_eq!(
            (
                values(&fold.train, "split"),
                fold.train.len(),
                values(&fold.test, "split"),
                fold.test.len()
            ),
            ("in".into(), 12, "out".into(), 6)
        );
    }
    assert!(folds(&own, Protocol::folds(3).add_training(other.clone())).iter().all(|fold| (
        fold.train.len(),
        fold.test.len()
    ) == (
        32, 12
    )));
    let inside = Protocol::folds(3).train_where("split=in".parse().unwrap());
    assert!(
        folds(&own, inside.add_training(other.clone())).iter().all(|fold| fold.train.len() == 20)
    );
    let each = folds(&own, Protocol::folds(2).per("split"));
    assert!(
        each.len() == 4
            && each.iter().all(|fold| fold.name.ends_with(&values(&fold.train, "split")))
    );

    let across = folds(
        &own,
        Protocol::across("one", [("two".into(), other), ("three".into(), Corpus::new(easy(2, 3)))]),
    );
    let shapes =
        Vec::from_iter(across.iter().map(|fold| (&*fold.name, fold.train.len(), fold.test.len())));
    assert_eq!(shapes, [("one", 12, 24), ("three", 32, 4), ("two", 28, 8)]);
}

#[test]
fn a_grid_is_chosen_in_training_and_a_comparison_tells_systems_apart() {
    let corpus = Corpus::new(easy(16, 1)).with_field("split", |record| {
        Some(
            ["train", "dev", "test", "test"]
                [record.author().unwrap()[4..].parse::<usize>().unwrap() % 4]
                .into(),
        )
    });
    let (recipe, registry) = (Recipe::new(words()).screen(false), nli::registry());
    let grid = nli::Grid::new().axis("word", "max_terms", [1, 500]);
    for (grid, protocol) in [
        (grid.clone(), Protocol::folds(2)),
        (grid.dev("dev"), Protocol::splits(&["train", "dev"], &["test"])),
    ] {
        let report = evaluate(&grid.apply(&recipe, &registry).unwrap(), &corpus, protocol).report;
        assert!(
            report.accuracy > 0.9
                && report.choices.len() == report.folds.len()
                && report.choices.iter().all(|choice| choice.chosen == "word.max_terms=500")
        );
    }

    let answers = |recipe: &Recipe| {
        Answers::new("", &evaluate(recipe, &corpus, Protocol::folds(4)).predictions)
    };
    let (good, poor) =
        (answers(&recipe), answers(&recipe.set("word", "max_terms", 1, &registry).unwrap()));
    let [apart, same] =
        [&poor, &good].map(|other| Comparison::new(&good, other, &Context::new()).unwrap());
    assert!(
        apart.mcnemar.p_value < 0.001
            && apart.accuracy.interval.low > 0.1
            && apart.accuracy.p_value < 0.01
            && apart.authors == 24
    );
    assert_eq!(
        (same.mcnemar.p_value, same.accuracy.p_value, same.accuracy.difference),
        (1.0, 1.0, 0.0)
    );
}

#[test]
fn the_real_merlin_and_cows_files_read_as_they_should() {
    let (Some(data), folder) = (shared("data"), tempfile::tempdir().unwrap()) else { return };
    assert!(
        std::process::Command::new("tar")
            .arg("-xzf")
            .arg(data.join("merlin-originals.tar.gz"))
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let mut all = BTreeMap::new();
    for (language, records) in [("german", 1033), ("italian", 813)] {
        let corpus =
            nli::corpus::read(folder.path().join("merlin-text-v1.2/meta_ltext").join(language))
                .unwrap();
        assert_mentions(
            corpus.warnings(),
            &[&format!("{} record(s)", records - corpus.len()), "no mother tongue"],
        );
        all.extend(
            corpus.records().iter().zip(texts(&corpus)).map(|(record, text)| {
                (record.id().to_owned(), (record.l1().map(String::from), text))
            }),
        );
    }
    assert_eq!(nli::corpus::read(folder.path()).unwrap().len(), all.len());
    let german = nli::corpus::read(data.join("merlin-de.jsonl")).unwrap();
    german.records().iter().zip(texts(&german)).for_each(|(record, text)| {
        assert_eq!(all[record.id()], (record.l1().map(String::from), text))
    });

    let cows = nli::corpus::read(data.join("cowsl2h-sample.csv")).unwrap();
    assert_eq!(
        (cows.len(), cows.records()[0].l1(), cows.records()[2].l1()),
        (17, Some("Chinese"), Some("Vietnamese"))
    );
}
