//! Workbooks, Word files, archives and tables that name files.

use std::io::{Cursor, Write};

use nli::corpus::Reader;
use nli::prelude::*;

use crate::{assert_mentions, assert_refused, texts, write};

type Files<'a> = &'a [(&'a str, &'a [u8])];

pub fn zipped(files: Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn word_file(body: &str) -> Vec<u8> {
    zipped(&[(
        "word/document.xml",
        format!("<w:document xmlns:w=\"w\"><w:body>{body}</w:body></w:document>").as_bytes(),
    )])
}

/// Sheets of rows whose cells are parted by bars. Each declares a size of one cell.
pub fn workbook(sheets: &[(&str, &[&str])]) -> Vec<u8> {
    let cell = |row: usize, (column, value): (char, &str)| match value.parse::<f64>() {
        Ok(_) => format!("<c r=\"{column}{row}\"><v>{value}</v></c>"),
        _ => format!(
            "<c r=\"{column}{row}\" t=\"inlineStr\"><is><t xml:space=\"preserve\">{value}</t></is></c>"
        ),
    };
    let row = |(row, cells): (usize, &&str)| {
        format!(
            "<row r=\"{row}\">{}</row>",
            String::from_iter(('A'..).zip(cells.split('|')).map(|one| cell(row, one)))
        )
    };
    let relation = |id: &str, kind: &str, target: &str| {
        format!(
            "<Relationship Id=\"{id}\" Type=\"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}\" Target=\"{target}\"/>"
        )
    };
    let (mut files, mut listed, mut related) = (Vec::new(), String::new(), String::new());
    for (number, (name, rows)) in sheets.iter().enumerate() {
        files.push((
            format!("xl/worksheets/{number}.xml"),
            format!(
                "<worksheet><dimension ref=\"A1\"/><sheetData>{}</sheetData></worksheet>",
                String::from_iter((1..).zip(*rows).map(row))
            ),
        ));
        listed += &format!("<sheet name=\"{name}\" sheetId=\"{number}\" r:id=\"s{number}\"/>");
        related +=
            &relation(&format!("s{number}"), "worksheet", &format!("worksheets/{number}.xml"));
    }
    files.push(("xl/workbook.xml".into(), format!("<workbook xmlns:r=\"http://schemas.openxmlformats.org/officeDocument/2006/relationships\"><sheets>{listed}</sheets></workbook>")));
    files.push((
        "xl/_rels/workbook.xml.rels".into(),
        format!("<Relationships>{related}</Relationships>"),
    ));
    files.push((
        "_rels/.rels".into(),
        format!(
            "<Relationships>{}</Relationships>",
            relation("w", "officeDocument", "xl/workbook.xml")
        ),
    ));
    zipped(&Vec::from_iter(files.iter().map(|(name, xml)| (name.as_str(), xml.as_bytes()))))
}

/// Reads the first of some files, or their folder.
fn read(reader: Reader, path: &str, files: Files) -> nli::Result<Corpus> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, contents)| write(folder.path().join(name), contents));
    reader.read(folder.path().join(path))
}

