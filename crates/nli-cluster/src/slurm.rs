use std::collections::HashSet;
use std::process::Command;

use nli_core::{Context, Error, Job, Result};

use crate::script::{GATHER, JOB, Program};
use crate::submission::{Submission, Task, call};

/// What a program should do after [`Slurm::spread`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Next {
    /// Go on to the result, whose fits are in the run folder.
    Gather,
    /// End, as another process will gather.
    Stop,
}

/// What each task asks of the cluster. Whatever is not set is the site's default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Slurm {
    options: Vec<String>,
    detach: bool,
}

impl Slurm {
    /// One that waits for the result.
    pub fn new() -> Self {
        Self::default()
    }

    /// Passes any option on to `sbatch`, such as `--account=linguistics`.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Sets the partition.
    pub fn partition(self, partition: &str) -> Self {
        self.option(format!("--partition={partition}"))
    }

    /// Sets the number of GPUs.
    pub fn gpus(self, gpus: u32) -> Self {
        self.option(format!("--gres=gpu:{gpus}"))
    }

    /// Sets the number of CPUs.
    pub fn cpus(self, cpus: u32) -> Self {
        self.option(format!("--cpus-per-task={cpus}"))
    }

    /// Sets the memory, in bytes.
    pub fn memory(self, bytes: u64) -> Self {
        self.option(format!("--mem={}M", bytes.div_ceil(1 << 20)))
    }

    /// Sets the time limit, as Slurm writes it: `90` minutes, `12:00:00` or `2-0`.
    pub fn time(self, time: &str) -> Self {
        self.option(format!("--time={time}"))
    }

    /// Stops after submitting. The gathering job then writes the result to a file.
    pub fn detach(self, detach: bool) -> Self {
        Self { detach, ..self }
    }

    /// Submits what the context's run folder lacks: an array of the jobs' [parts](Job::parts), an array of
    /// the jobs after it, and the gathering step after that. Each step also does what an earlier one left.
    ///
    /// In a process that Slurm started for that, it does the process's own share instead.
    pub fn spread(&self, jobs: &[Job], context: &Context) -> Result<Next> {
        let folder = context.run_folder().filter(|folder| !folder.is_temporary());
        let folder = folder.ok_or_else(|| {
            Error::data("--slurm needs --run-dir, on a file system that the nodes share")
        })?;
        if let Some(folder) = std::env::var_os(GATHER) {
            return Submission { folder: folder.into() }
                .announce_failures(context)
                .map(|()| Next::Gather);
        }
        // Each with whether it is a part, and the job that it serves.
        let mut all = Vec::new();
        for job in jobs {
            all.extend(job.parts(context)?.into_iter().map(|part| (true, part, job)));
            all.push((false, job.clone(), job));
        }
        if let Ok(number) = std::env::var(JOB) {
            let own = number.parse().ok().and_then(|number: usize| all.get(number));
            let (_, own, _) = own.ok_or_else(|| {
                Error::data(
                    "this task has no job; the corpus or the recipe has changed, so submit again",
                )
            })?;
            context.announce(format!("running {}", own.name()));
            return own.run(context).map(|()| Next::Stop);
        }

        let (mut stages, mut seen) = ([Vec::new(), Vec::new()], HashSet::new());
        for (number, (is_part, job, whole)) in all.iter().enumerate() {
            if !whole.is_finished(context)?
                && !job.is_finished(context)?
                && seen.insert(job.key(context)?)
            {
                stages[usize::from(!is_part)].push((number, job.name()));
            }
        }
        if stages.iter().all(Vec::is_empty) {
            return Ok(Next::Gather);
        }
        jobs.first().into_iter().try_for_each(|job| job.check_room(context))?;
        self.submit(&stages, &Submission::new(folder.path())?, context)
    }

    fn submit(
        &self,
        stages: &[Vec<(usize, &str)>],
        submission: &Submission,
        context: &Context,
    ) -> Result<Next> {
        let (program, size, mut tasks, mut earlier) =
            (Program::this()?, most_array_tasks()?, Vec::new(), Vec::<String>::new());
        let options = |own: &[String], earlier: &[String]| {
            let after = (!earlier.is_empty())
                .then(|| format!("--dependency=afterany:{}", earlier.join(":")));
            Vec::from_iter(self.options.iter().chain(own).cloned().chain(after))
        };
        for (stage, jobs) in
            ["members", "folds"].into_iter().zip(stages).filter(|(_, jobs)| !jobs.is_empty())
        {
            let mut ids = Vec::new();
            for (turn, jobs) in (1..).zip(jobs.chunks(size)) {
                let (name, numbers) = (
                    format!("{stage}-{turn}"),
                    Vec::from_iter(jobs.iter().map(|(number, _)| *number)),
                );
                let own = [
                    format!("--array=0-{}", jobs.len() - 1),
                    submission.output(&format!("{name}-%a.log"))?,
                ];
                ids.push(
                    submission
                        .submit(
                            &name,
                            &program.array(&numbers, &submission.folder)?,
                            &options(&own, &earlier),
                        )?
                        .0,
                );
                tasks.extend(jobs.iter().enumerate().map(|(task, (job, unit))| Task {
                    job: *job,
                    name: unit.to_string(),
                    log: format!("{name}-{task}.log"),
                }));
            }
            context.announce(format!(
                "submitted {} {stage} as Slurm job(s) {}",
                jobs.len(),
                ids.join(", ")
            ));
            earlier = ids;
        }
        submission.list(&tasks)?;

        let (folder, own) =
            (submission.folder.display(), [submission.output("gather.log")?, "--wait".into()]);
        let script = program.gather(&submission.folder)?;
        let (id, succeeded) = submission.submit(
            "gather",
            &script,
            &options(&own[..if self.detach { 1 } else { 2 }], &earlier),
        )?;
        if self.detach {
            context.announce(format!("Slurm job {id} will write the result to {folder}/result.txt; the same command without --slurm prints it too"));
            return Ok(Next::Stop);
        }
        submission.announce_failures(context)?;
        match succeeded {
            true => Ok(Next::Gather),
            false => Err(Error::data(format!(
                "the gathering job {id} failed; see {folder}/gather.log, then run this again to do what is missing"
            ))),
        }
    }
}

/// The site's `MaxArraySize`.
fn most_array_tasks() -> Result<usize> {
    let output = call(Command::new("scontrol").args(["show", "config"]))?;
    let config = String::from_utf8_lossy(&output.stdout);
    let size = config
        .lines()
        .find_map(|line| line.strip_prefix("MaxArraySize")?.split_once('=')?.1.trim().parse().ok());
    size.filter(|&size| size > 0).ok_or_else(|| {
        Error::data(format!(
            "this cluster takes no job arrays, or does not answer ({}); run without --slurm",
            String::from_utf8_lossy(&output.stderr).trim()
        ))
    })
}
