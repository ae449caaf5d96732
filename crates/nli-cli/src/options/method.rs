use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use nli::{Context, Recipe};

use super::bert::Override;
use super::{BertOptions, Setting};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Method")]
pub struct MethodOptions {
    /// A built-in recipe (`nli recipe` lists them) or a TOML file
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    pub recipe: PathBuf,
    /// Give any recipe calibrated probabilities and a record of its own accuracy
    #[arg(long)]
    calibrate: bool,
    /// Replace names, places and nationality words with placeholders
    #[arg(long)]
    mask_names: bool,
    /// Change a key in every table of a kind, such as svm.c=10 or bert.truncate=true; may be repeated
    #[arg(long, value_name = "KIND.KEY=VALUE")]
    set: Vec<Setting>,
    #[command(flatten)]
    pub bert: BertOptions,
}

impl MethodOptions {
    pub fn recipe(&self, context: &Context) -> Result<Recipe> {
        let (mut recipe, registry) = (Self::find(&self.recipe)?, nli::registry());
        recipe = if self.calibrate { recipe.calibrated() } else { recipe };
        recipe = if self.mask_names { recipe.masked() } else { recipe };
        if self.bert.run_dir.is_some() && !recipe.has("bert") {
            context.warn("--run-dir keeps only BERT's state, and this recipe does not train BERT");
        }
        for Override { key, value, kinds } in self.bert.overrides() {
            let (flag, kinds) = (
                key.replace('_', "-"),
                Vec::from_iter(kinds.iter().filter(|kind| recipe.has(kind))),
            );
            if kinds.is_empty() {
                let problem = format!("--{flag} is for BERT, which this recipe does not run");
                ensure!(
                    matches!(key, "device" | "precision"),
                    "{problem}; add --recipe bert, or use --set KIND.KEY=VALUE"
                );
                context.warn(problem);
            }
            for kind in kinds {
                recipe = recipe
                    .set(kind, key, &value, &registry)
                    .map_err(|error| anyhow!("--{flag}: {error}"))?;
            }
        }
        for Setting { kind, key, value } in &self.set {
            recipe = recipe
                .set(kind, key, value, &registry)
                .map_err(|error| anyhow!("--set {kind}.{key}: {error}"))?;
        }
        Ok(recipe)
    }

    /// A built-in name wins over a file of that name, which `./` then reaches.
    pub fn find(path: &Path) -> Result<Recipe> {
        let name = path.to_string_lossy();
        let is_file = path.exists() || path.extension().is_some() || path.components().count() > 1;
        Ok(match is_file && Recipe::builtin_names().all(|builtin| builtin != name) {
            true => Recipe::read(path, &nli::registry())?,
            false => Recipe::builtin(&name)?,
        })
    }
}
