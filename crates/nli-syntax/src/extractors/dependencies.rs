use nli_core::Result;
use nli_features::Units;
use nli_text::Text;
use serde::{Deserialize, Serialize};

use super::extractor;
use crate::{Source, Word, supplied};

/// Paths from each word up through its heads, from supplied CoNLL-U: `DT <det NN`.
///
/// The span of a path runs from its first word in the text to its last.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Dependencies {
    annotator: Source,
    arcs: std::num::NonZeroU8,
    lexical: bool,
}

impl Default for Dependencies {
    fn default() -> Self {
        Self { annotator: Source::Supplied, arcs: std::num::NonZeroU8::MIN, lexical: false }
    }
}

extractor!(Dependencies, "dependency", Dependencies, " / ");

impl Dependencies {
    /// Sets the number of arcs in a path, which is at least 1: `DT <det NN <nsubj VBZ` has two.
    pub fn arcs(self, arcs: u8) -> Self {
        Self { arcs: arcs.try_into().unwrap_or(std::num::NonZeroU8::MIN), ..self }
    }

    /// Sets whether words show as their lemmas, and not as their tags.
    pub fn lexical(self, lexical: bool) -> Self {
        Self { lexical, ..self }
    }

    fn name(&self, word: &Word) -> String {
        if self.lexical {
            word.lemma().unwrap_or(word.form()).to_lowercase()
        } else {
            word.tag().to_owned()
        }
    }

    fn push(&self, text: &Text, units: &mut Units) -> Result<()> {
        for sentence in self.annotator.sentences(text)?.iter() {
            if sentence.dependencies.is_empty() {
                return Err(supplied::missing(text, "conllu with heads"));
            }
            for (first, word) in sentence.words().iter().enumerate() {
                let climb = |(path, words, last): (String, std::ops::Range<usize>, usize), _| {
                    let arc = &sentence.dependencies[last];
                    let head = arc.head?;
                    let path =
                        format!("{path} <{} {}", arc.relation, self.name(&sentence.words[head]));
                    Some((path, words.start.min(head)..words.end.max(head + 1), head))
                };
                if let Some((path, words, _)) =
                    (0..self.arcs.get()).try_fold((self.name(word), first..first + 1, first), climb)
                {
                    units.push(&path, sentence.span(words));
                }
            }
            units.boundary();
        }
        Ok(())
    }
}
