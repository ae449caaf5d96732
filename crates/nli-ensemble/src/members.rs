//! What all ensembles do with their members.

use std::sync::Arc;

use nli_core::{
    Context, Error, Labels, Learner, Model, Part, Registry, Result, ScoreKind, Scores, Spec, Unit,
    View,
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
        let plain = self.0.iter().map(|member| Unit::new(member.clone(), view.clone()));
        plain.map(|unit| held_out_folds.into_iter().fold(unit, Unit::held_out)).collect()
    }

    /// Fits every member, and gives their held-out scores if `held_out_folds` asks for them.
    pub fn fit(
        &self,
        view: &View,
        held_out_folds: Option<usize>,
        context: &Context,
    ) -> Result<(FittedMembers, Opinions)> {
        self.check()?;
        self.prepare(view, context)?;
        let labels = view.targets()?.0;
        let (units, task) =
            (self.units(view, held_out_folds), context.task("members", self.0.len()));
        let run = |unit: &Unit| unit.run(context).inspect(|_| task.advance());
        let results: Vec<_> = units.par_iter().with_max_len(1).map(run).collect();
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
            Ok((name.clone(), model.predict(view, context)?.aligned_to(&self.labels)?))
        };
        self.models.iter().map(predict).collect()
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
