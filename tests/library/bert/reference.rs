//! Agreement with Transformers, in the Python that `NLI_TRANSFORMERS_PYTHON` names.

use std::io::Write;
use std::process::{Command, Stdio};

use nli::bert::{Optimiser, TrainingLog, WordPieces};
use nli::prelude::*;
use nli::text::Text;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{TINY, in_f32, scores};
use crate::{shared, variable};

fn transformers<T: DeserializeOwned>(requests: Value) -> Option<T> {
    let mut command = Command::new(variable("NLI_TRANSFORMERS_PYTHON", "Transformers")?);
    let mut child = command
        .arg("scripts/bert_reference.py")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(requests.to_string().as_bytes()).unwrap();
    Some(serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap())
}

fn texts(corpus: &Corpus) -> Vec<String> {
    corpus.view().text_batches().flat_map(Result::unwrap).map(String::from).collect()
}

#[track_caller]
fn assert_close(ours: &[f64], theirs: &Value, tolerance: f64) {
    let theirs: Vec<f64> = serde_json::from_value(theirs.clone()).unwrap();
    assert!(
        ours.len() == theirs.len()
            && ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < tolerance),
        "{ours:?}\n{theirs:?}"
    );
}

#[test]
fn token_ids_are_equal_cased_and_uncased() {
    let mut all = texts(&nli::corpus::read("samples/essays.csv").unwrap());
    all.push(format!(
        "İstanbul's naïve 日本語 ¿qué? “so” a\u{ad}b ǅ 😀 한국어 [MASK] {}",
        "x".repeat(101)
    ));
    if let Some(data) = shared("data") {
        for file in [
            "merlin-de.jsonl",
            "merlin-it.jsonl",
            "voice-en.jsonl",
            "cows-es.jsonl.gz",
            "timing-en.jsonl.gz",
        ] {
            all.extend(texts(&nli::corpus::read(data.join(file)).unwrap()));
        }
    }
    // Accents count the same however they are stored, so a cased vocabulary meets them composed.
    for (checkpoint, compose) in [(TINY, false), ("google-bert/bert-base-multilingual-cased", true)]
    {
        let Some([expected]) = transformers::<[Vec<Vec<i64>>; 1]>(
            json!([{ "job": "token_ids", "checkpoint": checkpoint, "texts": all, "compose": compose }]),
        ) else {
            return;
        };
        let chunker = WordPieces::new(checkpoint);
        let ids = |text: &str| {
            Vec::from_iter(
                chunker
                    .ids(&Text::new(text))
                    .unwrap()
                    .iter()
                    .flat_map(|window| &window[1..window.len() - 1])
                    .copied(),
            )
        };
        assert_eq!((ids(&all[0]), all.len()), (expected[0].clone(), expected.len()));
        let differing: Vec<usize> =
            (0..all.len()).into_par_iter().filter(|&at| ids(&all[at]) != expected[at]).collect();
        assert!(differing.is_empty(), "{checkpoint}: texts {differing:?}");
    }
}

#[test]
fn an_export_gives_the_same_logits_and_twenty_steps_the_same_losses() {
    let corpus =
        nli::corpus::read("samples/essays.csv").unwrap().filter(|record| record.id() <= "s012");
    let (view, texts, folders) = (corpus.view(), texts(&corpus), tempfile::tempdir().unwrap());
    let (start, end) = (folders.path().join("start"), folders.path().join("end"));
    let fit = |schedule: Schedule| {
        let context = Context::new();
        let schedule = schedule.learning_rate(3e-4).weight_decay(0.5).dropout(0.0).pass_tokens(400);
        (
            Bert::new(in_f32(TINY)).schedule(schedule).fit(&view, &context).unwrap(),
            TrainingLog::all(&context).remove(0).losses,
        )
    };
    let [(tuned, bert_adam), (_, adamw)] = [Optimiser::BertAdam, Optimiser::AdamW]
        .map(|optimiser| fit(Schedule::new().epochs(20).optimiser(optimiser)));
    nli::bert::export(&*fit(Schedule::new().epochs(0)).0, &start).unwrap();
    nli::bert::export(&*tuned, &end).unwrap();

    let labels = Vec::from_iter(corpus.records().iter().map(|record| record.l1()));
    let steps = |optimiser: &str| json!({ "job": "losses", "checkpoint": start, "texts": texts, "labels": labels, "steps": 20, "optimiser": optimiser, "learning_rate": 3e-4, "weight_decay": 0.5 });
    let Some(answers) = transformers::<Value>(
        json!([{ "job": "logits", "checkpoint": end, "texts": texts }, steps("bert-adam"), steps("adamw")]),
    ) else {
        return;
    };
    let ours = scores(&*tuned, &Vec::from_iter(texts.iter().map(String::as_str)));
    (0..texts.len()).for_each(|row| assert_close(ours.row(row), &answers[0][row], 1e-4));
    assert_close(&bert_adam, &answers[1], 1e-3);
    assert_close(&adamw, &answers[2], 1e-3);
    assert!(adamw[19] < adamw[0] - 0.2);
}
