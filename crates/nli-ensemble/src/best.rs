use std::sync::Arc;

use nli_core::{
    Context, Error, IntoLearner, Learner, Model, Registry, Result, Scores, Spec, Split, Unit, View,
    grouped_folds, predict_in_batches,
};
use serde::{Deserialize, Serialize};

use crate::members::Members;

const KIND: &str = "best";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    names: Vec<String>,
    folds: usize,
    dev: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { names: Vec::new(), folds: 5, dev: None }
    }
}

/// The most accurate of some candidates, such as the points of a grid, fitted on all the training rows.
///
/// It is chosen inside those rows: on inner folds, or on a development split. A tie goes to the first.
/// The choice is [recorded](Context::record) under the kind `choice`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Best {
    members: Members,
    settings: Settings,
}

impl Best {
    /// One with no candidates yet, which chooses on 5 inner folds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a candidate.
    pub fn candidate(mut self, name: impl Into<String>, learner: impl IntoLearner) -> Self {
        self.members.0.push(learner.into_learner());
        self.settings.names.push(name.into());
        self
    }

    /// Sets the number of inner folds.
    pub fn folds(mut self, folds: usize) -> Self {
        self.settings.folds = folds;
        self
    }

    /// Chooses on the training rows whose `split` field has this value, in place of inner folds.
    pub fn dev(mut self, split: impl Into<String>) -> Self {
        self.settings.dev = Some(split.into());
        self
    }

    fn splits(&self, view: &View, context: &Context) -> Result<Vec<Split>> {
        let groups = view.groups();
        let Some(dev) = &self.settings.dev else {
            return grouped_folds(&view.targets()?.1, &groups, self.settings.folds, context.seed());
        };
        let is_dev =
            Vec::from_iter(view.records().map(|record| record.field("split") == Some(dev)));
        let mut split = Split::new(view.len(), |row| is_dev[row]);
        let tested =
            std::collections::HashSet::<_>::from_iter(split.test.iter().map(|&row| groups[row]));
        split.train.retain(|&row| !tested.contains(&groups[row]));
        if split.test.is_empty() || split.train.is_empty() {
            return Err(Error::setting(
                "dev",
                format!(
                    "some training texts must be in the split {dev:?}, and some by other authors outside it; \
                 train on both, as in --train-split train,dev"
                ),
            ));
        }
        Ok(vec![split])
    }

    fn choose(&self, view: &View, context: &Context) -> Result<&Arc<dyn Learner>> {
        let splits = self.splits(view, context)?;
        let tested: usize = splits.iter().map(|split| split.test.len()).sum();
        let (task, mut accuracies) = (context.task("grid", self.members.0.len()), Vec::new());
        for learner in &self.members.0 {
            learner.prepare(view, context)?;
            let right = |split: &Split| -> Result<usize> {
                let (model, test) = (
                    Unit::new(learner.clone(), view.select(&split.train)).run(context)?.model,
                    view.select(&split.test),
                );
                let scores = predict_in_batches(&*model, &test, context)?;
                Ok(test
                    .records()
                    .enumerate()
                    .filter(|(row, record)| record.l1() == Some(scores.best(*row)))
                    .count())
            };
            accuracies.push(
                context
                    .map_within_memory(view, &splits, right)
                    .into_iter()
                    .sum::<Result<usize>>()? as f64
                    / tested as f64,
            );
            task.advance();
        }
        let names = if self.settings.names.len() == accuracies.len() {
            self.settings.names.clone()
        } else {
            self.members.names()
        };
        let best = nli_core::argmax(&accuracies);
        let chosen = self
            .members
            .0
            .get(best)
            .ok_or_else(|| Error::setting("members", "list at least one"))?;
        context.record(
            Spec::new("choice")
                .with("chosen", &names[best])
                .with("candidates", &names)
                .with("accuracies", accuracies),
        );
        Ok(chosen)
    }
}

impl Learner for Best {
    fn spec(&self) -> Spec {
        Spec::of(KIND, &self.settings).with("members", self.members.specs())
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        Ok(Unit::new(self.choose(view, context)?.clone(), view.clone()).run(context)?.model)
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        self.choose(view, context)?.fit_held_out(view, folds, context)
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.members.prepare(view, context)
    }

    fn units(&self, view: &View, _: Option<usize>, context: &Context) -> Result<Vec<Unit>> {
        Ok(self
            .splits(view, context)?
            .iter()
            .flat_map(|split| self.members.units(&view.select(&split.train), None))
            .collect())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    #[derive(Deserialize)]
    struct Table {
        members: Vec<Spec>,
    }
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        let (table, settings) = spec.split(&["members"]);
        Ok(Arc::new(Best {
            members: Members::from_specs(&table.parse::<Table>()?.members, registry)?,
            settings: settings.parse()?,
        }))
    });
}
