use std::path::PathBuf;

use anyhow::Result;
use nli::Recipe;
use serde_json::json;

use crate::options::MethodOptions;
use crate::session::Session;
use crate::terminal::{safe, table};

#[derive(Debug, clap::Args)]
pub struct ShowRecipe {
    /// A built-in recipe to print, or a TOML file to check and print with its defaults
    name: Option<PathBuf>,
    /// Write out every default of a built-in recipe too
    #[arg(long, requires = "name")]
    resolved: bool,
}

impl ShowRecipe {
    pub fn run(&self, session: &Session) -> Result<()> {
        let Some(path) = &self.name else { return list(session) };
        let (recipe, name) = (MethodOptions::find(path)?, path.to_string_lossy());
        let toml = match Recipe::builtin_toml(&name) {
            Ok(source) if !self.resolved => source.to_owned(),
            _ => recipe.to_toml()?,
        };
        let result = json!({ "name": name, "description": recipe.description(), "toml": toml });
        session.print([result], || Vec::from_iter(toml.lines().map(safe)).join("\n"))
    }
}

fn list(session: &Session) -> Result<()> {
    let describe =
        |name: &str| Ok(vec![name.to_owned(), Recipe::builtin(name)?.description().to_owned()]);
    let rows = Recipe::builtin_names().map(describe).collect::<Result<Vec<_>>>()?;
    let recipes: Vec<_> =
        rows.iter().map(|row| json!({ "name": row[0], "description": row[1] })).collect();
    session.print([json!({ "recipes": recipes })], || table(&[""; 0], [], rows))
}
