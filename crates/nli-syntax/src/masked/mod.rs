mod placeholders;

pub use placeholders::is_place_or_nationality;

use std::sync::Arc;

use nli_core::{
    Context, CorpusBuilder, Evidence, IntoLearner, Labels, Learner, Model, Part, Registry, Result,
    Scores, Spec, TrackRecord, Unit, View, predict_in_batches,
};
use nli_text::Texts;
use rayon::prelude::*;
use serde::Deserialize;

use crate::Source;
use crate::source::Layer;

const KIND: &str = "masked";

/// Any learner, on texts in which names are `Xname`, places `Xland` and nationality words `Xish`.
///
/// Word features otherwise learn "Tokyo" and "Berlin" more than anything about language. Names are
/// found by their tags. Countries, large cities and nationalities come from an English list, in any
/// case and whatever their tags.
#[derive(Clone, Debug)]
#[must_use]
pub struct Masked {
    learner: Arc<dyn Learner>,
    annotator: Source,
}

impl Masked {
    /// Masks the texts that this learner trains on and that its model scores.
    pub fn new(learner: impl IntoLearner) -> Self {
        Self { learner: learner.into_learner(), annotator: Source::Auto }
    }

    /// Sets where the tags come from.
    pub fn annotator(self, source: impl Into<Source>) -> Self {
        Self { annotator: source.into(), ..self }
    }

    fn settle(&self, view: &View, context: &Context) -> Result<(View, Source)> {
        let source = self.annotator.settle(Layer::Tags, &context.held_sample(view), context)?;
        Ok((masked(view, &source, context)?, source))
    }
}

/// The same rows with masked texts, from a base that all views of one base share.
fn masked(view: &View, source: &Source, context: &Context) -> Result<View> {
    let base = context.cached(view, &format!("{KIND} {source:?}"), || {
        let (base, mut documents) = (view.base(), CorpusBuilder::new());
        Texts::in_batches(&base, context, |batch, texts| {
            let rows = (Vec::from_iter(batch.records()), texts).into_par_iter();
            let masked: Vec<_> =
                rows.map(|(record, text)| placeholders::document(record, text, source)).collect();
            masked.into_iter().try_for_each(|document| documents.push(document?))
        })?;
        base.rewritten(documents.finish())
    })?;
    Ok(base.select(view.positions()))
}

impl Learner for Masked {
    fn spec(&self) -> Spec {
        Spec::new(KIND).with("learner", self.learner.spec()).with("annotator", &self.annotator)
    }

    fn name(&self) -> String {
        format!("{KIND} {}", self.learner.name())
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        let (masked, source) = self.settle(view, context)?;
        Ok(Arc::new(MaskedModel { model: self.learner.fit(&masked, context)?, source }))
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let (masked, source) = self.settle(view, context)?;
        let (model, scores) = self.learner.fit_held_out(&masked, folds, context)?;
        Ok((Arc::new(MaskedModel { model, source }), scores.for_rows_of(view)?))
    }

    fn units(
        &self,
        view: &View,
        held_out_folds: Option<usize>,
        context: &Context,
    ) -> Result<Vec<Unit>> {
        self.learner.units(&self.settle(view, context)?.0, held_out_folds, context)
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.learner.prepare(&self.settle(view, context)?.0, context)
    }
}

#[derive(Debug)]
struct MaskedModel {
    model: Arc<dyn Model>,
    source: Source,
}

impl Model for MaskedModel {
    fn labels(&self) -> &Labels {
        self.model.labels()
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        predict_in_batches(&*self.model, &masked(view, &self.source, context)?, context)?
            .for_rows_of(view)
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        let found =
            self.model.attribute(&masked(view, &self.source, context)?, directions, context)?;
        let texts = Texts::of(view, context)?;
        texts
            .iter()
            .zip(found)
            .map(|(text, evidence)| placeholders::unmasked(evidence, text, &self.source))
            .collect()
    }

    fn save(&self) -> Result<Part> {
        self.source.save(Part::new(KIND, 1).with_child("model", self.model.save()?))
    }

    fn track_record(&self) -> Option<&TrackRecord> {
        self.model.track_record()
    }
}

pub(crate) fn register(registry: &mut Registry) {
    #[derive(Deserialize)]
    struct Table {
        learner: Spec,
        #[serde(default)]
        annotator: Source,
    }
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        let Table { learner, annotator } = spec.parse()?;
        Ok(Arc::new(Masked {
            learner: registry.build(&learner).map_err(|error| error.under("learner"))?,
            annotator,
        }))
    });
    registry.add_loader::<dyn Model>(KIND, 1, |part, registry| {
        Ok(Arc::new(MaskedModel {
            model: registry.load(part.child("model")?)?,
            source: Source::load(part)?,
        }))
    });
}
