use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use nli::syntax::{Annotator, Sentence, Tree, conllu, ptb};
use nli::text::Text;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::options::CorpusOptions;
use crate::session::{Session, json_lines};
use crate::terminal::{safe, safe_lines};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    /// Tags and lemmas, a word a line
    Conllu,
    /// Trees, one a line
    Ptb,
}

#[derive(Debug, clap::Args)]
pub struct Annotate {
    /// Text files, corpora, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value = "conllu")]
    format: Format,
    /// Read one sentence a line, with spaces between its tokens
    #[arg(long, alias = "tokenised")]
    tokenized: bool,
    /// Start each document's trees with a `# newdoc id` line, as --annotations needs
    #[arg(long)]
    ids: bool,
    /// Use a file written by `nli train-annotator` [default: the English models]
    #[arg(long, value_name = "FILE")]
    annotator: Option<PathBuf>,
    #[command(flatten)]
    reading: CorpusOptions,
}

type Analysis = (Sentence, Option<Tree>);

impl Annotate {
    pub fn run(&self, session: &Session) -> Result<()> {
        ensure!(
            self.reading.files().next().is_none(),
            "annotate makes new annotation, and reads neither --annotations nor --join; leave them out"
        );
        let annotator = self
            .annotator
            .as_ref()
            .filter(|path| path.as_os_str() != "english")
            .map_or_else(|| Ok(Annotator::english()), Annotator::load)?;
        let mut out = BufWriter::new(io::stdout().lock());
        for input in &self.inputs {
            let corpus = self.reading.read(input, &session.context)?;
            let (view, mut records) = (corpus.view(), corpus.records().iter());
            for batch in view.text_batches() {
                let texts: Vec<Text> = batch?.par_iter().map(|text| Text::new(text)).collect();
                annotator.check_language(&Vec::from_iter(&texts), &session.context)?;
                session.show_warnings();
                let analyses = texts
                    .par_iter()
                    .map(|text| self.analyse(&annotator, text))
                    .collect::<nli::Result<Vec<_>>>()?;
                for ((analyses, text), record) in analyses.iter().zip(&texts).zip(&mut records) {
                    if session.is_json() {
                        let sentences =
                            Vec::from_iter(analyses.iter().map(|analysis| as_json(analysis, text)));
                        json_lines(
                            &mut out,
                            [json!({ "id": record.id(), "sentences": sentences })],
                        )?;
                    } else {
                        self.write(record.id(), analyses, annotator.tags()?, &mut out)?;
                    }
                }
            }
        }
        Ok(out.flush()?)
    }

    fn analyse(&self, annotator: &Annotator, text: &Text) -> nli::Result<Vec<Analysis>> {
        let sentences =
            if self.tokenized { Sentence::of_lines(text) } else { annotator.tokenise(text)? };
        let analyse = |sentence| {
            let sentence = annotator.tag(sentence)?;
            let tree = (self.format == Format::Ptb).then(|| annotator.parse(sentence.clone()));
            Ok((sentence, tree.transpose()?))
        };
        sentences.into_par_iter().map(analyse).collect()
    }

    fn write(
        &self,
        id: &str,
        analyses: &[Analysis],
        tags: conllu::Tags,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if (self.ids || self.format == Format::Conllu) && !analyses.is_empty() {
            writeln!(out, "# newdoc id = {}", safe(id))?;
        }
        analyses.iter().try_for_each(|(sentence, tree)| {
            let lines = tree
                .as_ref()
                .map_or_else(|| conllu::write(sentence, tags), |tree| ptb::write(tree) + "\n");
            out.write_all(safe_lines(&lines).as_bytes())
        })
    }
}

fn as_json((sentence, tree): &Analysis, text: &Text) -> Value {
    let words = sentence.words().iter().map(|word| {
        let span = text.source_span(word.span());
        json!({ "form": word.form(), "tag": word.tag(), "lemma": word.lemma(), "start": span.start, "end": span.end })
    });
    json!({ "words": Vec::from_iter(words), "tree": tree.as_ref().map(ptb::write) })
}
