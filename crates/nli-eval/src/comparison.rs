use std::collections::HashMap;
use std::path::Path;

use nli_core::{Context, Error, Labels, Place, Result, rows_by_group};
use serde::Serialize;
use serde_json::Value;
use statrs::distribution::{Binomial, DiscreteCDF};

use crate::bootstrap::resampled;
use crate::confusion::Tally;
use crate::{Interval, Prediction};

/// One system's answers, for a [`Comparison`].
#[derive(Clone, Debug)]
pub struct Answers {
    name: String,
    lines: Vec<Answer>,
}

#[derive(Clone, Debug)]
struct Answer {
    id: String,
    author: Option<String>,
    gold: String,
    /// Empty where the system declined, which counts as wrong.
    l1: String,
}

impl Answers {
    /// The answers of an evaluation. The name is for messages.
    pub fn new(name: impl Into<String>, predictions: &[Prediction]) -> Self {
        let line = |p: &Prediction| Answer {
            id: p.verdict.id.clone(),
            author: p.author.clone(),
            gold: p.gold.clone(),
            l1: p.verdict.l1.clone().unwrap_or_default(),
        };
        Self { name: name.into(), lines: predictions.iter().map(line).collect() }
    }

    /// Reads JSON Lines with `id`, `l1` and `gold`, and perhaps `author`, as `--predictions` writes them.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (file, mut lines) = (Place::file(&path), Vec::new());
        for (number, line) in (1..)
            .zip(nli_corpus::read_text(&path)?.lines())
            .filter(|(_, line)| !line.trim().is_empty())
        {
            let fault = |problem: String| {
                Error::input(
                    file.at_line(number),
                    format!("{problem}; give a file written by `nli evaluate --predictions`"),
                )
            };
            let line: Value = serde_json::from_str(line)
                .map_err(|error| fault(format!("this is not JSON ({error})")))?;
            let text = |key: &str| {
                line.get(key)
                    .filter(|value| !value.is_null())
                    .map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
            };
            let needed =
                |key: &str| text(key).ok_or_else(|| fault(format!("this line has no {key:?}")));
            let l1 = if line.get("l1").is_some_and(Value::is_null) {
                String::new()
            } else {
                needed("l1")?
            };
            lines.push(Answer {
                id: needed("id")?,
                author: text("author"),
                gold: needed("gold")?,
                l1,
            });
        }
        Ok(Self { name: file.to_string(), lines })
    }

    /// The other system's answer for each of these, by id, and in turn where an id repeats.
    fn matched<'a>(&self, other: &'a Self) -> Result<Vec<&'a Answer>> {
        let mut by_id = HashMap::<&str, Vec<&Answer>>::new();
        other.lines.iter().rev().for_each(|line| by_id.entry(&line.id).or_default().push(line));
        let misfit = |problem: String| {
            Error::data(format!(
                "{} and {} {problem}; evaluate both on one corpus and protocol",
                self.name, other.name
            ))
        };
        if self.lines.len() != other.lines.len() || self.lines.is_empty() {
            return Err(misfit(format!(
                "answer for {} and {} texts",
                self.lines.len(),
                other.lines.len()
            )));
        }
        let partner = |line: &Answer| {
            let found = by_id
                .get_mut(line.id.as_str())
                .and_then(Vec::pop)
                .filter(|found| found.gold == line.gold);
            found.ok_or_else(|| {
                misfit(format!(
                    "do not both have the id {:?} with the gold label {:?}",
                    line.id, line.gold
                ))
            })
        };
        self.lines.iter().map(partner).collect()
    }
}

/// Whether two systems differ on the same texts by more than chance would make them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The names of the two systems.
    pub systems: [String; 2],
    /// The number of texts.
    pub documents: usize,
    /// The number of authors, who are what the bootstrap draws.
    pub authors: usize,
    /// The accuracies.
    pub accuracy: Difference,
    /// The macro-F1s.
    pub macro_f1: Difference,
    /// McNemar's exact test.
    pub mcnemar: McNemar,
}

/// One figure of two systems, under a paired bootstrap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The first system's figure.
    pub first: f64,
    /// The second system's figure.
    pub second: f64,
    /// The first less the second.
    pub difference: f64,
    /// The 95% interval of the difference.
    pub interval: Interval,
    /// Twice the share of the resamples in which the difference is gone or reversed.
    pub p_value: f64,
}

/// The texts that only one system gets right. The test takes texts to be independent, so it is too
/// sure where authors wrote several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct McNemar {
    /// Those of the first system.
    pub only_first: u64,
    /// Those of the second.
    pub only_second: u64,
    /// The two-sided chance of so uneven a split.
    pub p_value: f64,
}

