use crate::{Context, Error, Result, Unit, View, predict_in_batches};

/// A [`Unit`] that any process can finish into a run folder, with the scores that are wanted of it.
#[derive(Clone, Debug)]
pub struct Job {
    name: String,
    unit: Unit,
    scored: Option<View>,
    seed: u64,
}

impl Job {
    /// A fit under the context's seed. The name is for people.
    pub fn new(name: impl Into<String>, unit: Unit, context: &Context) -> Self {
        Self { name: name.into(), unit, scored: None, seed: context.seed() }
    }

    /// Also scores these rows.
    #[must_use]
    pub fn scoring(self, view: View) -> Self {
        Self { scored: Some(view), ..self }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn seeded(&self, context: &Context) -> Context {
        context.clone().with_seed(self.seed)
    }

    /// A name that two jobs share if they do the same work, where the context has a run folder.
    pub fn key(&self, context: &Context) -> Result<String> {
        let scored = self.scored.as_ref().map(|view| view.digest(context)).transpose()?;
        Ok(self.unit.key(&self.seeded(context))?.into_iter().chain(scored).collect())
    }

    /// The innermost fits that it is made of, such as a stack's members.
    pub fn parts(&self, context: &Context) -> Result<Vec<Self>> {
        let (context, mut parts) = (&self.seeded(context), Vec::new());
        for unit in self.unit.learner.units(&self.unit.view, self.unit.held_out_folds, context)? {
            let part = Self::new(format!("{}, {}", self.name, unit.learner.name()), unit, context);
            let inner = part.parts(context)?;
            parts.extend(if inner.is_empty() { vec![part] } else { inner });
        }
        Ok(parts)
    }

    /// Whether the run folder has its results.
    pub fn is_finished(&self, context: &Context) -> Result<bool> {
        self.unit.is_finished(self.scored.as_ref(), &self.seeded(context))
    }

    /// Refuses a job on a streamed corpus that would not fit in memory or on disk.
    pub fn check_room(&self, context: &Context) -> Result<()> {
        let Unit { learner, view, .. } = &self.unit;
        if context.holds(view) { Ok(()) } else { learner.prepare(view, context) }
    }

    /// Does what the run folder lacks.
    pub fn run(&self, context: &Context) -> Result<()> {
        let context = &self.seeded(context);
        let work = || {
            let model = self.unit.run(context)?.model;
            self.scored
                .iter()
                .try_for_each(|view| predict_in_batches(&*model, view, context).map(drop))
        };
        match self.unit.claimed(true, context, work) {
            // Its ensemble leaves such a member out, and says so.
            Err(Error::NoFeatures { .. }) if self.scored.is_none() => Ok(()),
            result => result.map(drop),
        }
    }
}
