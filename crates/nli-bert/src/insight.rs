//! What a fine-tuned BERT looks at: integrated gradients, and attention.

use std::ops::Range;

use nli_core::{Context, Evidence, Labels, Model, Result};
use nli_text::Text;
use tch::{Kind, Tensor};

use crate::checkpoint::Special;
use crate::classifier::the_bert_in;
use crate::fault::Fallible;
use crate::network::{Head, Network, Noise, Pass, to_host};
use crate::scorer::Scorer;
use crate::{Device, Precision};

/// The way from the baseline to the text is cut into more and more steps, within these bounds, until the
/// shares add up to the change in the score.
const STEPS: (usize, usize) = (16, 128);
const TOLERANCE: f64 = 0.05;

impl Scorer {
    /// Each token's share in how far the text moves the logits, from a baseline in which every word
    /// piece is `[PAD]` (Sundararajan, Taly and Yan, 2017).
    pub fn integrated_gradients(
        &self,
        text: &Text,
        direction: &[f64],
        context: &Context,
    ) -> Result<Vec<Evidence>> {
        let mut weights = Vec::new();
        for (window, spans) in self.reading.with_spans(text) {
            let shares = self.shares(&window.ids, direction, context)?;
            weights
                .extend(spans.into_iter().zip(shares[1..].iter().map(|&share| f64::from(share))));
        }
        Ok(text.by_token(weights))
    }

    fn shares(&self, ids: &[i64], direction: &[f64], context: &Context) -> Fallible<Vec<f32>> {
        let (parameters, tokeniser) = (self.parameters(), &self.reading.tokeniser);
        let (network, device) =
            (Network::new(&self.config, &parameters, false)?, parameters.placement.torch());
        let (pass, blank) = (
            Pass::new(&[ids], device)?,
            tokeniser.framed(&vec![tokeniser.special(Special::Pad); ids.len() - 2]),
        );
        let baseline = network.embed(&Pass::new(&[&blank], device)?)?;
        let (change, direction) = (
            network.embed(&pass)?.f_sub(&baseline)?,
            Tensor::f_from_slice(direction)?.f_to_kind(Kind::Float)?.f_to_device(device)?,
        );
        // The score at a point of the way, and each token's slope there.
        let at = |share: f64| -> Fallible<(f64, Tensor)> {
            context.check_cancelled()?;
            let point = baseline.f_add(&change.f_mul_scalar(share)?)?.f_set_requires_grad(true)?;
            let output = network.forward_from(
                point.shallow_clone(),
                &pass,
                None,
                &mut Noise::off(),
                &mut |_| Ok(()),
            )?;
            let score = output.rows.f_mul(&direction)?.f_sum(None)?;
            let gradient =
                Tensor::f_cat(&Tensor::f_run_backward(&[&score], &[&point], false, false)?, 0)?;
            Ok((
                score.f_double_value(&[])?,
                gradient.f_mul(&change)?.f_sum_dim_intlist(1, false, None)?,
            ))
        };
        // The trapezoid rule keeps its points when the steps are halved.
        let ((start, first), (end, last)) = (at(0.0)?, at(1.0)?);
        let (mut total, mut steps, task) =
            (first.f_add(&last)?.f_div_scalar(2.0)?, 1, context.task("evidence", STEPS.1));
        loop {
            for step in 0..steps {
                _ = total.f_add_(&at((step as f64 + 0.5) / steps as f64)?.1)?;
                task.advance();
            }
            steps *= 2;
            let shares = to_host(&total.f_div_scalar(steps as f64)?)?;
            let gap = f64::from(shares.iter().sum::<f32>()) - (end - start);
            if steps >= STEPS.1
                || steps >= STEPS.0 && gap.abs() <= TOLERANCE * (end - start).abs().max(0.1)
            {
                return Ok(shares);
            }
        }
    }
}

/// Reads the attention of the fine-tuned BERT in a model, which may be an ensemble.
#[derive(Debug)]
pub struct AttentionReader(Scorer);

/// The attention within one window of a text.
#[derive(Clone, Debug)]
pub struct Attention {
    spans: Vec<Range<usize>>,
    /// For each layer: heads × tokens × tokens.
    weights: Vec<Vec<f32>>,
}

impl Attention {
    /// The bytes of the text as given that each token came from. `[CLS]` is first and `[SEP]` last,
    /// and both have empty spans.
    pub fn spans(&self) -> &[Range<usize>] {
        &self.spans
    }

    /// The number of layers.
    pub fn layers(&self) -> usize {
        self.weights.len()
    }

    /// The number of heads in a layer.
    pub fn heads(&self) -> usize {
        self.weights.first().map_or(0, |layer| layer.len() / self.spans.len().pow(2))
    }

    /// How one token shares its attention among all, in one head. The weights sum to 1.
    pub fn of(&self, layer: usize, head: usize, token: usize) -> Option<&[f32]> {
        let tokens = self.spans.len();
        self.weights.get(layer)?.chunks(tokens * tokens).nth(head)?.chunks(tokens).nth(token)
    }
}

impl AttentionReader {
    /// Takes a copy of the model's BERT.
    pub fn new(model: &dyn Model, device: Device) -> Result<Self> {
        let part = the_bert_in(model)?;
        Scorer::load(
            &part,
            Head::Classes(part.get::<Labels>("labels")?.len()),
            device,
            Precision::F32,
        )
        .map(Self)
    }

    /// The attention in each window of a text.
    pub fn read(&self, text: &str) -> Result<Vec<Attention>> {
        let text = Text::new(text);
        let read = |(window, spans): (crate::reading::Window, Vec<Range<usize>>)| {
            let (whole, pieces) = (
                text.source_span(window.span.clone()),
                spans.into_iter().map(|span| text.source_span(span)),
            );
            let spans = std::iter::once(whole.start..whole.start)
                .chain(pieces)
                .chain(std::iter::once(whole.end..whole.end))
                .collect();
            Ok(Attention { spans, weights: self.weights(&window.ids)? })
        };
        self.0.reading.with_spans(&text).into_iter().map(read).collect()
    }

    fn weights(&self, ids: &[i64]) -> Fallible<Vec<Vec<f32>>> {
        let (parameters, config, mut layers) = (self.0.parameters(), &self.0.config, Vec::new());
        let (network, pass) = (
            Network::new(config, &parameters, false)?,
            Pass::new(&[ids], parameters.placement.torch())?,
        );
        let width = config.hidden_size / config.num_attention_heads;
        network.forward_from(
            network.embed(&pass)?,
            &pass,
            None,
            &mut Noise::off(),
            &mut |projected| {
                let parts = projected
                    .f_view([-1, 3, config.num_attention_heads, width])?
                    .f_permute([1, 2, 0, 3])?;
                let scores = parts
                    .f_get(0)?
                    .f_matmul(&parts.f_get(1)?.f_transpose(1, 2)?)?
                    .f_div_scalar((width as f64).sqrt())?;
                layers.push(to_host(&scores.f_softmax(-1, None)?.f_contiguous()?)?);
                Ok(())
            },
        )?;
        Ok(layers)
    }
}
