use nli_core::{Result, Spec};
use nli_text::Text;
use serde::{Deserialize, Serialize};

use super::cased;
use crate::{Extractor, Units};

/// Words, by default in lower case and without punctuation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Words {
    lowercase: bool,
    punctuation: bool,
    min_length: usize,
    first_letters: Option<usize>,
}

impl Default for Words {
    fn default() -> Self {
        Self { lowercase: true, punctuation: false, min_length: 1, first_letters: None }
    }
}

impl Words {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether case is dropped.
    pub fn lowercase(self, lowercase: bool) -> Self {
        Self { lowercase, ..self }
    }

    /// Sets whether punctuation marks and line breaks are units too.
    pub fn punctuation(self, punctuation: bool) -> Self {
        Self { punctuation, ..self }
    }

    /// Leaves out words of fewer characters. scikit-learn's default is 2.
    pub fn min_length(self, min_length: usize) -> Self {
        Self { min_length, ..self }
    }

    /// Cuts each word down to its first letters, which serves as a stem in any language.
    pub fn first_letters(self, letters: usize) -> Self {
        Self { first_letters: Some(letters), ..self }
    }
}

impl Extractor for Words {
    fn spec(&self) -> Spec {
        Spec::of("word", self)
    }

    fn extract(&self, text: &Text, units: &mut Units) -> Result<()> {
        for token in text.tokens().iter().filter(|token| self.punctuation || token.is_word()) {
            units.push_mapped(&text.as_str()[token.span()], token.span(), |word| {
                let kept = !token.is_word() || word.chars().count() >= self.min_length;
                let cut =
                    self.first_letters.and_then(|letters| word.char_indices().nth(letters.max(1)));
                kept.then(|| cased(cut.map_or(word, |(end, _)| &word[..end]), self.lowercase))
            });
        }
        Ok(())
    }
}
