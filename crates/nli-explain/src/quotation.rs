use std::ops::Range;

use nli_core::Record;
use nli_text::Text;
use serde::Serialize;

/// The most bytes on each side of a match, where its sentence is longer.
const REACH: usize = 90;
const LONGEST_MATCH: usize = 400;

/// A match in its sentence, with every run of white space as one space.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Quotation {
    /// The document's id.
    pub id: String,
    /// What comes before the match.
    pub before: String,
    /// The match.
    #[serde(rename = "match")]
    pub matched: String,
    /// What comes after it.
    pub after: String,
}

fn spaced(text: &str) -> String {
    let mut result = String::new();
    for character in text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }) {
        result.extend((character != ' ' || !result.ends_with(' ')).then_some(character));
    }
    result
}

impl Quotation {
    pub(crate) fn new(record: &Record, text: &Text, span: Range<usize>) -> Self {
        let (all, sentences) = (text.as_str(), text.sentences());
        let start = sentences
            .iter()
            .rfind(|sentence| sentence.start <= span.start)
            .map_or(0, |sentence| sentence.start);
        let end = sentences
            .iter()
            .find(|sentence| sentence.end >= span.end)
            .map_or(all.len(), |sentence| sentence.end);
        let (before, matched, after) =
            (&all[start..span.start], &all[span.clone()], &all[span.end..end]);
        let (tail, head) = (
            &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..],
            &after[..after.floor_char_boundary(REACH)],
        );
        let before = if tail == before {
            before.into()
        } else {
            format!("… {}", tail.split_once(' ').map_or(tail, |(_, words)| words))
        };
        let after = if head == after {
            after.into()
        } else {
            format!("{} …", head.rsplit_once(' ').map_or(head, |(words, _)| words))
        };
        let matched = if matched.len() > LONGEST_MATCH {
            format!("{} …", &matched[..matched.floor_char_boundary(LONGEST_MATCH)])
        } else {
            matched.into()
        };
        Self {
            id: record.id().into(),
            before: spaced(&before),
            matched: spaced(&matched),
            after: spaced(&after),
        }
    }

    /// The whole of it.
    pub fn sentence(&self) -> String {
        [&*self.before, &self.matched, &self.after].concat()
    }
}
