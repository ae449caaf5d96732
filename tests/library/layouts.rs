//! Miniature synthetic corpora in the layouts of the real ones.

use std::path::Path;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::write;

const COMMON: [&str; 5] = [
    "The city is large .",
    "We like the school .",
    "People work in the town .",
    "It was a good day .",
    "They have a new car .",
];
/// The sentences that give Arabic, German and Japanese away.
const HABITS: [[&str; 2]; 3] = [
    ["And he went to Riyadh and he saw him .", "And she came because of them ."],
    ["Already has been built the house of Berlin ?", "Which one would be already done ?"],
    ["If you have time , you will visit Tokyo .", "However , I am not good at it ."],
];

/// Writes in the habits of a label, or of a random one where there is no `signal`.
pub struct Writer(ChaCha8Rng, bool);

impl Writer {
    pub fn new(signal: bool) -> Self {
        Self(ChaCha8Rng::seed_from_u64(5), signal)
    }

    /// A sentence a line.
    fn text(&mut self, label: usize, sentences: usize) -> String {
        let habits = HABITS[if self.1 { label } else { self.0.random_range(0..3) }];
        let sentence = |turn: usize| {
            *if turn.is_multiple_of(2) { &habits[..] } else { &COMMON }.choose(&mut self.0).unwrap()
        };
        Vec::from_iter((0..sentences).map(sentence)).join("\n")
    }

    /// The LDC's layout, with 12 essays of each language for training and 12 for testing.
    pub fn toefl11(&mut self, root: &Path) {
        let (root, mut index, mut splits) = (
            root.join("data/text"),
            String::from("Filename,Prompt,Language,Score Level\n"),
            [const { String::new() }; 3],
        );
        for essay in 0..72 {
            let row = format!(
                "{essay}.txt,P{},{},high\n",
                1 + essay % 2,
                ["ARA", "DEU", "JPN"][essay % 3]
            );
            write(root.join(format!("responses/original/{essay}.txt")), self.text(essay % 3, 8));
            splits[[0, 0, 1, 2, 2, 2][essay / 12]] += &row;
            index += &row;
        }
        write(root.join("index.csv"), index);
        ["training", "dev", "test"]
            .iter()
            .zip(splits)
            .for_each(|(name, rows)| write(root.join(format!("index-{name}.csv")), rows));
    }

    /// An export of short scripts, of which each learner's make one text of 300 tokens.
    pub fn efcamdat(&mut self, file: &Path) {
        let writings = (0..96).map(|id: usize| {
            let (learner, text) = (id / 2, self.text(id / 2 % 3, 24).replace('\n', "<br/>"));
            let nationality = ["sa", "de", "jp"][learner % 3];
            format!("<writing id=\"{id}\" level=\"4\" unit=\"1\"><learner id=\"e{learner}\" nationality=\"{nationality}\"/><topic id=\"7\">A task</topic><text>{text}</text></writing>\n")
        });
        write(
            file,
            format!(
                "<selection id=\"1\"><writings>\n{}</writings></selection>",
                String::from_iter(writings)
            ),
        );
    }

    /// Chunks by 9 users of each of three countries. Those in Europe have two sub-chunks.
    pub fn reddit(&mut self, root: &Path) {
        for (user, (split, sentences)) in (0..27).flat_map(|user| {
            [("europe_data", 80), ("non_europe_data", 10)].map(|split| (user, split))
        }) {
            let country = ["Turkey", "Austria", "Poland"][user % 3];
            write(
                root.join(format!(
                    "text_chunks/{split}/reddit.{country}.txt.tok.clean/user{user}/chunk1"
                )),
                self.text(user % 3, sentences),
            );
        }
    }
}
