//! Installs the project from outside the checkout in each way that users do, and runs the main job.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::libtorch;
use crate::workspace::Workspace;

const TINY_BERT: [&str; 6] =
    ["--recipe", "bert", "--checkpoint", "google/bert_uncased_L-2_H-128_A-2", "--epochs", "1"];
/// Optimising would take most of an hour, and show nothing more.
const PROFILE: [(&str, &str); 3] = [("INHERITS", "release"), ("OPT_LEVEL", "0"), ("LTO", "off")];
const BUILD_SCRIPT: &str = r#"fn main() { println!("cargo::rustc-link-arg=-Wl,-rpath,{}", std::env::var("DEP_NLI_LIBTORCH").unwrap()); }"#;
const BERT_TEST: &str = r#"//! BERT from another crate.
use nli::prelude::*;
#[test]
fn bert_trains() {
    let bert = Bert::new("google/bert_uncased_L-2_H-128_A-2").schedule(Schedule::new().epochs(1));
    let corpus = nli::corpus::read("../../samples/essays.csv").unwrap();
    assert_eq!(Identifier::train(&Recipe::new(bert), &corpus, &Context::new()).unwrap().labels().len(), 4);
}"#;

struct Trial<'a> {
    shell: Shell,
    /// A repository with the files of the working tree, committed or not.
    repository: PathBuf,
    folder: &'a Path,
}

impl Trial<'_> {
    fn url(&self) -> String {
        format!("file://{}", self.repository.display())
    }

    fn install(&self, source: &[String], with_bert: bool) -> Result<()> {
        let (shell, root, features) =
            (&self.shell, self.folder.join("root"), with_bert.then_some("--features=bert"));
        cmd!(shell, "cargo install --quiet --force --profile unoptimised --root {root} {source...} {features...}").run()?;
        let (nli, samples, method) = (
            root.join("bin/nli"),
            self.repository.join("samples"),
            if with_bert { &TINY_BERT[..] } else { &[] },
        );
        cmd!(shell, "{nli} train {samples}/essays.csv --out essays.nli {method...}")
            .env_remove("LIBTORCH")
            .env_remove("LD_LIBRARY_PATH")
            .run()?;
        let answer = cmd!(shell, "{nli} identify essays.nli {samples}/new-essay.txt --json")
            .env_remove("LIBTORCH")
            .env_remove("LD_LIBRARY_PATH")
            .read()?;
        ensure!(
            serde_json::from_str::<serde_json::Value>(&answer)?["l1"].is_string(),
            "the installed nli gave no answer: {answer}"
        );
        Ok(())
    }

    /// `examples/plugin`, with nli by its git URL. It has no lock file, as a new crate has none.
    fn depend(&self, with_bert: bool) -> Result<()> {
        let (shell, url, features) =
            (&self.shell, self.url(), if with_bert { r#", features = ["bert"]"# } else { "" });
        let _inside = shell.push_dir(self.repository.join("examples/plugin"));
        cmd!(shell, "git checkout --quiet -- .").run()?;
        shell.write_file(
            "Cargo.toml",
            shell
                .read_file("Cargo.toml")?
                .replace(r#"path = "../..""#, &format!("git = {url:?}{features}")),
        )?;
        if with_bert {
            shell.write_file("build.rs", BUILD_SCRIPT)?;
            shell.write_file("tests/bert.rs", BERT_TEST)?;
        }
        let targets: &[&str] = if with_bert {
            &["--tests", "--", "--skip", "without_libtorch"]
        } else {
            &["--all-targets"]
        };
        // As the compiler, clippy lints this crate in the same build.
        let test = cmd!(shell, "cargo test --quiet --profile unoptimised {targets...}")
            .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
        Ok(test.env("CLIPPY_ARGS", "-Dwarnings").run()?)
    }

    /// Unpacks the `.crate` files, and gives the arguments that install the command from them alone.
    fn packages(&self) -> Result<Vec<String>> {
        let (shell, repository, packed) =
            (&self.shell, &self.repository, self.folder.join("packed"));
        cmd!(shell, "cargo package --quiet --workspace --exclude xtask --no-verify --manifest-path {repository}/Cargo.toml --target-dir {packed}").run()?;
        let mut arguments = Vec::new();
        for file in shell
            .read_dir(packed.join("package"))?
            .iter()
            .filter(|file| file.extension().is_some_and(|own| own == "crate"))
        {
            ensure!(
                file.metadata()?.len() < 10 << 20,
                "{} is over the registry's 10 MiB",
                file.display()
            );
            cmd!(shell, "tar -xzf {file}").run()?;
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let (name, path) =
                (stem.rsplit_once('-').unwrap_or_default().0, self.folder.join(&*stem));
            arguments.push(if name == "nli-cli" {
                format!("--path={}", path.display())
            } else {
                format!("--config=patch.crates-io.{name}.path={path:?}")
            });
        }
        Ok(arguments)
    }
}

/// Unless `is_full`, it leaves out BERT and the build of each library alone.
pub fn check(workspace: &Workspace, is_full: bool) -> Result<()> {
    let (own, folder) = (&workspace.shell, workspace.shell.create_temp_dir()?);
    let trial = Trial {
        shell: Shell::new()?,
        repository: own.create_dir(folder.path().join("nli"))?,
        folder: folder.path(),
    };
    let (shell, repository) = (&trial.shell, &trial.repository);
    for file in cmd!(own, "git ls-files --cached --others --exclude-standard")
        .read()?
        .lines()
        .filter(|file| own.path_exists(file))
    {
        own.write_file(repository.join(file), own.read_binary_file(file)?)?;
    }
    shell.change_dir(folder.path());
    shell.set_var("CARGO_TARGET_DIR", &workspace.target);
    PROFILE
        .iter()
        .for_each(|(key, value)| shell.set_var(format!("CARGO_PROFILE_UNOPTIMISED_{key}"), value));
    cmd!(shell, "git -C {repository} init --quiet").run()?;
    cmd!(shell, "git -C {repository} add --all").run()?;
    cmd!(shell, "git -C {repository} -c user.name=nli -c user.email=nli@example.org commit --quiet --no-verify --message snapshot").run()?;

    let packages = trial.packages()?;
    if is_full {
        shell.set_var("LIBTORCH", libtorch::provide(workspace)?);
    }
    for with_bert in [false].into_iter().chain(is_full.then_some(true)) {
        trial.install(
            &["--git".into(), trial.url(), "nli-cli".into(), "--locked".into()],
            with_bert,
        )?;
        trial.install(&packages, with_bert)?;
        trial.depend(with_bert)?;
    }
    for library in
        own.read_dir("crates")?.iter().filter(|_| is_full).filter_map(|folder| folder.file_name())
    {
        cmd!(own, "cargo check --quiet --package {library}").run()?;
    }
    Ok(())
}
