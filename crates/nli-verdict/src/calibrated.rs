use std::sync::Arc;

use nli_classical::Temperature;
use nli_core::{
    Classifier, Context, Error, Estimator, Evidence, Examples, IntoEstimator, IntoLearner, Labels,
    Learner, Matrix, Model, Part, Registry, Result, ScoreKind, Scores, Spec, Split, TrackRecord,
    Unit, View, fit_by_folds, held_out_slice, predict_in_batches,
};
use serde::Deserialize;

use crate::lengths::{percentile, words};

const KIND: &str = "calibrated";

/// Texts shorter than this share of the training texts get less confident probabilities.
const SHORT_PERCENT: usize = 10;
/// A streamed corpus of more rows is calibrated on one slice of about `SLICE_ROWS`.
const MOST_FOLDED_ROWS: usize = 25_000;
const SLICE_ROWS: f64 = 10_000.0;

/// Any learner, with probabilities that are fitted to its scores for authors it had not seen.
///
/// The model keeps those probabilities as its [`TrackRecord`]. A text shorter than nine in ten
/// training texts has its probabilities drawn towards the label frequencies. On a streamed corpus of
/// over 25,000 texts, the learner is fitted once and one slice of authors is kept for the calibrator.
#[derive(Clone, Debug)]
#[must_use]
pub struct Calibrated {
    learner: Arc<dyn Learner>,
    calibrator: Arc<dyn Estimator>,
    folds: usize,
}

impl Calibrated {
    /// Calibrates by [`Temperature`], on 5 inner folds unless the learner has a closed form.
    pub fn new(learner: impl IntoLearner) -> Self {
        Self { learner: learner.into_learner(), calibrator: Arc::new(Temperature::new()), folds: 5 }
    }

    /// Sets the estimator that turns scores into probabilities.
    pub fn calibrator(self, calibrator: impl IntoEstimator) -> Self {
        Self { calibrator: calibrator.into_estimator(), ..self }
    }

    /// Sets the number of inner folds.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    fn from_spec(spec: &Spec, registry: &Registry) -> Result<Self> {
        #[derive(Deserialize)]
        struct Table {
            learner: Spec,
            calibrator: Option<Spec>,
            folds: Option<usize>,
        }
        let table: Table = spec.parse()?;
        let learner = registry.build::<dyn Learner>(&table.learner);
        let mut calibrated = Self::new(learner.map_err(|error| error.under("learner"))?);
        if let Some(spec) = &table.calibrator {
            calibrated.calibrator =
                registry.build(spec).map_err(|error| error.under("calibrator"))?;
        }
        calibrated.folds = table.folds.unwrap_or(calibrated.folds);
        calibrated.check().map(|()| calibrated)
    }

    fn check(&self) -> Result<()> {
        if self.calibrator.score_kind() == ScoreKind::Margins {
            return Err(Error::setting(
                "calibrator",
                "must give probabilities, as \"temperature\" does",
            ));
        }
        if self.folds < 2 { Err(Error::setting("folds", "must be at least 2")) } else { Ok(()) }
    }

    /// The one slice that a large corpus holds out, if both sides of it have every label.
    fn slice(view: &View, context: &Context) -> Result<Option<Split>> {
        if context.holds(view) || view.len() <= MOST_FOLDED_ROWS {
            return Ok(None);
        }
        let ((labels, targets), share) =
            (view.targets()?, (SLICE_ROWS / view.len() as f64).clamp(0.01, 0.05));
        let split = held_out_slice(&targets, &view.groups(), share, context.seed())?;
        let labels_of = |rows: &[usize]| view.select(rows).targets().map(|(labels, _)| labels);
        Ok((labels_of(&split.train)? == labels && labels_of(&split.test)? == labels)
            .then_some(split))
    }

    fn unit(&self, view: &View, slice: Option<&Split>) -> Unit {
        match slice {
            Some(split) => Unit::new(self.learner.clone(), view.select(&split.train)),
            None => Unit::new(self.learner.clone(), view.clone()).held_out(self.folds),
        }
    }

    /// The model, and its calibrated scores for the rows that were held out: the slice, or else all.
    fn fit_on(
        &self,
        view: &View,
        slice: Option<&Split>,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        self.check()?;
        let fitted = self.unit(view, slice).run(context)?;
        let view = &slice.map_or_else(|| view.clone(), |split| view.select(&split.test));
        let scores = fitted
            .held_out
            .map_or_else(|| predict_in_batches(&*fitted.model, view, context), Ok)?;
        let examples =
            Examples::new(inputs(&scores)?, view.targets()?.1)?.with_groups(view.groups())?;
        let (calibrator, values) = examples.fit_held_out(&*self.calibrator, self.folds, context)?;

        let priors = examples.class_sizes().into_iter().map(|size| size as f64 / view.len() as f64);
        let (priors, lengths): (Vec<f64>, _) = (priors.collect(), words(view, context)?);
        let reliable_words = percentile(&lengths, SHORT_PERCENT);
        let scores = scores.with_values(calibrator.score_kind(), values)?;
        let scores = temper(scores, &lengths, reliable_words, &priors)?;
        let record = TrackRecord::new(view, &scores)?.with_reliable_words(reliable_words);
        Ok((Arc::new(CalibratedModel { model: fitted.model, calibrator, priors, record }), scores))
    }
}

