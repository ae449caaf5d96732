use std::path::Path;

use nli_core::{Context, Error, Result, Spec, View};

use crate::checkpoint::{self, Special};
use crate::network::to_host;
use crate::training::{Example, Objective, Run};
use crate::{Encoder, Schedule, TrainingLog};

/// Further pre-training on unlabelled texts, by guessing masked word pieces.
///
/// It lets BERT meet learners' spelling before it is fine-tuned. Texts that a model is later tested
/// on must not be among these.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Pretraining {
    encoder: Encoder,
    schedule: Schedule,
}

impl Pretraining {
    /// This encoder or checkpoint, which must have its masked-word head, with the default [`Schedule`].
    pub fn new(encoder: impl Into<Encoder>) -> Self {
        Self { encoder: encoder.into(), ..Self::default() }
    }

    /// The settings in a table with the keys of an [`Encoder`] and a [`Schedule`].
    pub fn from_spec(spec: &Spec) -> Result<Self> {
        let (encoder, schedule) = Encoder::from_spec(spec)?;
        Ok(Self { encoder, schedule: schedule.parse()? })
    }

    /// Sets how it is trained.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Trains, and writes a checkpoint into a new or empty folder.
    pub fn run(
        &self,
        view: &View,
        folder: impl AsRef<Path>,
        context: &Context,
    ) -> Result<TrainingLog> {
        self.schedule.check()?;
        let opened = self.encoder.open(context)?;
        let whole = |path: &Path| std::path::absolute(path).map_err(|error| Error::io(path, error));
        if let Some(run_folder) = context.run_folder()
            && whole(run_folder.path())?.starts_with(whole(folder.as_ref())?)
        {
            return Err(Error::data(
                "the run folder is inside the new checkpoint's folder; keep them apart",
            ));
        }
        checkpoint::prepare_folder(folder.as_ref())?;
        let tokeniser = &opened.reading.tokeniser;
        let [training, validation] = &Example::of(
            view,
            &vec![0; view.len()],
            &opened.reading,
            self.schedule.validation,
            context,
        )?;
        let objective = Objective::MaskedWords {
            mask: tokeniser.special(Special::Mask),
            vocabulary: tokeniser.size(),
        };
        let (parameters, log) = Run {
            opened: &opened,
            schedule: &self.schedule,
            objective,
            training,
            validation,
            context,
        }
        .finish()?;

        // The pooler gets no gradient here, and should not be worn down by decay either.
        let ((layout, original), mut weights) =
            (opened.weights(parameters.layout.head, context.seed())?, to_host(&parameters.master)?);
        for slot in layout.slots().iter().filter(|slot| slot.name.starts_with("bert.pooler.")) {
            weights[slot.range()].copy_from_slice(&original[slot.range()]);
        }
        checkpoint::write(folder.as_ref(), &opened.config, tokeniser, None, &weights).map(|()| log)
    }
}
