use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use nli_core::{
    Abstention, Classifier, Context, Estimator, Examples, IntoEstimator, Labels, Learner, Matrix,
    Model, Part, Registry, Result, ScoreKind, Scores, Spec, View,
};
use serde::Deserialize;

use crate::network::{Head, Parameters};
use crate::scorer::Scorer;
use crate::{Device, Encoder, Precision};

const KIND: &str = "bert-embeddings";

/// An estimator on the mean of a frozen encoder's last layer over all of a text's tokens.
///
/// A text goes through the encoder once, whatever the number of folds, so this needs no GPU. The
/// vectors are standardised on the training texts and scaled to a length of about 1.
#[derive(Clone, Debug)]
#[must_use]
pub struct Embeddings {
    encoder: Encoder,
    estimator: Arc<dyn Estimator>,
}

#[derive(Debug)]
struct Frozen {
    scorer: Scorer,
    /// Tells its vectors from another encoder's in a context's cache.
    number: u64,
}

/// `None` for a text with no word pieces.
type Vector = Option<Arc<[f64]>>;

impl Frozen {
    fn new(scorer: Scorer) -> Self {
        static ENCODERS: AtomicU64 = AtomicU64::new(0);
        Self { scorer, number: ENCODERS.fetch_add(1, Ordering::Relaxed) }
    }

    fn vectors(&self, view: &View, context: &Context) -> Result<Vec<Vector>> {
        let cache = context.cached(view, &format!("{KIND} {}", self.number), || {
            Ok(Mutex::new(HashMap::<usize, Vector>::new()))
        })?;
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = |row: &usize| !lock().contains_key(&view.positions()[*row]);
        let new = view.select(&Vec::from_iter((0..view.len()).filter(is_new)));
        let windows = self.scorer.reading.of_view(&new, context)?;
        // Folds wait here, and then find what another has just computed.
        let mut known = lock();
        let windows = Vec::from_iter(
            windows.iter().filter(|window| !known.contains_key(&new.positions()[window.row])),
        );
        let means = self
            .scorer
            .outputs(&Vec::from_iter(windows.iter().map(|window| &window.ids[..])), context)?;
        for own in
            Vec::from_iter(windows.into_iter().zip(means)).chunk_by(|a, b| a.0.row == b.0.row)
        {
            let tokens: usize = own.iter().map(|(window, _)| window.ids.len()).sum();
            let mean = |column: usize| {
                own.iter()
                    .map(|(window, mean)| f64::from(mean[column]) * window.ids.len() as f64)
                    .sum::<f64>()
                    / tokens as f64
            };
            known.insert(
                new.positions()[own[0].0.row],
                (!own[0].0.is_empty()).then(|| (0..own[0].1.len()).map(mean).collect()),
            );
        }
        Ok(view.positions().iter().map(|position| known.get(position).cloned().flatten()).collect())
    }
}

#[derive(Debug)]
struct Scaling {
    means: Vec<f64>,
    factors: Vec<f64>,
}

impl Scaling {
    fn new(vectors: &[Vector], width: usize) -> Self {
        let count = vectors.iter().flatten().count().max(1) as f64;
        let mean = |of: &dyn Fn(&[f64]) -> f64| {
            vectors.iter().flatten().map(|vector| of(vector)).sum::<f64>() / count
        };
        let means = Vec::from_iter((0..width).map(|column| mean(&|vector| vector[column])));
        let factor = |column: usize| {
            (mean(&|vector| (vector[column] - means[column]).powi(2)) * width as f64)
                .sqrt()
                .max(1e-6)
                .recip()
        };
        Self { factors: (0..width).map(factor).collect(), means }
    }

    fn matrix(&self, vectors: &[Vector]) -> Result<Matrix> {
        let scaled = vectors.iter().flat_map(|vector| {
            let values =
                vector.as_deref().unwrap_or(&self.means).iter().zip(&self.means).zip(&self.factors);
            values.map(|((value, mean), factor)| (value - mean) * factor)
        });
        Matrix::from_dense(&Vec::from_iter(scaled), self.means.len())
    }
}

impl Embeddings {
    /// This estimator on the vectors of this encoder or checkpoint.
    pub fn new(encoder: impl Into<Encoder>, estimator: impl IntoEstimator) -> Self {
        Self { encoder: encoder.into(), estimator: estimator.into_estimator() }
    }

