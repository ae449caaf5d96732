//! Where each tensor lies in one flat array. Saved models depend on this order.

use std::ops::Range;

use nli_core::{Error, Result};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::checkpoint::Config;

/// What sits on the encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Head {
    None,
    Classes(usize),
    MaskedWords,
}

/// In this order, the tensors that decay are one range, and those that may be bf16 another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Table,
    Matrix,
    Bias,
    Norm,
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    /// As in Transformers.
    pub name: String,
    pub shape: Vec<i64>,
    pub start: i64,
    pub(super) group: Group,
}

impl Slot {
    pub fn len(&self) -> i64 {
        self.shape.iter().product()
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len()) as usize
    }
}

/// A layer's query, key and value lie side by side, so that one product gives all three.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    slots: Vec<Slot>,
    pub head: Head,
}

impl Layout {
    pub fn new(config: &Config, head: Head) -> Self {
        let (mut layout, width, inner) =
            (Self { slots: Vec::new(), head }, config.hidden_size, config.intermediate_size);
        for (name, rows) in [
            ("word", config.vocab_size),
            ("position", config.max_position_embeddings),
            ("token_type", config.type_vocab_size),
        ] {
            layout.add(
                &format!("bert.embeddings.{name}_embeddings.weight"),
                &[rows, width],
                Group::Table,
            );
        }
        layout.add_norm("bert.embeddings", width);
        for layer in
            (0..config.num_hidden_layers).map(|number| format!("bert.encoder.layer.{number}"))
        {
            for name in ["self.query", "self.key", "self.value", "output.dense"] {
                layout.add_linear(&format!("{layer}.attention.{name}"), width, width);
            }
            layout.add_norm(&format!("{layer}.attention.output"), width);
            layout.add_linear(&format!("{layer}.intermediate.dense"), width, inner);
            layout.add_linear(&format!("{layer}.output.dense"), inner, width);
            layout.add_norm(&format!("{layer}.output"), width);
        }
        // Pre-training carries the pooler along, for the classifier that comes after it.
        if head != Head::None {
            layout.add_linear("bert.pooler.dense", width, width);
        }
        if let Head::Classes(classes) = head {
            layout.add("classifier.weight", &[classes as i64, width], Group::Table);
            layout.add("classifier.bias", &[classes as i64], Group::Norm);
        } else if head == Head::MaskedWords {
            layout.add_linear("cls.predictions.transform.dense", width, width);
            layout.add_norm("cls.predictions.transform", width);
            layout.add("cls.predictions.bias", &[config.vocab_size], Group::Norm);
        }
        layout.slots.sort_by_key(|slot| slot.group);
        layout.slots.iter_mut().fold(0, |start, slot| {
            slot.start = start;
            start + slot.len()
        });
        layout
    }

    fn add(&mut self, name: &str, shape: &[i64], group: Group) {
        self.slots.push(Slot { name: name.into(), shape: shape.into(), start: 0, group });
    }

    fn add_linear(&mut self, name: &str, inputs: i64, outputs: i64) {
        self.add(&format!("{name}.weight"), &[outputs, inputs], Group::Matrix);
        self.add(&format!("{name}.bias"), &[outputs], Group::Bias);
    }

    fn add_norm(&mut self, name: &str, width: i64) {
        ["weight", "bias"]
            .iter()
            .for_each(|part| self.add(&format!("{name}.LayerNorm.{part}"), &[width], Group::Norm));
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn total(&self) -> i64 {
        self.slots.iter().map(Slot::len).sum()
    }

    fn start_of(&self, group: Group) -> i64 {
        self.slots.iter().take_while(|slot| slot.group < group).map(Slot::len).sum()
    }

    /// The weights before this one decay. Biases and norms do not.
    pub fn end_of_decay(&self) -> i64 {
        self.start_of(Group::Bias)
    }

    /// The weights of the linear layers.
    pub(super) fn linear(&self) -> Range<i64> {
        self.start_of(Group::Matrix)..self.start_of(Group::Norm)
    }

    /// Weights as before any training in the slots that `is_wanted` names, and zeros in the others.
    pub fn fresh(
        &self,
        config: &Config,
        seed: u64,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<f32>> {
        let (mut weights, total, mut random) =
            (Vec::new(), self.total() as usize, ChaCha8Rng::seed_from_u64(seed));
        weights.try_reserve_exact(total).map_err(|_| {
            Error::data(format!(
                "the checkpoint's {total} weights do not fit in memory; check its config.json"
            ))
        })?;
        weights.resize(total, 0.0);
        for slot in
            self.slots.iter().filter(|slot| is_wanted(&slot.name) && slot.name.ends_with("weight"))
        {
            let normal =
                || random.sample::<f32, _>(StandardNormal) * config.initializer_range as f32;
            if slot.group == Group::Norm {
                weights[slot.range()].fill(1.0)
            } else {
                weights[slot.range()].fill_with(normal)
            }
        }
        Ok(weights)
    }
}
