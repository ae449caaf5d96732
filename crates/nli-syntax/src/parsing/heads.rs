//! Which child of an English phrase is its head.

#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// Sets of labels, tried in turn, each with the side from which it is sought.
fn preferences(label: &str) -> &'static [(Side, &'static str)] {
    use Side::{Left, Right};
    match label {
        "NP" | "NML" | "NX" | "NAC" | "WHNP" => &[
            (Right, "NN NNS NNP NNPS NML NX POS PRP EX WP JJR"),
            (Left, "NP WHNP"),
            (Right, "$ ADJP WDT"),
            (Right, "CD"),
            (Right, "JJ JJS RB QP DT"),
        ],
        "VP" => {
            &[(Left, "TO MD VB VBD VBG VBN VBP VBZ"), (Left, "VP"), (Left, "ADJP JJ NN NNS NP")]
        }
        "S" => &[
            (Left, "VP"),
            (Left, "S"),
            (Left, "SBAR SQ SBARQ SINV FRAG"),
            (Right, "ADJP UCP PP"),
            (Right, "NP"),
        ],
        "SQ" | "SINV" => &[(Left, "MD VB VBD VBP VBZ"), (Left, "VP"), (Left, "SQ SINV S")],
        "SBAR" => &[(Left, "WHNP WHPP WHADVP WHADJP IN DT"), (Left, "S SQ SINV SBAR FRAG")],
        "SBARQ" => &[(Left, "SQ S SINV SBARQ FRAG")],
        "PP" | "WHPP" => &[(Left, "IN TO"), (Left, "VBG VBN RP"), (Left, "PP")],
        "ADJP" | "WHADJP" => &[
            (Left, "JJ JJR JJS VBN VBG"),
            (Left, "ADJP"),
            (Right, "NN NNS QP $ CD"),
            (Right, "RB RBR RBS"),
        ],
        "ADVP" | "WHADVP" => &[(Right, "RB RBR RBS WRB"), (Left, "ADVP"), (Right, "IN JJ JJR")],
        "QP" => &[(Left, "$"), (Right, "CD"), (Right, "NN NNS")],
        _ => &[],
    }
}

/// The position of the head among the children's labels. With no rule, it is the first that is no mark.
pub(super) fn head(label: &str, children: &[&str]) -> usize {
    let found = preferences(label).iter().find_map(|&(side, labels)| {
        let fits = |child: &&str| labels.split(' ').any(|label| label == *child);
        match side {
            Side::Left => children.iter().position(fits),
            Side::Right => children.iter().rposition(fits),
        }
    });
    found
        .or_else(|| children.iter().position(|child| child.starts_with(char::is_alphabetic)))
        .unwrap_or(0)
}
