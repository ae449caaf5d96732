//! Lets a recipe name a file of categories. Its words then stand in the resolved recipe.

use std::path::PathBuf;
use std::sync::Arc;

use nli_core::Registry;
use nli_features::{Categories, Extractor};
use serde::Deserialize;

#[derive(Deserialize)]
struct Named {
    file: Option<PathBuf>,
}

pub(crate) fn register(registry: &mut Registry) {
    registry.add::<dyn Extractor>("category", |spec, _| {
        let (named, inline) = spec.split(&["file"]);
        let pairs = named.parse::<Named>()?.file.map(nli_corpus::read_word_list).transpose()?;
        let add =
            |all: Categories, (word, category): (String, String)| all.category(category, [word]);
        Ok(Arc::new(pairs.into_iter().flatten().fold(inline.parse()?, add)))
    });
}
