//! The recipes that ship with the library.

use nli_core::{Error, Result};

macro_rules! recipes {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../recipes/", $name, ".toml")))),*]
    };
}

const RECIPES: &[(&str, &str)] = recipes!(
    "default" "thorough" "nb-word" "svm-word" "svm-char" "string-kernel" "lda-stack" "paper-stack" "paper-bagging"
    "non-lexical" "bert" "bert-stack"
);

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|(name, _)| *name)
}

pub(crate) fn source(name: &str) -> Result<&'static str> {
    RECIPES.iter().find(|(own, _)| *own == name).map(|(_, source)| *source).ok_or_else(|| {
        let known = Vec::from_iter(names()).join(", ");
        Error::setting(
            "",
            format!("no recipe is called {name:?}; give a TOML file or one of {known}"),
        )
    })
}
