//! Sentences of words as treebanks cut them: `do n't`, `well - known`, `U.S.`, `3.5`.

use std::collections::BTreeMap;
use std::ops::Range;

use compact_str::CompactString;
use nli_text::{Language, Text, TokenKind};
use serde::{Deserialize, Serialize};

use crate::{Sentence, Word};

const ABBREVIATIONS: &str = "mr mrs ms dr prof st jr sr vs etc inc ltd corp approx dept fig vol pp cf ca jan feb aug sept oct nov dec";
/// A hyphen after one of these stays inside its word.
const PREFIXES: &str = "anti co counter cross de e ex inter micro mid mini multi neo non over post pre pro re semi sub super un";
const CLITICS: &str = "s m d re ve ll";
/// Words written as one, and where each is cut.
const FUSED: [(&str, usize); 16] = [
    ("cannot", 3),
    ("gonna", 3),
    ("wanna", 3),
    ("gotta", 3),
    ("dont", 2),
    ("doesnt", 4),
    ("didnt", 3),
    ("cant", 2),
    ("isnt", 2),
    ("wasnt", 3),
    ("couldnt", 5),
    ("wouldnt", 5),
    ("shouldnt", 6),
    ("im", 1),
    ("ive", 1),
    ("thats", 4),
];

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

fn is_apostrophe(piece: &str) -> bool {
    matches!(piece, "'" | "’" | "´" | "`")
}

fn is_word(piece: &str) -> bool {
    piece.starts_with(char::is_alphanumeric)
}

fn is_address(chunk: &str) -> bool {
    let has_mailbox = chunk
        .split_once('@')
        .is_some_and(|(user, host)| !user.is_empty() && host.trim_end_matches('.').contains('.'));
    has_mailbox || ["http://", "https://", "www."].iter().any(|start| chunk.starts_with(start))
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tokeniser {
    /// The ISO 639 code of the treebank's language, if that was clear.
    pub language: Option<String>,
    /// The words that the treebank usually makes of a token, for a language other than English.
    fusions: BTreeMap<CompactString, Vec<CompactString>>,
}

/// Runs of letters and single marks, with no space between them.
struct Chunk<'a> {
    text: &'a str,
    spans: &'a [Range<usize>],
    is_english: bool,
}

impl Chunk<'_> {
    fn piece(&self, index: usize) -> &str {
        self.spans.get(index).map_or("", |span| &self.text[span.clone()])
    }

    /// How many pieces from `first` on make one token.
    fn reach(&self, first: usize) -> usize {
        let piece = |offset: usize| self.piece(first + offset);
        let run = |step: usize, holds: &dyn Fn(usize) -> bool| {
            (0..).step_by(step).take_while(|&at| holds(at)).count() * step
        };
        let (own, is_digit) = (piece(0), |c: char| c.is_ascii_digit());
        if !is_word(own) {
            let is_stop = |piece: &str| matches!(piece, "!" | "?");
            let is_face = self.spans.len() == 2
                && first == 0
                && matches!(own, ":" | ";")
                && matches!(piece(1), ")" | "(" | "D");
            let is_clitic = self.is_english && is_apostrophe(own) && listed(CLITICS, piece(1));
            let repeats = matches!(own, "." | "-" | "*" | "=" | "_");
            let marks =
                run(1, &|at| (repeats && piece(at) == own) || (is_stop(own) && is_stop(piece(at))));
            return if is_face || is_clitic { 2 } else { marks.max(1) };
        }
        let is_letter =
            |piece: &str| piece.chars().count() == 1 && piece.starts_with(char::is_alphabetic);
        let initials = run(2, &|at| is_letter(piece(at)) && piece(at + 1) == ".");
        if initials > 2
            || (piece(1) == "." && piece(2) != "." && self.is_english && listed(ABBREVIATIONS, own))
        {
            return initials.max(2);
        }
        if is_apostrophe(piece(1)) && is_word(piece(2)) && !self.is_english {
            return 2;
        }
        let joins = |at: usize| match piece(at + 1) {
            "." | "," | ":" | "/" => {
                piece(at).ends_with(is_digit) && piece(at + 2).starts_with(is_digit)
            }
            "-" => is_word(piece(at + 2)) && (!self.is_english || listed(PREFIXES, piece(at))),
            "&" => piece(at).len() <= 2 && is_letter(piece(at + 2)),
            mark => {
                is_apostrophe(mark) && is_word(piece(at + 2)) && !listed(CLITICS, piece(at + 2))
            }
        };
        1 + run(2, &joins)
    }

    fn tokens(&self, tokens: &mut Vec<Range<usize>>) {
        let span =
            |pieces: Range<usize>| self.spans[pieces.start].start..self.spans[pieces.end - 1].end;
        let is_word_at = |&index: &usize| is_word(self.piece(index));
        let core =
            (0..self.spans.len()).find(is_word_at).zip((0..self.spans.len()).rfind(is_word_at));
        let address = core
            .map(|(first, last)| first..last + 1)
            .filter(|core| core.len() > 2 && is_address(&self.text[span(core.clone())]));
        let mut next = 0;
        while next < self.spans.len() {
            let end = address
                .as_ref()
                .filter(|core| core.start == next)
                .map_or_else(|| next + self.reach(next), |core| core.end);
            tokens.push(span(next..end));
            next = end;
        }
    }
}

