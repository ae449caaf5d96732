use std::sync::Arc;

use nli_core::{
    Context, Error, Evidence, IntoLearner, Labels, Learner, Model, Part, Registry, Result,
    ScoreKind, Scores, Spec, Unit, View, argmax,
};
use serde::Deserialize;

use crate::members::{FittedMembers, Members, Opinions, through_softmax};

#[derive(Clone, Copy, Debug)]
enum Rule {
    Plurality,
    Mean,
}

impl Rule {
    fn kind(self) -> &'static str {
        match self {
            Self::Plurality => "vote",
            Self::Mean => "mean",
        }
    }

    /// What one member adds to each row and label.
    fn ballots(self, name: &str, scores: &Scores, members: usize) -> Result<Vec<f64>> {
        if let Self::Mean = self {
            return scores.probabilities().ok_or_else(|| {
                Error::data(format!(
                    "the member {name} has no probabilities to average; set probabilities = true \
                     on an SVM, put the member inside a \"calibrated\" learner, or use \"vote\""
                ))
            });
        }
        // All the members' rankings together weigh less than one vote, so they only break ties.
        let place = 0.5 / (members * scores.labels().len()) as f64;
        let ballot = |row: usize| {
            let (row, best) = (scores.row(row), argmax(scores.row(row)));
            row.iter().enumerate().map(move |(class, score)| {
                let beaten = row.iter().filter(|other| *other < score).count();
                f64::from(class == best) + place * beaten as f64
            })
        };
        Ok((0..scores.len()).flat_map(ballot).collect())
    }
}

/// An ensemble with nothing to learn of its own. A member that abstains on a text has no say on it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Vote {
    rule: Rule,
    members: Members,
}

impl Vote {
    /// The label that most members name. A tie goes to the one that they rank higher overall.
    pub fn plurality() -> Self {
        Self { rule: Rule::Plurality, members: Members::default() }
    }

    /// The mean of the members' probabilities.
    pub fn mean_probability() -> Self {
        Self { rule: Rule::Mean, members: Members::default() }
    }

    /// Adds a member.
    pub fn member(mut self, member: impl IntoLearner) -> Self {
        self.members.0.push(member.into_learner());
        self
    }
}

impl Learner for Vote {
    fn spec(&self) -> Spec {
        Spec::new(self.rule.kind()).with("members", self.members.specs())
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        let model = Voters { rule: self.rule, members: self.members.fit(view, None, context)?.0 };
        // A member without probabilities should fail now, and not when the saved model is used.
        model.predict(&view.select(&[]), context)?;
        Ok(Arc::new(model))
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let (members, held_out) = self.members.fit(view, Some(folds), context)?;
        let model = Voters { rule: self.rule, members };
        let scores = model.count(view, held_out)?;
        Ok((Arc::new(model), scores))
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.members.prepare(view, context)
    }

    fn units(&self, view: &View, held_out_folds: Option<usize>, _: &Context) -> Result<Vec<Unit>> {
        Ok(self.members.units(view, held_out_folds))
    }
}

#[derive(Debug)]
struct Voters {
    rule: Rule,
    members: FittedMembers,
}

impl Voters {
    fn count(&self, view: &View, opinions: Opinions) -> Result<Scores> {
        let ballots = opinions.iter().map(|(name, s)| self.rule.ballots(name, s, opinions.len()));
        let (ballots, classes) = (ballots.collect::<Result<Vec<_>>>()?, self.labels().len());
        let mut values = Vec::with_capacity(view.len() * classes);
        for row in 0..view.len() {
            let mut voters = Vec::from_iter(0..opinions.len());
            if opinions.iter().any(|(_, scores)| scores.abstention(row).is_none()) {
                voters.retain(|&member| opinions[member].1.abstention(row).is_none());
            }
            let total = |at: usize| voters.iter().map(|&member| ballots[member][at]).sum::<f64>();
            values.extend(
                (row * classes..(row + 1) * classes).map(|at| total(at) / voters.len() as f64),
            );
        }
        let kind = match self.rule {
            Rule::Plurality => ScoreKind::Margins,
            Rule::Mean => ScoreKind::Probabilities,
        };
        self.members.conclude(view, opinions, kind, values)
    }
}

impl Model for Voters {
    fn labels(&self) -> &Labels {
        &self.members.labels
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        self.count(view, self.members.predict(view, context)?)
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        Evidence::check_directions(directions, view, self.labels())?;
        let (scores, classes) = (self.predict(view, context)?, self.labels().len());
        let share = (scores.members().len() as f64).recip();
        let pull = |(_, member): &(String, Scores)| {
            let probabilities = member.probabilities().filter(|_| matches!(self.rule, Rule::Mean));
            let of_row = |(row, direction): (usize, &Vec<f64>)| match &probabilities {
                Some(all) => {
                    let slopes = direction
                        .iter()
                        .zip(scores.row(row))
                        .map(|(weight, mean)| share * weight / mean.max(1e-9));
                    through_softmax(&Vec::from_iter(slopes), &all[row * classes..][..classes])
                }
                None => direction.iter().map(|weight| share * weight).collect(),
            };
            directions.iter().enumerate().map(of_row).collect()
        };
        self.members.attribute(view, &Vec::from_iter(scores.members().iter().map(pull)), context)
    }

    fn save(&self) -> Result<Part> {
        self.members.save(Part::new(self.rule.kind(), 1))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    #[derive(Deserialize)]
    struct Table {
        members: Vec<Spec>,
    }
    for rule in [Rule::Plurality, Rule::Mean] {
        registry.add::<dyn Learner>(rule.kind(), move |spec, registry| {
            let members = Members::from_specs(&spec.parse::<Table>()?.members, registry)?;
            Ok(Arc::new(Vote { rule, members }))
        });
        registry.add_loader::<dyn Model>(rule.kind(), 1, move |part, registry| {
            Ok(Arc::new(Voters { rule, members: FittedMembers::load(part, registry)? }))
        });
    }
}
