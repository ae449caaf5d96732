use nli_core::{Context, Error, Matrix, MatrixBuilder, Part, Registry, Result, Spec, View};

use crate::columns::{self, FittedColumns};
use crate::{Columns, Features, Vectoriser};

/// Adds one block's entries to the current row. It takes the row, the block's first column and a
/// buffer to work in.
pub(crate) type RowWriter<'a> =
    Box<dyn Fn(usize, u32, &mut Vec<(u32, f32)>, &mut MatrixBuilder) -> Result<()> + Sync + 'a>;

/// The blocks of these widths, side by side.
pub(crate) fn matrix_of(blocks: &[(usize, RowWriter<'_>)], height: usize) -> Result<Matrix> {
    let width: usize = blocks.iter().map(|(width, _)| width).sum();
    if u32::try_from(width).is_err() {
        return Err(Error::data("there are over 4 billion features; set min_df or max_terms"));
    }
    Matrix::build(height, width, |rows, builder| {
        let mut buffer = Vec::new();
        for row in rows {
            let mut offset = 0;
            for (width, write) in blocks {
                write(row, offset, &mut buffer, builder)?;
                offset += *width as u32;
            }
            builder.end_row();
        }
        Ok(())
    })
}

/// The rows of a view under these blocks.
pub(crate) fn side_by_side(
    blocks: &[FittedBlock],
    view: &View,
    context: &Context,
) -> Result<Matrix> {
    let writers = blocks.iter().map(|block| Ok((block.width(), block.writer(view, context)?)));
    matrix_of(&writers.collect::<Result<Vec<_>>>()?, view.len())
}

/// Some of the columns of a [`Pipeline`](crate::Pipeline): [`Features`] or [`Columns`].
#[derive(Clone, Debug)]
pub struct Block(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Features(Features),
    Columns(Columns),
}

impl From<Features> for Block {
    fn from(features: Features) -> Self {
        Self(Kind::Features(features))
    }
}

impl From<Columns> for Block {
    fn from(columns: Columns) -> Self {
        Self(Kind::Columns(columns))
    }
}

impl Block {
    pub(crate) fn from_spec(spec: &Spec, registry: &Registry) -> Result<Self> {
        match spec.kind() {
            columns::KIND => Columns::from_spec(spec).map(Self::from),
            _ => Features::from_spec(spec, registry).map(Self::from),
        }
    }

    pub(crate) fn spec(&self) -> Spec {
        match &self.0 {
            Kind::Features(features) => features.spec(),
            Kind::Columns(columns) => Spec::of(columns::KIND, columns),
        }
    }

    pub(crate) fn name(&self) -> String {
        match &self.0 {
            Kind::Features(features) => features.name(),
            Kind::Columns(columns) => columns.name(),
        }
    }

    pub(crate) fn features(&self) -> Option<&Features> {
        match &self.0 {
            Kind::Features(features) => Some(features),
            Kind::Columns(_) => None,
        }
    }

    pub(crate) fn fit(&self, view: &View, context: &Context) -> Result<FittedBlock> {
        match &self.0 {
            Kind::Features(features) => {
                Ok(FittedBlock::Features(features.fit(view, context)?.into()))
            }
            Kind::Columns(columns) => columns.fit(view).map(FittedBlock::Columns),
        }
    }
}

#[derive(Debug)]
pub(crate) enum FittedBlock {
    Features(Box<Vectoriser>),
    Columns(FittedColumns),
}

impl FittedBlock {
    pub fn width(&self) -> usize {
        match self {
            Self::Features(vectoriser) => vectoriser.width(),
            Self::Columns(columns) => columns.width(),
        }
    }

    pub fn writer<'a>(&'a self, view: &'a View, context: &Context) -> Result<RowWriter<'a>> {
        match self {
            Self::Features(vectoriser) => vectoriser.writer(view, context),
            Self::Columns(columns) => columns.writer(view),
        }
    }

    pub fn save(&self) -> Result<Part> {
        match self {
            Self::Features(vectoriser) => vectoriser.save(),
            Self::Columns(columns) => columns.save(),
        }
    }

    pub fn load(part: &Part, registry: &Registry) -> Result<Self> {
        match part.kind() {
            columns::KIND => FittedColumns::load(part).map(Self::Columns),
            _ => Ok(Self::Features(Vectoriser::load(part, registry)?.into())),
        }
    }
}
