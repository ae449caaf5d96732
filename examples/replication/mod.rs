//! What the programs of the two papers share: their flags, their runs, and tables of our figures beside theirs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use bytesize::ByteSize;
use nli::cluster::{Next, Slurm};
use nli::core::{RunFolder, escape, write_atomically};
use nli::eval::{Plan, Report};
use nli::prelude::*;
use nli::report::Table;

#[derive(clap::Args)]
pub struct Options {
    /// Keep authors apart and fit nothing on what is scored, where the published procedure does not
    #[arg(long, global = true)]
    pub strict: bool,
    /// The folder for the CSV, LaTeX and SVG files
    #[arg(long, global = true, default_value = "tables")]
    out: PathBuf,
    /// The folds of a cross-validation, where a corpus has none of its own
    #[arg(long, global = true, default_value_t = 10)]
    pub folds: usize,
    /// Change a key in every table of a kind, such as bagging.draws=20; may be repeated
    #[arg(long, global = true, value_name = "KIND.KEY=VALUE")]
    set: Vec<String>,
    /// Seed every random choice
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
    /// The memory budget, which is also asked of Slurm
    #[arg(long, global = true, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// Keep every finished fit in this folder, for a rerun and for the other tables
    #[arg(long, global = true, value_name = "DIR")]
    run_dir: Option<PathBuf>,
    /// Submit the fits to Slurm; this and the flags below are those of `nli evaluate`
    #[arg(long, global = true, requires = "run_dir")]
    slurm: bool,
    #[arg(long, global = true)]
    detach: bool,
    #[arg(long, global = true)]
    partition: Option<String>,
    #[arg(long, global = true)]
    gpus: Option<u32>,
    #[arg(long, global = true)]
    cpus: Option<u32>,
    #[arg(long, global = true)]
    task_memory: Option<ByteSize>,
    #[arg(long, global = true)]
    time: Option<String>,
    #[arg(long, global = true, allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

/// Reads a figure off a report.
pub type Reading = Box<dyn Fn(&Report) -> Option<f64>>;

/// One of our figures, which is a mean over some trials, and the paper's.
pub struct Cell {
    pub trials: Vec<usize>,
    pub read: Reading,
    pub published: Option<f64>,
}

impl Cell {
    pub fn accuracy(trials: Vec<usize>, published: impl Into<Option<f64>>) -> Self {
        Self { trials, read: Box::new(|report| Some(report.accuracy)), published: published.into() }
    }

    pub fn value(&self, reports: &[Report]) -> Option<f64> {
        let total: Option<f64> =
            self.trials.iter().map(|&trial| (self.read)(&reports[trial])).sum();
        total.filter(|_| !self.trials.is_empty()).map(|total| total / self.trials.len() as f64)
    }
}

/// All of a table's evaluations are listed before any runs, so that a cluster can take them at once.
pub struct Experiment {
    pub options: Options,
    pub context: Context,
    trials: Vec<(String, Arc<dyn Learner>, Plan)>,
}

#[allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]
impl Experiment {
    pub fn new(options: Options) -> Result<Self> {
        std::fs::create_dir_all(&options.out).with_context(|| options.out.display().to_string())?;
        // Even a temporary folder lets the stacks of one table share their members.
        let folder = options.run_dir.as_ref().map_or_else(
            || RunFolder::temporary(nli::registry()),
            |path| RunFolder::open(path, nli::registry()),
        )?;
        let context = Context::new()
            .with_seed(options.seed)
            .with_run_folder(folder)
            .with_notices(|notice| eprintln!("{}", escape::line(notice.text)));
        let context =
            options.memory.iter().map(ByteSize::as_u64).fold(context, Context::with_memory);
        Ok(Self { options, context, trials: Vec::new() })
    }

    /// The texts that have a label, after telling what reading and preparing them left out.
    pub fn labelled(&self, corpus: Corpus) -> Corpus {
        let labelled = corpus.filter(|record| record.l1().is_some());
        corpus.warnings().iter().for_each(|warning| self.context.warn(warning));
        if labelled.len() < corpus.len() {
            self.context.warn(format!(
                "{} text(s) with no l1 were left out",
                corpus.len() - labelled.len()
            ));
        }
        labelled
    }

    pub fn read(&self, path: &Path) -> Result<Corpus> {
        Ok(self.labelled(nli::corpus::read(path)?))
    }

    /// Over the folds that the corpus stores, or else over seeded ones.
    pub fn cross_validation(&self, corpus: &Corpus) -> Protocol {
        if has(corpus, "fold") {
            Protocol::fold_column("fold")
        } else {
            Protocol::folds(self.options.folds)
        }
    }

    pub fn plan(&self, corpus: &Corpus, protocol: Protocol) -> Result<Plan> {
        Ok(Evaluator::new(protocol).plan(corpus, &self.context)?)
    }

