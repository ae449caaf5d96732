use std::sync::Arc;

use nli_core::{
    Classifier, Context, Error, Estimator, Evidence, Examples, IntoEstimator, IntoLearner, Labels,
    Learner, Matrix, Model, Part, Registry, Result, Scores, Spec, Unit, View, fit_by_folds,
    held_out_slice,
};
use serde::{Deserialize, Serialize};

use crate::members::{FittedMembers, Members, Opinions, through_softmax};

const KIND: &str = "stack";

/// What a [`Stack`]'s meta-classifier sees of a member with probabilities. Margins go in as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Inputs {
    /// Its probabilities.
    Probabilities,
    /// Its logits, or the logarithms of its probabilities.
    Logits,
}

/// What the meta-classifier sees of each member.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct Feed {
    inputs: Inputs,
    /// The members that give logits, whatever `inputs` says.
    logits_of: Vec<String>,
}

impl Default for Feed {
    fn default() -> Self {
        Self { inputs: Inputs::Probabilities, logits_of: Vec::new() }
    }
}

impl Feed {
    /// `None` if the member gives its logits.
    fn probabilities(&self, (name, scores): &(String, Scores)) -> Option<Vec<f64>> {
        scores
            .probabilities()
            .filter(|_| self.inputs != Inputs::Logits && !self.logits_of.contains(name))
    }

    /// Each row has the first member's scores for every label, then the second's.
    fn matrix(&self, opinions: &Opinions) -> Result<Matrix> {
        let columns = |member: &(String, Scores)| {
            Matrix::from_dense(
                &self.probabilities(member).unwrap_or_else(|| member.1.logits()),
                member.1.labels().len(),
            )
        };
        Matrix::join(&opinions.iter().map(columns).collect::<Result<Vec<_>>>()?)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
struct Settings {
    folds: usize,
    in_sample: bool,
    slice: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { folds: 5, in_sample: false, slice: None }
    }
}

/// A meta-classifier over the scores of its members.
///
/// By default it is trained on scores for texts whose authors the members had not seen.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stack {
    members: Members,
    meta: Arc<dyn Estimator>,
    settings: Settings,
    feed: Feed,
}

impl Stack {
    /// A stack with this meta-classifier and no members yet.
    pub fn new(meta: impl IntoEstimator) -> Self {
        Self {
            members: Members::default(),
            meta: meta.into_estimator(),
            settings: Settings::default(),
            feed: Feed::default(),
        }
    }

    /// Adds a member.
    pub fn member(mut self, member: impl IntoLearner) -> Self {
        self.members.0.push(member.into_learner());
        self
    }

    /// Sets the number of inner folds, which is 5 by default.
    pub fn folds(mut self, folds: usize) -> Self {
        self.settings.folds = folds;
        self
    }

    /// Trains the meta-classifier on the members' scores for their own training texts, as the
    /// code of Steinbakken and Gambäck does. It then trusts most those that overfit most.
    pub fn in_sample(mut self, in_sample: bool) -> Self {
        self.settings.in_sample = in_sample;
        self
    }

    /// Sets what the meta-classifier sees, which by default is probabilities.
    pub fn inputs(mut self, inputs: Inputs) -> Self {
        self.feed.inputs = inputs;
        self
    }

    /// Lets the member of this name give its logits, whatever the others give.
    pub fn logits_of(mut self, member: impl Into<String>) -> Self {
        self.feed.logits_of.push(member.into());
        self
    }

    /// Holds out about this share of the texts, by author, for the meta-classifier, and fits each
    /// member once on the rest. It takes the place of inner folds and of in-sample scores.
    pub fn slice(mut self, share: f64) -> Self {
        self.settings.slice = Some(share);
        self
    }

    fn check(&self) -> Result<()> {
        let names = self.members.names();
        if let Some(unknown) = self.feed.logits_of.iter().find(|name| !names.contains(name)) {
            return Err(Error::setting(
                "logits_of",
                format!("no member is called {unknown:?}; choose among {}", names.join(", ")),
            ));
        }
        if self.settings.slice.is_some_and(|share| !(share > 0.0 && share <= 0.5)) {
            return Err(Error::setting("slice", "must be above 0 and at most 0.5"));
        }
        if self.settings.folds < 2 {
            Err(Error::setting("folds", "must be at least 2"))
        } else {
            Ok(())
        }
    }

    fn fit_on_slice(&self, share: f64, view: &View, context: &Context) -> Result<Stacked> {
        let (labels, targets) = view.targets()?;
        let split = held_out_slice(&targets, &view.groups(), share, context.seed())?;
        let members =
            self.members.fit(&view.select(&split.train), None, context)?.0.with_labels(labels);
        let matrix = self.feed.matrix(&members.predict(&view.select(&split.test), context)?)?;
        // The slice may lack a label. Rows outside it are placeholders that keep every class in its column.
        let rows =
            Vec::from_iter((0..view.len()).map(|row| split.test.binary_search(&row).unwrap_or(0)));
        let examples = Examples::new(matrix.select(&rows), targets)?.with_groups(view.groups())?;
        Ok(Stacked {
            members,
            meta: examples.fit_rows(&split.test, &*self.meta, context)?,
            feed: self.feed.clone(),
        })
    }

