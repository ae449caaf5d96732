use nli_core::{Context, Result, View};
use nli_text::Texts;
use rayon::prelude::*;

/// The number of words in each row.
pub(crate) fn words(view: &View, context: &Context) -> Result<Vec<usize>> {
    let base = context.cached(view, "words", || {
        let texts = Texts::of(&view.base(), context)?;
        Ok(texts.to_vec().par_iter().map(|text| text.words().count()).collect::<Vec<usize>>())
    })?;
    Ok(view.positions().iter().map(|&position| base[position]).collect())
}

/// The value that `percent` of the values are below, or the default if there are none.
pub(crate) fn percentile<T: Copy + Default + PartialOrd>(values: &[T], percent: usize) -> T {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    sorted.get(values.len() * percent / 100).copied().unwrap_or_default()
}
