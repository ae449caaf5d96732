mod placeholders;

use std::sync::Arc;

use nli_core::{
    Context, IntoLearner, Labels, Learner, Model, Part, Registry, Result, Scores, Spec,
    TrackRecord, View,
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
        let source = self.annotator.settle(Layer::Tags, view, context)?;
        Ok((masked(view, &source, context)?, source))
    }
}

/// The same rows with masked texts, from a base that all views of one base share.
fn masked(view: &View, source: &Source, context: &Context) -> Result<View> {
    let base = context.cached(view, &format!("{KIND} {source:?}"), || {
        let base = view.base();
        let texts = Texts::of(&base, context)?;
        let rows = (Vec::from_iter(base.records()), texts.to_vec()).into_par_iter();
        base.rewritten(
            rows.map(|(record, text)| placeholders::document(record, text, source))
                .collect::<Result<_>>()?,
        )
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
        self.model.predict(&masked(view, &self.source, context)?, context)?.for_rows_of(view)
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
