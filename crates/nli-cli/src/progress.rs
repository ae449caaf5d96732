use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use nli::core::Progress;

/// One bar on standard error for each task that is under way.
#[derive(Default)]
pub struct Bars {
    screen: MultiProgress,
    bars: Mutex<HashMap<u64, ProgressBar>>,
}

impl Bars {
    /// Prints without tearing a bar.
    pub fn above(&self, print: impl FnOnce()) {
        self.screen.suspend(print);
    }

    pub fn show(&self, progress: &Progress<'_>) {
        let mut bars = self.bars.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.ended {
            if let Some(bar) = bars.remove(&progress.id) {
                bar.finish_and_clear();
                self.screen.remove(&bar);
            }
            return;
        }
        let start = || {
            let style =
                ProgressStyle::with_template("{msg:>8} {bar:30} {pos}/{len} {elapsed}, {eta} left");
            let bar = ProgressBar::new(progress.total).with_message(progress.name.to_owned());
            self.screen.add(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
        };
        bars.entry(progress.id).or_insert_with(start).set_position(progress.done);
    }
}
