use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use nli_core::{Error, Part, Place, Result, write_atomically};
use rust_tokenizers::tokenizer::{BertTokenizer, Tokenizer};
use rust_tokenizers::vocab::{BertVocab, Vocab};
use serde_json::{Value, json};

use super::{Config, TOKENISER, TOKENISER_CONFIG, VOCABULARY, read_json, read_text};

const KIND: &str = "word-piece-tokeniser";

#[derive(Clone, Copy)]
pub(crate) enum Special {
    Pad,
    First,
    Last,
    Mask,
}

/// A text's word pieces.
pub(crate) struct Pieces {
    pub ids: Vec<i64>,
    pub starts_word: Vec<bool>,
    /// The character at which each starts.
    starts: Vec<usize>,
}

impl Pieces {
    /// The bytes of the text that each run of pieces came from, with what follows up to the next piece.
    pub fn spans(&self, text: &str, runs: &[Range<usize>]) -> Vec<Range<usize>> {
        let bytes = Vec::from_iter(text.char_indices().map(|(at, _)| at));
        let start = |piece: usize| {
            self.starts.get(piece).and_then(|&at| bytes.get(at)).copied().unwrap_or(text.len())
        };
        runs.iter().map(|run| start(run.start)..start(run.end).max(start(run.start))).collect()
    }
}

/// BERT's WordPiece tokeniser. A clone is cheap.
#[derive(Clone)]
pub(crate) struct Tokeniser {
    /// An entry a line.
    vocabulary: Arc<str>,
    lowercase: bool,
    strip_accents: bool,
    inner: Arc<BertTokenizer>,
}

impl Tokeniser {
    pub fn new(vocabulary: &str, lowercase: bool, strip_accents: bool) -> Result<Self, String> {
        let special = json!({ "unk_token": "[UNK]", "pad_token": "[PAD]", "sep_token": "[SEP]", "cls_token": "[CLS]", "mask_token": "[MASK]" });
        let special = serde_json::from_value(special).map_err(|error| error.to_string())?;
        let ids = vocabulary.lines().map(String::from).zip(0..).collect();
        let vocab = BertVocab::from_values_and_special_token_map(ids, special)
            .map_err(|error| error.to_string())?;
        let inner = Arc::new(BertTokenizer::from_existing_vocab(vocab, lowercase, strip_accents));
        Ok(Self { vocabulary: vocabulary.into(), lowercase, strip_accents, inner })
    }

    pub(super) fn read(folder: &Path) -> Result<Self> {
        let optional = |name: &str| {
            Some(folder.join(name))
                .filter(|path| path.exists())
                .map_or(Ok(Value::Null), |path| read_json(&path))
        };
        let (mut path, settings) = (folder.join(VOCABULARY), optional(TOKENISER_CONFIG)?);
        let vocabulary = if path.exists() || !folder.join(TOKENISER).exists() {
            read_text(&path)?
        } else {
            path.set_file_name(TOKENISER);
            let ids: HashMap<String, usize> =
                serde_json::from_value(optional(TOKENISER)?["model"]["vocab"].take())
                    .unwrap_or_default();
            let mut entries = vec![""; ids.len()];
            ids.iter().for_each(|(entry, &id)| {
                entries.get_mut(id).into_iter().for_each(|slot| *slot = entry)
            });
            entries.join("\n")
        };
        // Early checkpoints do not say whether they are cased, but their vocabulary shows it.
        let lowercase = settings["do_lower_case"].as_bool().unwrap_or_else(|| {
            !vocabulary.lines().any(|entry| entry.starts_with(|c: char| c.is_ascii_uppercase()))
        });
        let tokeniser = Self::new(
            &vocabulary,
            lowercase,
            settings["strip_accents"].as_bool().unwrap_or(lowercase),
        );
        tokeniser.map_err(|problem| {
            Error::input(
                Place::file(path),
                format!("this is no BERT vocabulary ({problem}); download it again"),
            )
        })
    }

    pub(super) fn write(&self, folder: &Path, config: &Config) -> Result<()> {
        let settings = json!({
            "tokenizer_class": "BertTokenizer",
            "do_lower_case": self.lowercase,
            "strip_accents": self.strip_accents,
            "model_max_length": config.max_position_embeddings,
        });
        write_atomically(folder.join(VOCABULARY), |file| {
            file.write_all(self.vocabulary.as_bytes())
        })?;
        write_atomically(folder.join(TOKENISER_CONFIG), |file| writeln!(file, "{settings:#}"))
    }

    pub fn save(&self) -> Result<Part> {
        let part = Part::new(KIND, 1)
            .with("lowercase", &self.lowercase)?
            .with("strip_accents", &self.strip_accents)?;
        Ok(part
            .with("text_version", &nli_text::VERSION)?
            .with_array("vocabulary", self.vocabulary.as_bytes()))
    }

    pub fn load(part: &Part) -> Result<Self> {
        part.expect(KIND, 1).and_then(|()| nli_text::check_version(part))?;
        let vocabulary = String::from_utf8(part.array("vocabulary")?)
            .map_err(|error| Error::damaged(error.to_string()))?;
        Self::new(&vocabulary, part.get("lowercase")?, part.get("strip_accents")?)
            .map_err(Error::damaged)
    }

    pub fn size(&self) -> i64 {
        self.vocabulary.lines().count() as i64
    }

    pub fn fits(&self, config: &Config) -> bool {
        self.size() <= config.vocab_size
    }

    pub fn special(&self, special: Special) -> i64 {
        self.inner.vocab().token_to_id(["[PAD]", "[CLS]", "[SEP]", "[MASK]"][special as usize])
    }

    pub fn pieces(&self, text: &str) -> Pieces {
        let found = self.inner.tokenize_with_offsets(text);
        Pieces {
            ids: self.inner.convert_tokens_to_ids(&found.tokens),
            starts_word: found.tokens.iter().map(|piece| !piece.starts_with("##")).collect(),
            starts: found
                .offsets
                .iter()
                .map(|offset| offset.map_or(0, |offset| offset.begin as usize))
                .collect(),
        }
    }

    /// Pieces between `[CLS]` and `[SEP]`.
    pub fn framed(&self, ids: &[i64]) -> Vec<i64> {
        [&[self.special(Special::First)], ids, &[self.special(Special::Last)]].concat()
    }
}

impl fmt::Debug for Tokeniser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokeniser").field("lowercase", &self.lowercase).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_spans_of_windows_give_their_pieces_again(text in "(a|b|ab|É|İ|語|\\[SEP\\]|[ ,\n\u{301}\u{200b}\u{0}]){0,30}", lowercase: bool) {
            let tokeniser = Tokeniser::new("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\ne\n##a\n##b\n##e\n,\n語", lowercase, lowercase).unwrap();
            let pieces = tokeniser.pieces(&text);
            let windows = nli_chunk::windows(&pieces.starts_word, 8, 2);
            prop_assume!(windows.iter().skip(1).all(|window| pieces.starts_word[window.start]));
            for (span, window) in pieces.spans(&text, &windows).into_iter().zip(windows) {
                prop_assert_eq!(&tokeniser.pieces(&text[span]).ids[..], &pieces.ids[window]);
            }
        }
    }
}
