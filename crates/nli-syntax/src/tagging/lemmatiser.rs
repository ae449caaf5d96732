//! Lemmas from a word's tag and its longest known ending.

use std::collections::BTreeMap;

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Sentence, Word};

const LONGEST_ENDING: usize = 6;
/// Comes before a word, so that the whole word is its longest ending.
const WORD_START: char = '^';

/// How many bytes to take off a word in lower case, and what to put there.
type Edit = (usize, CompactString);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Case {
    Lower,
    AsWritten,
    Capitalised,
}

impl Case {
    fn apply(self, lower: CompactString, form: &str) -> CompactString {
        let model = match self {
            Self::Lower => return lower,
            Self::AsWritten => form,
            Self::Capitalised => "X",
        };
        let capitals = model.chars().map(char::is_uppercase).chain(std::iter::repeat(false));
        let letter = |(letter, is_capital): (char, bool)| {
            letter.to_uppercase().next().filter(|_| is_capital).unwrap_or(letter)
        };
        lower.chars().zip(capitals).map(letter).collect()
    }
}

/// The rules for the words with one tag.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Rules {
    /// Only endings whose edit differs from that of the next shorter one.
    #[serde(serialize_with = "sorted")]
    edits: HashMap<CompactString, Edit>,
    /// By the form, or else by its [`capitals`].
    #[serde(serialize_with = "sorted")]
    cases: HashMap<CompactString, Case>,
}

fn sorted<S: Serializer>(
    map: &HashMap<CompactString, impl Serialize>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(map).serialize(serializer)
}

/// A key that no form has, for all the forms that are written alike.
fn capitals(form: &str) -> &'static str {
    match (form.contains(char::is_uppercase), form.contains(char::is_lowercase)) {
        (false, _) => "\tnone",
        (true, true) => "\tsome",
        (true, false) => "\tall",
    }
}

fn marked(form: &str) -> CompactString {
    let mut marked = format_compact!("{WORD_START}");
    marked
        .extend(form.chars().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }));
    marked
}

/// The endings of a marked word short of the whole, the shortest first.
fn endings(marked: &str) -> impl DoubleEndedIterator<Item = &str> {
    let word = marked.strip_prefix(WORD_START).unwrap_or(marked);
    let first = word.char_indices().rev().nth(LONGEST_ENDING - 1).map_or(0, |(at, _)| at);
    word[first..].char_indices().rev().map(move |(at, _)| &word[first + at..])
}

fn commonest<T: Ord + Clone>(counts: &BTreeMap<T, u32>) -> Option<T> {
    counts.iter().rev().max_by_key(|(_, count)| **count).map(|(value, _)| value.clone())
}

type Counts<T> = BTreeMap<CompactString, BTreeMap<T, u32>>;

fn count<T: Ord>(counts: &mut Counts<T>, key: &str, value: T) {
    *counts.entry(key.into()).or_default().entry(value).or_default() += 1;
}

impl Rules {
    fn new(words: &[&Word]) -> Self {
        let (mut whole, mut cases, mut rules) = (Counts::new(), Counts::new(), Self::default());
        for word in words {
            let (form, lemma) = (marked(word.form()), marked(&word.lemma));
            let shared = form
                .chars()
                .zip(lemma.chars())
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a.len_utf8())
                .sum::<usize>();
            count(&mut whole, &form, (form.len() - shared, CompactString::from(&lemma[shared..])));
            for case in [Case::Lower, Case::AsWritten, Case::Capitalised] {
                if case.apply(word.lemma.to_lowercase(), word.form()) == word.lemma {
                    [word.form(), capitals(word.form())]
                        .into_iter()
                        .for_each(|key| count(&mut cases, key, case));
                }
            }
        }

        // Each distinct word counts once for its endings, since unknown words are like the rare ones.
        let whole = Vec::from_iter(
            whole.iter().filter_map(|(form, edits)| Some((form.clone(), commonest(edits)?))),
        );
        let mut by_ending = Counts::new();
        for (form, edit) in &whole {
            endings(form).for_each(|ending| count(&mut by_ending, ending, edit.clone()));
        }
        let usual = by_ending.iter().filter(|(_, edits)| edits.values().sum::<u32>() > 1);
        let mut usual = Vec::from_iter(
            usual.filter_map(|(ending, edits)| Some((ending.clone(), commonest(edits)?))),
        );
        usual.retain(|(ending, edit)| edit.0 <= ending.len());
        usual.sort_by_key(|(ending, _)| ending.len());
        for (key, edit) in usual.into_iter().chain(whole) {
            if rules.edit(&key).cloned().unwrap_or_default() != edit {
                rules.edits.insert(key, edit);
            }
        }

        // The keys for kinds of capitals sort first.
        for (key, counts) in &cases {
            let best = commonest(counts).unwrap_or(Case::Lower);
            if key.starts_with('\t') || counts.get(&rules.case(key)) != counts.get(&best) {
                rules.cases.insert(key.clone(), best);
            }
        }
        rules
    }

    fn edit(&self, marked: &str) -> Option<&Edit> {
        let shorter = || endings(marked).rev().find_map(|ending| self.edits.get(ending));
        self.edits.get(marked).or_else(shorter)
    }

    fn case(&self, form: &str) -> Case {
        self.cases
            .get(form)
            .or_else(|| self.cases.get(capitals(form)))
            .copied()
            .unwrap_or(Case::Lower)
    }

    fn lemma(&self, form: &str) -> CompactString {
        let marked = marked(form);
        let edited = self.edit(&marked).and_then(|(cut, ending)| {
            let mut lemma = CompactString::from(marked.get(1..marked.len().checked_sub(*cut)?)?);
            lemma.push_str(ending);
            Some(lemma).filter(|lemma| !lemma.is_empty())
        });
        self.case(form).apply(edited.unwrap_or_else(|| marked[1..].into()), form)
    }
}

/// Rules for each tag. There are none if the treebank had no lemmas.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Lemmatiser(#[serde(serialize_with = "sorted")] HashMap<CompactString, Rules>);

impl Lemmatiser {
    pub fn train<'a>(sentences: impl Iterator<Item = &'a Sentence>) -> Self {
        let mut by_tag = BTreeMap::<_, Vec<&Word>>::new();
        for word in sentences.flat_map(Sentence::words).filter(|word| word.lemma().is_some()) {
            by_tag.entry(word.tag.clone()).or_default().push(word);
        }
        Self(by_tag.into_iter().map(|(tag, words)| (tag, Rules::new(&words))).collect())
    }

    pub fn lemmatise(&self, sentence: &mut Sentence) {
        for word in sentence.words.iter_mut().filter(|_| !self.0.is_empty()) {
            word.lemma = self
                .0
                .get(word.tag())
                .map_or_else(|| word.form.clone(), |rules| rules.lemma(word.form()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endings_carry_over_to_new_words_and_exceptions_do_not() {
        let pairs = [
            ("walked", "walk"),
            ("Talked", "talk"),
            ("tried", "try"),
            ("cried", "cry"),
            ("asked", "ask"),
            ("fed", "feed"),
            ("went", "go"),
            ("aimé", "aimer"),
            ("donné", "donner"),
        ];
        let words =
            pairs.map(|(form, lemma)| Word { lemma: lemma.into(), ..Word::new(form, 0..0) });
        let rules = Rules::new(&Vec::from_iter(&words));
        let lemmas =
            ["Went", "fried", "PARKED", "fed", "sent", "ed", "é", ""].map(|form| rules.lemma(form));
        assert_eq!(lemmas, ["go", "fry", "park", "feed", "sent", "ed", "er", ""]);
    }
}
