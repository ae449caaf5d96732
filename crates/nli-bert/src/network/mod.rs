//! BERT's forward pass, and the gradients of a loss.

mod dropout;
mod layout;
mod parameters;
mod pass;

use nli_core::Error;
use tch::{Kind, Tensor};

pub(crate) use self::dropout::Dropout;
pub(crate) use self::layout::{Head, Layout};
pub(crate) use self::parameters::{Parameters, to_host};
pub(crate) use self::pass::{Pass, indices, runs};
use crate::checkpoint::Config;
use crate::fault::Fallible;

const WORDS: &str = "bert.embeddings.word_embeddings.weight";

/// A weight and a bias.
struct Affine(Tensor, Tensor);

struct Layer {
    projection: Affine,
    attended: Affine,
    attended_norm: Affine,
    inner: Affine,
    outer: Affine,
    outer_norm: Affine,
}

enum Top {
    None,
    Classes { pooler: Affine, classifier: Affine },
    MaskedWords { transform: Affine, norm: Affine, decoder: Affine },
}

/// Dropout on hidden states and on attention.
pub(crate) struct Noise {
    pub hidden: Dropout,
    pub attention: Dropout,
}

impl Noise {
    pub fn off() -> Self {
        Self { hidden: Dropout::off(), attention: Dropout::off() }
    }
}

/// What a pass gives, in `f32`.
pub(crate) struct Output {
    pub rows: Tensor,
    /// The pass's rows of the word table. Their gradient is far smaller than the table's.
    words: Tensor,
}

/// Views of some [`Parameters`]. Products run in their precision, and sums and norms in `f32`.
pub(crate) struct Network<'a> {
    config: &'a Config,
    kind: Kind,
    words: Tensor,
    positions: Tensor,
    types: Tensor,
    norm: Affine,
    layers: Vec<Layer>,
    top: Top,
    /// The views that get gradients, and where each starts. There are none outside training.
    leaves: Vec<(Tensor, i64)>,
}

struct Views<'a> {
    parameters: &'a Parameters,
    leaves: Option<Vec<(Tensor, i64)>>,
}

impl Views<'_> {
    fn tensor(&mut self, name: &str, count: i64) -> Fallible<Tensor> {
        let (view, start) = self.parameters.view(name, count)?;
        let Some(leaves) = &mut self.leaves else { return Ok(view) };
        let leaf = view.f_detach()?.f_set_requires_grad(true)?;
        leaves.push((leaf.shallow_clone(), start));
        Ok(leaf)
    }

    fn affine(&mut self, name: &str, count: i64) -> Fallible<Affine> {
        Ok(Affine(
            self.tensor(&format!("{name}.weight"), count)?,
            self.tensor(&format!("{name}.bias"), count)?,
        ))
    }

    fn layer(&mut self, number: i64) -> Fallible<Layer> {
        let mut affine =
            |name: &str, count| self.affine(&format!("bert.encoder.layer.{number}.{name}"), count);
        Ok(Layer {
            projection: affine("attention.self.query", 3)?,
            attended: affine("attention.output.dense", 1)?,
            attended_norm: affine("attention.output.LayerNorm", 1)?,
            inner: affine("intermediate.dense", 1)?,
            outer: affine("output.dense", 1)?,
            outer_norm: affine("output.LayerNorm", 1)?,
        })
    }

    fn top(&mut self) -> Fallible<Top> {
        Ok(match self.parameters.layout.head {
            Head::None => Top::None,
            Head::Classes(_) => Top::Classes {
                pooler: self.affine("bert.pooler.dense", 1)?,
                classifier: self.affine("classifier", 1)?,
            },
            Head::MaskedWords => Top::MaskedWords {
                transform: self.affine("cls.predictions.transform.dense", 1)?,
                norm: self.affine("cls.predictions.transform.LayerNorm", 1)?,
                decoder: Affine(self.tensor(WORDS, 1)?, self.tensor("cls.predictions.bias", 1)?),
            },
        })
    }
}

