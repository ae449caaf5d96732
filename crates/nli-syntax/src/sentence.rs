use std::ops::Range;

use compact_str::CompactString;
use nli_text::Text;

/// A word or a mark, as a treebank counts them: `don't` is two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub(crate) form: CompactString,
    pub(crate) tag: CompactString,
    /// Empty where there is none.
    pub(crate) lemma: CompactString,
    pub(crate) span: Range<usize>,
}

impl Word {
    pub(crate) fn new(form: &str, span: Range<usize>) -> Self {
        Self {
            form: form.into(),
            tag: CompactString::default(),
            lemma: CompactString::default(),
            span,
        }
    }

    /// The word as written.
    pub fn form(&self) -> &str {
        &self.form
    }

    /// Its part of speech.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// Its dictionary form, if that is known.
    pub fn lemma(&self) -> Option<&str> {
        Some(self.lemma.as_str()).filter(|lemma| !lemma.is_empty())
    }

    /// Its bytes in the normalised [`Text`]. Empty if it came from no text.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

/// What a word depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Dependency {
    /// `None` for the root.
    pub head: Option<usize>,
    pub relation: CompactString,
}

/// The words of one sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sentence {
    pub(crate) words: Vec<Word>,
    /// Words that are written as one, such as Italian `del` for `di il`, in order.
    pub(crate) fusions: Vec<(Range<usize>, CompactString)>,
    /// One for each word, or none.
    pub(crate) dependencies: Vec<Dependency>,
}

impl Sentence {
    /// A sentence that is already cut into words, which have no tags yet.
    pub fn new(forms: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::of(forms.into_iter().map(|form| Word::new(form.as_ref(), 0..0)).collect())
    }

    /// The sentences of a text that has one on each line, with white space between its words.
    pub fn of_lines(text: &Text) -> Vec<Self> {
        let all = text.as_str();
        let word = |form: &str| {
            let start = form.as_ptr().addr() - all.as_ptr().addr();
            Word::new(form, start..start + form.len())
        };
        let sentences =
            all.lines().map(|line| Self::of(line.split_whitespace().map(word).collect()));
        sentences.filter(|sentence| !sentence.words.is_empty()).collect()
    }

    pub(crate) fn of(words: Vec<Word>) -> Self {
        Self { words, ..Self::default() }
    }

    /// The words.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// The same words without their annotation.
    pub(crate) fn bare(&self) -> Self {
        Self::new(self.words.iter().map(Word::form))
    }

    /// What is written, each with the words that it stands for.
    pub(crate) fn tokens(&self) -> Vec<(Range<usize>, CompactString)> {
        let (mut tokens, mut fusions, mut next) = (Vec::new(), self.fusions.iter().peekable(), 0);
        while let Some(word) = self.words.get(next) {
            let fusion = fusions.next_if(|(words, _)| words.start == next).cloned();
            let token = fusion.unwrap_or_else(|| (next..next + 1, word.form.clone()));
            next = token.0.end;
            tokens.push(token);
        }
        tokens
    }

    /// The bytes from the first of some words to the last.
    pub(crate) fn span(&self, words: Range<usize>) -> Range<usize> {
        self.words[words.start].span.start..self.words[words.end - 1].span.end
    }
}
