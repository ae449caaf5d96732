//! One kind of features in one corpus: its ranking, and the details of what is ranked first.

use std::collections::HashSet;

use nli_classical::Svm;
use nli_core::{Context, Estimator, Examples, Matrix, MatrixBuilder, Result};
use nli_features::{Features, Norm, Vectoriser, Weighting};
use nli_text::Texts;

use crate::sides::{Population, Sides};
use crate::statistics::{self, Frequency, User};
use crate::{Flag, Quotation, Showing};

/// Fewer users than this show nothing about a language.
pub(crate) const LEAST_AUTHORS: usize = 3;
/// So many matches are looked at to see whether a feature is a name.
const NAME_SAMPLE: usize = 5;
const LEXICAL: [&str; 4] = ["word", "lemma", "stem", "char"];
/// A low cost keeps the SVM from leaning on the rare features that single out a few authors.
const COST: f64 = 0.1;

pub(crate) struct Contrast<'a> {
    population: &'a Population,
    vectoriser: Vectoriser,
    pub kind: String,
    pub names: Vec<String>,
    /// A row for each feature, with its count for each text, and for each author.
    by_text: Matrix,
    by_author: Matrix,
    /// A row for each author, as the SVM sees it.
    weighted: Matrix,
}

/// A feature whose weight and rates point the same way.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub column: usize,
    /// Above 0 for overuse.
    pub weight: f64,
    pub log_likelihood: f64,
}

pub(crate) struct Details {
    pub showing: Showing,
    pub chance: f64,
    pub flags: Vec<Flag>,
    pub quotations: Vec<Quotation>,
}

/// Each author's texts added up.
fn by_author(texts: &Matrix, population: &Population) -> Result<Matrix> {
    Matrix::build(population.authors.len(), texts.width(), |authors, builder| {
        for author in &population.authors[authors] {
            let mut entries =
                Vec::from_iter(author.texts.iter().flat_map(|&text| texts.row(text).iter()));
            entries.sort_by_key(|(column, _)| *column);
            entries.chunk_by(|a, b| a.0 == b.0).for_each(|same| {
                builder.push(same[0].0 as u32, same.iter().map(|(_, count)| count).sum())
            });
            builder.end_row();
        }
        Ok(())
    })
}

/// The roots of the relative frequencies, which gives rows of length 1 and evens out how much each varies.
fn weighted(authors: &Matrix) -> Result<Matrix> {
    Matrix::build(authors.height(), authors.width(), |rows, builder| {
        for row in rows.map(|row| authors.row(row)) {
            let total =
                row.values.iter().map(|count| count.abs()).sum::<f32>().max(f32::MIN_POSITIVE);
            builder.extend(
                row.columns
                    .iter()
                    .zip(row.values)
                    .map(|(&column, count)| (column, (count.abs() / total).sqrt())),
            );
            builder.end_row();
        }
        Ok(())
    })
}

impl<'a> Contrast<'a> {
    pub fn new(features: &Features, population: &'a Population, context: &Context) -> Result<Self> {
        let counted = features
            .clone()
            .weighting(Weighting::Count)
            .idf(false)
            .norm(Norm::None)
            .min_df(LEAST_AUTHORS);
        let vectoriser = counted.fit(&population.view, context)?;
        let texts = vectoriser.transform(&population.view, context)?;
        let authors = by_author(&texts, population)?;
        let (kind, names) = (features.name(), vectoriser.names());
        Ok(Self {
            population,
            vectoriser,
            kind,
            names,
            by_text: texts.transposed(),
            by_author: authors.transposed(),
            weighted: weighted(&authors)?,
        })
    }

    /// Each feature's weight for each of the sides. Those against all the others share one fit.
    pub fn weights(&self, all: &[Sides], context: &Context) -> Result<Vec<Vec<f64>>> {
        let (svm, authors, width) =
            (Svm::new().c(COST).balanced(true), &self.population.authors, self.names.len());
        let mut ones = MatrixBuilder::new(width);
        ones.extend((0..width as u32).map(|column| (column, 1.0)));
        ones.end_row();
        let (ones, mut shared) = (ones.finish()?, None);
        let of = |sides: &Sides| {
            let mut direction = vec![0.0; self.population.labels.len()];
            let classifier = if sides.against.is_some() {
                let (rows, targets): (Vec<_>, _) = authors
                    .iter()
                    .enumerate()
                    .filter_map(|(row, author)| Some((row, sides.side(author.label)?)))
                    .unzip();
                direction[0] = 1.0;
                svm.fit(&Examples::new(self.weighted.select(&rows), targets)?, context)?
            } else {
                direction[sides.label] = 1.0;
                let fit = || {
                    svm.fit(
                        &Examples::new(
                            self.weighted.clone(),
                            authors.iter().map(|author| author.label).collect(),
                        )?,
                        context,
                    )
                };
                let classifier = shared.take().map_or_else(fit, Ok)?;
                shared.insert(classifier).clone()
            };
            classifier.slopes(&ones, &direction)
        };
        all.iter().map(of).collect()
    }

    /// Each user of a feature, with the count.
    fn users(&self, column: usize, sides: &Sides) -> impl Iterator<Item = (User, f64)> {
        self.by_author.row(column).iter().filter_map(move |(number, count)| {
            let (author, count) = (&self.population.authors[number], f64::from(count));
            Some((
                User {
                    author: number,
                    side: sides.side(author.label)?,
                    rate: count / author.words.max(1.0),
                },
                count,
            ))
        })
    }

