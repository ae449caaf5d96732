use std::ops::Range;
use std::sync::{Arc, OnceLock};

use nli_chunk::Chunker;
use nli_core::{Context, Part, Registry, Result, Spec};
use nli_text::Text;

use crate::reading::Reading;
use crate::{Device, Encoder};

const KIND: &str = "word-pieces";

/// A [`Chunker`] whose pieces are the windows in which an [`Encoder`] reads a text.
///
/// With it, every member of a stack scores the same pieces as BERT does.
#[derive(Clone, Debug)]
pub struct WordPieces {
    encoder: Encoder,
    reading: OnceLock<Reading>,
}

impl WordPieces {
    /// The windows of this encoder. Its weights are not needed.
    pub fn new(encoder: impl Into<Encoder>) -> Self {
        Self { encoder: encoder.into(), reading: OnceLock::new() }
    }

    fn reading(&self) -> Result<&Reading> {
        if let Some(reading) = self.reading.get() {
            return Ok(reading);
        }
        let opened =
            self.encoder.clone().random_weights(true).device(Device::Cpu).open(&Context::new())?;
        Ok(self.reading.get_or_init(|| opened.reading))
    }

    /// The token ids of each window, with `[CLS]` and `[SEP]`.
    pub fn ids(&self, text: &Text) -> Result<Vec<Vec<i64>>> {
        Ok(self.reading()?.of_text(0, text).into_iter().map(|window| window.ids).collect())
    }
}

impl Chunker for WordPieces {
    fn spec(&self) -> Spec {
        Spec::of(KIND, &self.encoder).split(&["checkpoint", "max_length", "overlap", "truncate"]).0
    }

    fn spans(&self, text: &Text) -> Result<Vec<Range<usize>>> {
        Ok(self.reading()?.of_text(0, text).into_iter().map(|window| window.span).collect())
    }

    fn save(&self) -> Result<Part> {
        self.reading()?.save(Part::new(KIND, 1).with("encoder", &self.encoder)?)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.add::<dyn Chunker>(KIND, |spec, _| {
        Ok(Arc::new(WordPieces::new(spec.parse::<Encoder>()?)))
    });
    registry.add_loader::<dyn Chunker>(KIND, 1, |part, _| {
        Ok(Arc::new(WordPieces {
            encoder: part.get("encoder")?,
            reading: Reading::load(part)?.into(),
        }))
    });
}
