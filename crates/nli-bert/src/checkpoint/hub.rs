//! Checkpoints from the Hugging Face hub, in the cache that Transformers uses too.

use std::path::PathBuf;

use hf_hub::{HFClient, HFError};
use nli_core::{Context, Error, Result};

use super::{CONFIG, TOKENISER, TOKENISER_CONFIG, VOCABULARY, WEIGHTS};

/// The folder of a checkpoint, which is downloaded if it is not in the cache.
///
/// A file appears there only when it is whole. The weights come last, so they show that all is there.
pub(super) fn folder(name: &str, with_weights: bool, context: &Context) -> Result<PathBuf> {
    let failure = |error: HFError| {
        Error::data(format!(
            "the checkpoint {name:?} is no folder, and the hub did not give it ({error}); check the \
             name, the network and HF_TOKEN, or give a folder"
        ))
    };
    let mut builder = HFClient::builder();
    // With none of these, the client would keep its cache among the temporary files.
    if ["HOME", "HF_HOME", "HF_HUB_CACHE"]
        .iter()
        .all(|variable| std::env::var_os(variable).is_none())
    {
        builder = std::env::home_dir()
            .into_iter()
            .fold(builder, |builder, home| builder.cache_dir(home.join(".cache/huggingface/hub")));
    }
    let (owner, model) = hf_hub::split_id(name);
    let repository = builder.build_sync().map_err(failure)?.model(owner, model);
    let is_offline = std::env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()));
    let fetch = |file: &str, is_local: bool| match repository
        .download_file()
        .filename(file)
        .local_files_only(is_local || is_offline)
        .send()
    {
        Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(None),
        result => result.map(Some).map_err(failure),
    };
    let is_cached = |file| matches!(fetch(file, true), Ok(Some(_)));
    let is_local = is_cached(CONFIG)
        && (is_cached(VOCABULARY) || is_cached(TOKENISER))
        && (!with_weights || is_cached(WEIGHTS));

    let config = fetch(CONFIG, is_local)?
        .ok_or_else(|| failure(HFError::Other(format!("no {CONFIG} was found"))))?;
    super::read_config(&config)?;
    fetch(TOKENISER_CONFIG, is_local)?;
    if fetch(VOCABULARY, is_local)?.is_none() {
        fetch(TOKENISER, is_local)?;
    }
    if with_weights && !is_local {
        context.announce(format!("downloading {name}"));
        fetch(WEIGHTS, false)?;
    }
    Ok(config.with_file_name(""))
}
