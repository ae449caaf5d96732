use std::sync::Arc;

use nli_core::{
    Classifier, Context, Error, Estimator, Examples, IntoEstimator, Matrix, Part, Registry, Result,
    ScoreKind, Spec,
};
use rand::rngs::ChaCha8Rng;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const KIND: &str = "bagging";
const MOST_DRAWS: usize = 100_000;

/// What [`Bagging`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Draw {
    /// Training rows, with replacement.
    Rows,
    /// Members of the [`Stack`](crate::Stack) whose meta-classifier this is, without replacement.
    Members,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    draws: usize,
    share: f64,
    over: Draw,
}

impl Default for Settings {
    fn default() -> Self {
        Self { draws: 200, share: 0.8, over: Draw::Rows }
    }
}

impl Settings {
    fn check(&self) -> Result<()> {
        if !(1..=MOST_DRAWS).contains(&self.draws) {
            return Err(Error::setting("draws", format!("must be from 1 to {MOST_DRAWS}")));
        }
        let sound = self.share > 0.0 && self.share <= 1.0;
        if sound { Ok(()) } else { Err(Error::setting("share", "must be above 0 and at most 1")) }
    }
}

/// An estimator fitted on many random draws, whose probabilities (or else margins) are averaged.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bagging {
    estimator: Arc<dyn Estimator>,
    settings: Settings,
}

impl Bagging {
    /// 200 draws, each of 80% of the rows.
    pub fn new(estimator: impl IntoEstimator) -> Self {
        Self { estimator: estimator.into_estimator(), settings: Settings::default() }
    }

    /// Sets the number of draws.
    pub fn draws(mut self, draws: usize) -> Self {
        self.settings.draws = draws;
        self
    }

    /// Sets the size of a draw, as a share of what it is drawn from.
    pub fn share(mut self, share: f64) -> Self {
        self.settings.share = share;
        self
    }

    /// Sets what is drawn.
    pub fn over(mut self, draw: Draw) -> Self {
        self.settings.over = draw;
        self
    }

    fn fit_draw(&self, examples: &Examples, context: &Context) -> Result<Drawn> {
        context.check_cancelled()?;
        let mut random = ChaCha8Rng::seed_from_u64(context.seed());
        let size = |of: usize| ((self.settings.share * of as f64) as usize).max(1);
        let (rows, classes, width) =
            (examples.len(), examples.original_classes().1, examples.matrix().width());
        if self.settings.over == Draw::Rows {
            let drawn: Vec<usize> = (0..size(rows)).map(|_| random.random_range(0..rows)).collect();
            return Ok(Drawn {
                members: None,
                classifier: examples.fit_rows(&drawn, &*self.estimator, context)?,
            });
        }
        if width == 0 || !width.is_multiple_of(classes) {
            return Err(Error::setting(
                "over",
                "\"members\" is for the meta-classifier of a stack",
            ));
        }
        let mut members =
            index::sample(&mut random, width / classes, size(width / classes)).into_vec();
        members.sort_unstable();
        let examples = examples.with_matrix(columns_of(&members, classes, examples.matrix())?)?;
        Ok(Drawn { members: Some(members), classifier: examples.fit(&*self.estimator, context)? })
    }
}

/// The columns of some of a stack's members.
fn columns_of(members: &[usize], classes: usize, matrix: &Matrix) -> Result<Matrix> {
    Matrix::build(matrix.height(), members.len() * classes, |rows, builder| {
        for row in rows {
            for (place, member) in members.iter().enumerate() {
                let entries =
                    matrix.row(row).within(member * classes..(member + 1) * classes).iter();
                entries
                    .for_each(|(at, x)| builder.push((place * classes + at % classes) as u32, x));
            }
            builder.end_row();
        }
        Ok(())
    })
}

fn averaged(kind: ScoreKind) -> ScoreKind {
    if kind == ScoreKind::Margins { kind } else { ScoreKind::Probabilities }
}

impl Estimator for Bagging {
    fn spec(&self) -> Spec {
        Spec::of(KIND, &self.settings).with("estimator", self.estimator.spec())
    }

    fn score_kind(&self) -> ScoreKind {
        averaged(self.estimator.score_kind())
    }

