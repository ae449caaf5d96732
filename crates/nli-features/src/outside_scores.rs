use std::sync::Arc;

use nli_core::{
    Context, Error, Labels, Learner, Model, Part, Registry, Result, ScoreKind, Scores, Spec, View,
};
use serde::{Deserialize, Serialize};

const KIND: &str = "scores";

/// Another system's scores as a learner, so that they can be evaluated or join an ensemble.
///
/// They come from a [joined](nli_core::Corpus::join) table with a column named for each label.
/// Nothing is fitted, so the other system must not have trained on the texts that it scored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutsideScores {
    table: String,
    #[serde(default = "probabilities")]
    scores: ScoreKind,
}

fn probabilities() -> ScoreKind {
    ScoreKind::Probabilities
}

impl OutsideScores {
    /// Scores of this kind, from the table with this name.
    pub fn new(table: impl Into<String>, scores: ScoreKind) -> Self {
        Self { table: table.into(), scores }
    }
}

impl Learner for OutsideScores {
    fn spec(&self) -> Spec {
        Spec::of(KIND, self)
    }

    fn name(&self) -> String {
        format!("{KIND}:{}", self.table)
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        Ok(self.fit_held_out(view, 0, context)?.0)
    }

    fn fit_held_out(
        &self,
        view: &View,
        _: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let model = Lookup { source: self.clone(), labels: view.targets()?.0 };
        let scores = model.predict(view, context)?;
        Ok((Arc::new(model), scores))
    }
}

#[derive(Debug)]
struct Lookup {
    source: OutsideScores,
    labels: Labels,
}

impl Model for Lookup {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn predict(&self, view: &View, _: &Context) -> Result<Scores> {
        let OutsideScores { table: name, scores: kind } = &self.source;
        let table = view.corpus().table(name)?;
        let column = |label: &str| {
            table.columns().iter().position(|column| column == label).ok_or_else(|| {
                Error::data(format!("the table {name:?} has no column for {label:?}; add one"))
            })
        };
        let columns = self.labels.iter().map(column).collect::<Result<Vec<_>>>()?;
        let mut values = Vec::new();
        for record in view.records() {
            let row = table.row_of(record, name)?;
            let row = columns.iter().map(|&column| f64::from(row[column]));
            if *kind != ScoreKind::Probabilities {
                values.extend(row);
                continue;
            }
            if row.clone().any(|p| !(0.0..=1.0).contains(&p)) {
                let problem = format!(
                    "its scores in the table {name:?} are not probabilities; set scores = \
                     \"margins\" or \"logits\" in the recipe"
                );
                return Err(Error::input(record.place(), problem));
            }
            // The other system may know labels that this corpus lacks.
            let total: f64 = row.clone().sum();
            values.extend(
                row.map(|p| if total > 0.0 { p / total } else { 1.0 / columns.len() as f64 }),
            );
        }
        Scores::new(view, self.labels.clone(), *kind, values)
    }

    fn save(&self) -> Result<Part> {
        Part::new(KIND, 1).with("source", &self.source)?.with("labels", &self.labels)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.add::<dyn Learner>(KIND, |spec, _| Ok(Arc::new(spec.parse::<OutsideScores>()?)));
    registry.add_loader::<dyn Model>(KIND, 1, |part, _| {
        Ok(Arc::new(Lookup { source: part.get("source")?, labels: part.get("labels")? }))
    });
}