/// Where an English token is cut in two, if anywhere.
fn english_cut(token: &str) -> Option<usize> {
    let negation = || {
        let mark = token.strip_suffix(['t', 'T'])?.strip_suffix(['\'', '’', '´', '`'])?;
        Some(mark.strip_suffix(['n', 'N'])?.len()).filter(|&cut| cut > 0)
    };
    negation().or_else(|| {
        FUSED.iter().find(|(word, _)| word.eq_ignore_ascii_case(token)).map(|(_, cut)| *cut)
    })
}

impl Tokeniser {
    pub fn train(sentences: &[&Sentence]) -> Self {
        let spelt = |sentence: &&Sentence| {
            Text::new(&Vec::from_iter(sentence.words.iter().map(Word::form)).join(" "))
        };
        let sample: Vec<Text> =
            sentences.iter().step_by(sentences.len().div_ceil(500).max(1)).map(spelt).collect();
        let language =
            Language::of_texts(&Vec::from_iter(&sample)).map(|language| language.code().to_owned());

        let mut readings = BTreeMap::<CompactString, BTreeMap<Vec<CompactString>, u32>>::new();
        for sentence in sentences.iter().filter(|_| language.as_deref() != Some("en")) {
            for (words, token) in sentence.tokens() {
                let words =
                    sentence.words[words].iter().map(|word| word.form.to_lowercase()).collect();
                *readings.entry(token.to_lowercase()).or_default().entry(words).or_default() += 1;
            }
        }
        let usual = readings.into_iter().filter_map(|(token, counts)| {
            Some((token, counts.into_iter().max_by_key(|(_, count)| *count)?.0))
        });
        Self { language, fusions: usual.filter(|(_, words)| words.len() > 1).collect() }
    }

    fn is_english(&self) -> bool {
        self.language.as_deref() == Some("en")
    }

    pub fn sentences(&self, text: &Text) -> Vec<Sentence> {
        let pieces = text.tokens().iter().filter(|token| token.kind() != TokenKind::LineBreak);
        let (pieces, mut tokens) = (Vec::from_iter(pieces.map(|token| token.span())), Vec::new());
        for spans in pieces.chunk_by(|a, b| a.end == b.start) {
            Chunk { text: text.as_str(), spans, is_english: self.is_english() }.tokens(&mut tokens);
        }
        let (mut starts, mut sentences) =
            (text.sentences().iter().map(|span| span.start).peekable(), Vec::<Sentence>::new());
        for span in tokens {
            let token = &text.as_str()[span.clone()];
            let is_start = std::iter::from_fn(|| starts.next_if(|&start| start <= span.start))
                .last()
                == Some(span.start);
            match sentences.last_mut().filter(|last| !is_start && !self.has_ended(last, token)) {
                Some(sentence) => self.add(sentence, token, span),
                None => self.add(sentences.push_mut(Sentence::default()), token, span),
            }
        }
        sentences
    }

