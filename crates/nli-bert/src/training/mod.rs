//! The training loop, for a classifier and for masked words.

mod log;
mod objective;
mod optimiser;
mod schedule;
mod state;

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use nli_core::{Context, Error, Spec};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use tch::{Kind, Reduction, Tensor};

pub use self::log::TrainingLog;
pub(crate) use self::objective::{Example, Objective};
use self::optimiser::Moments;
pub use self::optimiser::Optimiser;
pub use self::schedule::Schedule;
use self::state::{Standing, State};
use crate::encoder::Opened;
use crate::fault::Fallible;
use crate::network::{Dropout, Network, Noise, Parameters, Pass, indices, runs, to_host};

/// Enough for a CPU's products to run at full speed, and few enough to stay near its cache.
const CPU_PASS_TOKENS: usize = 1024;
/// For BERT-base. A larger network takes fewer, in proportion to its activations.
const GPU_PASS_TOKENS: usize = 8192;
/// Reading the loss makes the CPU wait for a GPU, so that is done only once in so many steps.
const GPU_STEPS_UNSEEN: usize = 16;

/// Runs side by side would share the cores and the memory, and a GPU's one random generator.
/// Nothing under this lock may call `rayon`, whose waiting threads could start another run.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// What a stream of random numbers is for. Each step has its own, so a run can resume at any.
#[derive(Clone, Copy)]
enum Draw {
    Order,
    Step,
    Masks,
    Validation,
}

pub(crate) struct Run<'a> {
    pub opened: &'a Opened,
    pub schedule: &'a Schedule,
    pub objective: Objective,
    pub training: &'a [Example],
    pub validation: &'a [Example],
    pub context: &'a Context,
}

