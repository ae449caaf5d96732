//! The programs that some tests drive: Slurm and Chromium.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;

/// Each program, and its Debian package.
const SLURM: [(&str, &str); 4] = [
    ("slurmctld", "slurmctld"),
    ("slurmd", "slurmd"),
    ("sbatch", "slurm-client"),
    ("munged", "munge"),
];
const BROWSER: (&str, &str) = ("chromium", "chromium");

fn find(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(["/usr/sbin".into()])
        .map(|folder| folder.join(program))
        .find(|path| path.exists())
}

/// Installs what is missing, where `apt-get` can be run with no password. It gives whether there is
/// Slurm, and the browser.
pub fn provide(workspace: &Workspace) -> Result<(bool, Option<PathBuf>)> {
    let shell = &workspace.shell;
    let missing = Vec::from_iter(
        SLURM
            .into_iter()
            .chain([BROWSER])
            .filter(|(program, _)| find(program).is_none())
            .map(|(_, package)| package),
    );
    if !missing.is_empty() && find("apt-get").is_some() {
        let is_root = cmd!(shell, "id -u").read()? == "0";
        let root = &Vec::from_iter(["sudo", "-n"].into_iter().filter(|_| !is_root));
        if is_root || cmd!(shell, "env {root...} true").quiet().ignore_stderr().run().is_ok() {
            cmd!(shell, "env {root...} apt-get update -qq").run()?;
            cmd!(shell, "env {root...} env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends {missing...}").ignore_stdout().run()?;
        }
    }
    Ok((SLURM.iter().all(|(program, _)| find(program).is_some()), find(BROWSER.0)))
}
