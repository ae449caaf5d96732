use std::ops::Range;
use std::sync::Arc;

use nli_core::{
    Context, Error, Evidence, IntoLearner, Labels, Learner, Model, Part, Registry, Result, Scores,
    Spec, Unit, View, predict_in_batches, rows_by_group,
};
use nli_text::{Text, Texts};
use serde::Deserialize;

use crate::combine::named;
use crate::{Chunker, Combine};

const KIND: &str = "chunked";

/// How texts are cut and put together again.
#[derive(Clone, Debug)]
struct Cutting {
    chunker: Arc<dyn Chunker>,
    combine: Combine,
    by_author: bool,
}

impl Cutting {
    /// The pieces of a view's rows, and those that each row has. All views of one base share theirs.
    fn pieces(&self, view: &View, context: &Context) -> Result<(View, Vec<Vec<usize>>)> {
        let spans = |text: &Text| -> Result<Vec<Range<usize>>> {
            let mut spans = self.chunker.spans(text)?;
            // A text with nothing in it still has a row of its own.
            spans.extend(spans.is_empty().then_some(0..text.as_str().len()));
            Ok(spans.into_iter().map(|span| text.source_span(span)).collect())
        };
        let (all, owned) =
            &*context.cached(view, &format!("{KIND} {}", self.chunker.spec()), || {
                let spans = Texts::map(&view.base(), context, spans)?;
                let owned = runs(spans.iter().map(Vec::len));
                let placed = spans
                    .into_iter()
                    .enumerate()
                    .flat_map(|(row, own)| own.into_iter().map(move |span| (row, span)));
                Ok((view.base().spans(placed)?, owned))
            })?;
        let owned = view.positions().iter().map(|&position| owned[position].clone());
        let parts =
            runs(owned.clone().map(|own| own.len())).into_iter().map(Vec::from_iter).collect();
        Ok((all.select(&Vec::from_iter(owned.flatten())), parts))
    }

    fn join(
        &self,
        view: &View,
        scores: &Scores,
        mut parts: Vec<Vec<usize>>,
        seed: u64,
    ) -> Result<Scores> {
        let own = named(scores, &parts);
        for rows in rows_by_group(&view.groups()).into_iter().filter(|_| self.by_author) {
            let all = Vec::from_iter(rows.iter().flat_map(|&row| parts[row].clone()));
            rows.into_iter().for_each(|row| parts[row] = all.clone());
        }
        self.combine.apply(view, scores, &parts, seed)?.with_pieces(own)
    }
}

/// Ranges of these lengths, one after another from 0.
fn runs(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}

/// Any learner, trained on the pieces of texts. A text's score is made of those of its pieces.
///
/// Texts are cut only after they are split into folds, and pieces keep their author, so no split
/// parts the pieces of one text.
#[derive(Clone, Debug)]
#[must_use]
pub struct Chunked {
    learner: Arc<dyn Learner>,
    cutting: Cutting,
}

impl Chunked {
    /// This learner on this chunker's pieces, with their logits summed for each text.
    pub fn new(chunker: impl Chunker + 'static, learner: impl IntoLearner) -> Self {
        let cutting =
            Cutting { chunker: Arc::new(chunker), combine: Combine::default(), by_author: false };
        Self { learner: learner.into_learner(), cutting }
    }

    /// Sets how the scores of pieces become one.
    pub fn combine(mut self, combine: Combine) -> Self {
        self.cutting.combine = combine;
        self
    }

    /// Gives each text the score of all its author's pieces. It then depends on the other rows.
    pub fn by_author(mut self, by_author: bool) -> Self {
        self.cutting.by_author = by_author;
        self
    }

    fn model(&self, model: Arc<dyn Model>, context: &Context) -> Arc<dyn Model> {
        Arc::new(ChunkedModel { model, cutting: self.cutting.clone(), seed: context.seed() })
    }
}

impl Learner for Chunked {
    fn spec(&self) -> Spec {
        let Cutting { chunker, combine, by_author } = &self.cutting;
        let spec =
            Spec::new(KIND).with("learner", self.learner.spec()).with("chunker", chunker.spec());
        spec.with("combine", combine).with("by_author", by_author)
    }

    fn name(&self) -> String {
        format!("{KIND} {}", self.learner.name())
    }

