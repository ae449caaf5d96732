//! BERT for real: on a tiny pretrained checkpoint from the hub, and on smaller random ones.

mod checkpoints;
mod reference;
mod training;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use nli::bert::{Embeddings, Precision, WordPieces};
use nli::chunk::Chunker;
use nli::core::conformance::check;
use nli::core::{Model, Scores};
use nli::prelude::*;
use nli::text::Text;
use serde_json::json;
use tempfile::TempDir;

use crate::{easy, evaluate, words};

const TINY: &str = "google/bert_uncased_L-2_H-128_A-2";

fn in_f32(checkpoint: impl AsRef<Path>) -> Encoder {
    Encoder::new(checkpoint.as_ref().to_str().unwrap()).precision(Precision::F32)
}

/// The sizes and the vocabulary of a network for the synthetic texts, and its encoder.
fn toy() -> (TempDir, Encoder) {
    let (folder, texts) = (tempfile::tempdir().unwrap(), easy(8, 1));
    let words = BTreeSet::from_iter(
        texts
            .iter()
            .flat_map(|document| document.text().split([' ', ',', '.', ';', '!']))
            .map(str::to_lowercase),
    );
    let vocabulary =
        format!("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n,\n!\n;{}", Vec::from_iter(words).join("\n"));
    let config = json!({
        "vocab_size": 80, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16,
        "max_position_embeddings": 128, "initializer_range": 0.1,
    });
    std::fs::write(folder.path().join("vocab.txt"), vocabulary).unwrap();
    std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    let encoder = in_f32(&folder).random_weights(true);
    (folder, encoder)
}

fn brisk() -> Schedule {
    Schedule::new().epochs(8).learning_rate(5e-3)
}

/// A classifier whose head is still as the seed made it.
fn untrained(encoder: Encoder) -> nli::Result<Arc<dyn Model>> {
    Bert::new(encoder)
        .schedule(Schedule::new().epochs(0))
        .fit(&Corpus::new(easy(2, 1)).view(), &Context::new())
}

fn scores(model: &dyn Model, texts: &[&str]) -> Scores {
    model.predict(&Corpus::new(texts.iter().copied()).view(), &Context::new()).unwrap()
}

#[test]
fn bert_and_its_embeddings_pass_the_conformance_suite() {
    let (_folder, encoder) = toy();
    check(&Bert::new(encoder.clone()).schedule(brisk()), &nli::registry()).unwrap();
    check(&Embeddings::new(encoder.max_length(40), Logistic::new()), &nli::registry()).unwrap();
}

#[test]
fn a_text_scores_the_same_alone_and_in_a_batch_and_all_of_it_counts() {
    let repeated = |count: usize| "people ".repeat(count);
    let (fits, spills, long) = (repeated(510), repeated(511), repeated(2000));
    let other_end = repeated(600) + &"garden ".repeat(1400);
    let texts = ["A short one.", &fits, &spills, &long, &other_end];
    for precision in [Precision::F32, Precision::Auto] {
        let model = untrained(Encoder::new(TINY).precision(precision)).unwrap();
        let together = scores(&*model, &texts);
        assert!((0..3).all(|row| scores(&*model, &texts[row..=row]).row(0) == together.row(row)));
        assert_eq!([1, 2, 3].map(|row| together.pieces(row).count()), [1, 2, 4]);
        assert_ne!(together.row(3), together.row(4));
    }
    let cut = scores(&*untrained(in_f32(TINY).truncate(true)).unwrap(), &texts);
    assert!((2..5).all(|row| cut.row(row) == cut.row(1)));
}

#[test]
fn word_piece_chunks_are_berts_own_windows() {
    let chunker = WordPieces::new(Encoder::new(TINY).max_length(20).overlap(8));
    let text = Text::new(&"Ünbelievably, the naïve 語 mispeling wasn't seen. ".repeat(9));
    let (spans, windows) = (chunker.spans(&text).unwrap(), chunker.ids(&text).unwrap());
    assert_eq!((spans[0].start, spans[spans.len() - 1].end), (0, text.as_str().len()));
    assert!(spans.array_windows().all(|[first, second]| second.start < first.end));
    for (span, ids) in spans.into_iter().zip(windows) {
        assert_eq!(chunker.ids(&Text::new(&text.as_str()[span])).unwrap(), [ids]);
    }
}

