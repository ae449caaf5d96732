use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;
use crate::{gpu_check, install, libtorch, programs};

const ALL: [&str; 3] = ["--workspace", "--features", "bert"];

pub fn test(workspace: &Workspace) -> Result<()> {
    let (shell, built) = (&workspace.shell, workspace.target.join("debug"));
    // Downloads mostly wait, so they run beside the one step that needs none of them.
    let (has_slurm, browser) = std::thread::scope(|scope| {
        let downloads = scope.spawn(|| {
            let own = Workspace::new()?;
            libtorch::transformers(&own)?;
            programs::provide(&own)
        });
        install::check(workspace, false)?;
        downloads.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    let transformers = libtorch::transformers(workspace)?;
    shell.set_var("NLI_TRANSFORMERS_PYTHON", &transformers);
    shell.set_var("NLI_EXAMPLES", built.join("examples"));
    if has_slurm {
        shell.set_var("NLI_SLURM", "1");
    }
    cmd!(shell, "cargo test {ALL...}").run()?;
    cmd!(shell, "cargo test {ALL...} --bench '*'").run()?;

    gpu_check::rehearse(workspace, &transformers)?;
    for example in ["accuracy", "trust"] {
        shell.cmd(built.join("examples").join(example)).run()?;
    }
    match browser {
        Some(browser) => {
            let (python, nli, pictures) = (
                workspace.python_with(&["playwright"])?,
                built.join("nli"),
                workspace.target.join("screenshots"),
            );
            cmd!(shell, "{python} -B tests/browser/report.py {nli} {browser} {pictures}").run()?;
        }
        None => eprintln!("skipping the tests on the report: Chromium is not installed"),
    }
    Ok(())
}

pub fn lint(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    libtorch::provide(workspace)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo fmt --manifest-path examples/plugin/Cargo.toml --check").run()?;
    cmd!(shell, "cargo clippy {ALL...} --all-targets -- -D warnings").run()?;
    // nli-bert stays in the build, so the dependencies keep their features and are not checked again.
    cmd!(shell, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    cmd!(shell, "cargo doc {ALL...} --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;

    let python = workspace.python_with(&["ruff==0.17.8", "mypy", "scikit-learn"])?;
    cmd!(shell, "{python} -m ruff check --config scripts/ruff.toml scripts tests").run()?;
    cmd!(shell, "{python} -m ruff format --config scripts/ruff.toml --check scripts tests")
        .run()?;
    cmd!(shell, "{python} -m mypy --strict --ignore-missing-imports scripts")
        .env_remove("PYTHONPATH")
        .run()?;
    Ok(())
}
