//! What all ensembles do with their members.

use std::sync::Arc;

use nli_core::{
    Context, Error, Evidence, Labels, Learner, Model, Part, Registry, Result, ScoreKind, Scores,
    Spec, Unit, View, predict_in_batches,
};
use rayon::prelude::*;

/// Each member's name and scores.
pub(crate) type Opinions = Vec<(String, Scores)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Members(pub Vec<Arc<dyn Learner>>);

impl Members {
    pub fn from_specs(specs: &[Spec], registry: &Registry) -> Result<Self> {
        let build = |(at, spec)| {
            registry.build(spec).map_err(|error| error.under(&format!("members[{at}]")))
        };
        let members = Self(specs.iter().enumerate().map(build).collect::<Result<_>>()?);
        members.check().map(|()| members)
    }

    fn check(&self) -> Result<()> {
        if self.0.is_empty() { Err(Error::setting("members", "list at least one")) } else { Ok(()) }
    }

    pub fn specs(&self) -> Vec<Spec> {
        self.0.iter().map(|member| member.spec()).collect()
    }

    /// Members of one name are numbered, so that a report can tell them apart.
    pub fn names(&self) -> Vec<String> {
        let names: Vec<String> = self.0.iter().map(|member| member.name()).collect();
        let distinct = |(at, name): (usize, &String)| match names[..at]
            .iter()
            .filter(|earlier| *earlier == name)
            .count()
        {
            0 => name.clone(),
            earlier => format!("{name} #{}", earlier + 1),
        };
        names.iter().enumerate().map(distinct).collect()
    }

    pub fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.0.iter().try_for_each(|member| member.prepare(view, context))
    }

    pub fn units(&self, view: &View, held_out_folds: Option<usize>) -> Vec<Unit> {
        self.0
            .iter()
            .map(|member| Unit::new(member.clone(), view.clone()).held_out(held_out_folds))
            .collect()
    }

    /// Fits every member, and gives their held-out scores if `held_out_folds` asks for them.
    pub fn fit(
        &self,
        view: &View,
        held_out_folds: Option<usize>,
        context: &Context,
    ) -> Result<(FittedMembers, Opinions)> {
        self.check()?;
        let labels = view.targets()?.0;
        let (units, task) =
            (self.units(view, held_out_folds), context.task("members", self.0.len()));
        for unit in &units {
            if !unit.is_finished(None, context)? {
                unit.learner.prepare(view, context)?;
            }
        }
        let run = |unit: &Unit| unit.run(context).inspect(|_| task.advance());
        let results = context.map_within_memory(view, &units, run);
        let (mut models, mut held_out) = (Vec::new(), Vec::new());
        for (name, result) in self.names().into_iter().zip(results) {
            match result {
                Err(Error::NoFeatures { .. }) => {
                    context.warn(format!("the member {name} found no features and was left out"));
                }
                result => {
                    let fitted = result?;
                    if let Some(scores) = fitted.held_out {
                        held_out.push((name.clone(), scores.aligned_to(&labels)?));
                    }
                    models.push((name, fitted.model));
                }
            }
        }
        if models.is_empty() {
            return Err(Error::no_features(format!("each of {}", self.names().join(", "))));
        }
        Ok((FittedMembers { labels, models }, held_out))
    }
}

/// The slopes of something in a member's logits, from its slopes in that member's probabilities.
pub(crate) fn through_softmax(slopes: &[f64], probabilities: &[f64]) -> Vec<f64> {
    let mean: f64 = slopes.iter().zip(probabilities).map(|(slope, p)| slope * p).sum();
    slopes.iter().zip(probabilities).map(|(slope, p)| p * (slope - mean)).collect()
}

#[derive(Debug)]
pub(crate) struct FittedMembers {
    pub labels: Labels,
    models: Vec<(String, Arc<dyn Model>)>,
}

impl FittedMembers {
    /// The same members, with their scores spread over more labels.
    pub fn with_labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    pub fn predict(&self, view: &View, context: &Context) -> Result<Opinions> {
        // One at a time: each uses every thread, and the next finds its analyses in the cache.
        let predict = |(name, model): &(String, Arc<dyn Model>)| {
            Ok((
                name.clone(),
                predict_in_batches(&**model, view, context)?.aligned_to(&self.labels)?,
            ))
        };
        self.models.iter().map(predict).collect()
    }

    /// The evidence of all members together. `directions` has those of each member for each row.
    pub fn attribute(
        &self,
        view: &View,
        directions: &[Vec<Vec<f64>>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        let (mut all, mut silent) = (vec![Vec::new(); view.len()], Vec::new());
        for ((name, model), directions) in self.models.iter().zip(directions) {
            let columns =
                Vec::from_iter(model.labels().iter().filter_map(|label| self.labels.index(label)));
            let own = Vec::from_iter(
                directions
                    .iter()
                    .map(|row| Vec::from_iter(columns.iter().map(|&column| row[column]))),
            );
            match model.attribute(view, &own, context) {
                Err(Error::Unsupported(_)) => silent.push(name.as_str()),
                found => all.iter_mut().zip(found?).for_each(|(all, own)| all.extend(own)),
            }
        }
        if silent.len() == self.models.len() {
            return Err(Error::Unsupported("no member of this model can show its evidence".into()));
        }
        if !silent.is_empty() {
            context.warn(format!(
                "the evidence leaves out {}, which cannot show any",
                silent.join(", ")
            ));
        }
        Ok(all.into_iter().map(Evidence::merged).collect())
    }

    /// The ensemble's scores, which abstain where every member does.
    pub fn conclude(
        &self,
        view: &View,
        opinions: Opinions,
        kind: ScoreKind,
        values: Vec<f64>,
    ) -> Result<Scores> {
        let mut scores = Scores::new(view, self.labels.clone(), kind, values)?;
        for row in 0..scores.len() {
            let reasons = opinions.iter().map(|(_, member)| member.abstention(row));
            if let Some(&reason) = reasons.collect::<Option<Vec<_>>>().unwrap_or_default().first() {
                scores.abstain(row, reason.clone());
            }
        }
        scores.with_members(opinions)
    }

    pub fn save(&self, part: Part) -> Result<Part> {
        let names: Vec<&String> = self.models.iter().map(|(name, _)| name).collect();
        let members: Vec<_> = self.models.par_iter().map(|(_, model)| model.save()).collect();
        part.with("labels", &self.labels)?.with("names", &names)?.with_children("member", members)
    }

    pub fn load(part: &Part, registry: &Registry) -> Result<Self> {
        let (names, children): (Vec<String>, Vec<_>) =
            (part.get("names")?, part.children("member").collect());
        part.check(!names.is_empty() && names.len() == children.len())?;
        let load = |(name, child)| Ok((name, registry.load(child)?));
        let models: Vec<Result<_>> = names.into_par_iter().zip(children).map(load).collect();
        Ok(Self { labels: part.get("labels")?, models: models.into_iter().collect::<Result<_>>()? })
    }
}