#[test]
fn bert_joins_a_stack_by_folds_by_a_slice_or_in_sample() {
    let ((folder, encoder), corpus) = (toy(), Corpus::new(easy(16, 1)));
    let stack = || {
        Stack::new(Logistic::new())
            .member(words())
            .member(Bert::new(encoder.clone()).schedule(brisk()))
            .logits_of("bert")
    };
    for (stack, fits) in
        [(stack().folds(2), 3), (stack().slice(0.25), 1), (stack().in_sample(true), 1)]
    {
        let context = Context::new();
        let report = Evaluator::new(Protocol::folds(4).only_fold("0"))
            .run(&stack, &corpus, &context)
            .unwrap()
            .report;
        assert_eq!(
            (nli::bert::TrainingLog::all(&context).len(), report.members[1].name.as_str()),
            (fits, "bert")
        );
        assert!(report.accuracy > 0.7, "{}", report.accuracy);
    }
    let chunked =
        Chunked::new(WordPieces::new(encoder.clone().max_length(40)), stack().in_sample(true));
    assert!(evaluate(&chunked, &corpus, Protocol::folds(2)).report.by_piece.unwrap().pieces >= 96);
    let trained = Identifier::train(&Recipe::new(chunked), &corpus, &Context::new()).unwrap();
    drop(folder);
    let (loaded, text) = (
        Identifier::from_bytes(trained.to_bytes().unwrap(), &nli::registry()).unwrap(),
        &easy(1, 5)[0],
    );
    assert_eq!(loaded.identify(text.text()).unwrap(), trained.identify(text.text()).unwrap());
}

/// A small model with all that this crate saves.
pub fn toy_of_every_kind() -> Identifier {
    let (folder, encoder) = toy();
    let pieces = WordPieces::new(in_f32(&folder).random_weights(true).max_length(12));
    let members = Vote::mean_probability()
        .member(Bert::new(encoder.clone()).schedule(brisk()))
        .member(Embeddings::new(encoder, Logistic::new()));
    Identifier::train(
        &Recipe::new(members.member(Chunked::new(pieces, words()))),
        &Corpus::new(easy(8, 1)),
        &Context::new(),
    )
    .unwrap()
}

#[test]
fn integrated_gradients_add_up_and_attention_sums_to_one() {
    let ((_folder, encoder), context) = (toy(), Context::new());
    let model = Bert::new(encoder)
        .schedule(brisk())
        .fit(&Corpus::new(easy(16, 1)).view(), &context)
        .unwrap();
    let (text, blank) = ("\u{feff}The people because  my friend always", ["[PAD]"; 6].join(" "));
    let (evidence, logits) = (
        model.evidence(&Corpus::new([text]).view(), "b", &context).unwrap().remove(0),
        scores(&*model, &[text, &blank]),
    );
    let (total, change) =
        (evidence.iter().map(|one| one.weight).sum::<f64>(), logits.row(0)[1] - logits.row(1)[1]);
    assert!((total - change).abs() < 0.05 + 0.05 * change.abs(), "{total} {change}");
    assert_eq!(
        Vec::from_iter(evidence.iter().map(|one| &text[one.span.clone()])),
        ["The", "people", "because", "my", "friend", "always"]
    );

    let attention = nli::bert::AttentionReader::new(&*model, nli::bert::Device::Cpu)
        .unwrap()
        .read(text)
        .unwrap()
        .remove(0);
    assert_eq!(
        (
            attention.layers(),
            attention.heads(),
            attention.spans().len(),
            &text[attention.spans()[3].clone()]
        ),
        (1, 2, 8, "because")
    );
    assert!(
        (attention.of(0, 1, 7).unwrap().iter().sum::<f32>() - 1.0).abs() < 1e-5
            && attention.of(0, 2, 0).is_none()
    );
}
