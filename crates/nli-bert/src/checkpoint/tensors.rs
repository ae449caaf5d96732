//! `model.safetensors`, to and from one flat array.

use std::collections::HashMap;
use std::path::Path;

use half::{bf16, f16};
use nli_core::{Error, Place, Result, write_atomically};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::network::Layout;

/// One spelling for the names that checkpoints of different ages give a tensor.
fn plain(name: &str) -> String {
    name.trim_start_matches("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")
}

/// Fills all but a classifier's slots, which keep what they have.
pub(super) fn read(path: &Path, layout: &Layout, weights: &mut [f32]) -> Result<()> {
    let fault = |problem: String| Error::input(Place::file(path), problem);
    if !path.exists() {
        return Err(fault("the checkpoint has no such file; save it with Transformers' save_pretrained, which writes one".into()));
    }
    let bytes = std::fs::read(path).map_err(|error| Error::io(path, error))?;
    let file = SafeTensors::deserialize(&bytes).map_err(|error| {
        fault(format!("this is no whole safetensors file ({error}); download it again"))
    })?;
    let tensors: HashMap<_, _> = file.iter().map(|(name, tensor)| (plain(name), tensor)).collect();
    for slot in layout.slots().iter().filter(|slot| !slot.name.starts_with("classifier.")) {
        let (name, target) = (&slot.name, &mut weights[slot.range()]);
        let tensor = tensors.get(&plain(name)).ok_or_else(|| {
            fault(format!("the tensor {name} is missing; use a checkpoint that has it"))
        })?;
        if !tensor.shape().iter().map(|&size| size as i64).eq(slot.shape.iter().copied()) {
            let (found, wanted) = (tensor.shape(), &slot.shape);
            return Err(fault(format!(
                "the tensor {name} has the shape {found:?}, but config.json needs {wanted:?}; use the files of one checkpoint"
            )));
        }
        let halves = target.iter_mut().zip(tensor.data().as_chunks().0);
        match tensor.dtype() {
            Dtype::F32 => bytemuck::cast_slice_mut(target).copy_from_slice(tensor.data()),
            Dtype::F16 => {
                halves.for_each(|(weight, bytes)| *weight = f16::from_le_bytes(*bytes).into())
            }
            Dtype::BF16 => {
                halves.for_each(|(weight, bytes)| *weight = bf16::from_le_bytes(*bytes).into())
            }
            other => {
                return Err(fault(format!(
                    "the tensor {name} holds {other:?}; use a checkpoint in F32, F16 or BF16"
                )));
            }
        }
    }
    Ok(())
}

pub(super) fn write(path: &Path, layout: &Layout, weights: &[f32]) -> Result<()> {
    let views = layout.slots().iter().map(|slot| {
        let shape = slot.shape.iter().map(|&size| size as usize).collect();
        Ok((
            &slot.name,
            TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(&weights[slot.range()]))?,
        ))
    });
    let metadata = HashMap::from([("format".into(), "pt".into())]);
    let bytes = views
        .collect::<Result<Vec<_>, _>>()
        .and_then(|views| safetensors::serialize(views, Some(metadata)));
    let bytes = bytes.map_err(|error| Error::Other(error.into()))?;
    write_atomically(path, |file| file.write_all(&bytes))
}
