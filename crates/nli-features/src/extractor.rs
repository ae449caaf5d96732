use std::fmt::Debug;
use std::sync::Arc;

use nli_core::{Component, Context, Part, Result, Spec, View};
use nli_text::Text;

use crate::Units;

/// Reports the units of a text, such as its words or its tags. [`Features`](crate::Features)
/// count n-grams of them.
pub trait Extractor: Debug + Send + Sync {
    /// The kind and settings from which a registry builds this again.
    ///
    /// Extractors with equal specs share cached counts, so they must report the same units.
    fn spec(&self) -> Spec;

    /// Learns from the training rows, and from no others. `None` means that there is nothing to
    /// learn, so this extractor is used as it is.
    fn fit(&self, view: &View, context: &Context) -> Result<Option<Arc<dyn Extractor>>> {
        let _ = (view, context);
        Ok(None)
    }

    /// Pushes the units of a text, in order.
    fn extract(&self, text: &Text, units: &mut Units) -> Result<()>;

    /// What stands between units in the name of an n-gram.
    fn separator(&self) -> &str {
        " "
    }

    /// All that the units depend on. By default that is the spec.
    fn save(&self) -> Result<Part> {
        Ok(self.spec().into())
    }
}

impl Component for dyn Extractor {
    const ROLE: &'static str = "extractor";
}

/// An extractor, or one that is already shared.
pub trait IntoExtractor {
    /// Shares it.
    fn into_extractor(self) -> Arc<dyn Extractor>;
}

impl<E: Extractor + 'static> IntoExtractor for E {
    fn into_extractor(self) -> Arc<dyn Extractor> {
        Arc::new(self)
    }
}

impl IntoExtractor for Arc<dyn Extractor> {
    fn into_extractor(self) -> Arc<dyn Extractor> {
        self
    }
}
