//! Annotation as text.

pub mod conllu;
pub mod ptb;