    fn from_spec(spec: &Spec, registry: &Registry) -> Result<Self> {
        #[derive(Deserialize)]
        struct Parts {
            members: Vec<Spec>,
            meta: Spec,
        }
        let (parts, settings) = spec.split(&["members", "meta"]);
        let (feed, settings) = settings.split(&["inputs", "logits_of"]);
        let (settings, feed, Parts { members, meta }) =
            (settings.parse()?, feed.parse()?, parts.parse()?);
        let meta = registry.build(&meta).map_err(|error| error.under("meta"))?;
        let stack =
            Self { members: Members::from_specs(&members, registry)?, meta, settings, feed };
        stack.check().map(|()| stack)
    }

    fn held_out_folds(&self) -> Option<usize> {
        (!self.settings.in_sample).then_some(self.settings.folds)
    }

    /// The fitted members, their scores for the training rows, and those scores as examples.
    fn fit_members(
        &self,
        view: &View,
        context: &Context,
    ) -> Result<(FittedMembers, Opinions, Examples)> {
        self.check()?;
        let (members, mut opinions) = self.members.fit(view, self.held_out_folds(), context)?;
        if self.settings.in_sample {
            opinions = members.predict(view, context)?;
        }
        let examples = Examples::new(self.feed.matrix(&opinions)?, view.targets()?.1)?;
        Ok((members, opinions, examples.with_groups(view.groups())?))
    }
}

impl Learner for Stack {
    fn spec(&self) -> Spec {
        Spec::of(KIND, &self.settings)
            .with_all(&self.feed)
            .with("members", self.members.specs())
            .with("meta", self.meta.spec())
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        if let Some(share) = self.settings.slice {
            self.check()?;
            return Ok(Arc::new(self.fit_on_slice(share, view, context)?));
        }
        let (members, _, examples) = self.fit_members(view, context)?;
        let meta = examples.fit(&*self.meta, context)?;
        Ok(Arc::new(Stacked { members, meta, feed: self.feed.clone() }))
    }

    /// The members are fitted once, and the meta-classifier is cross-validated on their held-out scores.
    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        if self.settings.in_sample || self.settings.slice.is_some() {
            return fit_by_folds(self, view, folds, context);
        }
        let (members, opinions, examples) = self.fit_members(view, context)?;
        let (meta, values) = examples.fit_held_out(&*self.meta, folds, context)?;
        let scores = members.conclude(view, opinions, meta.score_kind(), values)?;
        Ok((Arc::new(Stacked { members, meta, feed: self.feed.clone() }), scores))
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.members.prepare(view, context)
    }

    fn units(&self, view: &View, _: Option<usize>, context: &Context) -> Result<Vec<Unit>> {
        let Some(share) = self.settings.slice else {
            return Ok(self.members.units(view, self.held_out_folds()));
        };
        self.check()?;
        let split = held_out_slice(&view.targets()?.1, &view.groups(), share, context.seed())?;
        Ok(self.members.units(&view.select(&split.train), None))
    }
}

#[derive(Debug)]
struct Stacked {
    members: FittedMembers,
    meta: Arc<dyn Classifier>,
    feed: Feed,
}

impl Model for Stacked {
    fn labels(&self) -> &Labels {
        &self.members.labels
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let opinions = self.members.predict(view, context)?;
        let values = self.meta.score(&self.feed.matrix(&opinions)?)?;
        self.members.conclude(view, opinions, self.meta.score_kind(), values)
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        Evidence::check_directions(directions, view, self.labels())?;
        let (opinions, classes) = (self.members.predict(view, context)?, self.labels().len());
        let (inputs, mut pulled) =
            (self.feed.matrix(&opinions)?.to_dense(), vec![Vec::new(); opinions.len()]);
        let are_probabilities =
            Vec::from_iter(opinions.iter().map(|member| self.feed.probabilities(member).is_some()));
        for (inputs, direction) in inputs.chunks(classes * opinions.len()).zip(directions) {
            let slopes = self.meta.dense_slopes(inputs, direction)?;
            for (member, (slopes, inputs)) in
                slopes.chunks(classes).zip(inputs.chunks(classes)).enumerate()
            {
                pulled[member].push(if are_probabilities[member] {
                    through_softmax(slopes, inputs)
                } else {
                    slopes.to_vec()
                });
            }
        }
        self.members.attribute(view, &pulled, context)
    }

    fn save(&self) -> Result<Part> {
        let part = Part::new(KIND, 1).with("feed", &self.feed)?;
        self.members.save(part.with_child("meta", self.meta.save()?))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .add::<dyn Learner>(KIND, |spec, registry| Ok(Arc::new(Stack::from_spec(spec, registry)?)));
    registry.add_loader::<dyn Model>(KIND, 1, |part, registry| {
        let members = FittedMembers::load(part, registry)?;
        let meta = registry.load::<dyn Classifier>(part.child("meta")?)?;
        part.check(meta.classes() == members.labels.len())?;
        Ok(Arc::new(Stacked { members, meta, feed: part.get("feed")? }))
    });
}
