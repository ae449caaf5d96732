use tch::{Kind, Tensor};

use super::layout::{Group, Layout};
use crate::device::Placement;
use crate::fault::Fallible;

/// All weights as one `f32` tensor on a device, so that an update is a handful of kernels.
#[derive(Debug)]
pub(crate) struct Parameters {
    pub layout: Layout,
    pub placement: Placement,
    pub master: Tensor,
    /// The linear layers' weights in the precision of the products. They are cast once for each
    /// update, and not in each pass.
    linear: Tensor,
}

/// The values of a flat `f32` tensor.
pub(crate) fn to_host(tensor: &Tensor) -> Fallible<Vec<f32>> {
    let mut values = vec![0.0; tensor.numel()];
    tensor.f_copy_data(&mut values, tensor.numel())?;
    Ok(values)
}

impl Parameters {
    pub fn new(layout: Layout, weights: Vec<f32>, placement: Placement) -> Fallible<Self> {
        let (master, range) =
            (Tensor::f_from_slice(&weights)?.f_to_device(placement.torch())?, layout.linear());
        drop(weights);
        let linear = master
            .f_narrow(0, range.start, range.end - range.start)?
            .f_to_kind(placement.kind())?;
        Ok(Self { layout, placement, master, linear })
    }

    /// The same tensors, for another thread.
    pub fn share(&self) -> Self {
        Self {
            layout: self.layout.clone(),
            placement: self.placement,
            master: self.master.shallow_clone(),
            linear: self.linear.shallow_clone(),
        }
    }

    /// Must follow each change of `master`.
    pub fn refresh(&mut self) -> Fallible<()> {
        if self.placement.kind() != Kind::Float {
            let range = self.layout.linear();
            self.linear.f_copy_(&self.master.f_narrow(
                0,
                range.start,
                range.end - range.start,
            )?)?;
        }
        Ok(())
    }

    /// The named tensor with the `count - 1` after it as more rows, and where it starts.
    pub(super) fn view(&self, name: &str, count: i64) -> Fallible<(Tensor, i64)> {
        let slot = self.layout.slots().iter().find(|slot| slot.name == name);
        let slot =
            slot.ok_or_else(|| nli_core::Error::data(format!("this model has no tensor {name}")))?;
        let (flat, first) = match slot.group {
            Group::Matrix | Group::Bias => (&self.linear, self.layout.linear().start),
            Group::Table | Group::Norm => (&self.master, 0),
        };
        let shape = [&[count * slot.shape[0]], &slot.shape[1..]].concat();
        Ok((
            flat.f_narrow(0, slot.start - first, count * slot.len())?.f_view(&shape[..])?,
            slot.start,
        ))
    }
}
