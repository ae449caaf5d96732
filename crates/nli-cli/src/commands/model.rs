use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use nli::{Identifier, Recipe};
use serde_json::json;

use crate::session::Session;
use crate::terminal::{classes, safe, table};

#[derive(Debug, clap::Args)]
pub struct ShowModel {
    /// A file written by `nli train`
    model: PathBuf,
    /// Print only its recipe, as TOML with every default written out
    #[arg(long)]
    recipe: bool,
    /// Write its fine-tuned BERT into a new folder that Transformers loads
    #[arg(long, value_name = "FOLDER", conflicts_with = "recipe")]
    export: Option<PathBuf>,
}

impl ShowModel {
    pub fn run(&self, session: &Session) -> Result<()> {
        let identifier = Identifier::load(&self.model)?;
        if let Some(folder) = &self.export {
            crate::bert::export(&identifier, folder)?;
            let recipe = Recipe::from_toml(identifier.recipe_toml(), &nli::registry())?;
            for kind in ["masked", "chunked", "calibrated", "stack", "mean", "vote"]
                .into_iter()
                .filter(|kind| recipe.has(kind))
            {
                session.context.warn(format!(
                    "only BERT was exported, without the {kind:?} learner around it"
                ));
            }
            let folder = folder.to_string_lossy();
            return session
                .print([json!({ "folder": folder })], || format!("saved {}", safe(&folder)));
        }
        let labels: BTreeMap<_, _> =
            identifier.labels().iter().zip(identifier.label_sizes()).collect();
        let (documents, held_out) =
            (identifier.label_sizes().iter().sum::<usize>(), identifier.held_out());
        let figures = held_out.as_ref().map(|confusion| {
            json!({
                "accuracy": confusion.accuracy(),
                "macro_f1": confusion.macro_f1(),
                "per_class": confusion.per_class(),
                "confusion": confusion,
            })
        });
        let (seed, recipe) = (identifier.seed(), identifier.recipe_toml());
        let result = json!({ "documents": documents, "labels": labels, "seed": seed, "held_out": figures, "recipe": recipe });
        session.print([result], || {
            if self.recipe {
                return Vec::from_iter(recipe.lines().map(safe)).join("\n");
            }
            let details = held_out.as_ref().map(|confusion| {
                let (accuracy, f1) = (confusion.accuracy(), confusion.macro_f1());
                format!(
                    "on held-out authors: accuracy {accuracy:.3}, macro-F1 {f1:.3}\n\n{}",
                    classes(confusion)
                )
            });
            let sizes = || {
                let rows =
                    labels.iter().map(|(label, size)| vec![label.to_string(), size.to_string()]);
                format!(
                    "no held-out figures: train with --calibrate for those\n\n{}",
                    table(&["L1", "texts"], [1], rows)
                )
            };
            format!("trained on {documents} texts, seed {seed}\n{}", details.unwrap_or_else(sizes))
        })
    }
}
