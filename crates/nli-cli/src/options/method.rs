use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use nli::{Context, Grid, Recipe};

use super::bert::Override;
use super::{Axis, BertOptions, Setting};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Method")]
pub struct MethodOptions {
    /// Give any recipe calibrated probabilities and a record of its own accuracy
    #[arg(long)]
    calibrate: bool,
    /// Replace names, places and nationality words with placeholders
    #[arg(long)]
    mask_names: bool,
    /// Change a key in every table of a kind, such as svm.c=10 or bert.truncate=true; may be repeated
    #[arg(long, value_name = "KIND.KEY=VALUE")]
    set: Vec<Setting>,
    /// Choose among values inside the training texts, such as svm.c=0.1,1,10; may be repeated
    #[arg(long, value_name = "KIND.KEY=LIST")]
    grid: Vec<Axis>,
    /// Choose on the training texts of this split, such as dev [default: 5 inner folds]
    #[arg(long, value_name = "SPLIT", requires = "grid")]
    choose_on: Option<String>,
    #[command(flatten)]
    bert: BertOptions,
}

impl MethodOptions {
    /// The named recipe, as the flags change it.
    pub fn recipe(&self, name: &Path, context: &Context) -> Result<Recipe> {
        let (mut recipe, registry) = (Self::find(name)?, nli::registry());
        recipe = if self.calibrate { recipe.calibrated() } else { recipe };
        recipe = if self.mask_names { recipe.masked() } else { recipe };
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
        if self.grid.is_empty() {
            return Ok(recipe);
        }
        let grid =
            self.grid.iter().fold(Grid::new(), |grid, Axis(Setting { kind, key, .. }, values)| {
                grid.axis(kind, key, values)
            });
        self.choose_on
            .iter()
            .fold(grid, Grid::dev)
            .apply(&recipe, &registry)
            .map_err(|error| anyhow!("--grid: {error}"))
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
