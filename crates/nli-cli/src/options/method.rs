use std::path::{Path, PathBuf};

use anyhow::Result;
use nli::Recipe;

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
}

impl MethodOptions {
    pub fn recipe(&self) -> Result<Recipe> {
        let recipe = Self::find(&self.recipe)?;
        let recipe = if self.calibrate { recipe.calibrated() } else { recipe };
        Ok(if self.mask_names { recipe.masked() } else { recipe })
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
