use std::collections::BTreeSet;
use std::fmt;

use nli_core::{Context, Corpus, Error, Learner, Record, Result, Split, View, grouped_folds};
use nli_corpus::{Condition, pooled, shared_labels};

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
    Across(Vec<(String, Corpus)>),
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
    train_where: Vec<Condition>,
    test_where: Vec<Condition>,
    added: Vec<Corpus>,
    per: Option<String>,
}

impl Default for Protocol {
    fn default() -> Self {
        Self::folds(10)
    }
}

impl Protocol {
    fn of(kind: Kind) -> Self {
        Self {
            kind,
            only_fold: None,
            allow_author_overlap: false,
            train_where: Vec::new(),
            test_where: Vec::new(),
            added: Vec::new(),
            per: None,
        }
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

    /// Tests on each corpus after training on the others, on the labels that all have. Two corpora give
    /// both directions. `name` is that of the corpus that will be divided, and names its fold.
    pub fn across(
        name: impl Into<String>,
        others: impl IntoIterator<Item = (String, Corpus)>,
    ) -> Self {
        Self::of(Kind::Across(
            std::iter::once((name.into(), Corpus::new([""; 0]))).chain(others).collect(),
        ))
    }

    /// Trains only on those of each fold's training texts that pass a test, such as `split=europe`.
    pub fn train_where(mut self, condition: Condition) -> Self {
        self.train_where.push(condition);
        self
    }

    /// Tests only on those of each fold's test texts that pass a test.
    pub fn test_where(mut self, condition: Condition) -> Self {
        self.test_where.push(condition);
        self
    }

    /// Adds another corpus's texts to every fold's training texts, under the labels of the first.
    pub fn add_training(mut self, corpus: Corpus) -> Self {
        self.added.push(corpus);
        self
    }

    /// Trains and tests one model for each value of a field, such as `level`, in each fold.
    pub fn per(self, field: impl Into<String>) -> Self {
        Self { per: Some(field.into()), ..self }
    }

    /// Keeps only the fold of this name.
    pub fn only_fold(self, name: impl Into<String>) -> Self {
        Self { only_fold: Some(name.into()), ..self }
    }

    /// Lets an author be on both sides, which flatters a result.
    pub fn allow_author_overlap(self, allow_author_overlap: bool) -> Self {
        Self { allow_author_overlap, ..self }
    }

    /// The fields by which it sorts texts, and across which none may be joined.
    pub fn fields(&self) -> Vec<&str> {
        let own = match &self.kind {
            Kind::FoldColumn(field) | Kind::HoldOut(field) => Some(field.as_str()),
            _ => None,
        };
        let tested = self.train_where.iter().chain(&self.test_where).map(Condition::field);
        own.into_iter().chain(self.per.as_deref()).chain(tested).collect()
    }

    /// The same, with the other corpora that are trained on as the learner wants them.
    pub(crate) fn prepared_for(&self, learner: &dyn Learner, context: &Context) -> Result<Self> {
        let (mut prepared, fields) = (self.clone(), self.fields());
        let crossed = match &mut prepared.kind {
            Kind::Across(named) => &mut named[1..],
            _ => &mut [],
        };
        for corpus in crossed.iter_mut().map(|(_, corpus)| corpus).chain(&mut prepared.added) {
            *corpus = learner.prepared_corpus(corpus, &fields, context)?;
        }
        Ok(prepared)
    }

    /// The folds of a corpus. What is left out, and why, goes to the context's warnings.
    pub fn divide(&self, corpus: &Corpus, context: &Context) -> Result<Vec<Fold>> {
        let (view, added) = self.rows(corpus, context)?;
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
            Kind::Across(_) => by_field(&view, "corpus")?,
            Kind::Test(test) => vec![on_another(&view, test, context)?],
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
        for fold in &mut folds {
            let own =
                rows_where(&fold.train, |record| Condition::accept(&self.train_where, record));
            fold.train = view.base().select(&[own.positions(), &added].concat());
            fold.test =
                rows_where(&fold.test, |record| Condition::accept(&self.test_where, record));
        }
        folds.retain(|fold| !fold.test.is_empty());
        if let Some(field) = &self.per {
            folds = for_each_value(folds, field, context)?;
        }
        if folds.is_empty() || folds.iter().any(|fold| fold.train.is_empty()) {
            return Err(Error::data(
                "a fold has no texts to train or to test on; loosen --train-where, --test-where or --per",
            ));
        }
        overlap::settle(folds, self.allow_author_overlap, context)
    }

    /// The rows to divide, and the positions in their base of those that are only trained on.
    fn rows(&self, corpus: &Corpus, context: &Context) -> Result<(View, Vec<usize>)> {
        let own = match &self.kind {
            Kind::Across(named) => {
                let corpora = Vec::from_iter(
                    std::iter::once(corpus)
                        .chain(named[1..].iter().map(|(_, other)| other))
                        .cloned(),
                );
                let names = Vec::from_iter(named.iter().map(|(name, _)| name.as_str()));
                let cut = shared(&corpora, &names, context)?;
                pooled(names.into_iter().map(String::from).zip(cut))
            }
            Kind::Test(test) => {
                shared(&[corpus.clone(), test.clone()], &SIDES, context)?.swap_remove(0)
            }
            _ => corpus.clone(),
        };
        let tested = if let Kind::Test(test) = &self.kind { test } else { &own };
        for (conditions, corpus) in [(&self.train_where, &own), (&self.test_where, tested)] {
            let kept = Condition::apply(conditions, corpus)?;
            kept.warnings()[corpus.warnings().len()..].iter().for_each(|doubt| context.warn(doubt));
        }
        if self.added.is_empty() {
            return Ok((own.view(), Vec::new()));
        }
        let (labels, mut all) = (own.view().targets()?.0, vec![own.clone()]);
        for added in &self.added {
            let kept =
                added.filter(|record| record.l1().is_some_and(|l1| labels.index(l1).is_some()));
            if kept.len() < added.len() {
                context.warn(format!(
                    "{} added text(s) were left out, as their labels are not those of the corpus",
                    added.len() - kept.len()
                ));
            }
            all.push(kept);
        }
        let all = pooled((0..).map(|number| format!("added-{number}")).zip(all));
        let added = Vec::from_iter(own.len()..all.len());
        let all = Corpus::chain([own.clone(), all.select(&added)]).view();
        Ok((all.select(&Vec::from_iter(0..own.len())), added))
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
            Kind::Across(_) => f.write_str(
                "each corpus tested after training on the others, on the labels that all have",
            ),
        }?;
        self.train_where
            .iter()
            .try_for_each(|condition| write!(f, ", trained where {condition}"))?;
        self.test_where.iter().try_for_each(|condition| write!(f, ", tested where {condition}"))?;
        self.added.iter().try_for_each(|added| {
            write!(f, ", with a corpus of {} texts added to training", added.len())
        })?;
        self.per.iter().try_for_each(|field| write!(f, ", one model for each {field}"))?;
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

const SIDES: [&str; 2] = ["the training corpus", "the test corpus"];

/// [`shared_labels`], whose warnings go to the context under each corpus's name.
fn shared(corpora: &[Corpus], names: &[&str], context: &Context) -> Result<Vec<Corpus>> {
    corpora.iter().try_for_each(|corpus| corpus.view().targets().map(drop))?;
    let cut = shared_labels(corpora)?;
    for ((cut, whole), name) in cut.iter().zip(corpora).zip(names) {
        for warning in &cut.warnings()[whole.warnings().len()..] {
            context.warn(format!("in {name}, {warning}"));
        }
    }
    Ok(cut)
}

fn on_another(train: &View, test: &Corpus, context: &Context) -> Result<Fold> {
    let test = shared(&[train.corpus().clone(), test.clone()], &SIDES, context)?.swap_remove(1);
    Ok(Fold { name: "test".into(), train: train.clone(), test: test.view() })
}

fn rows_where(view: &View, holds: impl Fn(&Record) -> bool) -> View {
    view.select(&Vec::from_iter(
        view.records().enumerate().filter(|(_, record)| holds(record)).map(|(row, _)| row),
    ))
}

fn for_each_value(folds: Vec<Fold>, field: &str, context: &Context) -> Result<Vec<Fold>> {
    let (mut each, mut untested) = (Vec::new(), 0);
    for fold in folds {
        if let Some(record) = fold.train.records().find(|record| record.field(field).is_none()) {
            let first = record.place();
            context.warn(format!("training texts with no {field} were not used, such as {first}"));
        }
        for value in BTreeSet::from_iter(values(&fold.test, field)?) {
            let [train, test] = [&fold.train, &fold.test]
                .map(|side| rows_where(side, |record| record.field(field) == Some(value)));
            match train.targets()?.0.len() {
                0 | 1 => untested += test.len(),
                _ => each.push(Fold { name: format!("{}/{value}", fold.name), train, test }),
            }
        }
    }
    if untested > 0 {
        context.warn(format!(
            "{untested} text(s) were not tested, as their {field} has under two labels in training"
        ));
    }
    Ok(each)
}
