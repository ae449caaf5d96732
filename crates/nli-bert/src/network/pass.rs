//! Several texts with no padding between them, and attention within each.

use std::ops::Range;

use tch::{Device, Tensor};

use super::Dropout;
use crate::fault::Fallible;

/// What pads the texts to one length, for attention alone.
struct Padding {
    /// The token in each place of the padded batch.
    sources: Tensor,
    /// The place of each token.
    places: Tensor,
    is_real: Tensor,
}

/// The tokens of some texts, one after another.
pub(crate) struct Pass {
    pub(super) ids: Tensor,
    pub(super) positions: Tensor,
    /// The row of each text's first token.
    pub(super) firsts: Tensor,
    pub(super) lengths: Vec<i64>,
    padding: Option<Padding>,
}

pub(crate) fn indices(values: impl IntoIterator<Item = i64>, device: Device) -> Fallible<Tensor> {
    Ok(Tensor::f_from_slice(&Vec::from_iter(values))?.f_to_device(device)?)
}

/// Runs of texts with at most `tokens` in all, or else with one text.
///
/// Padded to its longest text, a run has at most twice that many.
pub(crate) fn runs(lengths: impl IntoIterator<Item = usize>, tokens: usize) -> Vec<Range<usize>> {
    let (mut runs, mut held, mut longest) = (Vec::<Range<usize>>::new(), 0, 0);
    for (text, length) in lengths.into_iter().enumerate() {
        (held, longest) = (held + length, longest.max(length));
        match runs
            .last_mut()
            .filter(|run| held <= tokens && (run.len() + 1) * longest / 2 <= tokens)
        {
            Some(run) => run.end += 1,
            None => {
                runs.push(text..text + 1);
                (held, longest) = (length, length);
            }
        }
    }
    runs
}

impl Pass {
    /// A GPU wants few large kernels, so there attention takes all texts at once.
    pub fn new(texts: &[&[i64]], device: Device) -> Fallible<Self> {
        Self::with_padding(texts, device, device != Device::Cpu)
    }

    pub(super) fn with_padding(
        texts: &[&[i64]],
        device: Device,
        is_padded: bool,
    ) -> Fallible<Self> {
        let lengths = Vec::from_iter(texts.iter().map(|text| text.len() as i64));
        let firsts = Vec::from_iter(
            lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length))),
        );
        let padding = || -> Fallible<Padding> {
            // Fused kernels want the mask's rows aligned, and some are built anew for each shape.
            let longest = (lengths.iter().copied().max().unwrap_or(0) + 63) / 64 * 64;
            let grid = || {
                firsts.iter().zip(&lengths).flat_map(|(&first, &length)| {
                    (0..longest).map(move |at| (first + at % length, at < length))
                })
            };
            let is_real =
                Tensor::f_from_slice(&Vec::from_iter(grid().map(|(_, is_real)| is_real)))?;
            Ok(Padding {
                sources: indices(grid().map(|(token, _)| token), device)?,
                places: indices(
                    (0..).zip(grid()).filter(|(_, (_, is_real))| *is_real).map(|(place, _)| place),
                    device,
                )?,
                is_real: is_real.f_view([-1, 1, 1, longest])?.f_to_device(device)?,
            })
        };
        Ok(Self {
            ids: indices(texts.concat(), device)?,
            positions: indices(lengths.iter().flat_map(|&length| 0..length), device)?,
            padding: is_padded.then(padding).transpose()?,
            firsts: indices(firsts, device)?,
            lengths,
        })
    }

    /// What each token, or only each text's first, takes from its text. A row of `projected` is a
    /// token's query, key and value.
    pub(super) fn attend(
        &self,
        projected: &Tensor,
        heads: i64,
        only_first: bool,
        dropout: &mut Dropout,
    ) -> Fallible<Tensor> {
        let (texts, width) = (self.lengths.len() as i64, projected.size2()?.1 / 3);
        // Each of the three is texts × heads × tokens × the width of a head.
        let parted = |rows: &Tensor, texts: i64| -> Fallible<[Tensor; 3]> {
            let parts = rows.f_view([texts, -1, 3, heads, width / heads])?.f_unbind(2)?;
            let part = |number: usize| parts[number].f_transpose(1, 2);
            Ok([
                if only_first { part(0)?.f_narrow(2, 0, 1)? } else { part(0)? },
                part(1)?,
                part(2)?,
            ])
        };
        let as_rows = |attended: Tensor| attended.f_transpose(1, 2)?.f_reshape([-1, width]);
        if let Some(Padding { sources, places, is_real }) = &self.padding {
            let [query, key, value] = parted(&projected.f_index_select(0, sources)?, texts)?;
            let rows = as_rows(Tensor::f_scaled_dot_product_attention(
                &query,
                &key,
                &value,
                Some(is_real),
                dropout.rate,
                false,
                None,
                false,
            )?)?;
            return Ok(if only_first { rows } else { rows.f_index_select(0, places)? });
        }
        let mut attended = Vec::new();
        for rows in projected.f_split_with_sizes(&self.lengths[..], 0)? {
            let [query, key, value] = parted(&rows, 1)?;
            // The CPU's fused kernel has no dropout.
            attended.push(as_rows(if dropout.rate == 0.0 {
                Tensor::f_scaled_dot_product_attention(
                    &query,
                    &key,
                    &value,
                    None::<&Tensor>,
                    0.0,
                    false,
                    None,
                    false,
                )?
            } else {
                let scores = query
                    .f_mul_scalar(((width / heads) as f64).sqrt().recip())?
                    .f_matmul(&key.f_transpose(2, 3)?)?;
                dropout.apply(scores.f_softmax(-1, None)?)?.f_matmul(&value)?
            })?);
        }
        Ok(Tensor::f_cat(&attended, 0)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_bounded_with_and_without_padding() {
        assert_eq!(runs([60, 40, 1, 500], 100), [0..2, 2..3, 3..4]);
        assert_eq!(runs([50].into_iter().chain([1; 20]), 100), [0..4, 4..21]);
    }
}
