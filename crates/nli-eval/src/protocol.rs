use std::collections::BTreeSet;
use std::fmt;

use nli_core::{Context, Corpus, Error, Labels, Record, Result, Split, View, grouped_folds};

use crate::overlap;

/// Texts to train on, and texts to test on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fold {
    /// A number from 0, or the value of the field that made the fold.
    pub name: String,
    /// The training rows.
    pub train: View,
    /// The test rows.
    pub test: View,
}

#[derive(Clone, Debug)]
enum Kind {
    Folds(usize),
    FoldColumn(String),
    HoldOut(String),
    Splits { train: Vec<String>, test: Vec<String> },
    Test(Corpus),
}

/// How a corpus is divided into training and test texts.
///
/// Unless [allowed](Self::allow_author_overlap), no author is on both sides of a fold: a test
/// author's training texts are left out of that fold, with a warning.
#[derive(Clone, Debug)]
#[must_use]
pub struct Protocol {
    kind: Kind,
    only_fold: Option<String>,
    allow_author_overlap: bool,
}

impl Default for Protocol {
    fn default() -> Self {
        Self::folds(10)
    }
}

impl Protocol {
    fn of(kind: Kind) -> Self {
        Self { kind, only_fold: None, allow_author_overlap: false }
    }

    /// Cross-validation over seeded folds that spread each label evenly.
    pub fn folds(folds: usize) -> Self {
        Self::of(Kind::Folds(folds))
    }

    /// Cross-validation over the folds that a field gives.
    pub fn fold_column(field: impl Into<String>) -> Self {
        Self::of(Kind::FoldColumn(field.into()))
    }

    /// Tests on each value of a field, such as `topic`, after training on the others.
    pub fn hold_out(field: impl Into<String>) -> Self {
        Self::of(Kind::HoldOut(field.into()))
    }

    /// Trains and tests on the texts whose `split` field has one of these values.
    pub fn splits(train: &[impl AsRef<str>], test: &[impl AsRef<str>]) -> Self {
        let train = train.iter().map(|value| value.as_ref().to_owned()).collect();
        Self::of(Kind::Splits {
            train,
            test: test.iter().map(|value| value.as_ref().to_owned()).collect(),
        })
    }

    /// Tests on another corpus. Both are cut down to the labels that they share.
    pub fn test_on(corpus: Corpus) -> Self {
        Self::of(Kind::Test(corpus))
    }

    /// Keeps only the fold of this name.
    pub fn only_fold(self, name: impl Into<String>) -> Self {
        Self { only_fold: Some(name.into()), ..self }
    }

    /// Lets an author be on both sides, which flatters a result.
    pub fn allow_author_overlap(self, allow_author_overlap: bool) -> Self {
        Self { allow_author_overlap, ..self }
    }

    /// The folds of a corpus. What is left out, and why, goes to the context's warnings.
    pub fn divide(&self, corpus: &Corpus, context: &Context) -> Result<Vec<Fold>> {
        let view = corpus.view();
        let (labels, targets) = view.targets()?;
        if labels.len() < 2 {
            return Err(Error::too_few_labels(&labels));
        }
        let mut folds = match &self.kind {
            Kind::Folds(count) => {
                let groups = if self.allow_author_overlap {
                    Vec::from_iter(0..view.len())
                } else {
                    view.groups()
                };
                let splits = grouped_folds(&targets, &groups, *count, context.seed())?;
                if splits.len() < *count {
                    let made = splits.len();
                    context.warn(format!(
                        "there are only {made} authors, so there are {made} folds and not {count}"
                    ));
                }
                splits
                    .iter()
                    .enumerate()
                    .map(|(at, split)| fold(at.to_string(), &view, split))
                    .collect()
            }
            Kind::FoldColumn(field) | Kind::HoldOut(field) => by_field(&view, field)?,
            Kind::Splits { train, test } => vec![by_splits(&view, train, test, context)?],
            Kind::Test(test) => vec![across(corpus, &labels, test, context)?],
        };
        if let Some(only) = &self.only_fold {
            let names = listed(folds.iter().map(|fold| fold.name.as_str()));
            folds.retain(|fold| fold.name == *only);
            if folds.is_empty() {
                return Err(Error::data(format!(
                    "there is no fold {only:?}; choose one of {names}"
                )));
            }
        }
        overlap::settle(folds, self.allow_author_overlap, context)
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Folds(count) => write!(f, "{count}-fold stratified cross-validation"),
            Kind::FoldColumn(field) => write!(f, "cross-validation over the folds in {field:?}"),
            Kind::HoldOut(field) => write!(f, "each {field} held out in turn"),
            Kind::Splits { train, test } => {
                write!(
                    f,
                    "trained on split {}, tested on split {}",
                    train.join("+"),
                    test.join("+")
                )
            }
            Kind::Test(_) => f.write_str("tested on another corpus, on the labels that both have"),
        }?;
        self.only_fold.iter().try_for_each(|only| write!(f, ", fold {only} only"))?;
        f.write_str(match self.allow_author_overlap {
            true => ", authors allowed on both sides",
            false => ", no author on both sides",
        })
    }
}

