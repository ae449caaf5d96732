//! The sorting counter, the folds and the trie against a vectoriser made of strings and maps.

use std::collections::BTreeMap;

use nli_core::{Context, Corpus, Matrix, Part, Registry, Result, Spec};
use nli_features::{Extractor, Features, Norm, Units, Vectoriser, Weighting};
use nli_text::Text;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each character is a unit, but `|` is a boundary. With `values`, `b` counts as 0.5.
#[derive(Debug)]
struct Letters {
    values: bool,
}

impl Extractor for Letters {
    fn spec(&self) -> Spec {
        Spec::new(if self.values { "valued" } else { "letters" })
    }

    fn extract(&self, text: &Text, units: &mut Units) -> Result<()> {
        for (at, character) in text.as_str().char_indices() {
            match character {
                '|' => units.boundary(),
                'b' if self.values => units.push_value("b", 0.5, at..at + 1),
                _ => units.push_char(character, at..at + character.len_utf8()),
            }
        }
        Ok(())
    }

    fn separator(&self) -> &str {
        ""
    }
}

type Counts = BTreeMap<(usize, String), f64>;

fn count(text: &str, sizes: (usize, usize), values: bool) -> Counts {
    let mut counts = Counts::new();
    for piece in text.split('|').map(|piece| piece.chars().collect::<Vec<_>>()) {
        for gram in (sizes.0..=sizes.1).flat_map(|size| piece.windows(size)) {
            let halves = gram.iter().filter(|&&c| values && c == 'b').count();
            *counts.entry((gram.len(), gram.iter().collect())).or_default() +=
                0.5f64.powi(halves as i32);
        }
    }
    counts
}

fn weightings() -> impl Strategy<Value = Weighting> {
    use Weighting::{Count, Presence, Relative, Sublinear};
    prop::sample::select(vec![Count, Presence, Relative, Sublinear])
}

fn texts() -> impl Strategy<Value = Vec<String>> {
    // Mostly one letter, so that long n-grams repeat; many others, so that keys need refining.
    let letter = prop_oneof![12 => Just('a'), 4 => Just('b'), 1 => Just('|'), 2 => prop::char::range('а', 'я')];
    let text = prop::collection::vec(letter, 0..150).prop_map(String::from_iter);
    prop::collection::vec(text, 3..8)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn rows_equal_the_naive_ones_from_the_cache_and_from_a_saved_vocabulary(
        texts in texts(),
        (least, more) in (1..4usize, 0..16usize),
        (min_df, cap) in (1..3usize, prop::option::of(1..30usize)),
        (weighting, values, each_size, repeated) in (weightings(), any::<bool>(), any::<bool>(), any::<bool>()),
    ) {
        let sizes = (least, least + more);
        let mut train: Vec<usize> = (1..texts.len()).collect();
        train.extend(repeated.then_some(1));
        let counts: Vec<Counts> = texts.iter().map(|text| count(text, sizes, values)).collect();
        let mut usage: BTreeMap<_, (usize, f64)> = BTreeMap::new();
        for (term, amount) in train.iter().flat_map(|&row| &counts[row]) {
            let (spread, total) = usage.entry(term).or_default();
            (*spread, *total) = (*spread + 1, *total + amount);
        }
        let mut kept: Vec<_> = usage.into_iter().filter(|(_, (df, _))| *df >= min_df).collect();
        kept.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        kept.truncate(cap.unwrap_or(usize::MAX));
        kept.sort_by_key(|(term, _)| *term);
        let mut expected = Vec::new();
        for (text, counts) in texts.iter().zip(&counts) {
            let weigh = |(term, (df, _)): &(&(usize, String), (usize, f64))| {
                let idf = ((1 + train.len()) as f64 / (1 + df) as f64).ln() + 1.0;
                let weight = counts.get(term).map_or(0.0, |&n| match weighting {
                    Weighting::Presence => 1.0,
                    Weighting::Relative => n / text.chars().filter(|&c| c != '|').count() as f64,
                    Weighting::Sublinear if n > 1.0 => 1.0 + n.ln(),
                    _ => n,
                });
                (if each_size { term.0 } else { 0 }, weight * idf)
            };
            for part in kept.iter().map(weigh).collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
                let length = part.iter().map(|(_, x)| x * x).sum::<f64>().sqrt().max(1e-30);
                expected.extend(part.iter().map(|(_, x)| x / length));
            }
        }

        let norm = if each_size { Norm::EachSize } else { Norm::L2 };
        let features = Features::new(Letters { values }).n(sizes.0..=sizes.1).min_df(min_df);
        let features = features.weighting(weighting).norm(norm);
        let features = cap.into_iter().fold(features, Features::max_terms);
        let (view, context) = (Corpus::new(texts).view(), Context::new());
        let vectoriser = features.fit(&view.select(&train), &context).unwrap();
        prop_assert!(vectoriser.names().iter().eq(kept.iter().map(|(term, _)| &term.1)));
        let matrix = vectoriser.transform(&view, &context).unwrap();
        let found = matrix.to_dense();
        prop_assert_eq!(found.len(), expected.len());
        prop_assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5));
        prop_assert_eq!(reloaded(&vectoriser).transform(&view, &context).unwrap(), matrix);
    }
}

fn reloaded(vectoriser: &Vectoriser) -> Vectoriser {
    let mut registry = Registry::new();
    for (kind, values) in [("letters", false), ("valued", true)] {
        registry
            .add::<dyn Extractor>(kind, move |_, _| Ok(std::sync::Arc::new(Letters { values })));
    }
    let bytes = vectoriser.save().unwrap().to_bytes().unwrap();
    Vectoriser::load(&Part::from_bytes(bytes).unwrap(), &registry).unwrap()
}

#[test]
fn rows_of_occurrences_multiply_to_the_intersection_kernel() {
    let (view, context) = (Corpus::new(["aaabc", "aabbb", "aaaaa"]).view(), Context::new());
    let features = Features::new(Letters { values: false }).weighting(Weighting::Occurrences);
    let fitted = features.idf(false).norm(Norm::None).fit(&view.select(&[0, 1]), &context).unwrap();
    assert_eq!(fitted.names(), ["a #1", "a #2", "a #3", "b #1", "b #2", "b #3", "c #1"]);
    let matrix: Matrix = reloaded(&fitted).transform(&view, &context).unwrap();
    let dense = matrix.to_dense();
    let product =
        |a: usize, b: usize| (0..7).map(|at| dense[a * 7 + at] * dense[b * 7 + at]).sum::<f64>();
    assert_eq!([product(0, 1), product(0, 2), product(1, 2)], [3.0, 3.0, 2.0]);
}
