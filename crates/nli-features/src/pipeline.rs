use std::sync::Arc;

use nli_core::{
    Abstention, Classifier, Context, Error, Estimator, Examples, IntoEstimator, Labels, Learner,
    Matrix, Model, Part, Registry, Result, Scores, Spec, View,
};
use nli_text::Texts;
use rayon::prelude::*;
use serde::Deserialize;

use crate::Block;
use crate::block::{FittedBlock, matrix_of};

const KIND: &str = "pipeline";

/// Rows are scored this many at a time, so that a large batch needs no large matrix.
const SCORED_ROWS: usize = 2048;

/// Features in front of an estimator.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pipeline {
    blocks: Vec<Block>,
    estimator: Arc<dyn Estimator>,
    name: Option<String>,
}

impl Pipeline {
    /// An estimator on one block of features.
    pub fn new(features: impl Into<Block>, estimator: impl IntoEstimator) -> Self {
        Self { blocks: vec![features.into()], estimator: estimator.into_estimator(), name: None }
    }

    /// Adds a block of features beside the others.
    pub fn and(mut self, features: impl Into<Block>) -> Self {
        self.blocks.push(features.into());
        self
    }

    /// Sets the name in reports, which is otherwise that of the features.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    fn from_spec(spec: &Spec, registry: &Registry) -> Result<Self> {
        #[derive(Deserialize)]
        struct Table {
            features: Vec<Spec>,
            estimator: Spec,
            name: Option<String>,
        }
        let Table { features, estimator, name } = spec.parse()?;
        if features.is_empty() {
            return Err(Error::setting(
                "features",
                "list at least one, such as { kind = \"word\" }",
            ));
        }
        let block = |(at, spec)| {
            Block::from_spec(spec, registry)
                .map_err(|error| error.under(&format!("features[{at}]")))
        };
        let blocks = features.iter().enumerate().map(block).collect::<Result<_>>()?;
        let estimator = registry.build(&estimator).map_err(|error| error.under("estimator"))?;
        Ok(Self { blocks, estimator, name })
    }

    fn examples(
        &self,
        view: &View,
        context: &Context,
    ) -> Result<(Vec<FittedBlock>, Labels, Examples)> {
        let (labels, targets) = view.targets()?;
        let mut blocks = Vec::new();
        for block in &self.blocks {
            blocks.push(block.fit(view, context)?);
        }
        if blocks.iter().all(|block| block.width() == 0) {
            return Err(Error::no_features(self.name()));
        }
        for (block, _) in self.blocks.iter().zip(&blocks).filter(|(_, fitted)| fitted.width() == 0)
        {
            context.warn(format!("{} found no features and was left out", block.name()));
        }
        let examples = Examples::new(matrix(&blocks, view, context)?, targets)?;
        Ok((blocks, labels, examples.with_groups(view.groups())?))
    }
}

fn matrix(blocks: &[FittedBlock], view: &View, context: &Context) -> Result<Matrix> {
    let writers = blocks.iter().map(|block| Ok((block.width(), block.writer(view, context)?)));
    matrix_of(&writers.collect::<Result<Vec<_>>>()?, view.len())
}

impl Learner for Pipeline {
    fn spec(&self) -> Spec {
        Spec::new(KIND)
            .with("features", self.blocks.iter().map(Block::spec).collect::<Vec<_>>())
            .with("estimator", self.estimator.spec())
            .with("name", &self.name)
    }

    fn name(&self) -> String {
        let features = || self.blocks.iter().map(Block::name).collect::<Vec<_>>().join(",");
        self.name.clone().unwrap_or_else(features)
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        let (blocks, labels, examples) = self.examples(view, context)?;
        let classifier = examples.fit(&*self.estimator, context)?;
        Ok(Arc::new(FittedPipeline { blocks, labels, classifier }))
    }

    /// The vocabulary and IDF, which know no labels, come from all the rows of `view`.
    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let (blocks, labels, examples) = self.examples(view, context)?;
        let (classifier, values) = examples.fit_held_out(&*self.estimator, folds, context)?;
        let scores = Scores::new(view, labels.clone(), classifier.score_kind(), values)?;
        Ok((Arc::new(FittedPipeline { blocks, labels, classifier }), scores))
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.blocks.iter().try_for_each(|block| block.prepare(view, context))
    }
}

#[derive(Debug)]
struct FittedPipeline {
    blocks: Vec<FittedBlock>,
    labels: Labels,
    classifier: Arc<dyn Classifier>,
}

impl Model for FittedPipeline {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let (mut values, mut featureless) = (Vec::new(), Vec::new());
        for rows in Vec::from_iter(0..view.len()).chunks(SCORED_ROWS) {
            context.check_cancelled()?;
            let matrix = matrix(&self.blocks, &view.select(rows), context)?;
            values.extend(self.classifier.score(&matrix)?);
            featureless.extend(matrix.rows().map(|row| row.columns.is_empty()));
        }
        let mut scores =
            Scores::new(view, self.labels.clone(), self.classifier.score_kind(), values)?;
        // Numbers from outside can speak for a text that is blank.
        let reads_text_only = self.blocks.iter().all(|b| matches!(b, FittedBlock::Features(_)));
        for (row, text) in Texts::of(view, context)?.iter().enumerate() {
            if text.is_blank() && reads_text_only {
                scores.abstain(row, Abstention::Blank);
            } else if featureless[row] {
                scores.abstain(row, Abstention::NoKnownFeatures);
            }
        }
        Ok(scores)
    }

    fn save(&self) -> Result<Part> {
        let blocks: Vec<_> = self.blocks.par_iter().map(FittedBlock::save).collect();
        Part::new(KIND, 1)
            .with("labels", &self.labels)?
            .with_child("classifier", self.classifier.save()?)
            .with_children("features", blocks)
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        Ok(Arc::new(Pipeline::from_spec(spec, registry)?))
    });
    registry.add_loader::<dyn Model>(KIND, 1, |part, registry| {
        let blocks = part.children("features").map(|block| FittedBlock::load(block, registry));
        let blocks = blocks.collect::<Result<_>>()?;
        let classifier = registry.load::<dyn Classifier>(part.child("classifier")?)?;
        let labels: Labels = part.get("labels")?;
        part.check(labels.len() == classifier.classes())?;
        Ok(Arc::new(FittedPipeline { blocks, labels, classifier }))
    });
}
