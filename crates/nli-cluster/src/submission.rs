//! One call's scripts, logs and list of tasks, in a folder of its own under the run folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use nli_core::{Context, Error, Result, write_atomically};
use serde::{Deserialize, Serialize};

const TASKS: &str = "tasks.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Task {
    pub job: usize,
    pub name: String,
    pub log: String,
}

pub(crate) struct Submission {
    pub folder: PathBuf,
}

/// Runs one of Slurm's commands.
pub(crate) fn call(command: &mut Command) -> Result<Output> {
    let name = command.get_program().to_string_lossy().into_owned();
    command.output().map_err(|error| {
        Error::data(format!(
            "{name} cannot be run ({error}); use --slurm on a cluster's login node"
        ))
    })
}

impl Submission {
    pub fn new(run_folder: &Path) -> Result<Self> {
        let make = || {
            let parent = std::path::absolute(run_folder)?.join("slurm");
            fs::create_dir_all(&parent)?;
            tempfile::Builder::new()
                .prefix("submission-")
                .tempdir_in(parent)
                .map(tempfile::TempDir::keep)
        };
        Ok(Self { folder: make().map_err(|error| Error::io(run_folder, error))? })
    }

    /// The option that sends a job's output to a file of this folder. Slurm reads the whole path as a pattern.
    pub fn output(&self, pattern: &str) -> Result<String> {
        match self.folder.to_str().filter(|folder| !folder.contains('\\')) {
            Some(folder) => Ok(format!("--output={}/{pattern}", folder.replace('%', "%%"))),
            None => Err(Error::data(format!(
                "Slurm cannot write logs to {:?}; choose a --run-dir in UTF-8 with no backslash",
                self.folder
            ))),
        }
    }

    /// Submits a script, and gives the job's id and whether `sbatch` succeeded.
    pub fn submit(&self, name: &str, script: &str, options: &[String]) -> Result<(String, bool)> {
        let path = self.folder.join(format!("{name}.sh"));
        write_atomically(&path, |file| file.write_all(script.as_bytes()))?;
        let mut sbatch = Command::new("sbatch");
        sbatch.args([
            "--parsable",
            "--requeue",
            "--open-mode=append",
            "--export=ALL",
            &format!("--job-name=nli-{name}"),
        ]);
        let output = call(sbatch.args(options).arg(&path).current_dir(&self.folder))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        match printed
            .lines()
            .filter_map(|line| line.trim().split(';').next())
            .rfind(|id| id.parse::<u64>().is_ok())
        {
            Some(id) => Ok((id.to_owned(), output.status.success())),
            None => Err(Error::data(format!(
                "Slurm refused the job ({}); check --partition, --gpus, --memory and --time",
                String::from_utf8_lossy(&output.stderr).trim()
            ))),
        }
    }

    pub fn list(&self, tasks: &[Task]) -> Result<()> {
        write_atomically(self.folder.join(TASKS), |file| {
            Ok(serde_json::to_writer_pretty(file, tasks)?)
        })
    }

    /// Names each task that left no mark of success. It is no warning of the result, which does not change.
    pub fn announce_failures(&self, context: &Context) -> Result<()> {
        let path = self.folder.join(TASKS);
        let tasks: Vec<Task> = fs::read(&path)
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(|error| Error::io(&path, error))?;
        for Task { name, log, .. } in
            tasks.iter().filter(|task| !self.folder.join(format!("done-{}", task.job)).exists())
        {
            context.announce(format!(
                "the unit {name:?} failed, and was left to a later step; its log is {}",
                self.folder.join(log).display()
            ));
        }
        Ok(())
    }
}
