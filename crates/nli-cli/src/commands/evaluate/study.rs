//! The further evaluations that a publication needs.

use std::sync::Arc;

use anyhow::{Result, ensure};
use nli::core::{Job, RunFolder};
use nli::eval::{Evaluation, Evaluator, Plan, Protocol, Report, Spread};
use nli::report::Table;
use nli::{ContentCheck, Context, Corpus, Recipe};
use serde::Serialize;

use crate::terminal::figure;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Further evaluations")]
pub struct StudyOptions {
    /// Run N times, with the seeds from --seed on, and give the mean and deviation
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// Also run without each member, or each block of features, in turn
    #[arg(long)]
    ablate: bool,
    /// Also train on these shares of the training authors [default: 0.1,0.2,0.4,0.7,1]
    #[arg(long, value_name = "SHARES", value_delimiter = ',', num_args = 0..=1, default_missing_value = "0.1,0.2,0.4,0.7,1", value_parser = share)]
    learning_curve: Vec<f64>,
    /// Also run with names masked, and with topics held out
    #[arg(long, conflicts_with_all = ["test", "cross"])]
    content_check: bool,
}

fn share(text: &str) -> Result<f64> {
    let share = text.parse().unwrap_or(f64::NAN);
    ensure!(share > 0.0 && share <= 1.0, "give shares above 0 and up to 1, such as 0.25,0.5,1");
    Ok(share)
}

#[derive(Debug)]
enum Variant {
    Seed(u64),
    Without(String),
    Share(f64),
}

pub struct Study {
    recipe: Recipe,
    plan: Plan,
    variants: Vec<(Variant, Recipe, Plan)>,
    checks_content: bool,
    context: Context,
}

#[derive(Serialize)]
struct Repeats {
    accuracy: Spread,
    macro_f1: Spread,
}

#[derive(Serialize)]
struct Ablation {
    without: String,
    accuracy: f64,
    macro_f1: f64,
}

#[derive(Serialize)]
struct Point {
    share: f64,
    /// The mean over the folds.
    training_documents: usize,
    accuracy: f64,
    macro_f1: f64,
}

#[derive(Default, Serialize)]
pub struct Findings {
    #[serde(skip_serializing_if = "Option::is_none")]
    repeats: Option<Repeats>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ablations: Vec<Ablation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    learning_curve: Vec<Point>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<ContentCheck>,
}

impl StudyOptions {
    pub fn plan(
        &self,
        recipe: &Recipe,
        corpus: &Corpus,
        evaluator: &Evaluator,
        context: &Context,
    ) -> Result<Study> {
        let plan_for = |context: &Context| evaluator.plan_for(recipe, corpus, context);
        let (plan, mut variants, mut context) = (plan_for(context)?, Vec::new(), context.clone());
        for seed in (1..self.repeats).map(|turn| context.seed().wrapping_add(turn.into())) {
            variants.push((
                Variant::Seed(seed),
                recipe.clone(),
                plan_for(&context.apart().with_seed(seed))?,
            ));
        }
        if self.ablate {
            variants.extend(
                recipe
                    .ablations(&nli::registry())?
                    .into_iter()
                    .map(|(name, recipe)| (Variant::Without(name), recipe, plan.clone())),
            );
            // Each member is then fitted once, and not once for each of the others.
            if context.run_folder().is_none()
                && ["stack", "vote", "mean"].iter().any(|kind| recipe.has(kind))
            {
                context = context.with_run_folder(RunFolder::temporary(nli::registry())?);
            }
        }
        for &share in &self.learning_curve {
            variants.push((
                Variant::Share(share),
                recipe.clone(),
                plan.with_training_share(share)?,
            ));
        }
        Ok(Study {
            recipe: recipe.clone(),
            plan,
            variants,
            checks_content: self.content_check,
            context,
        })
    }
}

