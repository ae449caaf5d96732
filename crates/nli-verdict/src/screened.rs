use std::sync::Arc;

use nli_core::{
    Abstention, Context, Evidence, IntoLearner, Labels, Learner, Model, Part, Registry, Result,
    Scores, Spec, TrackRecord, Unit, View,
};
use nli_features::{Features, Norm, Vectoriser, Words};
use nli_text::{Language, Text, Texts, script_of};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::lengths::{percentile, words};

const KIND: &str = "screened";

/// A text of this many words is never too short.
const ENOUGH_WORDS: usize = 10;
const COMMON_WORDS: usize = 500;

/// One word counts for at most this share of a text, so that repeating it proves nothing.
const LARGEST_SHARE: f32 = 0.05;

/// Any learner, whose model declines texts that it has no ground to judge.
///
/// Those are texts that are too short, in another script or language than the training texts, or
/// with under half the share of common words that nearly all training texts have. The scores stay
/// as they are, so an evaluation can still answer for every text.
#[derive(Clone, Debug)]
pub struct Screened {
    learner: Arc<dyn Learner>,
}

impl Screened {
    /// Screens the texts for this learner's model.
    pub fn new(learner: impl IntoLearner) -> Self {
        Self { learner: learner.into_learner() }
    }
}

fn common_words() -> Features {
    Features::new(Words::new()).idf(false).norm(Norm::None).min_df(3).max_terms(COMMON_WORDS)
}

/// The share of each row's words that are common ones.
fn familiarity(common: &Vectoriser, view: &View, context: &Context) -> Result<Vec<f32>> {
    let (counts, lengths) = (common.transform(view, context)?, words(view, context)?);
    let share = |(row, length): (nli_core::SparseRow<'_>, usize)| {
        let most = (LARGEST_SHARE * length as f32).ceil();
        row.values.iter().map(|count| count.min(most)).sum::<f32>() / length.max(1) as f32
    };
    Ok(counts.rows().zip(lengths).map(share).collect())
}

/// What the training texts were like.
#[derive(Debug, Serialize, Deserialize)]
struct Profile {
    least_words: usize,
    script: Option<String>,
    language: Option<String>,
    /// The familiarity that 1 in 10 training texts are below.
    usual: f32,
    /// The familiarity that 1 in 50 are below.
    rare: f32,
}

impl Profile {
    fn objection(&self, text: &Text, length: usize, familiarity: f32) -> Option<Abstention> {
        // Few words make a share uncertain, so a short text gets the benefit of one more.
        let is_alien = familiarity + 1.0 / (length.max(1) as f32) < self.rare / 2.0;
        // A learner's errors mislead a language detector, so it is asked only about odd texts.
        if familiarity <= self.usual {
            let script = script_of(&[text])
                .filter(|found| self.script.as_ref().is_some_and(|own| own != found));
            if let Some(script) = script {
                return Some(Abstention::OtherScript(script));
            }
        }
        if length < self.least_words {
            return Some(Abstention::TooShort);
        }
        if familiarity < self.rare {
            let is_other =
                |found: &Language| self.language.as_ref().is_some_and(|own| own != found.code());
            if let Some(language) = Language::of_texts(&[text]).filter(is_other) {
                return Some(Abstention::OtherLanguage(language.name().to_owned()));
            }
        }
        is_alien.then_some(Abstention::Unfamiliar)
    }
}

impl Screened {
    fn screen(model: Arc<dyn Model>, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        let view = &context.held_sample(view);
        let (common, texts) = (common_words().fit(view, context)?, Texts::of(view, context)?);
        let shares = familiarity(&common, view, context)?;
        let profile = Profile {
            least_words: (percentile(&words(view, context)?, 5) / 2).min(ENOUGH_WORDS),
            script: script_of(&texts.to_vec()),
            language: Language::of_texts(&texts.to_vec())
                .map(|language| language.code().to_owned()),
            usual: percentile(&shares, 10),
            rare: percentile(&shares, 2),
        };
        Ok(Arc::new(ScreenedModel { model, common, profile }))
    }
}

impl Learner for Screened {
    fn spec(&self) -> Spec {
        Spec::new(KIND).with("learner", self.learner.spec())
    }

    fn name(&self) -> String {
        self.learner.name()
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        Self::screen(self.learner.fit(view, context)?, view, context)
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let (model, scores) = self.learner.fit_held_out(view, folds, context)?;
        Ok((Self::screen(model, view, context)?, scores))
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.learner.prepare(view, context)?;
        if !context.holds(view) {
            return Ok(());
        }
        common_words().fit(view, context).and_then(|_| words(view, context).map(drop))
    }

    fn units(
        &self,
        view: &View,
        held_out_folds: Option<usize>,
        context: &Context,
    ) -> Result<Vec<Unit>> {
        self.learner.units(view, held_out_folds, context)
    }
}

#[derive(Debug)]
struct ScreenedModel {
    model: Arc<dyn Model>,
    common: Vectoriser,
    profile: Profile,
}

impl Model for ScreenedModel {
    fn labels(&self) -> &Labels {
        self.model.labels()
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let mut scores = self.model.predict(view, context)?;
        let (texts, lengths) = (Texts::of(view, context)?, words(view, context)?);
        let rows = (texts.to_vec(), lengths, familiarity(&self.common, view, context)?);
        let objection = |(text, length, share): (&Text, usize, f32)| match text.is_blank() {
            true => Some(Abstention::Blank).filter(|_| self.profile.least_words > 0),
            false => self.profile.objection(text, length, share),
        };
        let objections: Vec<_> = rows.into_par_iter().map(objection).collect();
        for (row, objection) in objections.into_iter().enumerate() {
            objection.into_iter().for_each(|reason| scores.abstain(row, reason));
        }
        Ok(scores)
    }

    fn save(&self) -> Result<Part> {
        let part = Part::new(KIND, 1).with("profile", &self.profile)?;
        Ok(part.with_child("model", self.model.save()?).with_child("common", self.common.save()?))
    }

    fn track_record(&self) -> Option<&TrackRecord> {
        self.model.track_record()
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        self.model.attribute(view, directions, context)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    #[derive(Deserialize)]
    struct Table {
        learner: Spec,
    }
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        let learner = registry.build(&spec.parse::<Table>()?.learner);
        Ok(Arc::new(Screened { learner: learner.map_err(|error| error.under("learner"))? }))
    });
    registry.add_loader::<dyn Model>(KIND, 1, |part, registry| {
        Ok(Arc::new(ScreenedModel {
            model: registry.load(part.child("model")?)?,
            common: Vectoriser::load(part.child("common")?, registry)?,
            profile: part.get("profile")?,
        }))
    });
}
