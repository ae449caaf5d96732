//! Lists, evidence, reports and tables of answers, with texts and labels that try to be more than text.

use serde_json::json;

use crate::{Desk, easy, parsed};

const HOSTILE: &str = "=1+1 </script><img onerror=x> \u{1b}[2J \\input{x}";

fn desk() -> Desk {
    let mut lines = easy(&["a", "b", HOSTILE], 12);
    lines.iter_mut().for_each(|line| {
        line["text"] = json!(format!("{HOSTILE} {}", line["text"].as_str().unwrap()))
    });
    Desk::with(&lines)
}

#[test]
fn users_text_stays_text_everywhere() {
    let desk = desk();
    desk.run("train corpus.jsonl --out model.nli --json").json();
    for (number, command) in [
        "evaluate corpus.jsonl --folds 2",
        "explain corpus.jsonl --features word,char:5",
        "identify model.nli corpus.jsonl --explain",
    ]
    .iter()
    .enumerate()
    {
        let run = desk.run(&format!("{command} --report {number}.html --figures {number}"));
        let files = desk
            .0
            .path()
            .join(number.to_string())
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .chain([desk.0.path().join(format!("{number}.html"))]);
        assert!(
            run.code == 0 && run.out.contains("\\u{1b}[2J") && !run.out.contains('\u{1b}'),
            "{}",
            run.err
        );
        for (path, contents) in
            files.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        {
            let is_text = if path.extension().unwrap() == "csv" {
                !contents.contains(",=1") && !contents.contains("\n=1")
            } else {
                !contents.contains("<img") && contents.matches("</script>").count() <= 1
            };
            assert!(is_text && !contents.contains('\u{1b}'), "{path:?}");
        }
    }
    assert!(!desk.run("concordance corpus.jsonl input").out.contains('\u{1b}'));
}

#[test]
fn a_report_records_how_it_was_made_and_can_leave_the_corpus_out() {
    let desk = desk();
    for (flag, quotes) in [("", true), (" --no-quotes", false)] {
        desk.run(&format!(
            "evaluate corpus.jsonl --folds 2 --seed 41 --report page.html --json{flag}"
        ))
        .json();
        let page = String::from_utf8(desk.read("page.html").unwrap()).unwrap();
        assert!(
            ["kernel-ridge", "<dd>41</dd>", "36 texts, hash", env!("CARGO_PKG_VERSION")]
                .iter()
                .all(|piece| page.contains(piece))
        );
        assert_eq!((page.contains("Today "), page.contains("quotes the corpus")), (quotes, quotes));
    }
    desk.run("explain corpus.jsonl --report corpus.jsonl").says(1, &["is an input"]);
    desk.run("evaluate corpus.jsonl --report x --predictions x").says(1, &["two outputs"]);
}

#[test]
fn explain_and_evidence_have_their_json_keys() {
    let desk = Desk::trained();
    desk.write(
        "natives.jsonl",
        String::from_iter(
            easy(&["x"], 12).iter().map(|line| format!("{}\n", json!({ "text": line["text"] }))),
        ),
    );
    let lists = desk.run("explain corpus.jsonl --where l1=b --against natives.jsonl --features word:1 --top 4 --json").json();
    let first = &lists["labels"]["b"]["overused"][0];
    assert_eq!(
        (lists["labels"]["b"]["underused"].as_array().unwrap().len(), &first["kind"]),
        (4, &json!("word:1"))
    );
    assert!(
        first["score"].is_f64()
            && first["significant"].is_boolean()
            && first["examples"][0].as_str().unwrap().contains(first["feature"].as_str().unwrap())
    );

    let lines = parsed(&desk.run("identify model.nli corpus.jsonl --explain --json").out);
    assert_eq!(
        (lines.len(), &lines[0]["evidence"][0]["start"], &lines[0]["evidence"][0]["end"]),
        (36, &json!(0), &json!(5))
    );
    for (no_colour, has_colour) in [("", true), ("1", false)] {
        let output = desk
            .command("identify model.nli corpus.jsonl --explain")
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_colour)
            .output()
            .unwrap();
        assert_eq!(output.stdout.contains(&0x1b), has_colour);
    }
}

#[test]
fn identify_writes_the_table_back_with_its_answers() {
    let (desk, text) =
        (Desk::trained(), easy(&["a", "b"], 1)[1]["text"].as_str().unwrap().to_owned());
    desk.write("class.csv", format!("Name;Essay;Note\n Zoë ;{text};=1+1\nBo;;\n"));
    assert_eq!(desk.run("identify model.nli class.csv --out answers.csv").code, 0);
    let written = String::from_utf8(desk.read("answers.csv").unwrap()).unwrap();
    let lines = Vec::from_iter(written.lines());
    assert_eq!(
        (lines[0], lines[2]),
        (
            "\u{feff}Name,Essay,Note,predicted_l1,probability,cannot_be_ruled_out,reason",
            "Bo,,,,,,the text is empty"
        )
    );
    assert!(lines[1].starts_with(&format!(" Zoë ,{text},'=1+1,b,")), "{written}");
    desk.run("identify model.nli class.csv --out class.csv").says(1, &["is an input"]);
    assert!(desk.run("completions bash").out.contains("--learning-curve"));
}
