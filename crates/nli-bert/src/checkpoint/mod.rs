//! Checkpoints as Transformers reads and writes them.

mod config;
#[cfg(feature = "hub")]
mod hub;
mod tensors;
mod tokeniser;

use std::path::{Path, PathBuf};

use nli_core::{Context, Error, Place, Result, write_atomically};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) use self::config::Config;
pub(crate) use self::tokeniser::{Special, Tokeniser};
use crate::network::{Head, Layout};

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const VOCABULARY: &str = "vocab.txt";
const TOKENISER: &str = "tokenizer.json";
const TOKENISER_CONFIG: &str = "tokenizer_config.json";

/// A checkpoint whose weights have not been read yet.
#[derive(Debug)]
pub(crate) struct Checkpoint {
    folder: PathBuf,
    pub config: Config,
    pub tokeniser: Tokeniser,
}

fn read_text(path: &Path) -> Result<String> {
    let mut text = std::fs::read_to_string(path).map_err(|error| Error::io(path, error))?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).map_err(|error| {
        Error::input(Place::file(path), format!("{error}; correct it or download it again"))
    })
}

fn read_config(path: &Path) -> Result<Config> {
    // Another architecture's keys may have other types, and its name is the better message.
    let model_type = read_json::<Value>(path)?["model_type"].as_str().unwrap_or("bert").to_owned();
    let config = if model_type == "bert" {
        read_json(path)?
    } else {
        Config { model_type, ..Config::default() }
    };
    config.objection().map_or(Ok(config), |problem| Err(Error::input(Place::file(path), problem)))
}

fn folder(name: &str, with_weights: bool, context: &Context) -> Result<PathBuf> {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (path, is_hub_name) = (PathBuf::from(name), name.splitn(2, '/').all(is_plain));
    #[cfg(feature = "hub")]
    if is_hub_name && !path.exists() {
        return hub::folder(name, with_weights, context);
    }
    let _ = (is_hub_name, with_weights, context);
    match path.join(CONFIG).exists() {
        true => Ok(path),
        false => Err(Error::input(
            Place::file(path),
            format!(
                "this is no checkpoint; give a folder with {CONFIG}, {VOCABULARY} and {WEIGHTS}"
            ),
        )),
    }
}

/// The files of a checkpoint that are read.
pub(crate) fn files(name: &str, context: &Context) -> Result<Vec<PathBuf>> {
    let folder = folder(name, true, context)?;
    let all =
        [CONFIG, WEIGHTS, VOCABULARY, TOKENISER, TOKENISER_CONFIG].map(|file| folder.join(file));
    Ok(all.into_iter().filter(|path| path.exists()).collect())
}

impl Checkpoint {
    /// `name` is a folder, or else a model on the hub.
    pub fn open(name: &str, with_weights: bool, context: &Context) -> Result<Self> {
        let folder = folder(name, with_weights, context)?;
        let (config, tokeniser) = (read_config(&folder.join(CONFIG))?, Tokeniser::read(&folder)?);
        if !tokeniser.fits(&config) {
            return Err(Error::input(
                Place::file(folder),
                "the vocabulary is larger than vocab_size; use the files of one checkpoint",
            ));
        }
        Ok(Self { folder, config, tokeniser })
    }

    /// The published weights, and seeded ones for a new classifier.
    pub fn weights(&self, layout: &Layout, seed: u64) -> Result<Vec<f32>> {
        let mut weights =
            layout.fresh(&self.config, seed, |name| name.starts_with("classifier."))?;
        tensors::read(&self.folder.join(WEIGHTS), layout, &mut weights).map(|()| weights)
    }
}

/// Writes a folder that Transformers loads. `labels` are those of a classifier.
pub(crate) fn write(
    folder: &Path,
    config: &Config,
    tokeniser: &Tokeniser,
    labels: Option<&[String]>,
    weights: &[f32],
) -> Result<()> {
    let mut described = json!(config);
    described["pad_token_id"] = tokeniser.special(Special::Pad).into();
    described["architectures"] =
        json!([if labels.is_some() { "BertForSequenceClassification" } else { "BertForMaskedLM" }]);
    for (number, label) in labels.into_iter().flatten().enumerate() {
        described["id2label"][number.to_string()] = json!(label);
        described["label2id"][label] = number.into();
    }
    let head = labels.map_or(Head::MaskedWords, |labels| Head::Classes(labels.len()));
    prepare_folder(folder)?;
    tensors::write(&folder.join(WEIGHTS), &Layout::new(config, head), weights)?;
    tokeniser.write(folder, config)?;
    // Last, since it is what makes the folder a checkpoint.
    write_atomically(folder.join(CONFIG), |file| writeln!(file, "{described:#}"))
}

/// Makes the folder, and refuses one that holds anything.
pub(crate) fn prepare_folder(folder: &Path) -> Result<()> {
    let entries = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    if entries.map_err(|error| Error::io(folder, error))?.next().is_some() {
        return Err(Error::input(Place::file(folder), "this folder is not empty; name a new one"));
    }
    nli_core::check_writable(folder.join(CONFIG))
}
