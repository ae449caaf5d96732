//! The experiments on Reddit-L2. A corpus without its two splits has only the rows that are in domain.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use nli::core::{Record, Spec};
use nli::corpus::{Preparation, Reader};
use nli::eval::{Evaluator, Plan, Protocol};
use nli::{Corpus, Error};

use crate::replication::{Cell, Experiment, has};
use crate::systems::{Base, Systems, baselines};

const EUROPE: &str = "split=europe";
const ELSEWHERE: &str = "split=non-europe";
const DOWNSAMPLING: [&str; 3] = [
    "authors-per-label=104",
    "texts-per-author=3@split=europe",
    "texts-per-author=17@split=non-europe",
];

fn has_domains(corpus: &Corpus) -> bool {
    ["europe", "non-europe"]
        .iter()
        .all(|name| corpus.records().iter().any(|record| record.field("split") == Some(name)))
}

/// Raw posts become chunks of 100 sentences as they are read.
fn chunks(experiment: &Experiment, path: &Path) -> Result<Corpus> {
    let mut are_posts = false;
    // The first document tells, and the error stops the reading there.
    _ = Reader::new().stream(path, |first| {
        are_posts = ["country", "topic"].iter().all(|field| first.record().field(field).is_some());
        Err(Error::Cancelled)
    });
    Ok(experiment.labelled(Preparation::parse(are_posts.then_some("chunks=100"))?.read(
        &Reader::new(),
        path,
        &experiment.context,
    )?))
}

fn downsampled(experiment: &Experiment, corpus: &Corpus) -> Result<Corpus> {
    Ok(experiment.labelled(Preparation::parse(DOWNSAMPLING)?.apply(corpus, &experiment.context)?))
}

/// The published folds take each language's users in order, and never test those left over.
fn in_order(corpus: &Corpus, folds: usize) -> Corpus {
    let mut users = BTreeMap::<_, BTreeSet<_>>::new();
    corpus
        .records()
        .iter()
        .for_each(|record| _ = users.entry(record.l1()).or_default().insert(record.author()));
    corpus.with_field("fold", |record| {
        let own = &users[&record.l1()];
        let fold =
            own.iter().position(|&user| user == record.author())? / (own.len() / folds).max(1);
        Some(if fold < folds { fold.to_string() } else { "untested".into() })
    })
}

/// The plans in domain, and those out of it.
fn scenarios(experiment: &Experiment, path: &Path) -> Result<[Vec<Plan>; 2]> {
    let (corpus, folds, strict) =
        (chunks(experiment, path)?, experiment.options.folds, experiment.options.strict);
    if !has_domains(&corpus) {
        return Ok([
            vec![experiment.plan(&corpus, experiment.cross_validation(&corpus))?],
            Vec::new(),
        ]);
    }
    let corpus = downsampled(experiment, &corpus)?;
    let europe = corpus.filter(|record| record.field("split") == Some("europe"));
    let across = |folds| {
        Ok::<_, Error>(
            Protocol::folds(folds).train_where(EUROPE.parse()?).test_where(ELSEWHERE.parse()?),
        )
    };
    if strict {
        return Ok([
            vec![experiment.plan(&europe, Protocol::folds(folds))?],
            vec![experiment.plan(&corpus, across(folds)?)?],
        ]);
    }
    let (europe, context) = (in_order(&europe, folds), &experiment.context);
    let untested = europe.records().iter().any(|record| record.field("fold") == Some("untested"));
    let inside = untested
        .then(|| "fold!=untested".parse())
        .transpose()?
        .into_iter()
        .fold(Protocol::fold_column("fold"), Protocol::test_where);
    // The published draws overlap, and each holds out twice as many users as it means to.
    let draw = |turn| {
        Evaluator::new(across((folds / 2).max(2))?)
            .plan(&corpus, &context.clone().with_seed(context.seed().wrapping_add(turn)))
    };
    Ok([vec![experiment.plan(&europe, inside)?], vec![draw(0)?, draw(1)?]])
}

pub fn table2(mut experiment: Experiment, systems: &Systems, path: &Path) -> Result<()> {
    const PUBLISHED: [[[f64; 3]; 2]; 2] = [
        [[0.377, 0.716, 0.805], [0.350, 0.574, 0.651]],
        [[0.176, 0.400, 0.502], [0.169, 0.322, 0.400]],
    ];
    let (all, mut rows) =
        (Vec::from_iter(baselines().into_iter().chain([("BERT", systems.bert())])), Vec::new());
    for ((scenario, plans), [whole, pieces]) in
        ["in-domain", "out-of-domain"].into_iter().zip(scenarios(&experiment, path)?).zip(PUBLISHED)
    {
        let add = |(name, system): &(&str, Spec)| {
            systems.add(
                &mut experiment,
                &format!("{name} {scenario}"),
                &systems.chunked(system.clone()),
                &plans,
            )
        };
        let trials = all.iter().map(add).collect::<Result<Vec<_>>>()?;
        let cells = |published: [f64; 3]| {
            trials
                .iter()
                .zip(published)
                .map(|(trials, published)| Cell::accuracy(trials.clone(), published))
        };
        let by_piece = |cell| Cell {
            read: Box::new(|report| {
                Some(report.by_piece.as_ref().map_or(report.accuracy, |by| by.accuracy))
            }),
            ..cell
        };
        rows.push((format!("{scenario} chunks"), cells(whole).collect()));
        rows.push((format!("{scenario} sub-chunks"), cells(pieces).map(by_piece).collect()));
    }
    experiment
        .finish(
            "paper1-table2",
            "Table 2: accuracy in and out of domain",
            &["scenario", "MNB", "SVM", "BERT"],
            &rows,
        )
        .map(drop)
}

