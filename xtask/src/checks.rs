use anyhow::Result;
use xshell::{Shell, cmd};

use crate::gpu_check;
use crate::libtorch;
use crate::workspace::Workspace;

const ALL: [&str; 3] = ["--workspace", "--features", "bert"];
const PLUGIN: [&str; 2] = ["--manifest-path", "examples/plugin/Cargo.toml"];

/// Gives the crate outside the workspace the versions that the workspace was tested with.
fn lock_plugin(shell: &Shell) -> Result<()> {
    Ok(shell.copy_file("Cargo.lock", "examples/plugin/Cargo.lock")?)
}

pub fn test(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    lock_plugin(shell)?;
    let transformers = libtorch::transformers(workspace)?;
    shell.set_var("NLI_TRANSFORMERS_PYTHON", &transformers);
    cmd!(shell, "cargo test {ALL...} --all-targets").run()?;
    cmd!(shell, "cargo test {ALL...} --doc").run()?;
    cmd!(shell, "cargo build {ALL...} --bins --tests --examples").run()?;
    gpu_check::rehearse(workspace, &transformers)?;
    for example in ["accuracy", "trust"] {
        shell.cmd(workspace.target.join("debug/examples").join(example)).run()?;
    }
    cmd!(shell, "cargo test {PLUGIN...} --all-targets").run()?;
    Ok(())
}

pub fn lint(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    lock_plugin(shell)?;
    libtorch::provide(workspace)?;
    for project in [&ALL[..], &["--package", "nli-cli"], &PLUGIN] {
        cmd!(shell, "cargo clippy {project...} --all-targets -- -D warnings").run()?;
    }
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo fmt {PLUGIN...} --check").run()?;
    cmd!(shell, "cargo doc {ALL...} --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;

    let python = workspace.python_with(&["ruff", "mypy", "scikit-learn"])?;
    cmd!(shell, "{python} -m ruff check scripts").run()?;
    cmd!(shell, "{python} -m ruff format --check scripts").run()?;
    cmd!(shell, "{python} -m mypy --strict --ignore-missing-imports scripts").run()?;
    Ok(())
}
