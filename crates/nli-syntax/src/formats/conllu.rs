//! CoNLL-U: a line for each word, with ten fields parted by tabs.

use std::fmt::Write;

use nli_core::{Error, Place, Result};
use nli_text::Text;
use serde::{Deserialize, Serialize};

use crate::sentence::Dependency;
use crate::{Sentence, Word};

/// The field that holds a word's tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tags {
    /// The language's own tags, such as Penn's. Reading takes the universal one where there is none.
    #[default]
    Xpos,
    /// The universal tags.
    Upos,
}

/// The sentences of a CoNLL-U text. `place` names it in errors.
pub fn read(text: &str, tags: Tags, place: &Place) -> Result<Vec<Sentence>> {
    let (mut sentences, mut sentence) = (Vec::new(), Sentence::default());
    for (number, line) in (1..).zip(text.lines().chain([""])) {
        let fault = |problem: String| Error::input(place.at_line(number), problem);
        if line.trim().is_empty() {
            let finished = std::mem::take(&mut sentence);
            sentences.extend(checked(finished).map_err(fault)?);
        } else if !line.starts_with('#') {
            add_line(&mut sentence, line, tags).map_err(fault)?;
        }
    }
    Ok(sentences)
}

fn add_line(sentence: &mut Sentence, line: &str, tags: Tags) -> Result<(), String> {
    let fields: Vec<&str> = line.trim_end().split('\t').collect();
    let [id, form, lemma, upos, xpos, _, head, relation, _, _] = fields[..] else {
        let found = fields.len();
        return Err(format!(
            "CoNLL-U has 10 fields parted by tabs, but this line has {found}; write _ for an empty one"
        ));
    };
    let (next, normal) = (sentence.words.len() + 1, |field: &str| Text::new(field).as_str().into());
    let (first, last) = id.split_once('-').map_or((id, None), |(first, last)| (first, Some(last)));
    // An empty node stands for no word of the text.
    if id.contains('.') {
        return Ok(());
    }
    if first.parse() != Ok(next) {
        return Err(format!(
            "expected word {next} but found {id:?}; put a blank line between sentences"
        ));
    }
    if let Some(last) = last {
        let is_free = sentence.fusions.last().is_none_or(|(words, _)| words.end < next);
        let last = last.parse().ok().filter(|&last| last >= next && is_free);
        let last =
            last.ok_or_else(|| format!("{id:?} is no range of the next words; correct it"))?;
        sentence.fusions.push((next - 1..last, normal(form)));
        return Ok(());
    }
    let tag = if tags == Tags::Xpos && xpos != "_" { xpos } else { upos };
    if tag == "_" {
        return Err(format!(
            "{form:?} has no tag in the UPOS column; tag every word, or read the XPOS column with --tags xpos"
        ));
    }
    let lemma = normal(if lemma == "_" && form != "_" { "" } else { lemma });
    sentence.words.push(Word { form: normal(form), tag: tag.into(), lemma, span: 0..0 });
    if head != "_" {
        let head: usize = head
            .parse()
            .map_err(|_| format!("the head {head:?} is no word's number; correct it"))?;
        sentence
            .dependencies
            .push(Dependency { head: head.checked_sub(1), relation: relation.into() });
    }
    Ok(())
}

fn checked(sentence: Sentence) -> Result<Option<Sentence>, String> {
    let (words, dependencies) = (sentence.words.len(), &sentence.dependencies);
    if !dependencies.is_empty() && dependencies.len() != words {
        return Err(
            "only some words of the sentence before this line have a head; give each one".into()
        );
    }
    let heads = dependencies.iter().filter_map(|dependency| Some(dependency.head? + 1));
    if heads.chain(sentence.fusions.iter().map(|(words, _)| words.end)).any(|end| end > words) {
        return Err(
            "the sentence before this line refers to a word after its last; correct it".into()
        );
    }
    Ok((words > 0).then_some(sentence))
}

/// The lines of one sentence, with the blank one that ends it.
pub fn write(sentence: &Sentence, tags: Tags) -> String {
    let (mut lines, tokens) = (String::new(), sentence.tokens());
    for (words, token) in tokens {
        let (span, next) = (sentence.span(words.clone()), sentence.words.get(words.end));
        let is_joined = !span.is_empty() && next.is_some_and(|next| next.span.start == span.end);
        let mut misc = if is_joined { "SpaceAfter=No" } else { "_" };
        if words.len() > 1 {
            let misc = std::mem::replace(&mut misc, "_");
            _ = writeln!(
                lines,
                "{}-{}\t{token}\t_\t_\t_\t_\t_\t_\t_\t{misc}",
                words.start + 1,
                words.end
            );
        }
        for position in words {
            let (word, id) = (&sentence.words[position], position + 1);
            let (form, lemma) = (word.form(), word.lemma().unwrap_or("_"));
            let (upos, xpos) =
                if tags == Tags::Upos { (word.tag(), "_") } else { ("_", word.tag()) };
            _ = write!(lines, "{id}\t{form}\t{lemma}\t{upos}\t{xpos}\t_\t");
            _ = match sentence.dependencies.get(position) {
                Some(Dependency { head, relation }) => {
                    writeln!(lines, "{}\t{relation}\t_\t{misc}", head.map_or(0, |head| head + 1))
                }
                None => writeln!(lines, "_\t_\t_\t{misc}"),
            };
        }
    }
    lines + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINES: &str = "1\tVengo\tvenire\t_\tV\t_\t0\troot\t_\t_\n\
                         2-3\tdal\t_\t_\t_\t_\t_\t_\t_\t_\n\
                         2\tda\tda\t_\tE\t_\t4\tcase\t_\t_\n\
                         3\til\t_\t_\tRD\t_\t4\tdet\t_\t_\n\
                         4\tmare\tmare\t_\tS\t_\t1\tobl\t_\t_\n\n";

    fn parsed(text: &str) -> Result<Vec<Sentence>> {
        read(text, Tags::Xpos, &Place::named("bank"))
    }

    #[test]
    fn a_sentence_comes_back_as_it_was_however_it_was_saved() {
        let sentences = parsed(LINES).unwrap();
        assert_eq!(write(&sentences[0], Tags::Xpos), LINES);
        assert_eq!(sentences[0].words[2].lemma(), None);
        let empty_node = LINES.replace("\n\n", "\n4.1\tx\t_\t_\t_\t_\t_\t_\t_\t_");
        for saved in [LINES.replace('\n', "\r\n"), format!("\n# text = x\n{LINES} \n"), empty_node]
        {
            assert_eq!(parsed(&saved).unwrap(), sentences);
        }
    }

    #[test]
    fn a_fault_names_its_line() {
        let cases = [
            (LINES.replace("da\tda\t", "da da "), "line 3: CoNLL-U has 10 fields"),
            (LINES.trim().to_owned() + "\n" + LINES, "line 6: expected word 5"),
            (LINES.replace("\tRD\t", "\t_\t"), "line 4: \"il\" has no tag"),
            (LINES.replace("4\tdet", "9\tdet"), "line 6: the sentence before this line refers"),
            (LINES.replace("2-3", "2-1"), "line 2: \"2-1\" is no range"),
        ];
        for (text, message) in cases {
            let error = parsed(&text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
