use nli::core::{ScoreKind, Table};
use nli::features::OutsideScores;
use nli::prelude::*;

use crate::{assert_mentions, assert_refused, easy, evaluate, words};

/// Two texts, and three members that give the first label these probabilities.
fn with_opinions() -> Corpus {
    let corpus = Corpus::new([Document::new("x").l1("a"), Document::new("y").l1("b")]);
    let opinions = [("first", [0.6, 0.9]), ("second", [0.6, 0.9]), ("third", [0.0, 0.3])];
    opinions.into_iter().fold(corpus, |corpus, (name, shares)| {
        let mut table = Table::new(["a", "b"]);
        (1..).zip(shares).for_each(|(id, p): (u32, f32)| {
            table.insert(id.to_string(), vec![p, 1.0 - p]).unwrap()
        });
        corpus.join(name, table).unwrap()
    })
}

#[test]
fn a_vote_counts_heads_and_a_mean_weighs_them() {
    let (view, context) = (with_opinions().view(), Context::new());
    let scores = |vote: Vote| {
        let members = ["first", "second", "third"]
            .map(|name| OutsideScores::new(name, ScoreKind::Probabilities));
        members
            .into_iter()
            .fold(vote, Vote::member)
            .fit(&view, &context)
            .unwrap()
            .predict(&view, &context)
            .unwrap()
    };
    assert_eq!(scores(Vote::plurality()).best(0), "a");
    let mean = scores(Vote::mean_probability());
    assert!((mean.row(0)[0] - 0.4).abs() < 1e-6 && (mean.row(1)[0] - 0.7).abs() < 1e-6);
}

#[test]
fn a_mean_refuses_a_member_without_probabilities() {
    let mean =
        Vote::mean_probability().member(Pipeline::new(Features::new(Words::new()), Svm::new()));
    assert_refused(
        mean.fit(&Corpus::new(easy(4, 1)).view(), &Context::new()),
        &["word:1", "probabilities = true"],
    );
}

#[test]
fn members_are_reported_with_the_oracle() {
    let marks = Features::new(Characters::new()).max_terms(2);
    let vote = Vote::plurality().member(words()).member(Pipeline::new(marks, Svm::new()));
    let (corpus, folds) = (Corpus::new(easy(16, 1)), || Protocol::folds(4));
    let report = evaluate(&vote, &corpus, folds()).report;
    assert!(report.members.iter().map(|member| &member.name).eq(["word:1", "char:1"]));
    assert_eq!(report.members[0].accuracy, evaluate(&words(), &corpus, folds()).report.accuracy);
    assert!(report.members[1].accuracy < report.members[0].accuracy);
    assert!(report.oracle.unwrap() >= report.members[0].accuracy);
}

#[test]
fn only_an_in_sample_stack_is_fooled_by_a_member_that_knows_authors() {
    let signed = |(at, document): (usize, Document)| {
        let (record, text) = document.into_parts();
        // One author in four has the next label, so that words alone are right three times in four.
        let label = ["a", "b", "c"][(at + usize::from(at / 6 % 4 == 0)) % 3];
        Document::from_parts(record, format!("{text} signature{}x{}", at % 3, at / 6)).l1(label)
    };
    let view = easy(48, 1).into_iter().enumerate().map(signed).collect::<Corpus>().view();
    let signatures =
        Pipeline::new(Features::new(Words::new().min_length(12)), NaiveBayes::new().alpha(0.01));
    let common = Pipeline::new(Features::new(Words::new()).min_df(5), NaiveBayes::new());
    let stack = Stack::new(Logistic::new()).member(signatures).member(common);
    let confidence = |stack: Stack| {
        let (stranger, context) = (Corpus::new(easy(1, 2)).view(), Context::new());
        stack
            .fit(&view, &context)
            .unwrap()
            .predict(&stranger, &context)
            .unwrap()
            .probabilities()
            .unwrap()[0]
    };
    let (honest, fooled) = (confidence(stack.clone()), confidence(stack.in_sample(true)));
    assert!(honest > 0.6 && fooled < honest - 0.05, "{honest} {fooled}");
}

#[test]
fn a_member_that_finds_nothing_is_named_and_left_out() {
    let texts = (0..12).map(|at| Document::new("? !").l1(["a", "b"][at % 2]));
    let (view, context) = (texts.collect::<Corpus>().view(), Context::new());
    let letters = Pipeline::new(Features::new(Characters::new()), Svm::new());
    let model =
        Stack::new(Lda::new()).member(words()).member(letters).fit(&view, &context).unwrap();
    assert_mentions(&context.warnings(), &["word:1", "left out"]);
    assert!(
        model
            .predict(&view, &context)
            .unwrap()
            .members()
            .iter()
            .map(|(name, _)| name)
            .eq(["char:1"])
    );
    assert_refused(
        Vote::plurality().member(words()).fit(&view, &context),
        &["word:1", "no features"],
    );
}
