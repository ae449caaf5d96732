//! Brings English trees to the conventions of the English Web Treebank's tags.

use crate::{Tree, Word};

const TAGS: &str = "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH \
                    VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB . , : `` '' -LRB- -RRB- $ HYPH NFP ADD GW AFX XX";

/// The bracket that a piece of MASC's markup stands for.
fn bracket(form: &str) -> Option<&'static str> {
    Some(match form {
        "(" => "(",
        ")" => ")",
        "<bracket>" | "-LSB-" => "[",
        "<$$bracket>" | "-RSB-" => "]",
        "<curly>" => "{",
        "<$$curly>" => "}",
        _ => return None,
    })
}

/// Guesses whether a quotation mark opens, from those before it and from its place.
fn opens(words: &[Word], position: usize) -> bool {
    let earlier = words[..position].iter().rfind(|word| matches!(word.tag(), "``" | "''"));
    let follows_a_stop = position > 0 && matches!(words[position - 1].tag(), "." | ",");
    let is_alone = !words[position + 1..].iter().any(|word| word.tag == "\"");
    position + 1 < words.len()
        && earlier.map_or(!(follows_a_stop && is_alone), |mark| mark.tag == "''")
}

impl Tree {
    /// The tree of MASC or GUM without markup, and with one tag for each kind of mark.
    ///
    /// A prepositional *to* becomes `IN`. `None` if no word is left or a tag is a slip.
    pub fn in_english_conventions(&self) -> Option<Self> {
        let mut tree = self.retain(|_, word| {
            word.tag != "SU" && (word.tag != "CODE" || bracket(word.form()).is_some())
        });
        let words = &mut tree.sentence.words;
        for phrase in tree.phrases.iter().filter(|phrase| matches!(phrase.label(), "PP" | "WHPP")) {
            let first = &mut words[phrase.words.start];
            first.tag = if first.tag == "TO" { "IN".into() } else { first.tag.clone() };
        }
        for position in 0..words.len() {
            let (form, tag) = (words[position].form(), words[position].tag());
            let form = bracket(form).map_or_else(|| form.replace("RSQUO", "'"), str::to_owned);
            let tag = match (tag, form.as_str()) {
                (_, "(" | "[" | "{") => "-LRB-",
                (_, ")" | "]" | "}") => "-RRB-",
                ("\"" | "'", _) => {
                    if opens(words, position) {
                        "``"
                    } else {
                        "''"
                    }
                }
                (",", "?" | "!" | ".") => ".",
                (":", ";") => ",",
                ("PRO$", _) => "PRP$",
                (tag, _) => TAGS.split(' ').find(|known| *known == tag)?,
            };
            (words[position].form, words[position].tag) = (form.into(), tag.into());
        }
        (!words.is_empty()).then_some(tree)
    }
}

#[cfg(test)]
mod tests {
    use nli_core::Place;

    use crate::ptb;

    #[test]
    fn markup_goes_and_marks_get_their_usual_tags() {
        let cleaned = |text: &str| {
            ptb::read(text, &Place::named("")).unwrap()[0]
                .in_english_conventions()
                .map(|tree| ptb::write(&tree))
        };
        let masc = r#"(S (CODE <TURN>) (" ") (PP (TO to) (NP (NN bed) (CODE <bracket>))) (, !) (" ") (X (SU /)))"#;
        assert_eq!(
            cleaned(masc).unwrap(),
            r#"(ROOT (S (`` ") (PP (IN to) (NP (NN bed) (-LRB- [))) (. !) ('' ")))"#
        );
        assert_eq!((cleaned("( (CODE <TURN>))"), cleaned("(NP (ADJP big))")), (None, None));
    }
}
