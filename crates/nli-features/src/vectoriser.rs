use std::ops::Range;
use std::sync::{Arc, OnceLock};

use nli_core::{Context, Matrix, MatrixBuilder, Part, Registry, Result, View};
use nli_text::Text;

use crate::block::{RowWriter, matrix_of};
use crate::buckets::{self, Buckets};
use crate::features::Settings;
use crate::selection::{Selection, Statistics};
use crate::sequences::Sequences;
use crate::units::covering;
use crate::vocabulary::Vocabulary;
use crate::weighting::Weights;
use crate::{Extractor, Units, Weighting, streaming};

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
    /// The lookup is built only if it is asked for, which folds of one corpus never do.
    Counted {
        base: u64,
        selection: Selection,
        lookup: OnceLock<Lookup>,
    },
    Listed(Lookup),
}

/// Finds the features of any text.
#[derive(Debug)]
pub(crate) enum Lookup {
    Named(Vocabulary),
    Hashed(Buckets),
}

impl Lookup {
    fn translation(&self, sequences: &Sequences) -> Vec<u32> {
        match self {
            Self::Named(vocabulary) => vocabulary.translation(sequences),
            Self::Hashed(_) => Buckets::translation(sequences),
        }
    }

    /// Calls `visit` with each feature of a text in rising order, its size and its hits.
    fn find(
        &self,
        sequences: &Sequences,
        translation: &[u32],
        text: usize,
        mut visit: impl FnMut(u32, usize, &[u64]),
    ) {
        let by_feature = |size: usize, hits: &[u64]| {
            hits.chunk_by(|a, b| a >> 32 == b >> 32)
                .for_each(|run| visit((run[0] >> 32) as u32, size, run));
        };
        match self {
            Self::Named(vocabulary) => vocabulary.hits(sequences, translation, text, by_feature),
            Self::Hashed(buckets) => buckets.hits(sequences, translation, text, by_feature),
        }
    }
}

fn start(hit: u64) -> usize {
    hit as u32 as usize
}