    /// The splitter waits for a space and a capital after a stop, which learners often leave out.
    fn has_ended(&self, sentence: &Sentence, next: &str) -> bool {
        let [.., word, stop] = &sentence.words[..] else { return false };
        let is_stop = stop.form == "." || stop.form.starts_with(['?', '!']);
        self.is_english()
            && is_stop
            && word.form.len() > 1
            && is_word(word.form())
            && next.starts_with(char::is_alphabetic)
    }

    fn add(&self, sentence: &mut Sentence, token: &str, span: Range<usize>) {
        let words = &mut sentence.words;
        if let Some(cut) = self.is_english().then(|| english_cut(token)).flatten() {
            words.push(Word::new(&token[..cut], span.start..span.start + cut));
            words.push(Word::new(&token[cut..], span.start + cut..span.end));
        } else if let Some(forms) = Some(&self.fusions)
            .filter(|all| !all.is_empty())
            .and_then(|all| all.get(token.to_lowercase().as_str()))
            .filter(|forms| forms.len() > 1)
        {
            sentence.fusions.push((words.len()..words.len() + forms.len(), token.into()));
            words.extend(forms.iter().map(|form| Word::new(form, span.clone())));
        } else {
            words.push(Word::new(token, span));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn tokeniser(language: &str) -> Tokeniser {
        let fusions = [("dal".into(), vec!["da".into(), "il".into()])];
        Tokeniser {
            language: Some(language.into()),
            fusions: fusions.into_iter().filter(|_| language == "it").collect(),
        }
    }

    fn cut(language: &str, text: &str) -> String {
        let spelt =
            |sentence: &Sentence| Vec::from_iter(sentence.words.iter().map(Word::form)).join(" ");
        Vec::from_iter(tokeniser(language).sentences(&Text::new(text)).iter().map(spelt))
            .join(" | ")
    }

    #[test]
    fn english_is_cut_as_in_the_treebanks() {
        let cases = [
            ("I can't, DON’T, cannot and dont", "I ca n't , DO N’T , can not and do nt"),
            ("Ann's boys' o'clock we'll", "Ann 's boys ' o'clock we 'll"),
            ("a well-known non-native e-mail", "a well - known non-native e-mail"),
            (
                "Mr. Li paid $1,200.50 (50%) at 3:30 in the U.S. today",
                "Mr. Li paid $ 1,200.50 ( 50 % ) at 3:30 in the U.S. today",
            ),
            (
                "see (www.example.org/a-b), a.b@example.org -- well :) hm...",
                "see ( www.example.org/a-b ) , a.b@example.org -- well :) hm ...",
            ),
            ("i came. then i left.Why?! no idea", "i came . | then i left . | Why ?! | no idea"),
        ];
        cases.into_iter().for_each(|(text, expected)| assert_eq!(cut("en", text), expected));
    }

    #[test]
    fn other_languages_keep_elisions_and_open_fused_words() {
        assert_eq!(cut("it", "Dal nord-est l'amico arriva"), "da il nord-est l' amico arriva");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_words_are_all_of_the_text_and_lie_at_their_spans(
            text in "(n|t|s|É|1|mr|www|dont|[-.,'’@&:)!_語 \n]){0,20}",
            language in "en|de",
        ) {
            let text = Text::new(&text);
            let words = Vec::from_iter(tokeniser(&language).sentences(&text).into_iter().flat_map(|sentence| sentence.words));
            prop_assert!(words.iter().all(|word| !word.form.is_empty() && text.as_str()[word.span()] == word.form));
            prop_assert_eq!(String::from_iter(words.iter().map(Word::form)), text.as_str().replace(char::is_whitespace, ""));
        }
    }
}
