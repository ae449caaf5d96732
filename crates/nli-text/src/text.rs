use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use nli_core::{Context, Corpus, Evidence, Record, Result, View};
use rayon::prelude::*;

use crate::normalise::{OffsetMap, normalise};
use crate::token::tokenise;
use crate::{Language, Token};

type Analysis = Arc<dyn Any + Send + Sync>;

/// A normalised text. Its tokens and sentences are found when first asked for, and kept.
///
/// Line ends become `\n`, no-break spaces become spaces and accents are composed (NFC).
/// Byte-order marks, zero-width spaces, soft hyphens and white space at either end are removed.
#[derive(Clone, Debug)]
pub struct Text {
    normalised: String,
    map: OffsetMap,
    tokens: OnceLock<Vec<Token>>,
    sentences: OnceLock<Vec<Range<usize>>>,
    analyses: Arc<Mutex<Vec<(String, Analysis)>>>,
    /// The document that it is the whole of.
    origin: Option<(Corpus, usize)>,
}

impl Text {
    /// Normalises a text.
    pub fn new(source: &str) -> Self {
        let (normalised, map) = normalise(source);
        Self {
            normalised,
            map,
            tokens: OnceLock::new(),
            sentences: OnceLock::new(),
            analyses: Arc::default(),
            origin: None,
        }
    }

    /// The normalised text, which every span refers to.
    pub fn as_str(&self) -> &str {
        &self.normalised
    }

    /// Whether nothing is left after normalising.
    pub fn is_blank(&self) -> bool {
        self.normalised.is_empty()
    }

    /// The bytes of the text as given that a span came from.
    pub fn source_span(&self, span: Range<usize>) -> Range<usize> {
        self.map.source_span(span)
    }

    /// All else that is known of its document, if it is a whole one from [`Texts`].
    pub fn record(&self) -> Option<&Record> {
        self.origin.as_ref().map(|(corpus, document)| &corpus.records()[*document])
    }

    /// The analysis that is kept under `key`, such as a tagger's. It is computed if there is none.
    ///
    /// No lock is held while `compute` runs, so it may ask for other analyses.
    pub fn analysis<T: Any + Send + Sync>(
        &self,
        key: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let all = || self.analyses.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = all()
            .iter()
            .filter(|(own, _)| own == key)
            .find_map(|(_, value)| value.clone().downcast().ok());
        kept.map_or_else(
            || compute().map(Arc::new).inspect(|value| all().push((key.to_owned(), value.clone()))),
            Ok,
        )
    }

    /// The words, punctuation marks and line breaks.
    pub fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| tokenise(&self.normalised))
    }

    /// The words.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.tokens().iter().filter(|token| token.is_word());
        words.map(|token| &self.normalised[token.span()])
    }

    /// The sentences, by the rules of the language that the text seems to be in.
    pub fn sentences(&self) -> &[Range<usize>] {
        self.sentences.get_or_init(|| {
            sentences(&self.normalised, Language::of_texts(&[self]).map_or("en", Language::code))
        })
    }

    /// Weights of spans of the normalised text, shared out among the tokens that they touch. White
    /// space goes with the token before it. The result has spans of the text as given.
    pub fn by_token(
        &self,
        weights: impl IntoIterator<Item = (Range<usize>, f64)>,
    ) -> Vec<Evidence> {
        let (tokens, mut sums) = (self.tokens(), vec![0.0; self.tokens().len()]);
        for (span, weight) in weights.into_iter().filter(|_| !tokens.is_empty()) {
            let end = tokens.partition_point(|token| token.span().start < span.end).max(1);
            let start = tokens.partition_point(|token| token.span().end <= span.start).min(end - 1);
            sums[start..end].iter_mut().for_each(|sum| *sum += weight / (end - start) as f64);
        }
        Evidence::merged(
            tokens
                .iter()
                .zip(sums)
                .map(|(token, sum)| Evidence::new(self.source_span(token.span()), sum)),
        )
    }
}

/// The sentences of a text in the language with this ISO 639 code, without white space at their ends.
pub fn sentences(text: &str, language: &str) -> Vec<Range<usize>> {
    let trim = |span: Range<usize>| {
        let sentence = text.get(span.clone())?.trim_start();
        let start = span.end - sentence.len();
        (!sentence.is_empty()).then(|| start..start + sentence.trim_end().len())
    };
    let boundaries = sentencex::get_sentence_boundaries(language, text);
    boundaries.iter().filter_map(|found| trim(found.start_byte..found.end_byte)).collect()
}

/// The [`Text`] of each row of a view. Each is made once, however many views of its base ask.
#[derive(Clone, Debug)]
pub struct Texts {
    base: Arc<Vec<Text>>,
    view: View,
}

impl Texts {
    /// Takes the texts from the context's cache, or puts them there.
    pub fn of(view: &View, context: &Context) -> Result<Self> {
        let base = context.cached(view, "texts", || {
            let mut texts = Vec::<Text>::new();
            for batch in view.base().text_batches() {
                context.check_cancelled()?;
                texts.par_extend(batch?.par_iter().map(|text| Text::new(text)));
            }
            for (text, row) in
                texts.iter_mut().zip(view.base().rows()).filter(|(_, row)| row.span.is_none())
            {
                text.origin = Some((view.corpus().clone(), row.document));
            }
            Ok(texts)
        })?;
        Ok(Self { base, view: view.clone() })
    }

    /// Calls `visit` with the rows of a view and their texts: all at once if the context
    /// [holds](Context::holds) them, and else a batch at a time.
    pub fn in_batches(
        view: &View,
        context: &Context,
        mut visit: impl FnMut(&View, &[&Text]) -> Result<()>,
    ) -> Result<()> {
        if context.holds(view) {
            return visit(view, &Self::of(view, context)?.to_vec());
        }
        let runs = view.runs(context.batch_bytes());
        let task = context.task("batches", runs.len());
        for run in runs {
            let batch = view.select(&Vec::from_iter(run)).detached();
            visit(&batch, &Self::of(&batch, context)?.to_vec())?;
            task.advance();
        }
        Ok(())
    }

    /// Maps each row's text, on every thread and in bounded memory.
    pub fn map<T: Send>(
        view: &View,
        context: &Context,
        map: impl Fn(&Text) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(view.len());
        Self::in_batches(view, context, |_, texts| {
            all.extend(texts.par_iter().map(|text| map(text)).collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
        Ok(all)
    }

    /// The texts, in the order of the view.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Text> {
        self.view.positions().iter().map(|&position| &self.base[position])
    }

    /// The texts, in the order of the view.
    pub fn to_vec(&self) -> Vec<&Text> {
        self.iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_respect_abbreviations_and_paragraphs() {
        let text =
            Text::new("I met Dr. Lee at the station. Was it late?  Yes!\r\n\r\nThen we went home");
        let found: Vec<&str> = text.sentences().iter().map(|s| &text.as_str()[s.clone()]).collect();
        assert_eq!(
            found,
            ["I met Dr. Lee at the station.", "Was it late?", "Yes!", "Then we went home"]
        );
        assert!(Text::new(" \n").sentences().is_empty());
    }
}
