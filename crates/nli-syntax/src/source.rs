use std::path::PathBuf;
use std::sync::Arc;

use nli_core::{Context, Error, Part, Result, View};
use nli_text::{Text, Texts};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Annotator, Sentence, Tree, supplied};

/// Where tags, lemmas and trees come from: a recipe's `annotator`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Source {
    /// `auto`: the corpus's own annotation if it has any, and else the English models.
    #[default]
    Auto,
    /// `english`: the built-in models.
    English,
    /// `supplied`: each document's `conllu` field, or the bracketed trees in its `trees` field.
    Supplied,
    /// Any other value: a file that [`Annotator::save`] wrote.
    File(PathBuf),
    /// An annotator in memory. A model keeps its weights, but a recipe cannot name it.
    Annotator(Annotator),
}

/// What a component reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    Tags,
    Lemmas,
    Trees,
    Dependencies,
}

impl Layer {
    /// The fields that can supply it.
    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Tags => &[supplied::WORDS, supplied::TREES],
            Self::Lemmas | Self::Dependencies => &[supplied::WORDS],
            Self::Trees => &[supplied::TREES],
        }
    }
}

impl From<Annotator> for Source {
    fn from(annotator: Annotator) -> Self {
        Self::Annotator(annotator)
    }
}

impl Source {
    /// [`Supplied`](Self::Supplied), or the annotator for these training rows with only the weights that are needed.
    pub(crate) fn settle(&self, layer: Layer, view: &View, context: &Context) -> Result<Self> {
        let texts = Texts::of(view, context)?;
        let is_annotated = |text: &Text| supplied::has_any(text, layer.fields());
        let is_supplied = || {
            layer == Layer::Dependencies
                || texts.iter().any(|text| !text.is_blank() && is_annotated(text))
        };
        let has_own = view
            .records()
            .any(|record| layer.fields().iter().any(|name| record.field(name).is_some()));
        if has_own
            && matches!(self, Self::Auto | Self::Supplied)
            && view.rows().any(|row| row.span.is_some())
        {
            return Err(Error::setting(
                "annotator",
                "supplied annotation is of whole texts, and cannot serve their chunks; do not chunk, or name another annotator, such as \"english\"",
            ));
        }
        let mut annotator = match self {
            Self::Auto if !is_supplied() => Annotator::english(),
            Self::Auto | Self::Supplied => {
                let bare = texts.iter().find(|text| !is_annotated(text));
                return bare.map_or(Ok(Self::Supplied), |text| {
                    Err(supplied::missing(text, layer.fields()[0]))
                });
            }
            Self::English => Annotator::english(),
            Self::File(path) => {
                (*context.cached(view, &format!("{path:?}"), || Annotator::load(path))?).clone()
            }
            Self::Annotator(annotator) => annotator.clone(),
        };
        match layer {
            Layer::Dependencies => {
                return Err(Error::setting(
                    "annotator",
                    "dependencies must be \"supplied\" as CoNLL-U",
                ));
            }
            Layer::Trees => _ = annotator.parser()?,
            Layer::Tags | Layer::Lemmas => annotator.parser = None,
        }
        annotator.check_language(&texts.to_vec(), context).map(|()| annotator.into())
    }

    /// `None` where the annotation is supplied.
    fn annotator(&self) -> Result<Option<Annotator>> {
        Ok(match self {
            Self::Supplied => None,
            Self::Auto | Self::English => Some(Annotator::english()),
            Self::File(path) => Some(Annotator::load(path)?),
            Self::Annotator(annotator) => Some(annotator.clone()),
        })
    }

    pub(crate) fn sentences(&self, text: &Text) -> Result<Arc<Vec<Sentence>>> {
        self.annotator()?
            .map_or_else(|| supplied::sentences(text), |annotator| annotator.sentences(text))
    }

    pub(crate) fn trees(&self, text: &Text) -> Result<Arc<Vec<Tree>>> {
        self.annotator()?.map_or_else(|| supplied::trees(text), |annotator| annotator.trees(text))
    }

    /// Adds the weights to the part of the component that uses them.
    pub(crate) fn save(&self, part: Part) -> Result<Part> {
        part.with_children("annotator", self.annotator()?.iter().map(Annotator::to_part))
    }

    pub(crate) fn load(part: &Part) -> Result<Self> {
        part.children("annotator")
            .next()
            .map_or(Ok(Self::Supplied), |saved| Annotator::from_part(saved).map(Self::from))
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::English => serializer.serialize_str("english"),
            Self::Supplied => serializer.serialize_str("supplied"),
            Self::File(path) => serializer.collect_str(&path.display()),
            Self::Annotator(annotator) => serializer.serialize_str(&annotator.fingerprint()),
        }
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(String::deserialize(deserializer)?.as_str().into())
    }
}

/// The source that a recipe would mean by this value.
impl From<&str> for Source {
    fn from(name: &str) -> Self {
        match name {
            "auto" => Self::Auto,
            "english" => Self::English,
            "supplied" => Self::Supplied,
            path => Self::File(path.into()),
        }
    }
}