fn inputs(scores: &Scores) -> Result<Matrix> {
    Matrix::from_dense(&scores.logits(), scores.labels().len())
}

/// Draws the logits of short texts towards those of the label frequencies.
///
/// The signal in a row of length 1 grows with the root of the text's length, and the noise does not.
fn temper(
    scores: Scores,
    lengths: &[usize],
    reliable_words: usize,
    priors: &[f64],
) -> Result<Scores> {
    let mut logits = scores.logits();
    for (logits, &length) in logits.chunks_exact_mut(priors.len()).zip(lengths) {
        if length < reliable_words {
            let trust = (length as f64 / reliable_words as f64).sqrt();
            for (logit, prior) in logits.iter_mut().zip(priors) {
                *logit = trust * *logit + (1.0 - trust) * prior.ln();
            }
        }
    }
    scores.with_values(ScoreKind::Logits, logits)
}

impl Learner for Calibrated {
    fn spec(&self) -> Spec {
        let spec = Spec::new(KIND).with("learner", self.learner.spec());
        spec.with("calibrator", self.calibrator.spec()).with("folds", self.folds)
    }

    fn name(&self) -> String {
        self.learner.name()
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        Ok(self.fit_on(view, Self::slice(view, context)?.as_ref(), context)?.0)
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        match Self::slice(view, context)? {
            Some(_) => fit_by_folds(self, view, folds, context),
            None => self.fit_on(view, None, context),
        }
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.learner.prepare(view, context)?;
        if context.holds(view) { words(view, context).map(drop) } else { Ok(()) }
    }

    fn units(&self, view: &View, _: Option<usize>, context: &Context) -> Result<Vec<Unit>> {
        Ok(vec![self.unit(view, Self::slice(view, context)?.as_ref())])
    }
}

#[derive(Debug)]
struct CalibratedModel {
    model: Arc<dyn Model>,
    calibrator: Arc<dyn Classifier>,
    priors: Vec<f64>,
    record: TrackRecord,
}

impl Model for CalibratedModel {
    fn labels(&self) -> &Labels {
        self.model.labels()
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let scores = self.model.predict(view, context)?;
        let values = self.calibrator.score(&inputs(&scores)?)?;
        let scores = scores.with_values(self.calibrator.score_kind(), values)?;
        temper(scores, &words(view, context)?, self.record.reliable_words(), &self.priors)
    }

    fn save(&self) -> Result<Part> {
        Ok(Part::new(KIND, 1)
            .with_array("priors", &self.priors)
            .with_child("model", self.model.save()?)
            .with_child("calibrator", self.calibrator.save()?)
            .with_child("record", self.record.save()?))
    }

    fn track_record(&self) -> Option<&TrackRecord> {
        Some(&self.record)
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        Evidence::check_directions(directions, view, self.labels())?;
        let logits = self.model.predict(view, context)?.logits();
        let rows = logits.chunks(self.labels().len()).zip(directions);
        let pulled =
            rows.map(|(logits, direction)| self.calibrator.dense_slopes(logits, direction));
        self.model.attribute(view, &pulled.collect::<Result<Vec<_>>>()?, context)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        Ok(Arc::new(Calibrated::from_spec(spec, registry)?))
    });
    registry.add_loader::<dyn Model>(KIND, 1, |part, registry| {
        let model = CalibratedModel {
            model: registry.load(part.child("model")?)?,
            calibrator: registry.load(part.child("calibrator")?)?,
            priors: part.array("priors")?,
            record: TrackRecord::load(part.child("record")?)?,
        };
        let classes = [model.calibrator.classes(), model.priors.len(), model.record.classes()];
        part.check(classes == [model.labels().len(); 3])?;
        Ok(Arc::new(model))
    });
}