/// Where the features of a view's rows come from.
enum Source<'a> {
    Counted(&'a Selection),
    Foreign(&'a Lookup, Arc<Sequences>, Vec<u32>),
}

impl Vectoriser {
    pub(crate) fn new(
        extractor: Arc<dyn Extractor>,
        settings: Settings,
        view: &View,
        selection: Selection,
        statistics: Statistics,
    ) -> Self {
        let terms = Terms::Counted { base: view.base_id(), selection, lookup: OnceLock::new() };
        Self {
            weights: Weights::new(statistics, view.len(), &settings),
            extractor,
            settings,
            terms,
        }
    }

    pub(crate) fn with_lookup(
        extractor: Arc<dyn Extractor>,
        settings: Settings,
        texts: usize,
        lookup: Lookup,
        statistics: Statistics,
    ) -> Self {
        Self {
            weights: Weights::new(statistics, texts, &settings),
            extractor,
            settings,
            terms: Terms::Listed(lookup),
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.weights.width()
    }

    /// The n-gram of each column: the smaller sizes first, and each size in the order of its units.
    pub fn names(&self) -> Vec<String> {
        let names = match self.lookup() {
            Lookup::Named(vocabulary) => vocabulary.names(self.extractor.separator()),
            Lookup::Hashed(_) => {
                (1..=self.width()).map(|column| format!("hash {column}")).collect()
            }
        };
        if self.settings.weighting != Weighting::Occurrences {
            return names;
        }
        let columns = names.iter().zip(&self.weights.statistics.most);
        columns.flat_map(|(name, &most)| (1..=most).map(move |n| format!("{name} #{n}"))).collect()
    }

    /// One row for each row of `view`. If the context does not hold them, the matrix is on disk.
    pub fn transform(&self, view: &View, context: &Context) -> Result<Matrix> {
        streaming::matrix(self.width(), view, context, |rows| {
            matrix_of(&[(self.width(), self.writer(rows, context)?)], rows.len())
        })
    }

    /// The column and the span of each n-gram in a text.
    pub fn occurrences(&self, text: &Text) -> Result<Vec<(usize, Range<usize>)>> {
        let mut found = Vec::new();
        self.each_feature(text, |columns, places| {
            found.extend(places.iter().map(|(units, _)| (columns.start, covering(units))))
        })?;
        Ok(found)
    }

    /// Calls `visit` with each feature's columns, and the spans of the units and the value of each
    /// place where it occurs.
    pub(crate) fn each_feature(
        &self,
        text: &Text,
        mut visit: impl FnMut(Range<usize>, &[(&[Range<usize>], f32)]),
    ) -> Result<()> {
        let mut units = Units::of(&*self.extractor, text)?;
        units.boundary();
        let (spans, ends) = (units.spans.take().unwrap_or_default(), vec![units.symbols.len()]);
        let (sequences, lookup) = (Sequences::joined(vec![(units, ends)])?, self.lookup());
        lookup.find(&sequences, &lookup.translation(&sequences), 0, |feature, size, hits| {
            let column = |feature: usize| {
                self.weights.first_columns.get(feature).map_or(feature, |&first| first as usize)
            };
            let places = hits
                .iter()
                .map(|&hit| (&spans[start(hit)..][..size], sequences.value(start(hit), size)));
            visit(column(feature as usize)..column(feature as usize + 1), &Vec::from_iter(places));
        });
        Ok(())
    }

    pub(crate) fn writer<'a>(&'a self, view: &'a View, context: &Context) -> Result<RowWriter<'a>> {
        let source = match &self.terms {
            Terms::Counted { base, selection, .. } if *base == view.base_id() => {
                Source::Counted(selection)
            }
            _ => {
                let sequences = Sequences::of(&*self.extractor, view, context)?;
                let translation = self.lookup().translation(&sequences);
                Source::Foreign(self.lookup(), sequences, translation)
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
                Source::Foreign(lookup, sequences, translation) => {
                    let first = sequences.range(text).start;
                    lookup.find(sequences, translation, text, |feature, size, hits| {
                        let value = |&hit: &u64| sequences.value(first + start(hit), size);
                        found.push((
                            feature,
                            if sequences.has_values() {
                                hits.iter().map(value).sum()
                            } else {
                                hits.len() as f32
                            },
                        ));
                    });
                    sequences
                }
            };
            self.weights.push(&self.settings, found, sequences.lengths[text], offset, builder);
            Ok(())
        }))
    }

    fn lookup(&self) -> &Lookup {
        match &self.terms {
            Terms::Listed(lookup) => lookup,
            Terms::Counted { selection, lookup, .. } => lookup.get_or_init(|| {
                Lookup::Named(Vocabulary::new(
                    &selection.counts.sequences,
                    self.settings.n,
                    |size| selection.examples(size),
                ))
            }),
        }
    }

    /// All that the rows depend on.
    pub fn save(&self) -> Result<Part> {
        let vocabulary = match self.lookup() {
            Lookup::Named(vocabulary) => vocabulary.save(),
            Lookup::Hashed(buckets) => buckets.save()?,
        };
        Ok(Part::new("vectoriser", 1)
            .with("settings", &self.settings)?
            .with("texts", &self.weights.texts)?
            .with("text_version", &nli_text::VERSION)?
            .with_indices("spread", &self.weights.statistics.spread)
            .with_indices("most", &self.weights.statistics.most)
            .with_child("extractor", self.extractor.save()?)
            .with_child("vocabulary", vocabulary))
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(part: &Part, registry: &Registry) -> Result<Self> {
        part.expect("vectoriser", 1)?;
        nli_text::check_version(part)?;
        let (settings, texts): (Settings, usize) = (part.get("settings")?, part.get("texts")?);
        part.check(settings.check().is_ok() && u32::try_from(texts).is_ok())?;
        let saved = part.child("vocabulary")?;
        let (size_ends, lookup) = match saved.kind() {
            buckets::KIND => Buckets::load(saved, settings.n)
                .map(|all| (all.size_ends(), Lookup::Hashed(all)))?,
            _ => Vocabulary::load(saved, settings.n)
                .map(|all| (all.size_ends(settings.n), Lookup::Named(all)))?,
        };
        let (spread, most) = (part.indices("spread")?, part.indices("most")?);
        part.check(size_ends.last() == Some(&(spread.len() as u32)))?;
        part.check(spread.iter().all(|&count| count as usize <= texts))?;
        part.check(settings.weighting != Weighting::Occurrences || most.len() == spread.len())?;
        let extractor = registry.load(part.child("extractor")?)?;
        Ok(Self::with_lookup(
            extractor,
            settings,
            texts,
            lookup,
            Statistics { spread, most, size_ends },
        ))
    }
}
