//! The paper's systems, as the tables of recipes.

use anyhow::Result;
use nli::Recipe;
use nli::core::{Learner, Spec};
use nli::eval::Plan;

use crate::replication::Experiment;

/// The members that the published code has. Its "lemmas" are stems.
pub const FEATURES: [(&str, usize); 10] = [
    ("char", 2),
    ("char", 3),
    ("char", 4),
    ("word", 1),
    ("word", 2),
    ("word", 3),
    ("stem", 1),
    ("stem", 2),
    ("function", 1),
    ("function", 2),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Svm,
    Ffnn,
}

impl Base {
    pub fn name(self) -> &'static str {
        ["SVM", "FFNN"][self as usize]
    }

    /// scikit-learn's `SVC(kernel="linear")` or `MLPClassifier()`.
    pub fn estimator(self, probabilities: bool) -> Spec {
        match self {
            Self::Svm => Spec::new("svm")
                .with("loss", "hinge")
                .with("multiclass", "one-vs-one")
                .with("free_bias", true)
                .with("probabilities", probabilities),
            Self::Ffnn => Spec::new("ffnn"),
        }
    }
}

pub fn pipeline((kind, n): (&str, usize), cap: Option<usize>, estimator: Spec) -> Spec {
    let features = Spec::new(kind)
        .with("n", n)
        .with("max_terms", cap)
        .with("min_length", (kind == "word").then_some(2));
    Spec::new("pipeline").with("features", [features]).with("estimator", estimator)
}

pub fn baselines() -> [(&'static str, Spec); 2] {
    [("MNB", Spec::new("naive-bayes")), ("SVM", Base::Svm.estimator(false))]
        .map(|(name, estimator)| (name, pipeline(("word", 1), None, estimator)))
}

pub fn bagged(estimator: Spec) -> Spec {
    Spec::new("bagging").with("estimator", estimator)
}

pub struct Systems {
    pub checkpoint: Option<String>,
    pub has_bert: bool,
    pub strict: bool,
}

impl Systems {
    pub fn bert(&self) -> Spec {
        Spec::new("bert").with("checkpoint", &self.checkpoint).with("truncate", true)
    }

    pub fn stack(&self, base: Base, with_bert: bool, meta: Spec) -> Spec {
        let members = FEATURES.map(|features| {
            pipeline(features, (base == Base::Svm).then_some(30_000), base.estimator(true))
        });
        let members = Vec::from_iter(members.into_iter().chain(with_bert.then(|| self.bert())));
        Spec::new("stack")
            .with("members", members)
            .with("meta", meta)
            .with("in_sample", !self.strict)
            .with("logits_of", with_bert.then_some(["bert"]))
    }

    /// On sub-chunks, which vote.
    pub fn chunked(&self, learner: Spec) -> Spec {
        Spec::new("chunked")
            .with("chunker", Spec::new("lines"))
            .with("combine", if self.strict { "vote" } else { "vote-first" })
            .with("learner", learner)
    }

    /// Lists a trial under each plan, or none if the system needs a BERT that is left out.
    pub fn add(
        &self,
        experiment: &mut Experiment,
        name: &str,
        system: &Spec,
        plans: &[Plan],
    ) -> Result<Vec<usize>> {
        let recipe = Recipe::new(nli::registry().build::<dyn Learner>(system)?);
        if recipe.has("bert") && !self.has_bert {
            experiment.context.warn(
                "BERT's figures are left out; they need the feature `bert`, and no --no-bert",
            );
            return Ok(Vec::new());
        }
        plans.iter().map(|plan| experiment.add(name, recipe.clone(), plan)).collect()
    }
}
