use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

/// One whole process.
pub struct Run {
    pub seconds: f64,
    pub megabytes: u64,
    /// The last line that it printed.
    pub result: Value,
}

impl Run {
    pub fn of(command: impl Into<Command>) -> Result<Self> {
        let (mut command, start, mut output) = (command.into(), Instant::now(), String::new());
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        child.stdout.take().context("no output")?.read_to_string(&mut output)?;
        let usage = child.wait4()?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(usage.status.success(), "{command:?} failed");
        let result = serde_json::from_str(output.lines().last().unwrap_or_default())?;
        Ok(Self { seconds, megabytes: usage.rusage.maxrss >> 20, result })
    }

    /// The middle one in time of three runs.
    pub fn median<C: Into<Command>>(command: impl Fn() -> C) -> Result<Self> {
        let mut runs = (0..3).map(|_| Self::of(command())).collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Ok(runs.swap_remove(1))
    }

    pub fn figure(&self, key: &str) -> Result<f64> {
        self.result[key].as_f64().with_context(|| format!("no {key} in {}", self.result))
    }
}

/// The processor and the number of cores, for the caption of a table.
pub fn machine() -> Result<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = name.map_or(std::env::consts::ARCH, |(_, name)| name.trim());
    let vectors = if info.contains("avx512f") { " with AVX-512" } else { "" };
    Ok(format!("{} cores of {name}{vectors}", std::thread::available_parallelism()?))
}
