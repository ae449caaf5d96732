//! Short texts joined into long ones, in such a way that folds by author still keep each writer on one side.

use std::collections::HashMap;

use indexmap::IndexMap;
use nli_core::{Corpus, Document, Result};
use nli_text::{Text, TokenKind};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Preparation, merged, naming_writers, writer};

/// Packs runs of texts into groups of at least `least` tokens. What is left joins the last group, if any.
fn packed(
    runs: impl IntoIterator<Item = Vec<usize>>,
    tokens: &[usize],
    least: usize,
) -> (Vec<Vec<usize>>, Vec<usize>) {
    let (mut full, mut open, mut held) = (Vec::new(), Vec::new(), 0);
    for run in runs {
        held += run.iter().map(|&text| tokens[text]).sum::<usize>();
        open.extend(run);
        if held >= least {
            full.push(std::mem::take(&mut open));
            held = 0;
        }
    }
    full.last_mut().into_iter().for_each(|last: &mut Vec<usize>| last.append(&mut open));
    (full, open)
}

/// Writers who share a text count as one author, named for one of them.
#[derive(Default)]
struct Circles<'a>(HashMap<&'a str, &'a str>);

impl<'a> Circles<'a> {
    fn head(&self, mut writer: &'a str) -> &'a str {
        while let Some(next) = self.0.get(writer) {
            writer = next;
        }
        writer
    }

    fn unite(&mut self, first: &'a str, second: &'a str) {
        let (first, second) = (self.head(first), self.head(second));
        if first != second {
            self.0.insert(second, first);
        }
    }
}

pub(super) fn join(
    corpus: &Corpus,
    least: usize,
    preparation: &Preparation,
    seed: u64,
    visit: &mut dyn FnMut(Document) -> Result<()>,
) -> Result<Vec<String>> {
    let (view, records, mut tokens) = (corpus.view(), corpus.records(), Vec::new());
    for batch in view.text_batches() {
        tokens.par_extend(batch?.par_iter().map(|text| {
            Text::new(text)
                .tokens()
                .iter()
                .filter(|token| token.kind() != TokenKind::LineBreak)
                .count()
        }));
    }
    let mut sides = IndexMap::<_, IndexMap<&str, Vec<usize>>>::new();
    for (text, record) in records.iter().enumerate() {
        sides
            .entry(preparation.side(record))
            .or_default()
            .entry(writer(record))
            .or_default()
            .push(text);
    }

    let (mut groups, mut random, mut left_out) = (Vec::new(), ChaCha8Rng::seed_from_u64(seed), 0);
    for authors in sides.into_values() {
        let mut too_few = Vec::new();
        for texts in authors.into_values() {
            let (own, rest) = packed(texts.into_iter().map(|text| vec![text]), &tokens, least);
            groups.extend(own);
            too_few.extend((!rest.is_empty()).then_some(rest));
        }
        too_few.shuffle(&mut random);
        let (shared, rest) = packed(too_few, &tokens, least);
        groups.extend(shared);
        left_out += rest.len();
    }

    let mut circles = Circles::default();
    for group in &groups {
        group
            .iter()
            .for_each(|&text| circles.unite(writer(&records[group[0]]), writer(&records[text])));
    }
    groups.sort_unstable();
    for group in &groups {
        let (first, text) = (
            &records[group[0]],
            Vec::from_iter(view.select(group).texts()?.iter().map(|text| text.trim())).join("\n\n"),
        );
        let id = if group.len() == 1 {
            first.id().to_owned()
        } else {
            format!("{}+{}", first.id(), group.len() - 1)
        };
        let parts = group.iter().map(|&text| &records[text]);
        let joined = naming_writers(merged(parts.clone(), text), parts);
        visit(joined.id(id).author(circles.head(writer(first))))?;
    }
    Ok(Vec::from_iter((left_out > 0).then(|| format!("{left_out} text(s) were left out, as their label and split have too few others to reach {least} tokens"))))
}
