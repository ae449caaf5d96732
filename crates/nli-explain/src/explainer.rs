use std::collections::{BTreeMap, BTreeSet, HashMap};

use nli_core::{Context, Corpus, Error, Result};
use nli_features::Features;
use rayon::prelude::*;

use crate::contrast::{Candidate, Contrast, LEAST_AUTHORS};
use crate::sides::{Population, Sides};
use crate::{Explanation, Finding, Lists, Quotation};

const SIGNIFICANCE: f64 = 0.05;
const STABILITY: f64 = 0.9;
/// What G² a feature needs in each corpus: p < 0.05 on its own. An SVM also weights features whose rates are alike.
const LEAST_LOG_LIKELIHOOD: f64 = 3.84;
/// So many times more candidates are looked at when only stable ones are kept.
const STABLE_RESERVE: usize = 5;

/// Lists what each label overuses and underuses, ranked by weight in a linear SVM as by Malmasi and Dras.
///
/// The SVM has one row for each author, and a feature needs three users.
#[derive(Clone, Debug)]
#[must_use]
pub struct Explainer {
    features: Vec<Features>,
    top: usize,
    examples: usize,
    field: String,
    only: Option<String>,
    against: Option<String>,
    stable_only: bool,
}

/// One corpus's ranking for one label.
struct Ranking<'a> {
    corpus: &'a str,
    contrast: &'a Contrast<'a>,
    sides: &'a Sides,
    candidates: Vec<Candidate>,
}

impl Explainer {
    /// Ranks these features, each size apart. Only their extractors and sizes matter.
    pub fn new(features: impl IntoIterator<Item = Features>) -> Self {
        let features = features
            .into_iter()
            .flat_map(|features| Vec::from_iter(features.each_size()))
            .collect();
        Self {
            features,
            top: 20,
            examples: 3,
            field: "l1".into(),
            only: None,
            against: None,
            stable_only: false,
        }
    }

    /// Sets how many findings of each kind a list has, which is 20 by default.
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Sets how many examples a finding has, which is 3 by default.
    pub fn examples(self, examples: usize) -> Self {
        Self { examples, ..self }
    }

    /// Takes the values of another field, such as `level`, for the labels.
    pub fn by(self, field: impl Into<String>) -> Self {
        Self { field: field.into(), ..self }
    }

    /// Gives the lists of this label only.
    pub fn only(self, label: impl Into<String>) -> Self {
        Self { only: Some(label.into()), ..self }
    }

    /// Sets each label against this one, such as that of native writers, and not against all the others.
    pub fn against(self, label: impl Into<String>) -> Self {
        Self { against: Some(label.into()), ..self }
    }

    /// Keeps only the findings that are [stable](Finding::stable).
    pub fn stable_only(self, stable_only: bool) -> Self {
        Self { stable_only, ..self }
    }

    /// The lists of one corpus.
    pub fn run(&self, corpus: &Corpus, context: &Context) -> Result<Explanation> {
        self.run_across(&[(String::new(), corpus.clone())], context)
    }

    /// The features that point the same way in every one of these named corpora, ranked by their weakest
    /// showing, for the labels that all have.
    pub fn run_across(
        &self,
        corpora: &[(String, Corpus)],
        context: &Context,
    ) -> Result<Explanation> {
        let populations = corpora
            .iter()
            .map(|(_, corpus)| Population::new(corpus, &self.field, context))
            .collect::<Result<Vec<_>>>()?;
        let labels = self.labels(&populations, context)?;
        let sides_of = |population: &Population| {
            let number = |label: &str| population.labels.index(label);
            Vec::from_iter(labels.iter().filter_map(|label| {
                Some(Sides::new(
                    population,
                    number(label)?,
                    self.against.as_deref().and_then(number),
                ))
            }))
        };
        let (sides, task) = (
            Vec::from_iter(populations.iter().map(sides_of)),
            context.task("features", self.features.len()),
        );
        let mut explanation =
            Explanation { against: self.against.clone(), ..Explanation::default() };
        for features in &self.features {
            let contrasts = populations
                .iter()
                .map(|population| Contrast::new(features, population, context))
                .collect::<Result<Vec<_>>>()?;
            let weights = contrasts
                .iter()
                .zip(&sides)
                .map(|(contrast, sides)| contrast.weights(sides, context))
                .collect::<Result<Vec<_>>>()?;
            explanation.tests += 2
                * labels.len()
                * contrasts.iter().map(|contrast| contrast.names.len()).max().unwrap_or(0);
            for (number, label) in labels.iter().enumerate() {
                let ranking = |at: usize| {
                    let (contrast, sides) = (&contrasts[at], &sides[at][number]);
                    Ranking {
                        corpus: &corpora[at].0,
                        contrast,
                        sides,
                        candidates: contrast.candidates(sides, &weights[at][number]),
                    }
                };
                let rankings: Vec<_> = (0..corpora.len()).into_par_iter().map(ranking).collect();
                self.extend(
                    explanation.labels.entry(label.clone()).or_default(),
                    &rankings,
                    context,
                )?;
                for own in rankings.chunks(1).filter(|_| rankings.len() > 1) {
                    self.extend(
                        explanation
                            .corpora
                            .entry(own[0].corpus.into())
                            .or_default()
                            .entry(label.clone())
                            .or_default(),
                        own,
                        context,
                    )?;
                }
            }
            task.advance();
        }
        for lists in explanation
            .corpora
            .values_mut()
            .chain([&mut explanation.labels])
            .flat_map(BTreeMap::values_mut)
        {
            lists.settle(self.top);
            for finding in lists.overused.iter_mut().chain(&mut lists.underused) {
                finding.p_value = (finding.p_value * explanation.tests as f64).min(1.0);
                finding.significant = finding.p_value <= SIGNIFICANCE;
            }
        }
        Ok(explanation)
    }

