//! A corpus as authors under labels, and who is set against whom.

use std::collections::{HashMap, HashSet};

use nli_core::{Context, Corpus, Error, Labels, Result, View};
use nli_text::Texts;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::Names;
use crate::statistics::RESAMPLES;

/// One writer's texts under one label.
pub(crate) struct Author {
    pub label: usize,
    pub texts: Vec<usize>,
    pub words: f64,
}

pub(crate) struct Population {
    pub view: View,
    pub labels: Labels,
    pub authors: Vec<Author>,
    /// For each text: its author and its number of words.
    pub texts: Vec<(usize, f64)>,
    /// How often each author is drawn in each resample.
    pub draws: Vec<[u8; RESAMPLES]>,
    pub names: Names,
    /// Each text's number for its level and for its topic, and how many there are.
    pub strata: [(Vec<usize>, usize); 2],
}

impl Population {
    /// The labels are the values of `field`.
    pub fn new(corpus: &Corpus, field: &str, context: &Context) -> Result<Self> {
        let labelled = corpus.filter(|record| record.field(field).is_some());
        if labelled.is_empty() {
            return Err(Error::data(format!(
                "no text has the field {field:?}; `nli inspect` lists the fields"
            )));
        } else if labelled.len() < corpus.len() {
            context.warn(format!(
                "{} text(s) have no {field} and were left out",
                corpus.len() - labelled.len()
            ));
        }
        let view = labelled.with_field("l1", |record| record.field(field).map(String::from)).view();
        let ((labels, targets), words) =
            (view.targets()?, Texts::map(&view, context, |text| Ok(text.words().count() as f64))?);
        let (mut numbers, mut authors, mut texts) = (HashMap::new(), Vec::new(), Vec::new());
        for (text, ((group, label), words)) in
            view.groups().into_iter().zip(targets).zip(words).enumerate()
        {
            let number = *numbers.entry((group, label)).or_insert(authors.len());
            authors.extend((number == authors.len()).then(|| Author {
                label,
                texts: Vec::new(),
                words: 0.0,
            }));
            authors[number].texts.push(text);
            authors[number].words += words;
            texts.push((number, words));
        }
        if HashSet::<_>::from_iter(numbers.keys().map(|(group, _)| group)).len() < authors.len() {
            context.warn(format!("some authors have texts under several values of {field}, and count once under each, so the p-values are too sure"));
        }
        let (mut random, poisson) = (
            ChaCha8Rng::seed_from_u64(context.seed()),
            rand_distr::Poisson::new(1.0f32).map_err(|error| Error::data(error.to_string()))?,
        );
        let draws =
            authors.iter().map(|_| std::array::from_fn(|_| random.sample(poisson) as u8)).collect();
        let strata = ["level", "topic"].map(|name| {
            let mut numbers = HashMap::new();
            let number = |value| {
                let next = numbers.len();
                *numbers.entry(value).or_insert(next)
            };
            (
                view.records()
                    .map(|record| record.field(name).filter(|_| name != field))
                    .map(number)
                    .collect(),
                numbers.len(),
            )
        });
        Ok(Self { names: Names::of(&view, context)?, view, labels, authors, texts, draws, strata })
    }
}

/// One label, and those that it is set against.
pub(crate) struct Sides {
    pub label: usize,
    pub against: Option<usize>,
    /// The number of authors and of words on each side.
    pub authors: [usize; 2],
    pub words: [f64; 2],
    /// The number of authors on each side in each resample.
    pub drawn: [[f64; RESAMPLES]; 2],
    /// The words on each side in each level, and in each topic.
    pub strata: [Vec<[f64; 2]>; 2],
}

impl Sides {
    pub fn new(population: &Population, label: usize, against: Option<usize>) -> Self {
        let strata = population.strata.each_ref().map(|(_, count)| vec![[0.0; 2]; *count]);
        let mut sides = Self {
            label,
            against,
            authors: [0; 2],
            words: [0.0; 2],
            drawn: [[0.0; RESAMPLES]; 2],
            strata,
        };
        for (author, draws) in population.authors.iter().zip(&population.draws) {
            let Some(side) = sides.side(author.label) else { continue };
            sides.authors[side] += 1;
            sides.words[side] += author.words;
            sides.drawn[side]
                .iter_mut()
                .zip(draws)
                .for_each(|(sum, &times)| *sum += f64::from(times));
            for (words, (numbers, _)) in sides.strata.iter_mut().zip(&population.strata) {
                author
                    .texts
                    .iter()
                    .for_each(|&text| words[numbers[text]][side] += population.texts[text].1);
            }
        }
        sides
    }

    /// 0 for its own label, 1 for those against it, and `None` for any other.
    pub fn side(&self, label: usize) -> Option<usize> {
        if label == self.label {
            Some(0)
        } else {
            self.against.is_none_or(|against| against == label).then_some(1)
        }
    }
}
