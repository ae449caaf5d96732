//! Lists of overuse and underuse, and concordances.

use std::collections::{BTreeSet, HashMap};

use nli::core::conformance::documents;
use nli::explain::{Explanation, Flag};
use nli::prelude::*;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::{assert_refused, shared};

/// Texts that all have the same habits, under three labels. `add` gives what a text ends in, by its
/// label and its author's number. Even authors are at level A1, and write of topic 0 or 2.
fn planted(seed: u64, add: impl Fn(&str, usize) -> String) -> Corpus {
    let document = |(number, plain): (usize, Document)| {
        let (author, label) = (number / 2, ["x", "y", "z"][number / 2 % 3]);
        Document::new(format!("{} {}", plain.text(), add(label, author)))
            .l1(label)
            .author(author.to_string())
            .field("level", ["A1", "B2"][author % 2])
            .field("topic", (author % 4).to_string())
    };
    documents(&["a"], 240, seed).into_iter().enumerate().map(document).collect()
}

fn only_if(holds: bool, text: &str) -> String {
    if holds { text.into() } else { String::new() }
}

fn explainer() -> Explainer {
    Explainer::new([Features::new(Words::new()).n(1..=2)])
}

fn overused(explanation: &Explanation, label: &str) -> Vec<String> {
    explanation.labels[label].overused.iter().map(|finding| finding.feature.clone()).collect()
}

#[test]
fn a_planted_construction_comes_first_with_its_figures_and_examples() {
    let corpus = planted(1, |label, author| only_if(label == "y" && author % 5 > 0, "It depends."));
    let explanation = Explainer::new([Features::new(Words::new()).n(2..=2)])
        .run(&corpus, &Context::new())
        .unwrap();
    let first = &explanation.labels["y"].overused[0];
    assert_eq!(
        (&*first.feature, &*first.kind, first.significant, first.stable, &first.flags[..]),
        ("it depends", "word:2", true, true, &[][..])
    );
    assert_eq!((first.showing.count, first.showing.authors, first.showing.rest_count), (64, 32, 0));
    assert_eq!(
        BTreeSet::from_iter(
            first.quotations.iter().map(|own| (own.id.parse::<usize>().unwrap() - 1) / 2)
        )
        .len(),
        3
    );
    assert!(first.quotations.iter().all(|own| own.matched == "It depends"));
    assert_eq!(explanation.labels["x"].underused[0].feature, "it depends");
    assert!(explanation.labels["z"].overused.iter().all(|own| own.showing.log_likelihood >= 3.84));
}

#[test]
fn a_merged_list_has_each_feature_once() {
    let corpus = planted(1, |label, _| only_if(label == "y", "whereas"));
    let explainer = Explainer::new([
        Features::new(Words::new()),
        Features::new(FunctionWords::new().language("en")),
    ]);
    let whole = explainer.run(&corpus, &Context::new()).unwrap();
    let count =
        |lists: &Explanation| overused(lists, "y").iter().filter(|own| *own == "whereas").count();
    assert_eq!((count(&whole), count(&whole.truncated(20))), (2, 1));
}

#[test]
fn one_author_or_one_corpus_makes_no_finding() {
    let (context, spam) =
        (Context::new(), |_: &str, author| only_if(author == 1, &"people nowadays ".repeat(60)));
    let stable = explainer().stable_only(true).run(&planted(1, spam), &context).unwrap();
    assert!(
        overused(&stable, "y")
            .iter()
            .all(|feature| feature != "people" && !feature.contains("nowadays")),
        "{:?}",
        overused(&stable, "y")
    );

    let corpora = [("one", "kindly moreover"), ("two", "moreover")].map(|(name, habit)| {
        (
            name.to_owned(),
            planted(habit.len() as u64, |label, author| {
                only_if(label == "y", habit) + &only_if(author % 4 == 0, " kindly")
            }),
        )
    });
    let both = explainer().run_across(&corpora, &context).unwrap();
    assert!(overused(&both, "y")[0] == "moreover" && both.labels["y"].overused[0].significant);
    assert!(!overused(&both, "y").contains(&"kindly".into()));
    assert!(both.corpora["one"]["y"].overused.iter().any(|finding| finding.feature == "kindly"));
}

