//! Each stage of the English annotator, on one core.

mod common;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use nli::syntax::{Annotator, Sentence};
use nli::text::Text;

fn stages(criterion: &mut Criterion) {
    let (view, english) = (common::corpus().view(), Annotator::english());
    let texts = Vec::from_iter(view.text_batches().flat_map(Result::unwrap));
    let tokenise = || {
        Vec::from_iter(texts.iter().flat_map(|text| english.tokenise(&Text::new(text)).unwrap()))
    };
    let tag = |all: Vec<Sentence>| {
        Vec::from_iter(all.into_iter().map(|sentence| english.tag(sentence).unwrap()))
    };
    let parse = |all: Vec<Sentence>| {
        Vec::from_iter(all.into_iter().map(|sentence| english.parse(sentence).unwrap()))
    };
    let (bare, tagged) = (tokenise(), tag(tokenise()));

    let mut group = criterion.benchmark_group("syntax");
    group.sample_size(10).throughput(Throughput::Elements(
        bare.iter().map(|sentence| sentence.words().len() as u64).sum(),
    ));
    group.bench_function("tokenise/words", |bencher| bencher.iter(tokenise));
    group.bench_function("tag and lemmatise/words", |bencher| {
        bencher.iter_batched(|| bare.clone(), tag, BatchSize::LargeInput)
    });
    // With no sentence ends, a word should take as long whatever the length.
    for length in [50, 500, 5000] {
        let run_on = tag(vec![Sentence::new(
            bare.iter().flat_map(Sentence::words).cycle().take(length).map(|word| word.form()),
        )]);
        group.throughput(Throughput::Elements(length as u64));
        group.bench_function(format!("parse one sentence of {length}/words"), |bencher| {
            bencher.iter(|| parse(run_on.clone()))
        });
    }
    group.throughput(Throughput::Elements(bare.len() as u64));
    group.bench_function("parse/sentences", |bencher| {
        bencher.iter_batched(|| tagged.clone(), parse, BatchSize::LargeInput)
    });
}

criterion_group!(benches, stages);
criterion_main!(benches);
