//! Training on generated corpora up to the size of Reddit-L2.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::generate::Shape;
use crate::measure::Run;
use crate::pages::table;

const TESTED: u64 = 9200;
const WORD_SVM: &str =
    "learner = { kind = 'pipeline', features = [{ kind = 'word' }], estimator = { kind = 'svm' } }";
const RUNS: [(u64, &[&str]); 3] = [
    (15_000, &["nb-word", "word-svm.toml", "lda-stack", "default"]),
    (150_000, &["nb-word", "word-svm.toml", "lda-stack", "default"]),
    (1_491_198, &["nb-word", "word-svm.toml", "default"]),
];

pub fn measure(shell: &Shell, nli: &Path) -> Result<String> {
    let (folder, mut rows) = (shell.create_temp_dir()?, Vec::new());
    let _inside = shell.push_dir(folder.path());
    shell.write_file("word-svm.toml", WORD_SVM)?;
    Shape::REDDIT.sized(TESTED, 1).write(&folder.path().join("test.jsonl"))?;
    let labels = |lines: String| {
        lines
            .lines()
            .map(|line| Ok(serde_json::from_str::<Value>(line)?["l1"].take()))
            .collect::<Result<Vec<_>>>()
    };
    let golds = labels(shell.read_file("test.jsonl")?)?;
    for (texts, recipes) in RUNS {
        Shape::REDDIT.sized(texts, 0).write(&folder.path().join("corpus.jsonl"))?;
        for recipe in recipes {
            let run = Run::of(cmd!(
                shell,
                "{nli} train corpus.jsonl --recipe {recipe} --out model.nli --json"
            ))?;
            let answers = labels(
                cmd!(shell, "{nli} identify model.nli test.jsonl --always-answer --json").read()?,
            )?;
            let accuracy =
                answers.iter().zip(&golds).filter(|(answer, gold)| answer == gold).count() as f64
                    / TESTED as f64;
            let megabytes = [
                run.megabytes,
                run.anonymous_megabytes,
                run.disk_megabytes,
                folder.path().join("model.nli").metadata()?.len() >> 20,
            ];
            let row = [
                vec![texts.to_string(), format!("`{recipe}`"), format!("{:.1}", run.seconds)],
                megabytes.map(|size| size.to_string()).into(),
                vec![format!("{accuracy:.3}")],
            ]
            .concat();
            eprintln!("{}", row.join(" | "));
            rows.push(row);
        }
    }
    Ok(table(
        &[
            "Texts",
            "Recipe",
            "Seconds",
            "Peak MB",
            "Not file-backed",
            "Disk MB",
            "Model MB",
            "Accuracy",
        ],
        &rows,
    ))
}
