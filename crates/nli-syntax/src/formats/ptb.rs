//! Bracketed trees, as in the Penn Treebank: `(S (NP (PRP I)) (VP (VBP agree)))`.

use nli_core::{Error, Place, Result};
use nli_text::Text;

use crate::{Phrase, Tree, Word};

/// The labels of an outer bracket that stands for no phrase.
const ROOTS: [&str; 4] = ["", "ROOT", "TOP", "VROOT"];

/// Brackets and the pieces between them, each with its line.
fn pieces(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let chunks = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split_whitespace().map(move |chunk| (number, chunk)));
    let parts = chunks.flat_map(|(number, chunk)| {
        chunk.split_inclusive(['(', ')']).map(move |part| (number, part))
    });
    let apart = parts.flat_map(|(number, part)| {
        let (before, bracket) = part.split_at(part.trim_end_matches(['(', ')']).len());
        [(number, before), (number, bracket)]
    });
    apart.filter(|(_, piece)| !piece.is_empty())
}

/// A label without its function tags and indices: `NP-SBJ-1` is `NP`, and `-LRB-` stays.
fn category(label: &str) -> &str {
    label.split(['-', '=']).next().filter(|first| !first.is_empty()).unwrap_or(label)
}

/// The trees of a text, which may spread over lines. `place` names it in errors.
///
/// Traces, function tags and an outer bracket with no label or `ROOT` are taken away.
pub fn read(text: &str, place: &Place) -> Result<Vec<Tree>> {
    let (mut trees, mut tree, mut first_line) = (Vec::new(), Tree::default(), 0);
    // For each open bracket, its phrase if it is one.
    let mut open: Vec<Option<usize>> = Vec::new();
    let mut pieces = pieces(text).peekable();
    while let Some((line, piece)) = pieces.next() {
        let fault = |problem: &str| {
            Err(Error::input(
                place.at_line(line),
                format!(
                    "{problem}; write each word as (TAG word), and a bracket in it as -LRB- or -RRB-"
                ),
            ))
        };
        if piece == "(" {
            first_line = if open.is_empty() { line } else { first_line };
            let mut name =
                || pieces.next_if(|(_, piece)| !matches!(*piece, "(" | ")")).map(|(_, name)| name);
            let (label, form) = (category(name().unwrap_or_default()), name());
            let (position, parent) = (tree.sentence.words.len(), open.last().copied().flatten());
            if let Some(form) = form {
                if pieces.next().is_none_or(|(_, piece)| piece != ")") {
                    return fault(&format!("the bracket of {form:?} does not close after it"));
                }
                let form = Text::new(&form.replace("-LRB-", "(").replace("-RRB-", ")"));
                tree.sentence
                    .words
                    .push(Word { tag: label.into(), ..Word::new(form.as_str(), 0..0) });
            } else if ROOTS.contains(&label) {
                open.push(parent);
            } else {
                open.push(Some(tree.phrases.len()));
                tree.phrases.push(Phrase {
                    label: label.into(),
                    words: position..position,
                    parent,
                });
            }
        } else if let (")", Some(closed)) = (piece, open.pop()) {
            closed
                .into_iter()
                .for_each(|phrase| tree.phrases[phrase].words.end = tree.sentence.words.len());
        } else {
            return fault(&format!("{piece:?} belongs to no bracket"));
        }
        if open.is_empty() {
            let finished = std::mem::take(&mut tree).retain(|_, word| word.tag != "-NONE-");
            trees.extend((!finished.sentence.words.is_empty()).then_some(finished));
        }
    }
    match open.is_empty() {
        true => Ok(trees),
        false => Err(Error::input(
            place.at_line(first_line),
            "the tree that starts here never closes; add its last brackets",
        )),
    }
}

/// One tree on one line, under `ROOT`.
pub fn write(tree: &Tree) -> String {
    let escaped = |text: &str| {
        text.replace('(', "-LRB-").replace(')', "-RRB-").replace(char::is_whitespace, "_")
    };
    let (mut line, mut phrases, mut ends) =
        ("(ROOT".to_owned(), tree.phrases.iter().peekable(), Vec::new());
    for (position, word) in tree.sentence.words.iter().enumerate() {
        while let Some(phrase) = phrases.next_if(|phrase| phrase.words.start == position) {
            line.extend([" (", phrase.label()]);
            ends.push(phrase.words.end);
        }
        line.extend([" (", &escaped(word.tag()), " ", &escaped(word.form()), ")"]);
        while ends.pop_if(|end| *end == position + 1).is_some() {
            line.push(')');
        }
    }
    line + ")"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parsed(text: &str) -> Result<Vec<Tree>> {
        read(text, &Place::named("bank"))
    }

    #[test]
    fn traces_and_function_tags_go_and_brackets_stay_words() {
        let text =
            "( (S-IMP (NP-SBJ-1 (-NONE- *))\r\n (VP=2(VB Go) (-LRB- -LRB-)) (. !)))\n(NP (NN x))";
        let trees = parsed(text).unwrap();
        assert_eq!(write(&trees[0]), "(ROOT (S (VP (VB Go) (-LRB- -LRB-)) (. !)))");
        assert_eq!(trees[0].rules(), ["S -> VP .", "VP -> VB -LRB-"]);
        assert_eq!((trees[0].sentence.words[1].form(), trees.len()), ("(", 2));
    }

    #[test]
    fn a_fault_names_its_line() {
        for text in ["(X (A a))\n(S (A a)\n(B b)", "\n(S (A a b))", "\n(A a))", "(A a)\nword"] {
            assert!(parsed(text).unwrap_err().to_string().starts_with("bank, line 2: "), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_reads_is_written_back_the_same(text in r"(\(S |\( |\(A a\)|\(A a\)|\(-NONE- x\)|\)|\)|é){0,12}") {
            for tree in parsed(&text).unwrap_or_default() {
                prop_assert_eq!(tree.rules().len(), tree.phrases.len());
                prop_assert_eq!(parsed(&write(&tree)).unwrap(), [tree]);
            }
        }
    }
}
