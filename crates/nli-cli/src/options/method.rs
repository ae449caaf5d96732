use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use nli::{Context, Grid, Recipe};
use serde_json::Value;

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
        self.changed(self.wrapped(name)?, None, context)
    }

    /// Two of them. A flag need only apply to one.
    pub fn recipes(&self, names: [&Path; 2], context: &Context) -> Result<[Recipe; 2]> {
        let (first, second) = (self.wrapped(names[0])?, self.wrapped(names[1])?);
        Ok([
            self.changed(first.clone(), Some(&second), context)?,
            self.changed(second, Some(&first), context)?,
        ])
    }

    /// Every file that the recipe or a setting may name, such as a word list or an annotator.
    pub fn files(&self, recipe: &Path) -> Vec<PathBuf> {
        let written =
            nli::corpus::read_text(recipe).ok().and_then(|text| toml::from_str(&text).ok());
        let values = self
            .set
            .iter()
            .map(|setting| &setting.value)
            .chain(self.grid.iter().flat_map(|axis| &axis.1));
        let (mut rest, mut files) = (Vec::from_iter(values.cloned().chain(written)), Vec::new());
        while let Some(value) = rest.pop() {
            match value {
                Value::Array(items) => rest.extend(items),
                Value::Object(table) => rest.extend(table.into_values()),
                Value::String(text) if Path::new(&text).is_file() => files.push(text.into()),
                _ => {}
            }
        }
        files
    }

    fn wrapped(&self, name: &Path) -> Result<Recipe> {
        let recipe = Self::find(name)?;
        let recipe = if self.calibrate { recipe.calibrated() } else { recipe };
        Ok(if self.mask_names { recipe.masked() } else { recipe })
    }

    fn changed(
        &self,
        mut recipe: Recipe,
        rival: Option<&Recipe>,
        context: &Context,
    ) -> Result<Recipe> {
        let (registry, found) = (nli::registry(), recipe.clone());
        let is_rivals = |kind: &str| !found.has(kind) && rival.is_some_and(|rival| rival.has(kind));
        for Override { key, value, kinds } in self.bert.overrides() {
            let is_used = kinds.iter().any(|kind| recipe.has(kind) || is_rivals(kind));
            let (flag, kinds) = (
                key.replace('_', "-"),
                Vec::from_iter(kinds.iter().filter(|kind| recipe.has(kind))),
            );
            if !is_used {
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
        for Setting { kind, key, value } in
            self.set.iter().filter(|setting| !is_rivals(&setting.kind))
        {
            recipe = recipe
                .set(kind, key, value, &registry)
                .map_err(|error| anyhow!("--set {kind}.{key}: {error}"))?;
        }
        let axes = Vec::from_iter(self.grid.iter().filter(|axis| !is_rivals(&axis.0.kind)));
        if axes.is_empty() {
            return Ok(recipe);
        }
        let grid =
            axes.into_iter().fold(Grid::new(), |grid, Axis(Setting { kind, key, .. }, values)| {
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
