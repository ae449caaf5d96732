//! Further evaluations, comparisons, and runs that are killed.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::{Desk, easy};

#[test]
fn repeats_ablations_a_curve_and_a_content_check_come_with_the_report() {
    let desk = Desk::with(&easy(&["a", "b", "c"], 12));
    let member = |kind| {
        format!(
            "{{ kind = 'pipeline', features = [{{ kind = '{kind}' }}], estimator = {{ kind = 'svm' }} }}"
        )
    };
    desk.write("two.toml", format!("prepare = ['texts-per-label=10']\nlearner = {{ kind = 'stack', meta = {{ kind = 'lda' }}, members = [{}, {}] }}", member("word"), member("sentence-length")));
    let run = desk.run("evaluate corpus.jsonl --recipe two.toml --folds 3 --repeats 3 --ablate --learning-curve 0.5,1 --content-check --json");
    let report = run.says(0, &["texts-per-label=10 made 30 texts of 36"]).json();
    assert_eq!(
        (
            report["repeats"]["accuracy"]["runs"].as_array().unwrap().len(),
            &report["repeats"]["accuracy"]["runs"][0]
        ),
        (3, &report["accuracy"])
    );
    let without = |at: usize| report["ablations"][at]["accuracy"].as_f64().unwrap();
    assert!(
        report["ablations"][0]["without"] == "word:1" && without(0) < 0.7 && without(1) > 0.9,
        "{report}"
    );
    assert_eq!(
        (
            &report["learning_curve"][1]["accuracy"],
            &report["learning_curve"][1]["training_documents"]
        ),
        (&report["accuracy"], &json!(20))
    );
    assert!(
        report["learning_curve"][0]["training_documents"].as_u64() < Some(15)
            && report["content"]["names_masked"].as_f64() > Some(0.8)
    );
    assert!(
        desk.run("evaluate corpus.jsonl --recipe nb-word --folds 2 --grid word.max_terms=1,90")
            .out
            .contains("word.max_terms=90")
    );
}

#[test]
fn two_recipes_compare_as_their_predictions_do() {
    let desk = Desk::with(&easy(&["a", "b", "c"], 12));
    desk.write("poor.toml", "learner = { kind = 'pipeline', features = [{ kind = 'sentence-length' }], estimator = { kind = 'svm' } }");
    for (recipe, file) in [("nb-word", "one"), ("poor.toml", "two")] {
        desk.run(&format!(
            "evaluate corpus.jsonl --recipe {recipe} --folds 3 --predictions {file}.jsonl --json"
        ))
        .json();
    }
    let (files, recipes) = (
        desk.run("compare one.jsonl two.jsonl --json").json(),
        desk.run("compare corpus.jsonl nb-word poor.toml --folds 3 --json").json(),
    );
    assert!(
        files["accuracy"] == recipes["accuracy"]
            && files["mcnemar"]["p_value"].as_f64() < Some(0.01)
            && files["authors"] == 18
    );
    desk.run("compare corpus.jsonl nb-word poor.toml --folds 3 --set svm.c=9 --json").json();
    desk.run("compare corpus.jsonl nb-word poor.toml --set lda.c=9").says(1, &["no table"]);
    desk.run("compare one.jsonl corpus.jsonl").says(1, &["corpus.jsonl, line 1", "\"gold\""]);
}

#[test]
fn one_table_is_not_joined_to_two_corpora_with_the_same_ids() {
    let desk = Desk::with(&[]);
    desk.write("one.csv", "text,l1\na,x\nb,y");
    desk.write("two.csv", "text,l1\nc,x\nd,y");
    desk.write("rates.csv", "id,rate\n1,0.1\n2,0.2");
    desk.run("evaluate one.csv --test two.csv --join rates=rates.csv")
        .says(1, &["two.csv, line 2", "also that of one.csv"]);
}

#[test]
fn a_file_that_the_recipe_names_is_an_input() {
    let desk = Desk::with(&easy(&["a", "b"], 4));
    desk.write("moods.csv", "word,category\nglad,joy");
    desk.write("own.toml", "learner = { kind = 'pipeline', features = [{ kind = 'category', file = 'moods.csv' }], estimator = { kind = 'svm' } }");
    desk.run("train corpus.jsonl --recipe own.toml --out moods.csv").says(1, &["is an input"]);
}

#[test]
fn a_killed_evaluation_resumes_and_two_share_a_folder() {
    const EVALUATE: &str = "evaluate corpus.jsonl --recipe lda-stack --folds 6 --json";
    let desk = Desk::with(&easy(&["a", "b", "c"], 20));
    let (expected, units) = (desk.run(EVALUATE).json(), desk.0.path().join("run/units"));
    let start = || {
        desk.command(&format!("{EVALUATE} --run-dir run"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let stored = || units.read_dir().map_or(0, Iterator::count);
    for more in [3, 17, 8, 29] {
        let (goal, mut child) = (stored() + more, start());
        while stored() < goal && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    for child in [start(), start()] {
        assert_eq!(
            serde_json::from_slice::<serde_json::Value>(&child.wait_with_output().unwrap().stdout)
                .unwrap(),
            expected
        );
    }
    let finished = stored();
    assert!(
        desk.run(&format!("{EVALUATE} --run-dir run")).json() == expected && stored() == finished
    );
}
