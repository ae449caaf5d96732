use std::ops::RangeInclusive;
use std::sync::Arc;

use nli_core::{Context, Error, Registry, Result, Spec, View};
use serde::{Deserialize, Serialize};

use crate::buckets::Buckets;
use crate::counts::{Counts, Plan};
use crate::selection::Selection;
use crate::sequences::Sequences;
use crate::sizes::{LARGEST, Sizes};
use crate::vectoriser::Lookup;
use crate::{Extractor, IntoExtractor, Norm, Vectoriser, Weighting};
use crate::{census, streaming};

/// The keys of a recipe's table that are not the extractor's.
const KEYS: [&str; 7] = ["n", "weighting", "idf", "max_terms", "min_df", "norm", "scale"];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub n: Sizes,
    pub weighting: Weighting,
    pub idf: bool,
    pub max_terms: Option<usize>,
    pub min_df: usize,
    pub norm: Norm,
    pub scale: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            n: Sizes { min: 1, max: 1 },
            weighting: Weighting::Count,
            idf: true,
            max_terms: None,
            min_df: 1,
            norm: Norm::L2,
            scale: 1.0,
        }
    }
}

impl Settings {
    pub fn plan(&self, shared_only: bool) -> Plan {
        Plan {
            sizes: self.n,
            shared_only,
            amounts: self.weighting != Weighting::Presence || self.max_terms.is_some(),
        }
    }

    pub fn check(&self) -> Result<()> {
        if !self.n.are_sound() {
            return Err(Error::setting(
                "n",
                format!("give sizes from 1 to {LARGEST}, the smaller first"),
            ));
        }
        if self.max_terms == Some(0) {
            return Err(Error::setting("max_terms", "must be at least 1; leave it out for no cap"));
        }
        if !(self.scale.is_finite() && self.scale > 0.0) {
            return Err(Error::setting("scale", "must be a number above 0"));
        }
        Ok(())
    }
}

/// The n-grams of one extractor's units, and their weights.
///
/// By default they are single units weighted by TF-IDF, with each row scaled to length 1.
#[derive(Clone, Debug)]
#[must_use]
pub struct Features {
    extractor: Arc<dyn Extractor>,
    pub(crate) settings: Settings,
}

impl Features {
    /// Features of this extractor's units.
    pub fn new(extractor: impl IntoExtractor) -> Self {
        Self { extractor: extractor.into_extractor(), settings: Settings::default() }
    }

    /// The features that a recipe's table describes.
    pub fn from_spec(spec: &Spec, registry: &Registry) -> Result<Self> {
        let (own, extractor) = spec.split(&KEYS);
        let settings: Settings = own.parse()?;
        settings.check()?;
        Ok(Self { extractor: registry.build(&extractor)?, settings })
    }

    /// The features with a short name, such as `word:1-2` or `char:4`.
    pub fn from_name(name: &str, registry: &Registry) -> Result<Self> {
        let (kind, sizes) = name.split_once(':').unwrap_or((name, "1"));
        Self::from_spec(&Spec::new(kind.trim()).with("n", sizes), registry)
    }

    /// Sets the n-gram sizes.
    pub fn n(mut self, sizes: RangeInclusive<usize>) -> Self {
        self.settings.n = Sizes { min: *sizes.start(), max: *sizes.end() };
        self
    }

    /// Sets what a count becomes.
    pub fn weighting(mut self, weighting: Weighting) -> Self {
        self.settings.weighting = weighting;
        self
    }

    /// Sets whether weights are multiplied by ln((1 + texts) / (1 + texts with the n-gram)) + 1.
    pub fn idf(mut self, idf: bool) -> Self {
        self.settings.idf = idf;
        self
    }

    /// Keeps only this many n-grams, those with the highest counts in training.
    pub fn max_terms(mut self, terms: usize) -> Self {
        self.settings.max_terms = Some(terms);
        self
    }

    /// Keeps only the n-grams that at least this many training texts have.
    pub fn min_df(mut self, texts: usize) -> Self {
        self.settings.min_df = texts;
        self
    }

    /// Sets what is scaled to length 1.
    pub fn norm(mut self, norm: Norm) -> Self {
        self.settings.norm = norm;
        self
    }

