use std::path::Path;
use std::sync::Arc;

use nli_chunk::Combine;
use nli_core::{
    Abstention, Context, Error, Evidence, Labels, Learner, Model, Part, Registry, Result,
    ScoreKind, Scores, Spec, View, argmax,
};
use nli_text::Texts;
use serde::Deserialize;

use crate::network::Head;
use crate::scorer::{Scorer, saved};
use crate::training::{Example, Objective, Run};
use crate::{Device, Encoder, Precision, Schedule, checkpoint};

const KIND: &str = "bert";
/// So many training windows are scored to see whether the model tells any apart.
const COLLAPSE_SAMPLE: usize = 32;

/// BERT with its pooler and a linear head, fine-tuned on the windows of the training texts.
///
/// One fit runs at a time in a process. With a [run folder](Context::with_run_folder), a fit that
/// was killed goes on from its last saved state.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Bert {
    encoder: Encoder,
    schedule: Schedule,
    combine: Combine,
}

impl Bert {
    /// This encoder or checkpoint, with the default [`Schedule`].
    pub fn new(encoder: impl Into<Encoder>) -> Self {
        Self { encoder: encoder.into(), ..Self::default() }
    }

    /// Sets how it is trained.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Sets how the scores of a text's windows become one. By default their logits are summed.
    pub fn combine(self, combine: Combine) -> Self {
        Self { combine, ..self }
    }

    fn from_spec(spec: &Spec) -> Result<Self> {
        #[derive(Deserialize)]
        struct Own {
            #[serde(default)]
            combine: Combine,
        }
        let (encoder, others) = Encoder::from_spec(spec)?;
        let (own, schedule) = others.split(&["combine"]);
        let bert =
            Self { encoder, schedule: schedule.parse()?, combine: own.parse::<Own>()?.combine };
        bert.schedule.check().map(|()| bert)
    }
}

impl Learner for Bert {
    fn spec(&self) -> Spec {
        Spec::of(KIND, &self.encoder).with_all(&self.schedule).with("combine", self.combine)
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        self.schedule.check()?;
        let ((labels, targets), opened) = (view.targets()?, self.encoder.open(context)?);
        let [training, validation] =
            &Example::of(view, &targets, &opened.reading, self.schedule.validation, context)?;
        let objective = Objective::Classes(labels.len());
        let (parameters, log) = Run {
            opened: &opened,
            schedule: &self.schedule,
            objective,
            training,
            validation,
            context,
        }
        .finish()?;
        let scorer = Scorer::new(opened.config, opened.reading, parameters);
        let model = Tuned { scorer, labels, combine: self.combine, seed: context.seed() };
        if log.losses.is_empty() {
            context.warn("BERT was trained for 0 epochs, so its answers are random");
        } else {
            model.warn_of_collapse(training, context)?;
        }
        Ok(Arc::new(model))
    }

    /// Finds the device and the checkpoint, so that neither fails after other members have trained.
    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        context
            .cached(view, &self.spec().to_string(), || self.encoder.open(context).map(drop))
            .map(drop)
    }
}

#[derive(Debug)]
struct Tuned {
    scorer: Scorer,
    labels: Labels,
    combine: Combine,
    seed: u64,
}

impl Tuned {
    fn logits(&self, windows: &[&[i64]], context: &Context) -> Result<Vec<f64>> {
        Ok(self.scorer.outputs(windows, context)?.into_iter().flatten().map(f64::from).collect())
    }

    fn warn_of_collapse(&self, examples: &[Example], context: &Context) -> Result<()> {
        let mut by_class = vec![Vec::new(); self.labels.len()];
        examples.iter().for_each(|example| by_class[example.class as usize].push(example));
        let in_turn = (0..COLLAPSE_SAMPLE)
            .flat_map(|turn| by_class.iter().filter_map(move |own| own.get(turn).copied()));
        // Most models give a second answer within the first few.
        let mut only = None;
        for windows in Vec::from_iter(in_turn.take(COLLAPSE_SAMPLE).map(Example::ids)).chunks(2) {
            if self
                .logits(&Vec::from_iter(windows.iter().map(Vec::as_slice)), context)?
                .chunks(self.labels.len())
                .map(argmax)
                .any(|class| *only.get_or_insert(class) != class)
            {
                return Ok(());
            }
        }
        if let Some(class) = only.filter(|_| self.labels.len() > 1) {
            context.warn(format!(
                "BERT collapsed: it answers {:?} for every training text that was tried, whatever its \
                 label; try more --epochs, another --learning-rate or another --seed",
                self.labels.names()[class]
            ));
        }
        Ok(())
    }
}

impl Model for Tuned {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let windows = self.scorer.reading.of_view(view, context)?;
        let logits =
            self.logits(&Vec::from_iter(windows.iter().map(|window| &window.ids[..])), context)?;
        let owners = view.select(&Vec::from_iter(windows.iter().map(|window| window.row)));
        let (mut scores, mut parts) = (
            Scores::new(&owners, self.labels.clone(), ScoreKind::Logits, logits)?,
            vec![Vec::new(); view.len()],
        );
        for (number, window) in windows.iter().enumerate() {
            parts[window.row].push(number);
            if window.is_empty() {
                scores.abstain(number, Abstention::Blank);
            }
        }
        self.combine.apply(view, &scores, &parts, self.seed)
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        Evidence::check_directions(directions, view, &self.labels)?;
        let texts = Texts::of(view, context)?;
        texts
            .iter()
            .zip(directions)
            .map(|(text, direction)| self.scorer.integrated_gradients(text, direction, context))
            .collect()
    }

    fn save(&self) -> Result<Part> {
        self.scorer.save(
            Part::new(KIND, 1)
                .with("labels", &self.labels)?
                .with("combine", &self.combine)?
                .with("seed", &self.seed)?,
        )
    }
}

/// The saved form of the one fine-tuned BERT in a model.
pub(crate) fn the_bert_in(model: &dyn Model) -> Result<Part> {
    match model.save()?.find(KIND)[..] {
        [part] => Ok(part.clone()),
        ref all => Err(Error::Unsupported(format!(
            "this model holds {} fine-tuned BERTs; give one that was trained with --recipe bert",
            all.len()
        ))),
    }
}

/// Writes the fine-tuned BERT in a model, which may be an ensemble, as a folder that Transformers'
/// `AutoModelForSequenceClassification` loads. The folder must be new or empty.
pub fn export(model: &dyn Model, folder: impl AsRef<Path>) -> Result<()> {
    let part = &the_bert_in(model)?;
    let labels: Labels = part.get("labels")?;
    let (config, reading, weights) = saved(part, Head::Classes(labels.len()))?;
    checkpoint::write(folder.as_ref(), &config, &reading.tokeniser, Some(labels.names()), &weights)
}

pub(crate) fn register(registry: &mut Registry, device: Device, precision: Precision) {
    registry.add::<dyn Learner>(KIND, |spec, _| Ok(Arc::new(Bert::from_spec(spec)?)));
    registry.add_loader::<dyn Model>(KIND, 1, move |part, _| {
        let labels: Labels = part.get("labels")?;
        let scorer = Scorer::load(part, Head::Classes(labels.len()), device, precision)?;
        Ok(Arc::new(Tuned {
            scorer,
            labels,
            combine: part.get("combine")?,
            seed: part.get("seed")?,
        }))
    });
}
