//! Removes the accidents of saving, which often follow the label and must not become evidence.

use std::iter::once;
use std::ops::Range;

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// A stretch of the normalised text that differs from its source.
#[derive(Clone, Debug)]
struct Edit {
    normalised: Range<usize>,
    source: Range<usize>,
}

/// Maps byte offsets in a normalised text to those in its source.
#[derive(Clone, Debug, Default)]
pub(crate) struct OffsetMap {
    trimmed: usize,
    edits: Vec<Edit>,
}

impl OffsetMap {
    pub fn source_span(&self, span: Range<usize>) -> Range<usize> {
        let start = self.source_offset(span.start, |edit| edit.source.start);
        start..self.source_offset(span.end, |edit| edit.source.end).max(start)
    }

    fn source_offset(&self, offset: usize, inside: impl Fn(&Edit) -> usize) -> usize {
        let before = self.edits.partition_point(|edit| edit.normalised.start < offset);
        let untrimmed = match self.edits[..before].last() {
            None => offset,
            Some(edit) if offset < edit.normalised.end => inside(edit),
            Some(edit) => edit.source.end + (offset - edit.normalised.end),
        };
        self.trimmed + untrimmed
    }
}

pub(crate) fn normalise(source: &str) -> (String, OffsetMap) {
    let is_padding = |c: char| c.is_whitespace() || is_invisible(c);
    let trimmed = source.len() - source.trim_start_matches(is_padding).len();
    let source = source.trim_matches(is_padding);
    let mut map = OffsetMap { trimmed, edits: Vec::new() };
    if source.is_ascii() && !source.contains('\r') {
        return (source.to_owned(), map);
    }

    let mut text = String::with_capacity(source.len());
    for cluster in clusters(source) {
        let (given, start) = (&source[cluster.clone()], text.len());
        if given.len() == 1 && given != "\r" {
            text.push_str(given);
            continue;
        }
        let single_line_end = given.strip_prefix('\r').filter(|rest| rest.starts_with('\n'));
        let visible = single_line_end.unwrap_or(given).chars().filter(|&c| !is_invisible(c));
        text.extend(visible.map(plain).nfc());
        if text[start..] != *given {
            map.edits.push(Edit { normalised: start..text.len(), source: cluster });
        }
    }
    (text, map)
}

/// Stretches that normalise independently of each other.
fn clusters(text: &str) -> impl Iterator<Item = Range<usize>> {
    let starts = text.char_indices().skip(1).filter(|&(at, c)| match c {
        '\n' => !text[..at].ends_with('\r'),
        _ if c.is_ascii() => true,
        _ if is_invisible(c) => false,
        _ => canonical_combining_class(c) == 0 && is_nfc_quick(once(c)) == IsNormalized::Yes,
    });
    let ends = starts.map(|(at, _)| at).chain(once(text.len()));
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// The byte-order mark, zero-width space, word joiner and soft hyphen. The zero-width joiner and
/// non-joiner stay, because some scripts spell with them.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{feff}' | '\u{200b}' | '\u{2060}' | '\u{ad}')
}

fn plain(c: char) -> char {
    match c {
        '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ' ',
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const AWKWARD: &str =
        "[ae .\r\n\u{a0}\u{301}\u{323}\u{ad}\u{feff}é\u{212b}\u{1100}\u{1161}語]{0,24}";

    fn naive(source: &str) -> String {
        let lines = source.replace("\r\n", "\n");
        let text: String = lines.chars().filter(|&c| !is_invisible(c)).map(plain).nfc().collect();
        text.trim().to_owned()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default()
        })]

        #[test]
        fn agrees_with_normalising_the_whole_text(source in AWKWARD) {
            prop_assert_eq!(normalise(&source).0, naive(&source));
        }

        #[test]
        fn every_character_maps_to_the_bytes_it_came_from(source in AWKWARD) {
            let (text, map) = normalise(&source);
            for (at, c) in text.char_indices() {
                let given = &source[map.source_span(at..at + c.len_utf8())];
                let padded = naive(&format!("|{given}|"));
                prop_assert!(padded.contains(c), "{c:?} from {given:?}");
            }
        }
    }
}
