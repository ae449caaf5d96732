use std::sync::{Arc, OnceLock};

use nli_core::{Context, Matrix, MatrixBuilder, Part, Registry, Result, View};

use crate::block::{RowWriter, matrix_of};
use crate::features::Settings;
use crate::selection::{Selection, Statistics};
use crate::sequences::Sequences;
use crate::vocabulary::Vocabulary;
use crate::weighting::Weights;
use crate::{Extractor, Weighting};

/// Fitted [`Features`](crate::Features), which turn any texts into rows with the same columns.
///
/// One that was just fitted keeps the counts of its corpus in memory. One that was loaded does not.
#[derive(Debug)]
pub struct Vectoriser {
    extractor: Arc<dyn Extractor>,
    settings: Settings,
    weights: Weights,
    terms: Terms,
}

#[derive(Debug)]
enum Terms {
    /// The vocabulary is built only if it is asked for, which folds of one corpus never do.
    Fitted {
        base: u64,
        selection: Selection,
        vocabulary: OnceLock<Vocabulary>,
    },
    Loaded(Vocabulary),
}

/// Where the features of a view's rows come from.
enum Source<'a> {
    Counted(&'a Selection),
    Foreign(&'a Vocabulary, Arc<Sequences>, Vec<u32>),
}

impl Vectoriser {
    pub(crate) fn new(
        extractor: Arc<dyn Extractor>,
        settings: Settings,
        view: &View,
        selection: Selection,
        statistics: Statistics,
    ) -> Self {
        let terms = Terms::Fitted { base: view.base_id(), selection, vocabulary: OnceLock::new() };
        Self {
            weights: Weights::new(statistics, view.len(), &settings),
            extractor,
            settings,
            terms,
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.weights.width()
    }

    /// The n-gram of each column: the smaller sizes first, and each size in the order of its units.
    pub fn names(&self) -> Vec<String> {
        let names = self.vocabulary().names(self.extractor.separator());
        if self.settings.weighting != Weighting::Occurrences {
            return names;
        }
        let columns = names.iter().zip(&self.weights.statistics.most);
        columns.flat_map(|(name, &most)| (1..=most).map(move |n| format!("{name} #{n}"))).collect()
    }

    /// One row for each row of `view`.
    pub fn transform(&self, view: &View, context: &Context) -> Result<Matrix> {
        matrix_of(&[(self.width(), self.writer(view, context)?)], view.len())
    }

    pub(crate) fn writer<'a>(&'a self, view: &'a View, context: &Context) -> Result<RowWriter<'a>> {
        let source = match &self.terms {
            Terms::Fitted { base, selection, .. } if *base == view.base_id() => {
                Source::Counted(selection)
            }
            _ => {
                let sequences = Sequences::of(&*self.extractor, view, context)?;
                let translation = self.vocabulary().translation(&sequences);
                Source::Foreign(self.vocabulary(), sequences, translation)
            }
        };
        Ok(Box::new(move |row, offset, found, builder: &mut MatrixBuilder| {
            let text = view.positions()[row];
            found.clear();
            let sequences = match &source {
                Source::Counted(selection) => {
                    selection.find(text, found);
                    &selection.counts.sequences
                }
                Source::Foreign(vocabulary, sequences, translation) => {
                    vocabulary.find(sequences, translation, text, found);
                    sequences
                }
            };
            self.weights.push(&self.settings, found, sequences.lengths[text], offset, builder);
            Ok(())
        }))
    }

    fn vocabulary(&self) -> &Vocabulary {
        match &self.terms {
            Terms::Loaded(vocabulary) => vocabulary,
            Terms::Fitted { selection, vocabulary, .. } => {
                vocabulary.get_or_init(|| Vocabulary::new(selection, self.settings.n))
            }
        }
    }

    /// All that the rows depend on.
    pub fn save(&self) -> Result<Part> {
        Ok(Part::new("vectoriser", 1)
            .with("settings", &self.settings)?
            .with("texts", &self.weights.texts)?
            .with("text_version", &nli_text::VERSION)?
            .with_indices("spread", &self.weights.statistics.spread)
            .with_indices("most", &self.weights.statistics.most)
            .with_child("extractor", self.extractor.save()?)
            .with_child("vocabulary", self.vocabulary().save()))
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(part: &Part, registry: &Registry) -> Result<Self> {
        part.expect("vectoriser", 1)?;
        nli_text::check_version(part)?;
        let (settings, texts): (Settings, usize) = (part.get("settings")?, part.get("texts")?);
        part.check(settings.check().is_ok() && u32::try_from(texts).is_ok())?;
        let vocabulary = Vocabulary::load(part.child("vocabulary")?, settings.n)?;
        let (spread, most) = (part.indices("spread")?, part.indices("most")?);
        let size_ends = vocabulary.size_ends(settings.n);
        part.check(size_ends.last() == Some(&(spread.len() as u32)))?;
        part.check(spread.iter().all(|&count| count as usize <= texts))?;
        part.check(settings.weighting != Weighting::Occurrences || most.len() == spread.len())?;
        Ok(Self {
            extractor: registry.load(part.child("extractor")?)?,
            weights: Weights::new(Statistics { spread, most, size_ends }, texts, &settings),
            settings,
            terms: Terms::Loaded(vocabulary),
        })
    }
}