pub fn table5(mut experiment: Experiment, systems: &Systems, path: &Path) -> Result<()> {
    let (scenarios, stack, mut rows) = (
        scenarios(&experiment, path)?,
        |with_bert| systems.stack(Base::Ffnn, with_bert, Base::Ffnn.estimator(false)),
        Vec::new(),
    );
    for (name, system, published) in [
        ("FFNN stack", stack(false), [0.765, 0.452]),
        ("FFNN + BERT", stack(true), [0.818, 0.529]),
        ("BERT alone", systems.bert(), [0.805, 0.502]),
    ] {
        let cell = |(plans, published): (&Vec<Plan>, f64)| {
            Ok(Cell::accuracy(
                systems.add(&mut experiment, name, &systems.chunked(system.clone()), plans)?,
                published,
            ))
        };
        rows.push((
            name.to_owned(),
            scenarios.iter().zip(published).map(cell).collect::<Result<_>>()?,
        ));
    }
    experiment
        .finish(
            "paper1-table5",
            "Table 5: accuracy of the best stack",
            &["system", "in-domain", "out-of-domain"],
            &rows,
        )
        .map(drop)
}

pub fn more_data(mut experiment: Experiment, systems: &Systems, path: &Path) -> Result<()> {
    let mut corpus = chunks(&experiment, path)?;
    if !has_domains(&corpus) {
        // One fold of any other corpus stands in for the European subreddits.
        let plan = experiment.plan(&corpus, experiment.cross_validation(&corpus))?;
        let tested = HashSet::<_>::from_iter(plan.folds()[0].test.records().map(Record::id));
        corpus = corpus.with_field("split", |record| {
            Some(if tested.contains(record.id()) { "europe" } else { "non-europe" }.into())
        });
    }
    let sample = downsampled(&experiment, &corpus)?;
    let sampled = HashSet::<_>::from_iter(sample.records().iter().map(Record::id));
    let corpus =
        corpus.with_field("sampled", |record| sampled.contains(record.id()).then(|| "yes".into()));
    // The published cap is for each country, so English gets five times as much.
    let capped = if systems.strict || !has(&corpus, "country") { "label" } else { "country" };
    let steps =
        [format!("sub-chunks=512@{ELSEWHERE}"), format!("texts-per-{capped}=80000@{ELSEWHERE}")];
    let corpus =
        experiment.labelled(Preparation::parse(steps)?.apply(&corpus, &experiment.context)?);
    ensure!(has_domains(&corpus), "no texts are left to train on");

    let protocol =
        Protocol::splits(&["non-europe"], &["europe"]).allow_author_overlap(!systems.strict);
    let plans = [
        experiment.plan(&corpus, protocol.clone())?,
        experiment.plan(&corpus, protocol.test_where("sampled=yes".parse()?))?,
    ];
    // The paper's one-vs-one SVM did not finish.
    let svm = crate::systems::pipeline(("word", 1), None, Spec::new("svm"));
    let [(_, naive_bayes), _] = baselines();
    let mut rows = Vec::new();
    for (name, system, published) in [
        ("MNB", naive_bayes, [Some(0.278), None, None, None]),
        ("SVM, one-vs-rest", svm, [None; 4]),
        ("BERT", systems.bert(), [0.861, 0.847, 0.902, 0.901].map(Some)),
    ] {
        let mut cells = Vec::new();
        for (plan, published) in plans.chunks(1).zip(published.chunks(2)) {
            let trials =
                systems.add(&mut experiment, name, &systems.chunked(system.clone()), plan)?;
            cells.extend([
                Cell::accuracy(trials.clone(), published[0]),
                Cell {
                    trials,
                    read: Box::new(|report| Some(report.macro_f1)),
                    published: published[1],
                },
            ]);
        }
        rows.push((name.to_owned(), cells));
    }
    let headings =
        ["system", "all: accuracy", "all: macro-F1", "sample: accuracy", "sample: macro-F1"];
    experiment
        .finish(
            "paper1-more-data",
            "Section 5.3: trained on other subreddits, tested on the European ones",
            &headings,
            &rows,
        )
        .map(drop)
}