impl Affine {
    fn linear(&self, rows: &Tensor) -> Fallible<Tensor> {
        Ok(rows.f_to_kind(self.0.f_kind()?)?.f_linear(&self.0, Some(&self.1))?)
    }
}

impl<'a> Network<'a> {
    pub fn new(config: &'a Config, parameters: &Parameters, is_training: bool) -> Fallible<Self> {
        let mut views = Views { parameters, leaves: is_training.then(Vec::new) };
        Ok(Self {
            config,
            kind: parameters.placement.kind(),
            words: parameters.view(WORDS, 1)?.0,
            positions: views.tensor("bert.embeddings.position_embeddings.weight", 1)?,
            types: views.tensor("bert.embeddings.token_type_embeddings.weight", 1)?,
            norm: views.affine("bert.embeddings.LayerNorm", 1)?,
            layers: (0..config.num_hidden_layers)
                .map(|number| views.layer(number))
                .collect::<Fallible<_>>()?,
            top: views.top()?,
            leaves: views.leaves.unwrap_or_default(),
        })
    }

    fn normed(&self, rows: &Tensor, norm: &Affine) -> Fallible<Tensor> {
        Ok(rows.f_layer_norm(
            [self.config.hidden_size],
            Some(&norm.0),
            Some(&norm.1),
            self.config.layer_norm_eps,
            false,
        )?)
    }

    fn gelu(&self, rows: &Tensor) -> Fallible<Tensor> {
        Ok(rows.f_gelu(self.config.gelu().unwrap_or("none"))?)
    }

    /// The logits of each text, the logits of the tokens in `wanted`, or each text's mean state, by the head.
    pub fn forward(
        &self,
        pass: &Pass,
        wanted: Option<&Tensor>,
        noise: &mut Noise,
    ) -> Fallible<Output> {
        let words = self.embed(pass)?.f_set_requires_grad(!self.leaves.is_empty())?;
        self.forward_from(words, pass, wanted, noise, &mut |_| Ok(()))
    }

    /// The pass's rows of the word table.
    pub fn embed(&self, pass: &Pass) -> Fallible<Tensor> {
        Ok(self.words.f_index_select(0, &pass.ids)?)
    }

    /// As [`forward`](Self::forward), from any word vectors. `watch` sees each layer's queries, keys and values.
    pub fn forward_from(
        &self,
        words: Tensor,
        pass: &Pass,
        wanted: Option<&Tensor>,
        noise: &mut Noise,
        watch: &mut dyn FnMut(&Tensor) -> Fallible<()>,
    ) -> Fallible<Output> {
        let places = Tensor::f_embedding(
            &self.positions.f_add(&self.types.f_get(0)?)?,
            &pass.positions,
            -1,
            false,
            false,
        )?;
        let mut hidden = noise.hidden.apply(self.normed(&words.f_add(&places)?, &self.norm)?)?;
        for (number, layer) in (1..).zip(&self.layers) {
            // Of the last layer, only the rows that the head reads are needed.
            let is_last = number == self.layers.len();
            let only_first = is_last && matches!(self.top, Top::Classes { .. });
            let projected = layer.projection.linear(&hidden)?;
            watch(&projected)?;
            let mut attended = pass.attend(
                &projected,
                self.config.num_attention_heads,
                only_first,
                &mut noise.attention,
            )?;
            if only_first {
                hidden = hidden.f_index_select(0, &pass.firsts)?;
            } else if let Some(rows) = wanted.filter(|_| is_last) {
                (hidden, attended) =
                    (hidden.f_index_select(0, rows)?, attended.f_index_select(0, rows)?);
            }
            hidden = self.normed(
                &hidden.f_add(&noise.hidden.apply(layer.attended.linear(&attended)?)?)?,
                &layer.attended_norm,
            )?;
            let change = layer.outer.linear(&self.gelu(&layer.inner.linear(&hidden)?)?)?;
            hidden =
                self.normed(&hidden.f_add(&noise.hidden.apply(change)?)?, &layer.outer_norm)?;
        }
        let rows = match &self.top {
            Top::Classes { pooler, classifier } => {
                classifier.linear(&noise.hidden.apply(pooler.linear(&hidden)?.f_tanh()?)?)?
            }
            Top::MaskedWords { transform, norm, decoder } => {
                let states = self.normed(
                    &self.gelu(&transform.linear(&hidden)?)?.f_to_kind(Kind::Float)?,
                    norm,
                )?;
                states
                    .f_to_kind(self.kind)?
                    .f_matmul(&decoder.0.f_to_kind(self.kind)?.f_tr()?)?
                    .f_add(&decoder.1)?
            }
            Top::None => {
                let means = hidden
                    .f_split_with_sizes(&pass.lengths[..], 0)?
                    .into_iter()
                    .map(|text| text.f_mean_dim(0, true, None));
                Tensor::f_cat(&means.collect::<Result<Vec<_>, _>>()?, 0)?
            }
        };
        Ok(Output { rows, words })
    }