    /// Multiplies the weights after the norm, to give these features more or less say than others.
    pub fn scale(mut self, scale: f64) -> Self {
        self.settings.scale = scale;
        self
    }

    /// The table of a recipe that describes these features.
    pub fn spec(&self) -> Spec {
        self.extractor.spec().with_all(&self.settings)
    }

    /// A short name, such as `word:1-2`.
    pub fn name(&self) -> String {
        format!("{}:{}", self.extractor.spec().kind(), self.settings.n)
    }

    /// The same features, one for each of their sizes.
    pub fn each_size(&self) -> impl Iterator<Item = Self> {
        self.settings.n.iter().map(|size| self.clone().n(size..=size))
    }

    /// The extractor as it is for the rows of `view`, or for a sample if they are not [held](Context::holds).
    pub fn extractor_for(&self, view: &View, context: &Context) -> Result<Arc<dyn Extractor>> {
        self.settings.check()?;
        context.check_cancelled()?;
        Ok(self
            .extractor
            .fit(&context.held_sample(view), context)?
            .unwrap_or_else(|| self.extractor.clone()))
    }

    /// Counts a batch at a time, and prunes the rarest n-grams whenever there are over `most_terms`.
    pub(crate) fn fit_streamed(
        &self,
        most_terms: usize,
        view: &View,
        context: &Context,
    ) -> Result<Vectoriser> {
        let extractor = self.extractor_for(view, context)?;
        let (vocabulary, statistics, was_pruned) =
            census::vocabulary(&*extractor, &self.settings, most_terms, view, context)?;
        if was_pruned {
            context.warn(format!(
                "{} has over {most_terms} distinct n-grams, so the rarest were pruned; raise --memory to keep more", self.name()));
        }
        Ok(Vectoriser::with_lookup(
            extractor,
            self.settings.clone(),
            view.len(),
            Lookup::Named(vocabulary),
            statistics,
        ))
    }

    /// Whether hashes can stand for the n-grams, with every setting still met.
    pub(crate) fn can_be_hashed(&self) -> bool {
        self.settings.max_terms.is_none() && self.settings.weighting != Weighting::Occurrences
    }

    pub(crate) fn fit_hashed(
        &self,
        bits: u32,
        view: &View,
        context: &Context,
    ) -> Result<Vectoriser> {
        let (extractor, sample) =
            (self.extractor_for(view, context)?, view.sample(streaming::IDF_SAMPLE_BYTES));
        let (buckets, statistics) =
            Buckets::fit(&*extractor, &self.settings, bits, &sample, context)?;
        Ok(Vectoriser::with_lookup(
            extractor,
            self.settings.clone(),
            sample.len(),
            Lookup::Hashed(buckets),
            statistics,
        ))
    }

    /// Chooses the n-grams and their IDF from the rows of `view`, and from no others.
    pub fn fit(&self, view: &View, context: &Context) -> Result<Vectoriser> {
        if !context.holds(view) {
            return self.fit_streamed(streaming::most_terms(0, context), view, context);
        }
        let (extractor, counts) = self.counts(view, context)?;
        let (selection, statistics) = Selection::new(counts, view.positions(), &self.settings);
        Ok(Vectoriser::new(extractor, self.settings.clone(), view, selection, statistics))
    }

    /// The fitted extractor, and its counts for the whole base of `view`.
    pub(crate) fn counts(
        &self,
        view: &View,
        context: &Context,
    ) -> Result<(Arc<dyn Extractor>, Arc<Counts>)> {
        let extractor = self.extractor_for(view, context)?;
        // A text that is drawn twice would reach the least frequency alone.
        let plan = self.settings.plan(self.settings.min_df > 1 && all_differ(view.positions()));
        let counts = context.cached(view, &format!("{} {plan:?}", extractor.spec()), || {
            Ok(Counts::new(Sequences::of(&*extractor, view, context)?, plan))
        })?;
        Ok((extractor, counts))
    }
}

fn all_differ(positions: &[usize]) -> bool {
    let mut sorted = positions.to_vec();
    sorted.sort_unstable();
    sorted.is_sorted_by(|a, b| a < b)
}
