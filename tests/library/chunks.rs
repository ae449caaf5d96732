use nli::chunk::{Combine, Lines};
use nli::prelude::*;

use crate::{easy, evaluate, words};

/// Texts of three lines, by authors of two texts each.
fn long_texts() -> Corpus {
    let (first, others) = (easy(6, 1), [easy(6, 2), easy(6, 3)]);
    let joined = |(at, document): (usize, Document)| {
        let text = format!(
            "\u{feff}{}\r\n{}\r\n{}",
            document.text(),
            others[0][at].text(),
            others[1][at].text()
        );
        Document::from_parts(document.into_parts().0, text)
    };
    first.into_iter().enumerate().map(joined).collect()
}

#[test]
fn an_evaluation_reports_texts_and_pieces_in_either_nesting() {
    let chunked = |learner| Chunked::new(Lines::new(80), Recipe::new(learner).screen(false));
    let stack = || Stack::new(Lda::new()).folds(2);
    let outside = evaluate(
        &Chunked::new(Lines::new(80), stack().member(words())),
        &long_texts(),
        Protocol::folds(3),
    )
    .report;
    assert_eq!(
        (outside.documents, outside.by_piece.unwrap().pieces, outside.members[0].documents),
        (18, 54, 18)
    );
    let inside =
        evaluate(&stack().member(chunked(words())), &long_texts(), Protocol::folds(3)).report;
    assert!(outside.accuracy > 0.9 && inside.accuracy > 0.9);
}

#[test]
fn the_pieces_of_a_text_are_never_on_both_sides() {
    // Each text repeats a word of its own, so any leak gives its label away.
    let text = |number: usize| {
        Document::new(format!("w{number} w{number}\n").repeat(6)).l1(["a", "b"][number % 2])
    };
    let (view, chunked) =
        ((0..20).map(text).collect::<Corpus>().view(), Chunked::new(Lines::new(2), words()));
    let (_, held_out) = chunked.fit_held_out(&view, 5, &Context::new()).unwrap();
    assert!((0..20).all(
        |row| held_out.pieces(row).count() == 6 && held_out.row(row)[0] == held_out.row(row)[1]
    ));
}

#[test]
fn an_authors_texts_can_share_one_score() {
    let (view, context) = (long_texts().view(), Context::new());
    let scores = |by_author| {
        let chunked = Chunked::new(Lines::new(80), words())
            .combine(Combine::MeanProbability)
            .by_author(by_author);
        chunked.fit(&view, &context).unwrap().predict(&view, &context).unwrap()
    };
    let (apart, together) = (scores(false), scores(true));
    assert_eq!((together.row(0), together.pieces(0).count()), (together.row(3), 3));
    assert!(
        (2.0 * together.row(0)[0] - apart.row(0)[0] - apart.row(3)[0]).abs() < 1e-9
            && apart.row(0) != apart.row(3)
    );
}
