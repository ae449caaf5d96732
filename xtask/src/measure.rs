use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

/// One whole process.
pub struct Run {
    pub seconds: f64,
    pub megabytes: u64,
    /// The peaks of the memory that no file backs, and of the temporary folder.
    pub anonymous_megabytes: u64,
    pub disk_megabytes: u64,
    /// The last line that it printed.
    pub result: Value,
}

impl Run {
    pub fn of(command: impl Into<Command>) -> Result<Self> {
        let (mut command, start, mut output) = (command.into(), Instant::now(), String::new());
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let (mut stdout, has_ended) =
            (child.stdout.take().context("no output")?, AtomicBool::new(false));
        let [anonymous_megabytes, disk_megabytes] = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| peaks(child.id(), &has_ended));
            let read = stdout.read_to_string(&mut output);
            has_ended.store(true, Ordering::Relaxed);
            watcher.thread().unpark();
            read.map(|_| watcher.join().unwrap_or_default())
        })?;
        let usage = child.wait4()?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(usage.status.success(), "{command:?} failed");
        let result = serde_json::from_str(output.lines().last().unwrap_or_default())?;
        Ok(Self {
            seconds,
            megabytes: usage.rusage.maxrss >> 20,
            anonymous_megabytes,
            disk_megabytes,
            result,
        })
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

fn peaks(process: u32, has_ended: &AtomicBool) -> [u64; 2] {
    let free = || fs4::available_space(std::env::temp_dir()).unwrap_or(0);
    let (at_first, mut peaks) = (free(), [0; 2]);
    while !has_ended.load(Ordering::Relaxed) {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
        let kilobytes = status.lines().find_map(|line| {
            line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse::<u64>().ok()
        });
        peaks = [
            peaks[0].max(kilobytes.unwrap_or(0) >> 10),
            peaks[1].max(at_first.saturating_sub(free()) >> 20),
        ];
        std::thread::park_timeout(Duration::from_millis(100));
    }
    peaks
}

/// The processor and the number of cores, for the caption of a table.
pub fn machine() -> Result<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = name.map_or(std::env::consts::ARCH, |(_, name)| name.trim());
    let vectors = if info.contains("avx512f") { " with AVX-512" } else { "" };
    Ok(format!("{} cores of {name}{vectors}", std::thread::available_parallelism()?))
}