    fn frozen(&self, view: &View, context: &Context) -> Result<Arc<Frozen>> {
        context.cached(
            view,
            &format!("{} {}", Spec::of(KIND, &self.encoder), context.seed()),
            || {
                let opened = self.encoder.open(context)?;
                let (layout, weights) = opened.weights(Head::None, context.seed())?;
                Ok(Frozen::new(Scorer::new(
                    opened.config,
                    opened.reading,
                    Parameters::new(layout, weights, opened.placement)?,
                )))
            },
        )
    }

    /// Fits a model by `fit`, which may give more beside the classifier.
    fn fit_with<T>(
        &self,
        view: &View,
        context: &Context,
        fit: impl FnOnce(&Examples) -> Result<(Arc<dyn Classifier>, T)>,
    ) -> Result<(Probe, Vec<Vector>, T)> {
        let ((labels, targets), frozen) = (view.targets()?, self.frozen(view, context)?);
        let vectors = frozen.vectors(view, context)?;
        let scaling = Scaling::new(&vectors, frozen.scorer.config.hidden_size as usize);
        let (classifier, more) =
            fit(&Examples::new(scaling.matrix(&vectors)?, targets)?.with_groups(view.groups())?)?;
        Ok((Probe { frozen, scaling, classifier, labels }, vectors, more))
    }
}

impl Learner for Embeddings {
    fn spec(&self) -> Spec {
        Spec::of(KIND, &self.encoder).with("estimator", self.estimator.spec())
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        Ok(Arc::new(
            self.fit_with(view, context, |examples| {
                Ok((examples.fit(&*self.estimator, context)?, ()))
            })?
            .0,
        ))
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let (probe, vectors, values) = self.fit_with(view, context, |examples| {
            examples.fit_held_out(&*self.estimator, folds, context)
        })?;
        let scores = probe.scores(view, &vectors, probe.classifier.score_kind(), values)?;
        Ok((Arc::new(probe), scores))
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.frozen(view, context).map(drop)
    }
}

#[derive(Debug)]
struct Probe {
    frozen: Arc<Frozen>,
    scaling: Scaling,
    classifier: Arc<dyn Classifier>,
    labels: Labels,
}

impl Probe {
    fn scores(
        &self,
        view: &View,
        vectors: &[Vector],
        kind: ScoreKind,
        values: Vec<f64>,
    ) -> Result<Scores> {
        let mut scores = Scores::new(view, self.labels.clone(), kind, values)?;
        (0..vectors.len())
            .filter(|&row| vectors[row].is_none())
            .for_each(|row| scores.abstain(row, Abstention::Blank));
        Ok(scores)
    }
}

impl Model for Probe {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let vectors = self.frozen.vectors(view, context)?;
        self.scores(
            view,
            &vectors,
            self.classifier.score_kind(),
            self.classifier.score(&self.scaling.matrix(&vectors)?)?,
        )
    }

    fn save(&self) -> Result<Part> {
        let part = Part::new(KIND, 1)
            .with("labels", &self.labels)?
            .with_child("classifier", self.classifier.save()?);
        self.frozen.scorer.save(
            part.with_array("means", &self.scaling.means)
                .with_array("factors", &self.scaling.factors),
        )
    }
}

pub(crate) fn register(registry: &mut Registry, device: Device, precision: Precision) {
    #[derive(Deserialize)]
    struct Own {
        estimator: Spec,
    }
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        let (encoder, own) = Encoder::from_spec(spec)?;
        let estimator = registry
            .build(&own.parse::<Own>()?.estimator)
            .map_err(|error| error.under("estimator"))?;
        Ok(Arc::new(Embeddings { encoder, estimator }))
    });
    registry.add_loader::<dyn Model>(KIND, 1, move |part, registry| {
        let (scorer, labels): (_, Labels) =
            (Scorer::load(part, Head::None, device, precision)?, part.get("labels")?);
        let (scaling, classifier) = (
            Scaling { means: part.array("means")?, factors: part.array("factors")? },
            registry.load::<dyn Classifier>(part.child("classifier")?)?,
        );
        part.check(
            [scaling.means.len(), scaling.factors.len()] == [scorer.config.hidden_size as usize; 2]
                && classifier.classes() == labels.len(),
        )?;
        Ok(Arc::new(Probe { frozen: Arc::new(Frozen::new(scorer)), scaling, classifier, labels }))
    });
}
