use std::collections::HashMap;

use nli_core::{Document, Record, Result};
use nli_text::{sentences, spaced_words};

use super::{Preparation, merged, writer};

type Visit<'a> = dyn FnMut(Document) -> Result<()> + 'a;

#[derive(Default)]
struct Open {
    /// Stands for all the texts that it has sentences of.
    record: Option<Record>,
    text: String,
    sentences: usize,
}

/// Collects each author's sentences, a line each, until they make a chunk.
pub(super) struct Chunks<'a> {
    size: usize,
    preparation: &'a Preparation,
    open: HashMap<(String, Vec<String>), Open>,
    made: HashMap<String, usize>,
}

impl<'a> Chunks<'a> {
    pub fn new(size: usize, preparation: &'a Preparation) -> Self {
        Self { size, preparation, open: HashMap::new(), made: HashMap::new() }
    }

    pub fn take(&mut self, document: Document, visit: &mut Visit<'_>) -> Result<()> {
        let (record, author) = (document.record(), writer(document.record()));
        let open = self.open.entry((author.to_owned(), self.preparation.side(record))).or_default();
        let mut is_counted = false;
        for line in document.text().split(['\n', '\r']) {
            for span in sentences(line, "en") {
                if !std::mem::replace(&mut is_counted, true) {
                    open.record = Some(
                        merged(open.record.iter().chain([record]), String::new()).into_parts().0,
                    );
                }
                open.text.extend([&line[span], "\n"]);
                open.sentences += 1;
                if open.sentences == self.size {
                    let (Open { record, text, .. }, number) =
                        (std::mem::take(open), self.made.entry(author.to_owned()).or_default());
                    (*number, is_counted) = (*number + 1, false);
                    visit(
                        Document::from_parts(record.unwrap_or_default(), text.trim_end())
                            .author(author)
                            .id(format!("{author}#{number}")),
                    )?;
                }
            }
        }
        Ok(())
    }

    /// A warning of the sentences that filled no chunk.
    pub fn remainder(&self) -> Option<String> {
        let (left, size) =
            (self.open.values().map(|open| open.sentences).sum::<usize>(), self.size);
        (left > 0).then(|| {
            format!(
                "{left} sentence(s) were left out, as they fill no chunk of {size} for their author"
            )
        })
    }
}

/// Whole lines, until the next would pass so many words.
pub(super) fn sub_chunks(document: &Document, words: usize, visit: &mut Visit<'_>) -> Result<()> {
    let (record, mut pieces, mut held) = (document.record(), Vec::<String>::new(), 0);
    for line in document.text().split(['\n', '\r']).filter(|line| !line.trim().is_empty()) {
        held += spaced_words(line);
        match pieces.last_mut().filter(|_| held <= words) {
            Some(piece) => piece.extend(["\n", line]),
            None => {
                pieces.push(line.to_owned());
                held = spaced_words(line);
            }
        }
    }
    (1..).zip(pieces).try_for_each(|(number, text): (u32, _)| {
        visit(merged([record], text).author(writer(record)).id(format!("{}#{number}", record.id())))
    })
}
