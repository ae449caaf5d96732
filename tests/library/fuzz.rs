//! Seeded damage to every kind of input: an error is fine, and a panic or a huge allocation is not.

use std::fs;

use nli::core::Place;
use nli::corpus::{Format, Preparation, Reader};
use nli::prelude::*;
use nli::syntax::{conllu, ptb};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::saved::fixtures;
use crate::{easy, write};

const SPLINTERS: [&str; 20] = [
    "\"",
    "\n",
    "\r",
    ",",
    "\t",
    "<",
    ">",
    "&",
    "(",
    ")",
    "[",
    "{",
    "é",
    "\\u",
    "0",
    "-1",
    "4294967295",
    "1e308",
    "",
    ".",
];

fn damaged(bytes: &[u8], random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.random_range(1..4) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + [0, 1, 1, 7, 40].choose(random).unwrap());
        bytes.splice(start..end, SPLINTERS.choose(random).unwrap().bytes());
    }
    bytes
}

#[test]
fn damaged_corpora_annotation_and_recipes_never_panic() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), ChaCha8Rng::seed_from_u64(1));
    let files = [
        (Format::Csv, "a.csv", "id,text,l1\n1,\"a \"\"b\"\"\nc\",x\n2,d,y\n"),
        (Format::Tsv, "a.tsv", "text\tl1\n\"a\tx\n"),
        (Format::Json, "a.json", "[{\"text\":\"a\\u00e9\",\"l1\":1,\"v\":[1]},{\"text\":null}]"),
        (
            Format::Efcamdat,
            "a.xml",
            "<writing id=\"1\" level=\"4\"><learner id=\"7\" nationality=\"br\"/><text>a &amp;quot;<change><selection>b</selection><tag>c</tag></change></text></writing>",
        ),
        (
            Format::Fce,
            "b.xml",
            "<learner><language>Greek</language><answer1><p>He <NS><i>go</i><c>goes</c></NS></p></answer1></learner>",
        ),
        (
            Format::RedditL2,
            "reddit.UK.tok.clean.csv",
            "user,subreddit,post\nu,europe,\"a \\u00e9 & gt ;\nb\"\n[u] [x] c\n",
        ),
        (
            Format::Merlin,
            "m.txt",
            "METADATA\nTask : a - ID: 1\nMother tongue: Polish\nLearner text: \n\nText",
        ),
        (Format::Icle, "BGSU1.txt", "<ICLE-BG-SUN-1.1>\nText <R>"),
    ];
    for _ in 0..150 {
        for (format, name, contents) in files {
            let path = folder.path().join(name);
            write(&path, damaged(contents.as_bytes(), &mut random));
            let read = Reader::new()
                .format(format)
                .read(&path)
                .and_then(|corpus| nli::corpus::Summary::of(&corpus));
            assert!(
                read.is_ok_and(|summary| summary.documents > 0)
                    == Reader::new().format(format).read(&path).is_ok()
            );
            _ = (Reader::new().read_table(&path), nli::corpus::read_word_list(&path));
        }
        let mut text = |text: &str| {
            String::from_utf8_lossy(&damaged(text.as_bytes(), &mut random)).into_owned()
        };
        _ = ptb::read(
            &text("( (S (NP-1 (PRP I)) (VP (VBP go) (NP (-NONE- *))) (. .)))"),
            &Place::named("trees"),
        );
        _ = conllu::read(
            &text(
                "1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n1\tdo\tdo\tAUX\tVBP\t_\t0\troot\t_\t_\n2\tn't\tnot\tPART\tRB\t_\t1\tadvmod\t_\t_\n",
            ),
            conllu::Tags::Xpos,
            &Place::named("words"),
        );
        _ = Preparation::parse([text("texts-per-author=3@split=europe")]);
        _ = Recipe::from_toml(&text(Recipe::builtin_toml("default").unwrap()), &nli::registry());
    }
    let nested = (0..40).fold("{ kind = 'scores', table = 't' }".to_owned(), |inner, _| {
        format!("{{ kind = 'screened', learner = {inner} }}")
    });
    crate::assert_refused(crate::recipe(&nested), &["nest over 32"]);
    _ = ptb::read(&"(S ".repeat(100_000), &Place::named("trees"));
}

#[cfg(feature = "xlsx")]
#[test]
fn damaged_office_files_never_panic() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), ChaCha8Rng::seed_from_u64(1));
    let mut refused = 0;
    for _ in 0..100 {
        let mut text = |text: &str| {
            String::from_utf8_lossy(&damaged(text.as_bytes(), &mut random)).into_owned()
        };
        let whole = [
            (
                "a.docx",
                crate::files::word_file(&text("<w:p><w:r><w:t>a &amp; b</w:t></w:r></w:p>")),
            ),
            ("a.xlsx", crate::files::workbook(&[("S", &[&text("text|l1"), &text("a b|7")])])),
        ];
        for (name, bytes) in whole
            .iter()
            .flat_map(|(name, bytes)| [(name, bytes.clone()), (name, damaged(bytes, &mut random))])
        {
            write(folder.path().join(name), bytes);
            refused += usize::from(nli::corpus::read(folder.path().join(name)).is_err());
        }
    }
    assert!((100..400).contains(&refused));
}

/// The checksum is mended, so that the damage reaches every part's own loader.
#[test]
fn damaged_models_never_panic() {
    let (mut random, registry, text, mut opened) =
        (ChaCha8Rng::seed_from_u64(1), nli::registry(), easy(1, 2).remove(0), 0);
    for path in fixtures() {
        let whole = fs::read(&path).unwrap();
        let index = 32..32 + u64::from_le_bytes(whole[24..32].try_into().unwrap()) as usize;
        let digits = Vec::from_iter(index.clone().filter(|&at| whole[at].is_ascii_digit()));
        for turn in 0..120 {
            let mut bytes = whole.clone();
            match turn % 2 {
                0 => bytes[*digits.choose(&mut random).unwrap()] = random.random_range(b'0'..=b'9'),
                _ => (0..8).for_each(|_| {
                    bytes[random.random_range(index.end..whole.len())] =
                        *[0, 1, 127, 255].choose(&mut random).unwrap()
                }),
            }
            let checksum = crc32fast::hash(&bytes[32..]);
            bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
            if let Ok(identifier) = Identifier::from_bytes(bytes, &registry) {
                opened += usize::from(identifier.identify(text.text()).is_ok());
            }
        }
    }
    assert!(opened > 0);
}

#[test]
fn a_word_of_a_million_letters_and_text_without_spaces_are_texts_like_any_other() {
    let chinese = |number: usize| {
        Document::new(
            ["我觉得这个城市很漂亮。", "私はこの町がとても好きです。"][number % 2]
                .repeat(3 + number),
        )
        .l1(["x", "y"][number % 2])
    };
    let corpus: Corpus =
        (0..12).map(chinese).chain([Document::new("a".repeat(1_000_000)).l1("x")]).collect();
    let chunked = "{ kind = 'chunked', chunker = { kind = 'sentences', sentences = 2 }, learner = { kind = 'pipeline', features = [{ kind = 'word', n = 2 }], estimator = { kind = 'svm' } } }";
    for recipe in [Recipe::builtin("default"), crate::recipe(chunked)] {
        let identifier =
            Identifier::train(&recipe.unwrap().screen(false), &corpus, &Context::new()).unwrap();
        assert_eq!(identifier.identify(chinese(21).text()).unwrap().l1.as_deref(), Some("y"));
    }
}