    /// The frequency on each side, the number of its users and their mean rate.
    fn usage(&self, column: usize, sides: &Sides) -> ([Frequency; 2], [usize; 2], [f64; 2]) {
        let (mut frequencies, mut users, mut means) =
            (sides.words.map(|words| Frequency { count: 0.0, words }), [0; 2], [0.0; 2]);
        for (User { side, rate, .. }, count) in self.users(column, sides) {
            frequencies[side].count += count;
            users[side] += 1;
            means[side] += rate / sides.authors[side] as f64;
        }
        (frequencies, users, means)
    }

    pub fn candidates(&self, sides: &Sides, weights: &[f64]) -> Vec<Candidate> {
        let candidate = |(column, &weight): (usize, &f64)| {
            let ((frequencies, users, means), more) =
                (self.usage(column, sides), usize::from(weight < 0.0));
            let agree = frequencies[more].rate() > frequencies[1 - more].rate()
                && means[more] > means[1 - more];
            // What the label's authors would hardly have used anyway is not underused.
            let expected = users[more] * sides.authors[0] / sides.authors[more].max(1);
            (weight != 0.0 && agree && users[more].min(expected) >= LEAST_AUTHORS).then(|| {
                Candidate {
                    column,
                    weight,
                    log_likelihood: statistics::log_likelihood(frequencies),
                }
            })
        };
        weights.iter().enumerate().filter_map(candidate).collect()
    }

    pub fn details(
        &self,
        candidate: Candidate,
        sides: &Sides,
        examples: usize,
        context: &Context,
    ) -> Result<Details> {
        let (population, column) = (self.population, candidate.column);
        let (users, ([own, rest], counts, _)) = (
            Vec::from_iter(self.users(column, sides).map(|(user, _)| user)),
            self.usage(column, sides),
        );
        let showing = Showing {
            count: own.count as u64,
            per_million: 1e6 * own.rate(),
            authors: counts[0],
            rest_count: rest.count as u64,
            rest_per_million: 1e6 * rest.rate(),
            rest_authors: counts[1],
            log_likelihood: candidate.log_likelihood,
            log_ratio: statistics::log_ratio([own, rest]),
            stability: statistics::stability(
                &users,
                sides.authors,
                &population.draws,
                &sides.drawn,
            ),
        };
        let [levels, topics] = [0, 1].map(|field| {
            let mut strata = Vec::from_iter(
                sides.strata[field]
                    .iter()
                    .map(|words| words.map(|words| Frequency { count: 0.0, words })),
            );
            for (text, count) in self.by_text.row(column).iter() {
                let side = sides.side(population.authors[population.texts[text].0].label);
                side.into_iter().for_each(|side| {
                    strata[population.strata[field].0[text]][side].count += f64::from(count)
                });
            }
            strata
        });
        let mut matches = self.matches(candidate, sides, examples.max(NAME_SAMPLE), context)?;
        let is_lexical = LEXICAL.iter().any(|kind| self.kind.split(':').next() == Some(kind));
        let is_name = is_lexical
            && 2 * matches.iter().filter(|(_, is_name)| *is_name).count() > matches.len();
        let flags = [
            (Flag::Name, is_name),
            (
                Flag::Topic,
                statistics::is_tied_to_one(&topics) || statistics::vanishes_within(&topics),
            ),
            (Flag::Level, statistics::vanishes_within(&levels)),
            (Flag::Number, is_lexical && self.names[column].contains(char::is_numeric)),
        ];
        matches.truncate(examples);
        Ok(Details {
            showing,
            chance: statistics::chance(&users, sides.authors),
            flags: flags.into_iter().filter(|(_, holds)| *holds).map(|(flag, _)| flag).collect(),
            quotations: matches.into_iter().map(|(quotation, _)| quotation).collect(),
        })
    }

    /// A match by each of some authors on the side that uses it more, and whether it is in a name.
    fn matches(
        &self,
        candidate: Candidate,
        sides: &Sides,
        wanted: usize,
        context: &Context,
    ) -> Result<Vec<(Quotation, bool)>> {
        let (population, side, mut seen) =
            (self.population, Some(usize::from(candidate.weight < 0.0)), HashSet::new());
        let mut texts =
            Vec::from_iter(self.by_text.row(candidate.column).iter().map(|(text, _)| text));
        texts.retain(|&text| {
            sides.side(population.authors[population.texts[text].0].label) == side
                && seen.insert(population.texts[text].0)
        });
        // Otherwise every common feature would quote the first text.
        let start = candidate.column % texts.len().max(1);
        texts.rotate_left(start);
        let spaced = Vec::from_iter(
            (0..wanted.min(texts.len()))
                .map(|turn| texts[turn * texts.len() / wanted.min(texts.len())]),
        );
        let (rows, mut found) = (population.view.select(&spaced), Vec::new());
        let rows = if context.holds(&rows) { rows } else { rows.detached() };
        for (record, text) in rows.records().zip(Texts::of(&rows, context)?.iter()) {
            let spans = self
                .vectoriser
                .occurrences(text)?
                .into_iter()
                .filter(|(column, _)| *column == candidate.column)
                .map(|(_, span)| span);
            // The shortest match of a rule or of words that jump shows it best.
            found.extend(spans.min_by_key(ExactSizeIterator::len).map(|span| {
                (Quotation::new(record, text, span.clone()), population.names.touch(text, &span))
            }));
        }
        Ok(found)
    }
}
