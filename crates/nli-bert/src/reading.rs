use std::ops::Range;

use nli_core::{Context, Part, Result, View};
use nli_text::{Text, Texts};
use rayon::prelude::*;

use crate::checkpoint::Tokeniser;

/// As much of a text as BERT takes at once.
pub(crate) struct Window {
    /// The row that it is from.
    pub row: usize,
    /// With `[CLS]` and `[SEP]`.
    pub ids: Vec<i64>,
    /// Bytes of the normalised text.
    pub span: Range<usize>,
    /// Which of the text's word pieces it has.
    pub pieces: Range<usize>,
}

impl Window {
    pub fn is_empty(&self) -> bool {
        self.ids.len() <= 2
    }
}

/// How texts become windows.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub tokeniser: Tokeniser,
    /// The most word pieces in a window.
    pub pieces: usize,
    pub overlap: usize,
    pub truncate: bool,
}

impl Reading {
    /// At least one window, even for an empty text.
    pub fn of_text(&self, row: usize, text: &Text) -> Vec<Window> {
        let pieces = self.tokeniser.pieces(text.as_str());
        let read = if self.truncate { pieces.ids.len().min(self.pieces) } else { pieces.ids.len() };
        let runs = nli_chunk::windows(&pieces.starts_word[..read], self.pieces, self.overlap);
        let spans = pieces.spans(text.as_str(), &runs);
        runs.into_iter()
            .zip(spans)
            .map(|(run, span)| Window {
                row,
                ids: self.tokeniser.framed(&pieces.ids[run.clone()]),
                span,
                pieces: run,
            })
            .collect()
    }

    /// Each window of a text, with the span of each of its word pieces.
    pub fn with_spans(&self, text: &Text) -> Vec<(Window, Vec<Range<usize>>)> {
        let pieces = self.tokeniser.pieces(text.as_str());
        let spans = pieces.spans(
            text.as_str(),
            &Vec::from_iter((0..pieces.ids.len()).map(|piece| piece..piece + 1)),
        );
        let trimmed = |span: &Range<usize>| {
            span.start..span.start + text.as_str()[span.clone()].trim_end().len()
        };
        let placed = |window: Window| {
            let own = spans[window.pieces.clone()].iter().map(trimmed).collect();
            (window, own)
        };
        self.of_text(0, text).into_iter().map(placed).collect()
    }

    /// The windows of each row in turn.
    pub fn of_view(&self, view: &View, context: &Context) -> Result<Vec<Window>> {
        Ok(self.of_texts(&Texts::of(view, context)?.to_vec()))
    }

    pub fn of_texts(&self, texts: &[&Text]) -> Vec<Window> {
        texts.par_iter().enumerate().flat_map_iter(|(row, text)| self.of_text(row, text)).collect()
    }

    pub fn save(&self, part: Part) -> Result<Part> {
        let part = part
            .with("pieces", &self.pieces)?
            .with("overlap", &self.overlap)?
            .with("truncate", &self.truncate)?;
        Ok(part.with_child("tokeniser", self.tokeniser.save()?))
    }

    pub fn load(part: &Part) -> Result<Self> {
        let tokeniser = Tokeniser::load(part.child("tokeniser")?)?;
        Ok(Self {
            tokeniser,
            pieces: part.get("pieces")?,
            overlap: part.get("overlap")?,
            truncate: part.get("truncate")?,
        })
    }
}
