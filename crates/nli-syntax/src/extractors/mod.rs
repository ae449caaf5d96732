//! Extractors that read annotation. No n-gram crosses the end of a sentence.

mod dependencies;
mod rules;
mod words;

use nli_core::Registry;

pub use self::dependencies::Dependencies;
pub use self::rules::Rules;
pub use self::words::{Lemmas, MixedTags, PosTags};

/// Makes an extractor of a struct with an `annotator` field and a `push` method. A last argument
/// names a method that learns more from the training rows.
macro_rules! extractor {
    ($type:ident, $kind:literal, $layer:ident, $separator:literal $(, $learn:ident)?) => {
        impl $type {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            /// Sets where the annotation comes from.
            pub fn annotator(mut self, source: impl Into<$crate::Source>) -> Self {
                self.annotator = source.into();
                self
            }

            pub(super) fn register(registry: &mut nli_core::Registry) {
                use std::sync::Arc;
                registry.add::<dyn nli_features::Extractor>($kind, |spec, _| Ok(Arc::new(spec.parse::<Self>()?)));
                registry.add_loader::<dyn nli_features::Extractor>($kind, 1, |part, _| {
                    Ok(Arc::new(part.spec().parse::<Self>()?.annotator($crate::Source::load(part)?)))
                });
            }
        }

        impl nli_features::Extractor for $type {
            fn spec(&self) -> nli_core::Spec {
                nli_core::Spec::of($kind, self)
            }

            fn fit(
                &self,
                view: &nli_core::View,
                context: &nli_core::Context,
            ) -> Result<Option<std::sync::Arc<dyn nli_features::Extractor>>> {
                let source = self.annotator.settle($crate::source::Layer::$layer, view, context)?;
                Ok(Some(std::sync::Arc::new(self.clone().annotator(source)$(.$learn(view, context)?)?)))
            }

            fn extract(&self, text: &Text, units: &mut Units) -> Result<()> {
                self.push(text, units)
            }

            fn separator(&self) -> &str {
                $separator
            }

            fn save(&self) -> Result<nli_core::Part> {
                self.annotator.save(self.spec().into())
            }
        }
    };
}
use extractor;

pub(crate) fn register(registry: &mut Registry) {
    Dependencies::register(registry);
    Lemmas::register(registry);
    MixedTags::register(registry);
    PosTags::register(registry);
    Rules::register(registry);
}