#[test]
fn every_container_gives_the_same_corpus() {
    let edited = "<w:p><w:pPr><w:tabs><w:tab w:pos=\"9\"/></w:tabs></w:pPr><w:r><w:t>I </w:t></w:r><w:del><w:r><w:delText>am </w:delText></w:r></w:del>\
        <w:ins><w:r><w:t>fully </w:t></w:r></w:ins><w:r><w:t>agr</w:t></w:r><w:r><w:t>ee &amp;</w:t></w:r></w:p><w:p><w:r><w:instrText>PAGE</w:instrText><w:t>é</w:t></w:r></w:p>";
    let (docx, csv) = (word_file(edited), "l1,text\n7,\"I am agree &\né\"\nThai,Two");
    let book = workbook(&[
        ("Notes", &["Read me"]),
        (
            "Essays",
            &["Spring term", "", " L1 ||Essay", "7||I am agree &amp;\né", "||", "Thai||Two"],
        ),
    ]);
    let labelled: Files = &[
        ("all/7/a.docx", &docx),
        ("all/7/~$a.docx", b"lock"),
        ("all/Thai/b.txt", b"Two"),
        ("all/.DS_Store", b""),
        ("__MACOSX/all/._x", b""),
    ];
    let listed: Files = &[
        ("about.csv", b"File name;Native language\ntexts\\a.docx;7\nB;Thai"),
        ("texts/a.docx", &docx),
        ("texts/b.txt", b"Two"),
    ];
    let json = "[\r\n {\r\n  \"l1\": 7,\r\n  \"text\": \"I am agree &\\né\"\r\n },\r\n {\"text\": \"Two\", \"l1\": \"Thai\"}\r\n]\r\n";
    let cases: [(&str, Files); 10] = [
        ("a.xlsx", &[("a.xlsx", &book)]),
        ("a.json", &[("a.json", json.as_bytes())]),
        ("all", labelled),
        ("about.csv", listed),
        ("", listed),
        ("a.zip", &[("a.zip", &zipped(labelled))]),
        ("a.zip", &[("a.zip", &zipped(listed))]),
        ("a.zip", &[("a.zip", &zipped(&[("x/a.xlsx", &book)]))]),
        ("a.zip", &[("a.zip", &zipped(&[("a.csv", csv.as_bytes()), ("README.txt", b"About")]))]),
        (
            "b.csv",
            &[("b.csv", b"essay,l1\na.docx,7\nb.txt,Thai"), ("a.docx", &docx), ("b.txt", b"Two")],
        ),
    ];
    for (number, (path, files)) in cases.into_iter().enumerate() {
        let corpus = read(Reader::new(), path, files).unwrap();
        assert_eq!(texts(&corpus), ["I am agree &\né", "Two"], "case {number}");
        assert_eq!(corpus.view().targets().unwrap().0.names(), ["7", "Thai"], "case {number}");
    }
}

#[test]
fn texts_that_look_like_something_else_stay_texts_and_keep_their_place() {
    let essay = "A text that is longer than any heading of a column would ever be.";
    let tracked = word_file(
        "<w:p><w:r><w:t>Title </w:t></w:r><w:ins><w:r><w:t>and all the rest</w:t></w:r><w:del><w:r><w:delText>slip</w:delText></w:r></w:del></w:ins></w:p>",
    );
    let cases: [(&str, &[u8], &[&str]); 5] = [
        ("a.csv", b"text\nOne\n\"\"\n\nThree\n", &["One", "", "Three"]),
        ("a.csv", b"text\nb.txt\nTwo\nSee b.txt\n", &["Filed", "Two", "See b.txt"]),
        ("a.csv", b"text\n../b.txt\n/b.txt\n", &["../b.txt", "/b.txt"]),
        ("a.csv", &format!("text,role,type\n{essay},student,essay").into_bytes(), &[essay]),
        ("a.docx", &tracked, &["Title and all the rest"]),
    ];
    for (name, contents, expected) in cases {
        let corpus = read(Reader::new(), name, &[(name, contents), ("b.txt", b"Filed")]).unwrap();
        assert_eq!(texts(&corpus), expected);
    }
}

#[test]
fn a_joined_table_has_no_label_or_author_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("a.csv"), "key,class,Student ID,rate\n1,0,17,0.5");
    let reader = Reader::new().label_column("class").id_column("key");
    assert_eq!(reader.read_table(folder.path().join("a.csv")).unwrap().columns(), ["rate"]);
}

#[test]
fn copies_are_found_within_an_author_and_in_text_without_spaces() {
    let long = String::from_iter('\u{4e00}'..'\u{4f00}');
    let documents = [("p", "Twice."), ("p", "Twice."), ("q", &long), ("r", &long[3..])];
    let corpus =
        Corpus::new(documents.map(|(author, text)| Document::new(text).l1("x").author(author)));
    let warnings = nli::corpus::Summary::of(&corpus).unwrap().warnings;
    assert_mentions(&warnings, &["1 text(s) are duplicated"]);
    assert_mentions(&warnings, &["1 text(s) are near-duplicates"]);
}

