use anyhow::Result;
use xshell::{Shell, cmd};

use crate::workspace::Workspace;

const PLUGIN: [&str; 2] = ["--manifest-path", "examples/plugin/Cargo.toml"];

/// Gives the crate outside the workspace the versions that the workspace was tested with.
fn lock_plugin(shell: &Shell) -> Result<()> {
    Ok(shell.copy_file("Cargo.lock", "examples/plugin/Cargo.lock")?)
}

pub fn test(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    lock_plugin(shell)?;
    cmd!(shell, "cargo test --workspace --all-targets").run()?;
    cmd!(shell, "cargo test --workspace --doc").run()?;
    cmd!(shell, "cargo build --workspace --examples").run()?;
    for example in ["accuracy", "trust"] {
        shell.cmd(workspace.target.join("debug/examples").join(example)).run()?;
    }
    cmd!(shell, "cargo test {PLUGIN...} --all-targets").run()?;
    Ok(())
}

pub fn lint(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    lock_plugin(shell)?;
    for project in [&["--workspace"][..], &PLUGIN] {
        cmd!(shell, "cargo clippy {project...} --all-targets -- -D warnings").run()?;
    }
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo fmt {PLUGIN...} --check").run()?;
    cmd!(shell, "cargo doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;

    let python = workspace.python_with(&["ruff", "mypy", "scikit-learn"])?;
    cmd!(shell, "{python} -m ruff check scripts").run()?;
    cmd!(shell, "{python} -m ruff format --check scripts").run()?;
    cmd!(shell, "{python} -m mypy --strict --ignore-missing-imports scripts").run()?;
    Ok(())
}