    /// Lists an evaluation, and gives its number.
    pub fn add(&mut self, name: &str, mut recipe: Recipe, plan: &Plan) -> Result<usize> {
        for setting in &self.options.set {
            let parts = setting
                .split_once('=')
                .and_then(|(name, value)| Some((name.split_once('.')?, value)));
            let ((kind, key), value) = parts.context("write --set as KIND.KEY=VALUE")?;
            if recipe.has(kind) {
                recipe = recipe.set(
                    kind,
                    key,
                    serde_json::from_str(value).unwrap_or(serde_json::json!(value)),
                    &nli::registry(),
                )?;
            }
        }
        self.trials.push((name.into(), Arc::new(recipe.screen(false)), plan.clone()));
        Ok(self.trials.len() - 1)
    }

    /// The report of each trial, or `None` if another process will have them.
    pub fn run(&self) -> Result<Option<Vec<Report>>> {
        let (options, context) = (&self.options, &self.context);
        if options.slurm {
            let mut slurm = options
                .partition
                .as_deref()
                .into_iter()
                .fold(Slurm::new().detach(options.detach), Slurm::partition);
            slurm = options.gpus.into_iter().fold(slurm, Slurm::gpus);
            slurm = options.cpus.into_iter().fold(slurm, Slurm::cpus);
            slurm = options
                .task_memory
                .or(options.memory)
                .iter()
                .map(ByteSize::as_u64)
                .fold(slurm, Slurm::memory);
            slurm = options.time.as_deref().into_iter().fold(slurm, Slurm::time);
            let jobs = Vec::from_iter(
                self.trials
                    .iter()
                    .flat_map(|(name, learner, plan)| plan.jobs(name, learner, context)),
            );
            if options.sbatch.iter().fold(slurm, Slurm::option).spread(&jobs, context)?
                == Next::Stop
            {
                return Ok(None);
            }
        }
        let run = |(number, (name, learner, plan)): (usize, &(String, Arc<dyn Learner>, Plan))| {
            context.announce(format!("{} of {}: {name}", number + 1, self.trials.len()));
            Ok(plan.run(&**learner, context)?.report)
        };
        self.trials.iter().enumerate().map(run).collect::<Result<_>>().map(Some)
    }

    /// Runs the trials and publishes their table. Its first heading is that of the rows' names.
    pub fn finish(
        &self,
        file: &str,
        title: &str,
        headings: &[&str],
        rows: &[(String, Vec<Cell>)],
    ) -> Result<Option<Vec<Report>>> {
        let Some(reports) = self.run()? else { return Ok(None) };
        let is_published =
            |column: usize| rows.iter().any(|(_, cells)| cells[column].published.is_some());
        let columns = Vec::from_iter(
            (0..headings.len() - 1)
                .flat_map(|column| {
                    [Some((column, false)), is_published(column).then_some((column, true))]
                })
                .flatten(),
        );
        let header = columns
            .iter()
            .map(|&(column, theirs)| if theirs { "published" } else { headings[column + 1] });
        let lines = rows.iter().map(|(name, cells)| {
            let figures = columns.iter().map(|&(column, theirs)| {
                if theirs { cells[column].published } else { cells[column].value(&reports) }
            });
            Vec::from_iter([name.clone()].into_iter().chain(
                figures.map(|figure| figure.map_or("-".into(), |figure| format!("{figure:.3}"))),
            ))
        });
        self.publish(
            file,
            title,
            &Table::new([headings[0]].into_iter().chain(header))
                .numbers(1..=columns.len())
                .rows(lines),
        )?;
        let protocols =
            std::collections::BTreeSet::from_iter(reports.iter().map(|report| &report.protocol));
        protocols
            .into_iter()
            .for_each(|protocol| println!("Protocol: {}.", escape::line(protocol)));
        println!(
            "A published figure is for the paper's own corpus. Ours follow {}.",
            if self.options.strict {
                "the strict procedure"
            } else {
                "the published procedure; --strict gives the sound one"
            }
        );
        Ok(Some(reports))
    }

    /// Prints a table, and writes it as CSV and LaTeX.
    pub fn publish(&self, file: &str, title: &str, table: &Table) -> Result<()> {
        self.context
            .warnings()
            .iter()
            .for_each(|warning| eprintln!("warning: {}", escape::line(warning)));
        println!("{}\n\n{}", escape::line(title), table.text());
        self.save(&format!("{file}.csv"), &table.csv())?;
        self.save(&format!("{file}.tex"), &table.latex())
    }

    pub fn save(&self, file: &str, contents: &str) -> Result<()> {
        Ok(write_atomically(self.options.out.join(file), |out| out.write_all(contents.as_bytes()))?)
    }
}

/// Whether any text has a field.
pub fn has(corpus: &Corpus, field: &str) -> bool {
    corpus.records().iter().any(|record| record.field(field).is_some())
}