    /// Adds the gradient of a pass's loss to a flat tensor that is laid out like the weights.
    pub fn add_gradient(
        &self,
        loss: &Tensor,
        pass: &Pass,
        output: &Output,
        total: &Tensor,
    ) -> Fallible<()> {
        let inputs =
            Vec::from_iter(self.leaves.iter().map(|(leaf, _)| leaf).chain([&output.words]));
        let mut gradients = Tensor::f_run_backward(&[loss], &inputs, false, false)?;
        let of_words = gradients.pop().ok_or_else(|| Error::data("libtorch gave no gradients"))?;
        let part = |like: &Tensor, start: i64| {
            total.f_narrow(0, start, like.numel() as i64)?.f_view_as(like)
        };
        _ = part(&self.words, 0)?.f_index_add_(0, &pass.ids, &of_words)?;
        for (gradient, (leaf, start)) in gradients.into_iter().zip(&self.leaves) {
            _ = part(leaf, *start)?.f_add_(&gradient)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Placement;
    use crate::{Device, Precision};

    /// The outputs and the gradient of a small random network, by one way of attending.
    fn results(head: Head, is_padded: bool, attention: f64) -> Fallible<Vec<f32>> {
        let config = Config {
            vocab_size: 9,
            hidden_size: 8,
            num_hidden_layers: 2,
            num_attention_heads: 2,
            intermediate_size: 12,
            max_position_embeddings: 20,
            initializer_range: 0.4,
            ..Config::default()
        };
        let (layout, placement) =
            (Layout::new(&config, head), Placement::new(Device::Cpu, Precision::F32)?);
        let weights = layout.fresh(&config, 1, |_| true)?;
        let parameters = Parameters::new(layout, weights, placement)?;
        let (network, gradient) =
            (Network::new(&config, &parameters, true)?, parameters.master.zeros_like());
        let pass =
            Pass::with_padding(&[&[1, 2, 3], &[4; 18], &[1, 8]], tch::Device::Cpu, is_padded)?;
        let mut noise =
            Noise { attention: Dropout::new(attention, 1000, placement, 1)?, ..Noise::off() };
        let output =
            network.forward(&pass, Some(&indices([1, 5, 22], tch::Device::Cpu)?), &mut noise)?;
        network.add_gradient(&output.rows.sin().sum(None), &pass, &output, &gradient)?;
        Ok([to_host(&output.rows.detach())?, to_host(&gradient)?].concat())
    }

    #[test]
    fn the_gpus_padded_attention_and_both_of_the_cpus_agree() {
        for head in [Head::Classes(3), Head::MaskedWords] {
            let fused = results(head, false, 0.0).unwrap();
            assert!(fused.iter().filter(|value| value.abs() > 0.01).count() > 500);
            for other in [results(head, true, 0.0).unwrap(), results(head, false, 1e-12).unwrap()] {
                assert!(fused.iter().zip(other).all(|(a, b)| (a - b).abs() < 1e-3), "{head:?}");
            }
        }
    }
}
