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
}

impl Default for Words {
    fn default() -> Self {
        Self { lowercase: true, punctuation: false, min_length: 1 }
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
}

impl Extractor for Words {
    fn spec(&self) -> Spec {
        Spec::of("word", self)
    }

    fn extract(&self, text: &Text, units: &mut Units) -> Result<()> {
        for token in text.tokens().iter().filter(|token| self.punctuation || token.is_word()) {
            units.push_mapped(&text.as_str()[token.span()], token.span(), |word| {
                let kept = !token.is_word() || word.chars().count() >= self.min_length;
                kept.then(|| cased(word, self.lowercase))
            });
        }
        Ok(())
    }
}