impl Difference {
    fn new(first: f64, second: f64, resamples: [&[f64]; 2]) -> Self {
        let differences = Vec::from_iter(
            resamples[0].iter().zip(resamples[1]).map(|(first, second)| first - second),
        );
        let beyond =
            |sign: f64| differences.iter().filter(|&&difference| sign * difference <= 0.0).count();
        let p_value = (2.0 * (1 + beyond(1.0).min(beyond(-1.0))) as f64
            / (1 + differences.len()) as f64)
            .min(1.0);
        Self {
            first,
            second,
            difference: first - second,
            interval: Interval::of(differences),
            p_value,
        }
    }
}

impl McNemar {
    fn new(only_first: u64, only_second: u64) -> Self {
        let tail = Binomial::new(0.5, only_first + only_second)
            .map_or(1.0, |chance| chance.cdf(only_first.min(only_second)));
        Self { only_first, only_second, p_value: (2.0 * tail).min(1.0) }
    }
}

impl Comparison {
    /// Compares two systems that answered for the same texts.
    pub fn new(first: &Answers, second: &Answers, context: &Context) -> Result<Self> {
        let sides = [Vec::from_iter(&first.lines), first.matched(second)?];
        let lines = sides.iter().flatten();
        let answers = lines.clone().map(|line| &*line.l1).filter(|l1| !l1.is_empty());
        let labels = Labels::new(lines.map(|line| &*line.gold).chain(answers));
        let class = |label: &str| labels.index(label).unwrap_or(labels.len());
        let pairs = sides.each_ref().map(|lines| {
            Vec::from_iter(lines.iter().map(|line| (class(&line.gold), class(&line.l1))))
        });

        let mut first_rows = HashMap::new();
        let groups = sides[0].iter().zip(&sides[1]).enumerate().map(|(row, (own, other))| {
            own.author
                .as_ref()
                .or(other.author.as_ref())
                .map_or(row, |author| *first_rows.entry(author).or_insert(row))
        });
        let authors = rows_by_group(&Vec::from_iter(groups));
        let [own, other] = pairs.each_ref().map(|pairs| {
            let by_author = Vec::from_iter(
                authors.iter().map(|rows| Vec::from_iter(rows.iter().map(|&row| pairs[row]))),
            );
            resampled(&by_author, labels.len(), context.seed())
        });
        let only = |own: usize| {
            pairs[own]
                .iter()
                .zip(&pairs[1 - own])
                .filter(|(own, other)| own.0 == own.1 && other.0 != other.1)
                .count() as u64
        };
        let tallies = pairs.each_ref().map(|pairs| {
            let mut tally = Tally::new(labels.len());
            pairs.iter().for_each(|&(gold, answer)| tally.add(gold, answer, 1));
            tally
        });
        Ok(Self {
            systems: [first.name.clone(), second.name.clone()],
            documents: first.lines.len(),
            authors: authors.len(),
            accuracy: Difference::new(
                tallies[0].accuracy(),
                tallies[1].accuracy(),
                [&own.0, &other.0],
            ),
            macro_f1: Difference::new(
                tallies[0].macro_f1(),
                tallies[1].macro_f1(),
                [&own.1, &other.1],
            ),
            mcnemar: McNemar::new(only(0), only(1)),
        })
    }
}

/// A figure over several runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, which is 0 for one run.
    pub deviation: f64,
    /// The figure of each run.
    pub runs: Vec<f64>,
}

impl Spread {
    /// The mean and deviation of these figures.
    pub fn of(runs: impl IntoIterator<Item = f64>) -> Self {
        let runs = Vec::from_iter(runs);
        let mean = runs.iter().sum::<f64>() / runs.len().max(1) as f64;
        let squares: f64 = runs.iter().map(|run| (run - mean).powi(2)).sum();
        Self {
            mean,
            deviation: (squares / runs.len().saturating_sub(1).max(1) as f64).sqrt(),
            runs,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declined_answer_is_wrong_and_no_class() {
        let answer = |(gold, l1): (&str, &str)| Answer {
            id: gold.into(),
            author: None,
            gold: gold.into(),
            l1: l1.into(),
        };
        let answers = Answers {
            name: String::new(),
            lines: [("a", "a"), ("b", "b"), ("b", "")].map(answer).into(),
        };
        let comparison = Comparison::new(&answers, &answers, &Context::new()).unwrap();
        assert_eq!(comparison.macro_f1.first, (1.0 + 2.0 / 3.0) / 2.0);
    }

    #[test]
    fn figures_match_worked_examples() {
        assert!((McNemar::new(1, 9).p_value - 22.0 / 1024.0).abs() < 1e-9);
        assert_eq!([McNemar::new(0, 0).p_value, McNemar::new(4, 4).p_value], [1.0; 2]);
        let Spread { mean, deviation, .. } = Spread::of([1.0, 2.0, 3.0]);
        assert_eq!((mean, deviation), (2.0, 1.0));
    }
}