impl Study {
    pub fn jobs(&self, name: &str) -> Vec<Job> {
        let variants = self.variants.iter().map(|(variant, recipe, plan)| {
            let name = match variant {
                Variant::Seed(seed) => format!("{name} with seed {seed}"),
                Variant::Without(member) => format!("{name} without {member}"),
                Variant::Share(share) => format!("{name} on a share of {share}"),
            };
            (name, recipe, plan)
        });
        let all = [(name.to_owned(), &self.recipe, &self.plan)].into_iter().chain(variants);
        all.flat_map(|(name, recipe, plan)| {
            plan.jobs(&name, &(Arc::new(recipe.clone()) as _), &self.context)
        })
        .collect()
    }

    pub fn run(&self, corpus: &Corpus, protocol: &Protocol) -> Result<(Evaluation, Findings)> {
        let (evaluation, mut findings) =
            (self.plan.run(&self.recipe, &self.context)?, Findings::default());
        let (mut runs, task) = (
            vec![(evaluation.report.accuracy, evaluation.report.macro_f1)],
            self.context.task("variants", self.variants.len()),
        );
        for (variant, recipe, plan) in &self.variants {
            let Report { accuracy, macro_f1, .. } = plan.run(recipe, &self.context)?.report;
            match variant {
                Variant::Seed(_) => runs.push((accuracy, macro_f1)),
                Variant::Without(name) => {
                    findings.ablations.push(Ablation { without: name.clone(), accuracy, macro_f1 })
                }
                &Variant::Share(share) => {
                    let training_documents =
                        plan.folds().iter().map(|fold| fold.train.len()).sum::<usize>()
                            / plan.folds().len();
                    findings.learning_curve.push(Point {
                        share,
                        training_documents,
                        accuracy,
                        macro_f1,
                    });
                }
            }
            task.advance();
        }
        findings.repeats = (runs.len() > 1).then(|| Repeats {
            accuracy: Spread::of(runs.iter().map(|run| run.0)),
            macro_f1: Spread::of(runs.iter().map(|run| run.1)),
        });
        findings.content = self
            .checks_content
            .then(|| ContentCheck::run(&self.recipe, corpus, protocol, &self.context))
            .transpose()?;
        Ok((evaluation, findings))
    }
}

impl Findings {
    /// Each table that there is, with its name and its heading.
    pub fn tables(&self, report: &Report) -> Vec<(&'static str, &'static str, Table)> {
        let repeats = self.repeats.as_ref().map(|Repeats { accuracy, macro_f1 }| {
            let rows = [("accuracy", accuracy), ("macro-F1", macro_f1)]
                .map(|(name, spread)| [name.into(), figure(spread.mean), figure(spread.deviation)]);
            (
                "repeats",
                "Over several seeds",
                Table::new([&format!("{} runs", accuracy.runs.len()), "mean", "deviation"])
                    .numbers(1..3)
                    .rows(rows),
            )
        });
        let rows = self.ablations.iter().map(|row| {
            [
                row.without.clone(),
                figure(row.accuracy),
                format!("{:+.3}", row.accuracy - report.accuracy),
                figure(row.macro_f1),
            ]
        });
        let ablations = (
            "ablations",
            "Without each part",
            Table::new(["without", "accuracy", "change", "macro-F1"]).numbers(1..4).rows(rows),
        );
        let rows = self.learning_curve.iter().map(|row| {
            [
                row.share.to_string(),
                row.training_documents.to_string(),
                figure(row.accuracy),
                figure(row.macro_f1),
            ]
        });
        let curve = (
            "learning-curve",
            "Learning curve",
            Table::new(["share", "training texts", "accuracy", "macro-F1"])
                .numbers(0..4)
                .rows(rows),
        );
        let content = self.content.as_ref().map(|check| {
            (
                "content",
                "Content against transfer",
                crate::commands::explain::content_table(&[(String::new(), check.clone())].into()),
            )
        });
        [
            repeats,
            (!self.ablations.is_empty()).then_some(ablations),
            (!self.learning_curve.is_empty()).then_some(curve),
            content,
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
