//! Numbers that wait on disk when there are too many for memory.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::marker::PhantomData;
use std::ops::Deref;

use memmap2::Mmap;

use crate::{Element, Error, Result};

/// The error of a failure to write in the temporary folder.
pub(crate) fn temporary_fault(error: io::Error) -> Error {
    let advice = format!("{error}; free some space there, or name another folder in TMPDIR");
    Error::io(std::env::temp_dir(), io::Error::new(error.kind(), advice))
}

/// Refuses a job that would fill the temporary folder. `advice` completes "set TMPDIR, or".
pub fn check_disk(job: &str, needed: u64, advice: &str) -> Result<()> {
    let folder = std::env::temp_dir();
    let free = fs4::available_space(&folder).map_err(temporary_fault)?;
    if needed <= free {
        return Ok(());
    }
    let (needed, free, folder) = (needed >> 20, free >> 20, folder.display());
    Err(Error::data(format!(
        "{job} needs about {needed} MB of disk, and {folder} has {free} MB free; name another \
         folder in TMPDIR, or {advice}"
    )))
}

/// Fills a [`Store`].
#[derive(Debug)]
pub struct StoreBuilder<T> {
    held: Vec<T>,
    file: Option<BufWriter<File>>,
    len: usize,
}

impl<T: Element> StoreBuilder<T> {
    /// One that keeps its numbers in memory.
    pub fn in_memory() -> Self {
        Self { held: Vec::new(), file: None, len: 0 }
    }

    /// One that writes them to a temporary file, which has no name and goes with the process.
    pub fn on_disk() -> Result<Self> {
        let file = tempfile::tempfile().map_err(temporary_fault)?;
        Ok(Self { file: Some(BufWriter::with_capacity(1 << 20, file)), ..Self::in_memory() })
    }

    /// Appends numbers, and gives the index of the first.
    pub fn push(&mut self, values: &[T]) -> Result<usize> {
        match &mut self.file {
            Some(file) => file.write_all(bytemuck::cast_slice(values)).map_err(temporary_fault)?,
            None => self.held.extend_from_slice(values),
        }
        self.len += values.len();
        Ok(self.len - values.len())
    }

    /// The numbers, to read.
    #[allow(unsafe_code, reason = "mapped rows take no part of the memory budget")]
    pub fn finish(self) -> Result<Store<T>> {
        let Some(file) = self.file.filter(|_| self.len > 0) else {
            return Ok(Store(Contents::Held(self.held)));
        };
        let file = file.into_inner().map_err(|failure| temporary_fault(failure.into_error()))?;
        // SAFETY: the file has no name and this was its only handle, so nothing can change it.
        let map = unsafe { Mmap::map(&file) }.map_err(temporary_fault)?;
        Ok(Store(Contents::Mapped(map, PhantomData)))
    }
}

/// A slice of numbers, in memory or mapped from a file that the system pages in and out.
#[derive(Debug)]
pub struct Store<T>(Contents<T>);

#[derive(Debug)]
enum Contents<T> {
    Held(Vec<T>),
    Mapped(Mmap, PhantomData<T>),
}

impl<T: Element> Deref for Store<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Contents::Held(values) => values,
            Contents::Mapped(map, _) => bytemuck::cast_slice(map),
        }
    }
}