#[test]
fn faults_in_containers_name_the_place_and_the_next_step() {
    let book = workbook(&[("One", &["text|l1", "a|x"]), ("Two", &["text|l1", "b|y", "c"])]);
    assert_mentions(
        read(Reader::new(), "a.xlsx", &[("a.xlsx", &book)]).unwrap().warnings(),
        &["\"Two\"", "--sheet"],
    );
    assert_refused(
        read(Reader::new().sheet("two"), "a.xlsx", &[("a.xlsx", &book)]).unwrap().view().targets(),
        &["sheet \"Two\", line 3"],
    );
    assert_refused(
        read(Reader::new().sheet("Three"), "a.xlsx", &[("a.xlsx", &book)]),
        &["--sheet", "\"One\""],
    );
    let textless = workbook(&[("Notes", &["Class 4b"]), ("Essays", &["answer|l1", "a|x"])]);
    assert_refused(
        read(Reader::new(), "a.xlsx", &[("a.xlsx", &textless)]),
        &["\"Essays\"", "--text-column"],
    );
    let (long, bomb) = (vec![b'a'; 9 << 20], zipped(&[("a.txt", &vec![b'a'; 130 << 20])]));
    let cases: [(&str, &[u8], &str); 7] = [
        ("a.xlsx", b"text,l1", "cannot be unpacked"),
        ("a.docx", &book, "no Word file"),
        ("a.zip", &bomb, "over the limit"),
        ("a.txt", &long, "8 MiB"),
        ("a.csv", b"file,l1\nlost.txt,x", "line 2: this row names the file \"lost.txt\""),
        ("a.json", b"[{\"text\": \"a\"},", "not closed"),
        ("a.doc", b"", "save it as .docx"),
    ];
    cases.into_iter().for_each(|(name, bytes, problem)| {
        assert_refused(read(Reader::new(), name, &[(name, bytes)]), &[name, problem])
    });
}

#[test]
fn published_workbooks_and_archives_are_read() {
    let (name, rows) = (
        "Final database (main prompts).xlsx",
        [
            "text_corrected|writing_id|learner_id|nationality|l1|cefr|level|text",
            "She has.|1|7|tw|Mandarin|a2|4|She have.",
            "Hi.|2|8|br|||13|Hy.",
        ],
    );
    let corpus = read(Reader::new(), "", &[(name, &workbook(&[("Sheet 1", &rows)]))]).unwrap();
    let fields = Vec::from_iter(
        corpus
            .records()
            .iter()
            .map(|record| ["l1", "author", "level"].map(|field| record.field(field).unwrap())),
    );
    assert_eq!(
        (texts(&corpus), fields),
        (
            vec!["She have.".into(), "Hy.".into()],
            vec![["Chinese", "7", "A2"], ["Portuguese", "8", "C1"]]
        )
    );

    let survey = workbook(&[("Participants", &["Code|L1", "WE_PAK_901|Urdu"])]);
    let archive = zipped(&[
        ("ICNALE/WE_0_Unclassified_Unmerged/WE_PAK_PTJ0_901_B1_2.txt", b"I agree."),
        ("ICNALE/survey.xlsx", &survey),
    ]);
    assert_eq!(
        read(Reader::new(), "a.zip", &[("a.zip", &archive)]).unwrap().records()[0].l1(),
        Some("Urdu")
    );
}

#[test]
fn a_table_of_many_blocks_reads_whole_with_its_line_numbers() {
    let field = "één \"\"twee\"\"\r\n".repeat(20_000);
    let csv = format!("text,l1\r\n{}last,\r\n", format!("\"{field}\",x\r\n").repeat(60));
    let json = format!(
        "{}{{\"text\":\"last\"}}",
        format!("{}\r\n", serde_json::json!({ "text": field.replace("\"\"", "\""), "l1": "x" }))
            .repeat(60)
    );
    for (name, contents, line) in [("a.csv", csv, 2 + 60 * 20_001), ("a.jsonl", json, 61)] {
        let corpus = read(Reader::new(), name, &[(name, contents.as_bytes())]).unwrap();
        assert!(
            corpus.len() == 61
                && texts(&corpus)[..60].iter().all(|text| *text == field.replace("\"\"", "\""))
        );
        assert_eq!(corpus.records()[60].place().line(), Some(line));
    }
}
