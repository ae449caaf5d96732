//! Job scripts. Every path and argument in one is quoted, and none is in a `#SBATCH` line.

use std::ffi::OsStr;
use std::path::Path;

use nli_core::{Error, Result};

/// Tells a task which job is its own, by number.
pub(crate) const JOB: &str = "NLI_SLURM_JOB";
/// Gives the gathering step the folder of its submission.
pub(crate) const GATHER: &str = "NLI_SLURM_GATHER";

fn quoted(word: impl AsRef<OsStr>) -> Result<String> {
    let unfit = || {
        Error::data(format!(
            "{:?} cannot stand in a job script; use a name in UTF-8",
            word.as_ref()
        ))
    };
    Ok(shlex::try_quote(word.as_ref().to_str().ok_or_else(unfit)?)
        .map_err(|_| unfit())?
        .into_owned())
}

/// This program, as it was started.
pub(crate) struct Program {
    folder: String,
    command: String,
}

impl Program {
    pub fn this() -> Result<Self> {
        let unknown = |error| Error::io("this program", error);
        let (program, folder) =
            (std::env::current_exe().map_err(unknown)?, std::env::current_dir().map_err(unknown)?);
        let words = std::iter::once(program.into_os_string()).chain(std::env::args_os().skip(1));
        Ok(Self {
            folder: quoted(folder)?,
            command: words.map(quoted).collect::<Result<Vec<_>>>()?.join(" "),
        })
    }

    fn script(&self, lines: &str) -> String {
        format!("#!/bin/bash\nset -eu\ncd {}\n{lines}\n", self.folder)
    }

    /// Task `n` of the array does the `n`th of these jobs, and leaves a mark in `folder` if it succeeds.
    pub fn array(&self, jobs: &[usize], folder: &Path) -> Result<String> {
        let (jobs, folder, command) = (
            Vec::from_iter(jobs.iter().map(usize::to_string)).join(" "),
            quoted(folder)?,
            &self.command,
        );
        Ok(self.script(&format!("jobs=({jobs})\nexport {JOB}=${{jobs[$SLURM_ARRAY_TASK_ID]}}\n{command}\ntouch {folder}/\"done-${JOB}\"")))
    }

    pub fn gather(&self, folder: &Path) -> Result<String> {
        let (folder, command) = (quoted(folder)?, &self.command);
        Ok(self.script(&format!("export {GATHER}={folder}\nexec {command} >{folder}/result.txt")))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_out_of_a_script_as_it_went_in() {
        let odd = "a b'\"; $(touch x) `y` \\ %j\n#SBATCH -N9";
        let (folder, command) = (
            tempfile::Builder::new().prefix("it's $a ").tempdir().unwrap(),
            format!("printf %s {}", quoted(odd).unwrap()),
        );
        let script = Program { folder: quoted(folder.path()).unwrap(), command }
            .array(&[4, 7], folder.path())
            .unwrap();
        let output = std::process::Command::new("bash")
            .args(["-c", &script])
            .env("SLURM_ARRAY_TASK_ID", "1")
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), odd);
        let names = Vec::from_iter(
            folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()),
        );
        assert_eq!(names, ["done-7"]);
    }
}