#[test]
fn names_topics_and_levels_are_flagged() {
    let corpus = planted(1, |label, author| {
        only_if(label == "y", "We saw Quuxville in 1999. ")
            + &only_if(author % 2 == 1, "whereas ")
            + &only_if(author % 4 == 1, "football")
    });
    // Most of y's authors are at B2 and write of topic 1.
    let corpus = corpus.filter(|record| {
        (record.l1() == Some("y")) == (record.field("topic") == Some("1"))
            || record.author().unwrap().parse::<usize>().unwrap() % 5 == 0
    });
    let explanation =
        Explainer::new([Features::new(Words::new())]).run(&corpus, &Context::new()).unwrap();
    let flags = |feature: &str| {
        explanation.labels["y"]
            .overused
            .iter()
            .find(|finding| finding.feature == feature)
            .unwrap()
            .flags
            .clone()
    };
    assert_eq!((flags("quuxville"), flags("saw")), (vec![Flag::Name], vec![]));
    assert_eq!(flags("1999"), [Flag::Number]);
    assert!(flags("whereas").contains(&Flag::Level) && flags("football").contains(&Flag::Topic));
}

#[test]
fn a_label_is_set_against_one_other_or_a_field_takes_the_labels_place() {
    let (corpus, context) = (
        planted(1, |label, author| {
            only_if(label != "z", "kindly ") + &only_if(author % 2 == 1, "whereas")
        }),
        Context::new(),
    );
    let against = |label: &str| {
        overused(
            &explainer().only("x").against(label).stable_only(true).run(&corpus, &context).unwrap(),
            "x",
        )
    };
    assert!(against("z")[0].contains("kindly") && !against("y").contains(&"kindly".into()));
    assert!(
        overused(&explainer().by("level").run(&corpus, &context).unwrap(), "B2")[0]
            .contains("whereas")
    );
    assert_refused(explainer().only("w").run(&corpus, &context), &["\"w\"", "\"x\""]);
}

fn assert_few_findings_by_chance(corpus: &Corpus) {
    let labels = Vec::from_iter(BTreeSet::from_iter(
        corpus.records().iter().map(|record| (record.author(), record.l1())),
    ));
    let has_finding = |seed: &u64| {
        let mut dealt = Vec::from_iter(labels.iter().map(|(_, l1)| *l1));
        dealt.shuffle(&mut ChaCha8Rng::seed_from_u64(*seed));
        let dealt = HashMap::<_, _>::from_iter(labels.iter().map(|(author, _)| *author).zip(dealt));
        let explanation = explainer()
            .top(5)
            .run(
                &corpus.with_field("l1", |record| dealt[&record.author()].map(String::from)),
                &Context::new(),
            )
            .unwrap();
        explanation
            .labels
            .values()
            .flat_map(|lists| lists.overused.iter().chain(&lists.underused))
            .any(|finding| finding.significant)
    };
    assert!((0..20).filter(has_finding).count() <= 3);
}

#[test]
fn shuffled_labels_give_hardly_a_significant_finding() {
    assert_few_findings_by_chance(&Corpus::new(documents(&["a", "b", "c"], 60, 1)));
    shared("data/voice-en.jsonl")
        .into_iter()
        .for_each(|path| assert_few_findings_by_chance(&nli::corpus::read(path).unwrap()));
}

#[test]
fn a_concordance_counts_phrases_tags_and_rules() {
    let corpus = Corpus::new(
        [
            ("x", "But I'm not good at English. She has long hair."),
            ("x", "It depends\nof you, but it depends of me."),
            ("y", "It depends on the day."),
        ]
        .map(|(l1, text)| Document::new(text).l1(l1)),
    );
    let counts = |pattern: &str| {
        let found = Concordance::new(pattern).run(&corpus, &Context::new()).unwrap();
        format!("{} {} {}", found.kind, found.labels["x"].count, found.labels["y"].count)
    };
    let patterns = ["Depends of", "depend* *", "you, but", "I'm", "VBZ JJ NN", "S → CC NP VP ."];
    assert_eq!(
        patterns.map(counts),
        ["word 2 0", "word 2 1", "word 1 0", "word 1 0", "pos 1 0", "rule 1 0"]
    );
    assert_eq!(["VERB ADJ NOUN", "S -> CC * VP ."].map(counts), ["pos 1 0", "rule 1 0"]);
    let usage = &Concordance::new("good at").run(&corpus, &Context::new()).unwrap().labels["x"];
    assert_eq!(
        (usage.quotations[0].sentence(), usage.authors, usage.all_authors),
        ("But I'm not good at English.".into(), 1, 2)
    );
}