    fn fit(&self, view: &View, context: &Context) -> Result<Arc<dyn Model>> {
        Ok(self.model(self.learner.fit(&self.cutting.pieces(view, context)?.0, context)?, context))
    }

    fn fit_held_out(
        &self,
        view: &View,
        folds: usize,
        context: &Context,
    ) -> Result<(Arc<dyn Model>, Scores)> {
        let (pieces, parts) = self.cutting.pieces(view, context)?;
        let (model, scores) = self.learner.fit_held_out(&pieces, folds, context)?;
        Ok((self.model(model, context), self.cutting.join(view, &scores, parts, context.seed())?))
    }

    fn units(
        &self,
        view: &View,
        held_out_folds: Option<usize>,
        context: &Context,
    ) -> Result<Vec<Unit>> {
        self.learner.units(&self.cutting.pieces(view, context)?.0, held_out_folds, context)
    }

    fn prepare(&self, view: &View, context: &Context) -> Result<()> {
        self.learner.prepare(&self.cutting.pieces(view, context)?.0, context)
    }
}

#[derive(Debug)]
struct ChunkedModel {
    model: Arc<dyn Model>,
    cutting: Cutting,
    seed: u64,
}

impl Model for ChunkedModel {
    fn labels(&self) -> &Labels {
        self.model.labels()
    }

    fn predict(&self, view: &View, context: &Context) -> Result<Scores> {
        let (pieces, parts) = self.cutting.pieces(view, context)?;
        self.cutting.join(
            view,
            &predict_in_batches(&*self.model, &pieces, context)?,
            parts,
            self.seed,
        )
    }

    fn attribute(
        &self,
        view: &View,
        directions: &[Vec<f64>],
        context: &Context,
    ) -> Result<Vec<Vec<Evidence>>> {
        Evidence::check_directions(directions, view, self.labels())?;
        let (pieces, parts) = self.cutting.pieces(view, context)?;
        let each = Vec::from_iter(
            parts
                .iter()
                .zip(directions)
                .flat_map(|(own, direction)| vec![direction.clone(); own.len()]),
        );
        let start = |row: &nli_core::Row| row.span.as_ref().map_or(0, |span| span.start);
        let mut found =
            self.model.attribute(&pieces, &each, context)?.into_iter().zip(pieces.rows());
        let joined = view.rows().zip(&parts).map(|(row, own)| {
            Evidence::merged(found.by_ref().take(own.len()).flat_map(|(evidence, piece)| {
                let shift = start(piece) - start(row);
                evidence.into_iter().map(move |one| {
                    Evidence::new(one.span.start + shift..one.span.end + shift, one.weight)
                })
            }))
        });
        Ok(joined.collect())
    }

    fn save(&self) -> Result<Part> {
        let Cutting { chunker, combine, by_author } = &self.cutting;
        let part = Part::new(KIND, 1)
            .with("combine", combine)?
            .with("by_author", by_author)?
            .with("seed", &self.seed)?;
        let part = part.with("text_version", &nli_text::VERSION)?;
        Ok(part.with_child("chunker", chunker.save()?).with_child("model", self.model.save()?))
    }
}

pub(crate) fn register(registry: &mut Registry) {
    #[derive(Deserialize)]
    struct Table {
        learner: Spec,
        chunker: Spec,
        #[serde(default)]
        combine: Combine,
        #[serde(default)]
        by_author: bool,
    }
    registry.add::<dyn Learner>(KIND, |spec, registry| {
        let Table { learner, chunker, combine, by_author } = spec.parse()?;
        let chunker = registry.build(&chunker).map_err(|error: Error| error.under("chunker"))?;
        let learner = registry.build(&learner).map_err(|error| error.under("learner"))?;
        Ok(Arc::new(Chunked { learner, cutting: Cutting { chunker, combine, by_author } }))
    });
    registry.add_loader::<dyn Model>(KIND, 1, |part, registry| {
        nli_text::check_version(part)?;
        let chunker = registry.load(part.child("chunker")?)?;
        let cutting =
            Cutting { chunker, combine: part.get("combine")?, by_author: part.get("by_author")? };
        Ok(Arc::new(ChunkedModel {
            model: registry.load(part.child("model")?)?,
            cutting,
            seed: part.get("seed")?,
        }))
    });
}