    fn fit(&self, examples: &Examples, context: &Context) -> Result<Arc<dyn Classifier>> {
        self.settings.check()?;
        let mut random = ChaCha8Rng::seed_from_u64(context.seed());
        let seeds: Vec<u64> = (0..self.settings.draws).map(|_| random.random()).collect();
        let task = context.task("draws", seeds.len());
        let fit = |&seed: &u64| {
            self.fit_draw(examples, &context.clone().with_seed(seed)).inspect(|_| task.advance())
        };
        let draws = seeds.par_iter().map(fit).collect::<Result<_>>()?;
        Ok(Arc::new(Bag {
            draws,
            width: examples.matrix().width(),
            member_width: examples.original_classes().1,
        }))
    }
}

#[derive(Debug)]
struct Drawn {
    members: Option<Vec<usize>>,
    classifier: Arc<dyn Classifier>,
}

impl Drawn {
    fn score(&self, matrix: &Matrix, member_width: usize) -> Result<Vec<f64>> {
        let (kind, classes) = (self.classifier.score_kind(), self.classifier.classes());
        let scores = match &self.members {
            Some(members) => self.classifier.score(&columns_of(members, member_width, matrix)?)?,
            None => self.classifier.score(matrix)?,
        };
        Ok(kind.probabilities(scores.clone(), classes).unwrap_or(scores))
    }
}

/// It has at least one draw.
#[derive(Debug)]
struct Bag {
    draws: Vec<Drawn>,
    width: usize,
    /// The number of columns that each member of a stack fills.
    member_width: usize,
}

impl Classifier for Bag {
    fn classes(&self) -> usize {
        self.draws[0].classifier.classes()
    }

    fn score_kind(&self) -> ScoreKind {
        averaged(self.draws[0].classifier.score_kind())
    }

    fn score(&self, matrix: &Matrix) -> Result<Vec<f64>> {
        if matrix.width() != self.width {
            let (fitted, found) = (self.width, matrix.width());
            return Err(Error::data(format!("a bag fitted on {fitted} columns is given {found}")));
        }
        let (mut means, count) =
            (vec![0.0; matrix.height() * self.classes()], self.draws.len() as f64);
        for draw in &self.draws {
            means
                .iter_mut()
                .zip(draw.score(matrix, self.member_width)?)
                .for_each(|(mean, score)| *mean += score / count);
        }
        Ok(means)
    }

    fn save(&self) -> Result<Part> {
        let members: Vec<_> = self.draws.iter().map(|draw| &draw.members).collect();
        let part = Part::new(KIND, 1).with("members", &members)?.with("width", &self.width)?;
        part.with("member_width", &self.member_width)?
            .with_children("draw", self.draws.iter().map(|draw| draw.classifier.save()))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    #[derive(Deserialize)]
    struct Inner {
        estimator: Spec,
    }
    registry.add::<dyn Estimator>(KIND, |spec, registry| {
        let (inner, settings) = spec.split(&["estimator"]);
        let settings: Settings = settings.parse()?;
        settings.check()?;
        let estimator = registry.build(&inner.parse::<Inner>()?.estimator);
        Ok(Arc::new(Bagging {
            estimator: estimator.map_err(|error| error.under("estimator"))?,
            settings,
        }))
    });
    registry.add_loader::<dyn Classifier>(KIND, 1, |part, registry| {
        let (members, width): (Vec<Option<Vec<usize>>>, usize) =
            (part.get("members")?, part.get("width")?);
        part.check(!members.is_empty() && members.len() == part.children("draw").count())?;
        part.check(members.iter().flatten().flatten().all(|&member| member < width.min(1 << 32)))?;
        let load = |(members, child)| Ok(Drawn { members, classifier: registry.load(child)? });
        let draws = members.into_iter().zip(part.children("draw")).map(load);
        let member_width = part.get::<u32>("member_width")? as usize;
        let bag = Bag { draws: draws.collect::<Result<_>>()?, width, member_width };
        part.check(bag.draws.iter().all(|draw| draw.classifier.classes() == bag.classes()))?;
        Ok(Arc::new(bag))
    });
}
