use std::sync::Arc;

use nli_core::{
    Abstention, Classifier, Context, Error, Estimator, Evidence, Examples, IntoEstimator, Labels,
    Learner, Matrix, Model, Part, Registry, Result, Scores, Spec, View, fit_by_folds,
};
use nli_text::{Text, Texts};
use rayon::prelude::*;
use serde::Deserialize;

use crate::Block;
use crate::block::{FittedBlock, side_by_side};
use crate::streaming::{self, Remade, Room};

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

    /// `None` if the context holds the view.
    fn room(&self, view: &View, context: &Context) -> Result<Option<Room>> {
        (!context.holds(view))
            .then(|| Room::find(&self.name(), &self.blocks, &*self.estimator, view, context))
            .transpose()
    }

    fn fit_blocks(
        &self,
        room: Option<&Room>,
        view: &View,
        context: &Context,
    ) -> Result<Vec<FittedBlock>> {
        let fit = |block: &Block| {
            room.map_or_else(|| block.fit(view, context), |room| room.fit(block, view, context))
        };
        let blocks = self.blocks.iter().map(fit).collect::<Result<Vec<_>>>()?;
        if blocks.iter().all(|block| block.width() == 0) {
            return Err(Error::no_features(self.name()));
        }
        for (block, _) in self.blocks.iter().zip(&blocks).filter(|(_, fitted)| fitted.width() == 0)
        {
            context.warn(format!("{} found no features and was left out", block.name()));
        }
        Ok(blocks)
    }
}

fn matrix(blocks: &[FittedBlock], view: &View, context: &Context) -> Result<Matrix> {
    streaming::matrix(blocks.iter().map(FittedBlock::width).sum(), view, context, |rows| {
        side_by_side(blocks, rows, context)
    })
}

fn examples(
    blocks: &[FittedBlock],
    targets: Vec<usize>,
    view: &View,
    context: &Context,
) -> Result<Examples> {
    Examples::new(matrix(blocks, view, context)?, targets)?.with_groups(view.groups())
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
        let ((labels, targets), room) = (view.targets()?, self.room(view, context)?);
        let blocks = self.fit_blocks(room.as_ref(), view, context)?;
        let classifier = match room.is_some_and(|room| room.in_passes) {
            true => self.estimator.fit_in_passes(
                &Remade { blocks: &blocks, view, context },
                &targets,
                context,
            )?,
            false => examples(&blocks, targets, view, context)?.fit(&*self.estimator, context)?,
        };
        Ok(Arc::new(FittedPipeline { blocks, labels, classifier }))
    }

    /// The vocabulary and IDF, which know no labels, come from all the rows of `view`.
    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let ((labels, targets), room) = (view.targets()?, self.room(view, context)?);
        if room.as_ref().is_some_and(|room| room.in_passes) {
            return fit_by_folds(self, view, folds, context);
        }
        let blocks = self.fit_blocks(room.as_ref(), view, context)?;
        let examples = examples(&blocks, targets, view, context)?;
        let (classifier, values) = examples.fit_held_out(&*self.estimator, folds, context)?;
        let scores = Scores::new(view, labels.clone(), classifier.score_kind(), values)?;
        Ok((Arc::new(FittedPipeline { blocks, labels, classifier }), scores))
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        if self.room(view, context)?.is_some() {
            return Ok(());
        }
        self.blocks
            .iter()
            .filter_map(Block::features)
            .try_for_each(|features| features.counts(view, context).map(drop))
    }
}

#[derive(Debug)]
struct FittedPipeline {
    blocks: Vec<FittedBlock>,
    labels: Labels,
    classifier: Arc<dyn Classifier>,
}

impl FittedPipeline {
    /// Each column's value times its slope goes to the units of its n-gram, in equal parts.
    fn evidence_in(&self, text: &Text, row: &Matrix, direction: &[f64]) -> Result<Vec<Evidence>> {
        let (slopes, row) = (self.classifier.slopes(row, direction)?, row.row(0));
        let share = |start: usize, end: usize| -> f64 {
            let first = row.columns.partition_point(|&column| (column as usize) < start);
            row.within(start..end)
                .values
                .iter()
                .zip(&slopes[first..])
                .map(|(&value, slope)| f64::from(value) * slope)
                .sum()
        };
        let (mut weights, mut outside, mut offset) = (Vec::new(), 0.0, 0);
        for block in &self.blocks {
            match block {
                FittedBlock::Columns(_) => outside += share(offset, offset + block.width()),
                FittedBlock::Features(vectoriser) => {
                    vectoriser.each_feature(text, |columns, places| {
                        let total: f64 =
                            places.iter().map(|(_, value)| f64::from(value.abs())).sum();
                        let share = share(offset + columns.start, offset + columns.end)
                            / total.max(f64::MIN_POSITIVE);
                        for (units, value) in places {
                            let each = share * f64::from(value.abs()) / units.len() as f64;
                            weights.extend(units.iter().map(|span| (span.clone(), each)));
                        }
                    })?
                }
            }
            offset += block.width();
        }
        Ok(Evidence::merged(
            text.by_token(weights).into_iter().chain([Evidence::new(0..0, outside)]),
        ))
    }
}

impl Model for FittedPipeline {
    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        Evidence::check_directions(directions, view, &self.labels)?;
        let mut all = Vec::new();
        Texts::in_batches(view, context, |batch, texts| {
            let (matrix, directions) =
                (side_by_side(&self.blocks, batch, context)?, &directions[all.len()..]);
            let explain = |(row, text): (usize, &&Text)| {
                self.evidence_in(text, &matrix.select(&[row]), &directions[row])
            };
            all.extend(texts.par_iter().enumerate().map(explain).collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
        Ok(all)
    }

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
        for (row, is_blank) in
            Texts::map(view, context, |text| Ok(text.is_blank()))?.into_iter().enumerate()
        {
            if is_blank && reads_text_only {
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