    /// The labels to explain.
    fn labels(&self, populations: &[Population], context: &Context) -> Result<Vec<String>> {
        let all =
            BTreeSet::from_iter(populations.iter().flat_map(|population| population.labels.iter()));
        let (mut shared, unshared): (Vec<_>, Vec<_>) = all.into_iter().partition(|label| {
            populations.iter().all(|population| population.labels.index(label).is_some())
        });
        if let Some(unknown) =
            self.only.iter().chain(&self.against).find(|label| !shared.contains(&label.as_str()))
        {
            return Err(Error::data(format!(
                "{unknown:?} is not a label of every corpus; choose among {shared:?}"
            )));
        }
        if let Some(lone) = populations.iter().find(|population| population.labels.len() < 2) {
            return Err(Error::data(format!(
                "there is nothing to set {:?} against; add other labels, or a reference corpus with --against",
                lone.labels.names()
            )));
        }
        shared.retain(|label| {
            self.only.as_deref().is_none_or(|only| only == *label)
                && self.against.as_deref() != Some(label)
        });
        if shared.is_empty() {
            return Err(Error::data(
                "no label is left to explain; check --l1 and --against, or line the corpora up with --prepare languages",
            ));
        }
        if !unshared.is_empty() {
            context.warn(format!("{unshared:?} are not in every corpus, and have no lists"));
        }
        let is_thin = |label: &&&str| {
            populations.iter().any(|own| {
                own.authors
                    .iter()
                    .filter(|author| own.labels.names()[author.label] == ***label)
                    .count()
                    < LEAST_AUTHORS
            })
        };
        shared.iter().filter(is_thin).for_each(|label| {
            context.warn(format!(
                "{label:?} has under {LEAST_AUTHORS} authors, so nothing can be said of it"
            ))
        });
        Ok(shared.into_iter().map(String::from).collect())
    }

    /// Adds the best of what all the rankings agree on.
    fn extend(&self, lists: &mut Lists, rankings: &[Ranking<'_>], context: &Context) -> Result<()> {
        let mut by_name = HashMap::<_, Vec<Candidate>>::new();
        for ranking in rankings {
            for candidate in ranking
                .candidates
                .iter()
                .filter(|candidate| candidate.log_likelihood >= LEAST_LOG_LIKELIHOOD)
            {
                by_name
                    .entry((&ranking.contrast.names[candidate.column], candidate.weight > 0.0))
                    .or_default()
                    .push(*candidate);
            }
        }
        let weakest = |candidates: &[Candidate]| {
            candidates.iter().map(|candidate| candidate.weight.abs()).fold(f64::INFINITY, f64::min)
        };
        let mut agreed = Vec::from_iter(
            by_name
                .into_iter()
                .filter(|(_, each)| each.len() == rankings.len())
                .map(|(key, each)| (weakest(&each), key, each)),
        );
        agreed.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (is_overuse, list) in [(true, &mut lists.overused), (false, &mut lists.underused)] {
            let own = agreed.iter().filter(|(_, (_, direction), _)| *direction == is_overuse);
            let own = Vec::from_iter(own.take(self.top.saturating_mul(if self.stable_only {
                STABLE_RESERVE
            } else {
                1
            })));
            let findings = own
                .par_iter()
                .map(|(score, _, each)| self.finding(*score, rankings, each, context))
                .collect::<Result<Vec<_>>>()?;
            list.extend(findings.into_iter().filter(|finding| finding.stable || !self.stable_only));
        }
        Ok(())
    }

    /// Its chance is not yet corrected for the number of tests.
    fn finding(
        &self,
        score: f64,
        rankings: &[Ranking<'_>],
        each: &[Candidate],
        context: &Context,
    ) -> Result<Finding> {
        let details = rankings.iter().zip(each).map(|(ranking, &candidate)| {
            ranking.contrast.details(candidate, ranking.sides, self.examples, context)
        });
        let (details, contrast) = (details.collect::<Result<Vec<_>>>()?, rankings[0].contrast);
        let weakest =
            each.iter().position(|candidate| candidate.weight.abs() == score).unwrap_or(0);
        let in_turn = (0..self.examples).map_while(|turn| {
            Some(Vec::from_iter(details.iter().filter_map(|own| own.quotations.get(turn))))
                .filter(|found| !found.is_empty())
        });
        let quotations = Vec::from_iter(in_turn.flatten().take(self.examples).cloned());
        // By chance, each corpus would have to do as well as the worst; but they may share their reference.
        let independent = if self.against.is_some() { 1 } else { details.len() };
        Ok(Finding {
            feature: contrast.names[each[0].column].clone(),
            kind: contrast.kind.clone(),
            score,
            significant: false,
            p_value: details
                .iter()
                .map(|own| own.chance)
                .fold(0.0, f64::max)
                .powi(independent as i32),
            stable: details.iter().all(|own| own.showing.stability >= STABILITY),
            showing: details[weakest].showing.clone(),
            corpora: rankings
                .iter()
                .zip(&details)
                .filter(|_| rankings.len() > 1)
                .map(|(ranking, own)| (ranking.corpus.to_owned(), own.showing.clone()))
                .collect(),
            flags: Vec::from_iter(BTreeSet::from_iter(
                details.iter().flat_map(|own| own.flags.iter().copied()),
            )),
            examples: quotations.iter().map(Quotation::sentence).collect(),
            quotations,
        })
    }
}
