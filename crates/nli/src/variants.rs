//! Recipes made from a recipe: with a member left out, or with other settings.

use std::sync::Arc;

use nli_core::{Error, Learner, Registry, Result, Spec};
use nli_ensemble::Best;
use nli_features::Features;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Recipe;

const MOST_POINTS: usize = 1000;

/// Values to try for some keys of a recipe. Every combination is a candidate of a [`Best`].
///
/// ```
/// let (recipe, registry) = (nli::Recipe::builtin("svm-word")?, nli::registry());
/// let tuned = nli::Grid::new().axis("svm", "c", [0.1, 1.0, 10.0]).apply(&recipe, &registry)?;
/// assert!(tuned.has("best"));
/// # Ok::<(), nli::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Grid {
    axes: Vec<(String, String, Vec<Value>)>,
    dev: Option<String>,
}

impl Grid {
    /// One with no axis, which chooses on inner folds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the values for a key in every table of a kind.
    pub fn axis(
        mut self,
        kind: &str,
        key: &str,
        values: impl IntoIterator<Item = impl Serialize>,
    ) -> Self {
        self.axes.push((
            kind.into(),
            key.into(),
            values
                .into_iter()
                .map(|value| serde_json::to_value(value).unwrap_or_default())
                .collect(),
        ));
        self
    }

    /// Chooses on the training texts whose `split` field has this value.
    pub fn dev(self, split: impl Into<String>) -> Self {
        Self { dev: Some(split.into()), ..self }
    }

    /// The recipe that chooses among the points inside its training texts.
    pub fn apply(&self, recipe: &Recipe, registry: &Registry) -> Result<Recipe> {
        let mut points = vec![(Vec::new(), recipe.clone())];
        for (kind, key, values) in &self.axes {
            if !(1..=MOST_POINTS).contains(&(points.len() * values.len())) {
                return Err(Error::setting(
                    format!("{kind}.{key}"),
                    format!("a grid takes from 1 to {MOST_POINTS} points"),
                ));
            }
            let each =
                points.iter().flat_map(|point| values.iter().map(move |value| (point, value)));
            let moved = each.map(|((names, recipe), value)| {
                Ok((
                    [names.clone(), vec![format!("{kind}.{key}={value}")]].concat(),
                    recipe.clone().set(kind, key, value, registry)?,
                ))
            });
            points = moved.collect::<Result<_>>()?;
        }
        let best = points.into_iter().fold(Best::new(), |best, (names, point)| {
            best.candidate(names.join(" "), point.learner)
        });
        Ok(recipe.with_learner(Arc::new(self.dev.iter().fold(best, Best::dev))))
    }
}

impl Recipe {
    /// The recipe without each member of its outermost ensemble in turn, with that member's name.
    /// A pipeline loses each of its blocks of features instead.
    pub fn ablations(&self, registry: &Registry) -> Result<Vec<(String, Recipe)>> {
        let (tree, mut path) = (json!(self.learner.spec()), String::new());
        while tree.pointer(&format!("{path}/learner")).is_some() {
            path += "/learner";
        }
        let table =
            tree.pointer(&path).filter(|table| table["kind"] != "best").unwrap_or(&Value::Null);
        let list = ["members", "features"]
            .into_iter()
            .find_map(|key| Some((key, table[key].as_array().filter(|items| items.len() > 1)?)));
        let (key, items) = list.ok_or_else(|| Error::data("this recipe has no members or blocks of features to leave out; choose an ensemble, with no grid"))?;
        let spec = |tree: Value| {
            serde_json::from_value::<Spec>(tree).map_err(|error| Error::Other(error.into()))
        };
        let mut all: Vec<(String, Recipe)> = Vec::new();
        for (number, item) in items.iter().enumerate() {
            let (item, mut tree) = (spec(item.clone())?, tree.clone());
            let name = match key {
                "members" => registry.build::<dyn Learner>(&item)?.name(),
                _ => Features::from_spec(&item, registry)
                    .map_or_else(|_| item.kind().to_owned(), |features| features.name()),
            };
            let mut list = |key: &str, edit: &dyn Fn(&mut Vec<Value>)| {
                tree.pointer_mut(&format!("{path}/{key}")).and_then(Value::as_array_mut).map(edit)
            };
            list(key, &|items| _ = items.remove(number));
            list("logits_of", &|names| names.retain(|other| *other != name));
            let name = if all.iter().any(|(earlier, _)| *earlier == name) {
                format!("{name} (number {})", number + 1)
            } else {
                name
            };
            all.push((name, self.with_learner(registry.build(&spec(tree)?)?)));
        }
        Ok(all)
    }
}