impl Run<'_> {
    /// The trained weights.
    pub fn finish(&self) -> Fallible<(Parameters, TrainingLog)> {
        let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let (context, placement) = (self.context, self.opened.placement);
        context.check_cancelled()?;
        let (layout, weights) = self.opened.weights(self.objective.head(), context.seed())?;
        placement.announce(context);
        // The device and the size of a pass are left out, so that a run can go on on another machine.
        let method = Spec::of("run", self.schedule)
            .split(&["pass_tokens", "save_seconds"])
            .1
            .with("config", &self.opened.config);
        let method = method
            .with("seed", context.seed().to_string())
            .with("precision", self.opened.precision)
            .to_string();
        let path = context
            .run_folder()
            .filter(|folder| !folder.is_temporary())
            .map(|folder| {
                state::path(folder.path(), &method, &weights, [self.training, self.validation])
            })
            .transpose()?;

        let parameters = Parameters::new(layout, weights, placement)?;
        let standing =
            Standing { step: 0, loss: 0.0, is_finished: false, log: TrainingLog::new(placement) };
        let mut state =
            State { standing, moments: Moments::new(&parameters)?, parameters, best: Vec::new() };
        if let Some(path) = path.as_ref().filter(|path| path.exists()) {
            state.restore(path)?;
            context.announce(format!(
                "BERT resumes after step {} from {}",
                state.standing.step,
                path.display()
            ));
        }
        if !state.standing.is_finished {
            self.train(&mut state, &|state| path.as_ref().map_or(Ok(()), |path| state.save(path)))?;
        }
        state.standing.log.record(context);
        Ok((state.parameters, state.standing.log))
    }

    fn random(&self, draw: Draw, number: usize) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.context.seed());
        random.set_stream(((number as u64 + 1) << 2) | draw as u64);
        random
    }

    fn pass_tokens(&self) -> usize {
        let config = &self.opened.config;
        let on_gpu =
            GPU_PASS_TOKENS * 12 * 768 / (config.num_hidden_layers * config.hidden_size) as usize;
        self.schedule.pass_tokens.unwrap_or(if self.opened.placement.is_cpu() {
            CPU_PASS_TOKENS
        } else {
            on_gpu
        })
    }

    fn noise(&self) -> Fallible<Noise> {
        let (config, mut random) = (&self.opened.config, self.random(Draw::Masks, 0));
        let longest = self.training.iter().map(|example| example.tokens()).max().unwrap_or(0);
        let tokens = self.pass_tokens().clamp(
            longest,
            longest.saturating_mul(self.schedule.batch_size.min(self.training.len())).max(longest),
        );
        let mut dropout = |rate: f64, largest: i64| {
            Dropout::new(
                self.schedule.dropout.unwrap_or(rate),
                largest,
                self.opened.placement,
                random.random(),
            )
        };
        Ok(Noise {
            hidden: dropout(config.hidden_dropout_prob, tokens as i64 * config.hidden_size)?,
            attention: dropout(
                config.attention_probs_dropout_prob,
                (longest as i64).pow(2) * config.num_attention_heads,
            )?,
        })
    }

    fn train(&self, state: &mut State, save: &dyn Fn(&State) -> Fallible<()>) -> Fallible<()> {
        let (schedule, is_cpu) = (self.schedule, self.opened.placement.is_cpu());
        let batches = self.training.len().div_ceil(schedule.batch_size);
        let (steps, mut noise, mut saved) =
            (batches * schedule.epochs, self.noise()?, Instant::now());
        let (task, mut order, mut losses) = (
            self.context.task("BERT", steps.saturating_sub(state.standing.step)),
            Vec::new(),
            Vec::new(),
        );
        while state.standing.step < steps
            && state.standing.log.epochs_since_best().is_none_or(|since| since < schedule.patience)
        {
            self.context.check_cancelled()?;
            let (step, start) = (state.standing.step, Instant::now());
            if order.is_empty() || step.is_multiple_of(batches) {
                order = Vec::from_iter(self.training);
                order.shuffle(&mut self.random(Draw::Order, step / batches));
            }
            let (batch, mut random) = (
                order.chunks(schedule.batch_size).nth(step % batches).unwrap_or_default(),
                self.random(Draw::Step, step),
            );
            noise.hidden.reseed(random.random());
            noise.attention.reseed(random.random());
            if !is_cpu {
                tch::Cuda::manual_seed_all(random.random());
            }
            losses.push(self.loss(batch, state, Some(&mut noise), &mut random)?);
            state.moments.update(
                &mut state.parameters,
                schedule.optimiser,
                step,
                schedule.rate(step, steps),
                schedule.weight_decay,
            )?;

            let (ends_epoch, is_due) = (
                (step + 1).is_multiple_of(batches),
                saved.elapsed().as_secs() >= schedule.save_seconds,
            );
            if is_cpu || ends_epoch || is_due || losses.len() >= GPU_STEPS_UNSEEN {
                for loss in losses.drain(..) {
                    state.standing.loss += finite(loss.f_double_value(&[])?, step)?;
                }
            }
            state.standing.step += 1;
            state.standing.log.tokens +=
                batch.iter().map(|example| example.tokens() as u64).sum::<u64>();
            state.standing.log.seconds += start.elapsed().as_secs_f64();
            if ends_epoch {
                self.end_epoch(state, batches)?;
            }
            if is_due {
                save(state)?;
                saved = Instant::now();
            }
            task.advance();
        }
        if let Some(since) = state.standing.log.epochs_since_best().filter(|&since| since > 0) {
            let best = std::mem::take(&mut state.best);
            state.set_weights(&best)?;
            self.context.announce(format!(
                "BERT keeps the weights of epoch {}",
                state.standing.log.losses.len() - since
            ));
        }
        // The last update comes after the last loss.
        finite(state.parameters.master.f_sum(None)?.f_double_value(&[])?, steps.saturating_sub(1))?;
        state.standing.is_finished = true;
        save(state)
    }

    fn end_epoch(&self, state: &mut State, batches: usize) -> Fallible<()> {
        let loss = std::mem::take(&mut state.standing.loss) / batches as f64;
        state.standing.log.losses.push(loss);
        let mut line = format!(
            "BERT epoch {} of {}: loss {loss:.4}",
            state.standing.log.losses.len(),
            self.schedule.epochs
        );
        if !self.validation.is_empty() {
            let loss = self.loss(
                &Vec::from_iter(self.validation),
                state,
                None,
                &mut self.random(Draw::Validation, 0),
            )?;
            let loss = finite(loss.f_double_value(&[])?, state.standing.step - 1)?;
            state.standing.log.validation_losses.push(loss);
            line += &format!(", validation loss {loss:.4}");
            if state.standing.log.epochs_since_best() == Some(0) {
                state.best = to_host(&state.parameters.master)?;
            }
        }
        self.context.announce(line);
        Ok(())
    }

    /// The mean loss of a batch. With `noise`, its gradient is added to the state's.
    fn loss(
        &self,
        batch: &[&Example],
        state: &State,
        noise: Option<&mut Noise>,
        random: &mut ChaCha8Rng,
    ) -> Fallible<Tensor> {
        let (is_training, device, mut quiet) =
            (noise.is_some(), self.opened.placement.torch(), Noise::off());
        let (network, noise) = (
            Network::new(&self.opened.config, &state.parameters, is_training)?,
            noise.unwrap_or(&mut quiet),
        );
        let questions =
            Vec::from_iter(batch.iter().map(|example| self.objective.question(example, random)));
        let answers: usize = questions.iter().map(|question| question.answers.len()).sum();
        let mut total = Tensor::f_zeros([0; 0], (Kind::Float, device))?;
        for run in runs(questions.iter().map(|question| question.ids.len()), self.pass_tokens()) {
            self.context.check_cancelled()?;
            let pass = Pass::new(
                &Vec::from_iter(questions[run.clone()].iter().map(|question| &question.ids[..])),
                device,
            )?;
            let (rows, targets) = objective::answers(&questions[run]);
            let (rows, targets) = (indices(rows, device)?, indices(targets, device)?);
            let output = network.forward(&pass, Some(&rows), noise)?;
            let loss = output
                .rows
                .f_cross_entropy_loss(&targets, None::<&Tensor>, Reduction::Sum, -100, 0.0)?
                .f_div_scalar(answers as f64)?;
            if is_training {
                network.add_gradient(&loss, &pass, &output, &state.moments.gradient)?;
            }
            _ = total.f_add_(&loss.f_detach()?)?;
        }
        Ok(total)
    }
}

fn finite(value: f64, step: usize) -> Fallible<f64> {
    let problem = || {
        Error::data(format!(
            "BERT's loss was not a number (NaN) by step {}; lower --learning-rate, or try --precision f32",
            step + 1
        ))
    };
    Ok(Some(value).filter(|value| value.is_finite()).ok_or_else(problem)?)
}
