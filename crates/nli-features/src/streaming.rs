//! How a pipeline is fitted on more text than the memory budget holds.
//!
//! Its rows are counted once and spilled to disk. Where the estimator would rather read them in passes,
//! n-grams are hashed and the rows are made again for each pass.

use nli_core::{Context, Estimator, Matrix, MatrixSpill, Result, RowSource, View, check_disk};
use nli_text::Texts;

use crate::block::{FittedBlock, side_by_side};
use crate::buckets::MOST_BITS;
use crate::{Block, Features};

/// The text from which the IDF of hashes is estimated.
pub(crate) const IDF_SAMPLE_BYTES: u64 = 256 << 20;
const ESTIMATE_BYTES: u64 = 1 << 20;
/// What the table of counts takes for each n-gram.
const BYTES_PER_TERM: u64 = 120;
const FEWEST_TERMS: usize = 1 << 20;
const FEWEST_BITS: u32 = 14;

/// How many n-grams a vocabulary may have, given what the estimator needs for each.
pub(crate) fn most_terms(bytes_per_column: u64, context: &Context) -> usize {
    ((context.memory() / 3 / (BYTES_PER_TERM + bytes_per_column)) as usize).max(FEWEST_TERMS)
}

/// The rows that `of` makes: at once if the context holds the view, and else in batches on disk.
pub(crate) fn matrix(
    width: usize,
    view: &View,
    context: &Context,
    of: impl Fn(&View) -> Result<Matrix>,
) -> Result<Matrix> {
    if context.holds(view) {
        return of(view);
    }
    let mut spill = MatrixSpill::new(width)?;
    Texts::in_batches(view, context, |batch, _| spill.push(&of(batch)?))?;
    spill.finish()
}

/// The room that the blocks of one pipeline have.
pub(crate) struct Room {
    pub in_passes: bool,
    terms: usize,
    bits: u32,
}

impl Room {
    /// Refuses, with an estimate, what would not fit in memory or on disk.
    pub fn find(
        name: &str,
        blocks: &[Block],
        estimator: &dyn Estimator,
        view: &View,
        context: &Context,
    ) -> Result<Self> {
        let (classes, features) =
            (view.targets()?.0.len(), Vec::from_iter(blocks.iter().filter_map(Block::features)));
        let (per_column, in_passes) =
            (estimator.bytes_per_column(classes), estimator.prefers_passes(view.len(), context));
        let sizes =
            features.iter().map(|features| features.each_size().count() as u64).sum::<u64>().max(1);
        let bits = (context.memory() / 2 / per_column.max(1) / sizes)
            .max(1)
            .ilog2()
            .clamp(FEWEST_BITS, MOST_BITS);
        let room = Self {
            in_passes,
            terms: most_terms(per_column, context) / features.len().max(1),
            bits,
        };

        let (mut columns, mut entries) = (0.0, 0.0);
        for features in features {
            let (width, filled) = room.estimate(features, view, context)?;
            (columns, entries) = (columns + width, entries + filled);
        }
        let (job, per_row) = (format!("{name} on {} texts", view.len()), 300 + 16 * classes as u64);
        context.check_memory(
            &job,
            columns as u64 * per_column + view.len() as u64 * per_row,
            "set max_terms, or use fewer texts with --prepare",
        )?;
        if !in_passes {
            check_disk(
                &job,
                8 * entries as u64,
                "set max_terms, count fewer sizes of n-grams, or use the default recipe",
            )?;
        }
        Ok(room)
    }

    /// The columns and entries of all rows, from a sample and from how its vocabulary grows.
    fn estimate(&self, features: &Features, view: &View, context: &Context) -> Result<(f64, f64)> {
        if self.in_passes && features.can_be_hashed() {
            return Ok(((features.each_size().count() << self.bits) as f64, 0.0));
        }
        let (sample, every) =
            (view.sample(ESTIMATE_BYTES.min(context.batch_bytes())), features.clone().min_df(1));
        let half = every
            .fit(&sample.select(&Vec::from_iter(0..sample.len().div_ceil(2))), context)?
            .width()
            .max(1);
        let (rows, times) = (
            every.fit(&sample, context)?.transform(&sample, context)?,
            view.len() as f64 / sample.len() as f64,
        );
        let columns = rows.width() as f64
            * times.powf((rows.width().max(half) as f64 / half as f64).log2().min(1.0));
        let most = features.settings.max_terms.unwrap_or(usize::MAX).min(self.terms);
        Ok((columns.min(most as f64), rows.entries() as f64 * times))
    }

    pub fn fit(&self, block: &Block, view: &View, context: &Context) -> Result<FittedBlock> {
        let vectoriser = match block.features() {
            None => return block.fit(view, context),
            Some(features) if self.in_passes && features.can_be_hashed() => {
                features.fit_hashed(self.bits, view, context)
            }
            Some(features) => features.fit_streamed(self.terms, view, context),
        };
        Ok(FittedBlock::Features(vectoriser?.into()))
    }
}

/// Rows that are made from their texts whenever they are read.
pub(crate) struct Remade<'a> {
    pub blocks: &'a [FittedBlock],
    pub view: &'a View,
    pub context: &'a Context,
}

impl RowSource for Remade<'_> {
    fn width(&self) -> usize {
        self.blocks.iter().map(FittedBlock::width).sum()
    }

    fn read(&self, rows: &[usize]) -> Result<Matrix> {
        side_by_side(self.blocks, &self.view.select(rows).detached(), self.context)
    }
}
