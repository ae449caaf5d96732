use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use nli::cluster::{Next, Slurm};
use nli::core::Job;

use crate::session::Session;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Resuming, and clusters")]
pub struct RunOptions {
    /// Keep every finished fit in this folder; the same command then does only what is missing
    #[arg(long, value_name = "DIR")]
    pub run_dir: Option<PathBuf>,
    /// Submit the fits as Slurm job arrays, and wait for the result
    #[arg(long, requires = "run_dir")]
    slurm: bool,
    /// Submit and return; the result goes to a file in the run folder
    #[arg(long, requires = "slurm")]
    detach: bool,
    /// The partition to run in
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,
    /// The GPUs for each task
    #[arg(long, value_name = "N", requires = "slurm")]
    gpus: Option<u32>,
    /// The CPUs for each task
    #[arg(long, value_name = "N", requires = "slurm")]
    cpus: Option<u32>,
    /// The memory to ask for each task [default: --memory, if that is given]
    #[arg(long, value_name = "SIZE", requires = "slurm")]
    task_memory: Option<ByteSize>,
    /// The time limit of each task, such as 12:00:00
    #[arg(long, value_name = "TIME", requires = "slurm")]
    time: Option<String>,
    /// Pass an option on to sbatch, as in --sbatch=--account=linguistics; may be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl RunOptions {
    /// Under `--slurm`, has the cluster do the jobs. It says whether this process should go on to the result.
    pub fn spread(
        &self,
        jobs: impl FnOnce() -> Result<Vec<Job>>,
        inputs: &[&Path],
        session: &Session,
    ) -> Result<bool> {
        if !self.slurm {
            return Ok(true);
        }
        ensure!(
            inputs.iter().all(|input| input.as_os_str() != "-"),
            "a cluster's tasks cannot read standard input; give a file"
        );
        let mut slurm = self
            .partition
            .as_deref()
            .into_iter()
            .fold(Slurm::new().detach(self.detach), Slurm::partition);
        slurm = self.gpus.into_iter().fold(slurm, Slurm::gpus);
        slurm = self.cpus.into_iter().fold(slurm, Slurm::cpus);
        slurm = self
            .task_memory
            .map(|size| size.as_u64())
            .or(session.memory)
            .into_iter()
            .fold(slurm, Slurm::memory);
        slurm = self.time.as_deref().into_iter().fold(slurm, Slurm::time);
        Ok(self.sbatch.iter().fold(slurm, Slurm::option).spread(&jobs()?, &session.context)?
            == Next::Gather)
    }
}