/// The first few names, quoted.
pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let names: Vec<String> = names.map(|name| format!("{name:?}")).collect();
    match names.len().checked_sub(SHOWN) {
        None | Some(0) => names.join(", "),
        Some(more) => format!("{} and {more} more", names[..SHOWN].join(", ")),
    }
}

fn fold(name: String, view: &View, split: &Split) -> Fold {
    Fold { name, train: view.select(&split.train), test: view.select(&split.test) }
}

/// Each row's value of a field that every row must have.
fn values<'a>(view: &'a View, field: &str) -> Result<Vec<&'a str>> {
    let value = |record: &'a Record| {
        record.field(field).ok_or_else(|| {
            let known = match listed(record.fields().map(|(name, _)| name)) {
                known if known.is_empty() => known,
                known => format!(" (it has {known})"),
            };
            let problem =
                format!("this text has no {field:?}{known}; fill it in, or name another field");
            Error::input(record.place(), problem)
        })
    };
    view.records().map(value).collect()
}

fn by_field(view: &View, field: &str) -> Result<Vec<Fold>> {
    let values = values(view, field)?;
    let mut names = Vec::from_iter(BTreeSet::from_iter(values.iter().copied()));
    names.sort_by_key(|name| name.parse::<i64>().ok());
    if names.len() < 2 {
        return Err(Error::data(format!(
            "every text has the same {field:?}, so holding it out leaves nothing; name another field"
        )));
    }
    let held_out = |name: &str| {
        fold(name.to_owned(), view, &Split::new(view.len(), |row| values[row] == name))
    };
    Ok(names.into_iter().map(held_out).collect())
}

fn by_splits(view: &View, train: &[String], test: &[String], context: &Context) -> Result<Fold> {
    let values = values(view, "split")?;
    if let Some(both) = train.iter().find(|name| test.contains(name)) {
        return Err(Error::data(format!(
            "the split {both:?} is named for training and for testing; choose one"
        )));
    }
    let rows_of = |names: &[String]| {
        if names.is_empty() || names.iter().any(|name| !values.contains(&name.as_str())) {
            let (asked, known) =
                (listed(names.iter().map(String::as_str)), BTreeSet::from_iter(&values));
            let known = listed(known.into_iter().copied());
            return Err(Error::data(format!(
                "the splits are {known}, so choose among them in place of {asked}"
            )));
        }
        let rows = (0..view.len()).filter(|&row| names.iter().any(|name| name == values[row]));
        Ok(view.select(&rows.collect::<Vec<_>>()))
    };
    let fold = Fold { name: test.join("+"), train: rows_of(train)?, test: rows_of(test)? };
    let unused = view.len() - fold.train.len() - fold.test.len();
    if unused > 0 {
        context.warn(format!("{unused} text(s) are in other splits and were not used"));
    }
    Ok(fold)
}

fn across(train: &Corpus, train_labels: &Labels, test: &Corpus, context: &Context) -> Result<Fold> {
    let test_labels = test.view().targets()?.0;
    let is_shared = |label: &str| train_labels.index(label).and(test_labels.index(label)).is_some();
    if train_labels.iter().filter(|label| is_shared(label)).count() < 2 {
        let (ours, theirs) = (listed(train_labels.iter()), listed(test_labels.iter()));
        return Err(Error::data(format!(
            "the corpora share fewer than two labels: one has {ours} and the other {theirs}; spell them alike"
        )));
    }
    let shared = |corpus: &Corpus, labels: &Labels, side: &str| {
        let kept = corpus.filter(|record| record.l1().is_some_and(is_shared));
        if kept.len() < corpus.len() {
            let (count, others) = (
                corpus.len() - kept.len(),
                listed(labels.iter().filter(|label| !is_shared(label))),
            );
            context.warn(format!(
                "{count} {side} text(s) were left out, as the other corpus lacks {others}"
            ));
        }
        kept.view()
    };
    Ok(Fold {
        name: "test".into(),
        train: shared(train, train_labels, "training"),
        test: shared(test, &test_labels, "test"),
    })
}
