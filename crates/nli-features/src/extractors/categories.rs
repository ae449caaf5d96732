use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use nli_core::{Context, Error, Result, Spec, View};
use nli_text::{Text, Token};
use serde::{Deserialize, Serialize};

use crate::{Extractor, Units};

/// The categories of the words in a list of one's own, such as emotions. Case does not matter.
///
/// An entry may have several tokens (`don't`, `of course`), and one that ends in `*` matches any
/// rest of its last word. The longest match wins, and gives a unit for each of its categories.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct Categories {
    categories: BTreeMap<String, BTreeSet<String>>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    /// By the entry's tokens in lower case, with spaces between them.
    entries: HashMap<String, BTreeSet<String>>,
    most_tokens: usize,
    longest_stem: usize,
}

fn key(text: &Text, tokens: &[Token]) -> String {
    Vec::from_iter(tokens.iter().map(|token| &text.as_str()[token.span()]))
        .join(" ")
        .to_lowercase()
        .replace('’', "'")
}

impl Index {
    fn new(categories: &BTreeMap<String, BTreeSet<String>>) -> Self {
        let mut index = Self::default();
        for (category, entry) in categories
            .iter()
            .flat_map(|(category, entries)| entries.iter().map(move |entry| (category, entry)))
        {
            let (text, star) = (
                Text::new(entry.trim_end().trim_end_matches('*')),
                entry.trim_end().ends_with('*'),
            );
            let key = key(&text, text.tokens());
            index.most_tokens = index.most_tokens.max(text.tokens().len());
            index.longest_stem = index.longest_stem.max(if star { key.len() } else { 0 });
            index
                .entries
                .entry(if star { key + "*" } else { key })
                .or_default()
                .insert(category.clone());
        }
        index
    }

    fn find(&self, mut key: String) -> Option<&BTreeSet<String>> {
        let last_word = key.rfind(' ').map_or(0, |space| space + 1);
        self.entries.get(&key).or_else(|| {
            key.truncate(key.floor_char_boundary(self.longest_stem));
            while key.len() > last_word {
                if let Some(categories) = self.entries.get(&format!("{key}*")) {
                    return Some(categories);
                }
                key.pop();
            }
            None
        })
    }
}

impl Categories {
    /// No categories yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds entries to a category.
    pub fn category(
        mut self,
        name: impl Into<String>,
        entries: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.categories.entry(name.into()).or_default().extend(entries.into_iter().map(Into::into));
        Self { index: OnceLock::new(), ..self }
    }
}

impl Extractor for Categories {
    fn spec(&self) -> Spec {
        Spec::of("category", self)
    }

    fn fit(&self, _: &View, _: &Context) -> Result<Option<Arc<dyn Extractor>>> {
        match self.categories.is_empty() {
            true => Err(Error::setting(
                "categories",
                "list some, such as { joy = [\"glad\", \"happ*\"] }, or name a file",
            )),
            false => Ok(None),
        }
    }

    fn extract(&self, text: &Text, units: &mut Units) -> Result<()> {
        let (index, mut tokens) =
            (self.index.get_or_init(|| Index::new(&self.categories)), text.tokens());
        while let Some(first) = tokens.first() {
            let mut counts = (1..=index.most_tokens.min(tokens.len())).rev();
            let found =
                counts.find_map(|count| Some((count, index.find(key(text, &tokens[..count]))?)));
            if let Some((count, categories)) = found {
                categories.iter().for_each(|category| {
                    units.push(category, first.span().start..tokens[count - 1].span().end)
                });
            }
            tokens = &tokens[found.map_or(1, |(count, _)| count)..];
        }
        Ok(())
    }
}
