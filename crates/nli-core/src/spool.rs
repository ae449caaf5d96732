use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use crate::store::temporary_fault;
use crate::{Corpus, Document, Error, Record, Result, TextSource};

const HELD_BYTES: usize = 64 << 20;

/// Makes a [`Corpus`] of any size, a document at a time. Past 64 MiB, texts go to a temporary file.
#[derive(Debug)]
pub struct CorpusBuilder {
    records: Vec<Record>,
    spool: Spool,
    held_bytes: usize,
}

/// Texts end to end: the earlier ones in a file, and the latest in memory.
#[derive(Debug)]
struct Spool {
    /// Where each text starts, and where the last one ends.
    starts: Vec<u64>,
    file: Option<Mutex<File>>,
    written: u64,
    latest: String,
}

impl Default for CorpusBuilder {
    fn default() -> Self {
        let spool = Spool { starts: vec![0], file: None, written: 0, latest: String::new() };
        Self { records: Vec::new(), spool, held_bytes: HELD_BYTES }
    }
}

impl CorpusBuilder {
    /// One with no documents yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a document.
    pub fn push(&mut self, document: Document) -> Result<()> {
        let (spool, (record, text)) = (&mut self.spool, document.into_parts());
        spool.latest.push_str(&text);
        spool.starts.push(spool.written + spool.latest.len() as u64);
        self.records.push(record);
        if spool.latest.len() > self.held_bytes {
            spool.write_latest().map_err(temporary_fault)?;
        }
        Ok(())
    }

    /// The corpus.
    pub fn finish(mut self) -> Corpus {
        self.spool.latest.shrink_to_fit();
        Corpus::with_source(self.records, self.spool)
    }
}

impl Spool {
    fn write_latest(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?.into()),
        };
        file.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(self.latest.as_bytes())?;
        self.written += self.latest.len() as u64;
        self.latest.clear();
        Ok(())
    }

    fn text(&self, position: usize) -> Result<Cow<'_, str>> {
        let (length, start) = (self.length(position)?, self.starts[position]);
        let Some(file) = self.file.as_ref().filter(|_| start < self.written) else {
            return Ok(self.latest[(start - self.written) as usize..][..length].into());
        };
        let mut bytes = vec![0; length];
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes));
        drop(file);
        read.map_err(temporary_fault)?;
        String::from_utf8(bytes).map(Cow::Owned).map_err(|error| Error::Other(error.into()))
    }
}

impl TextSource for Spool {
    fn read(&self, positions: &[usize]) -> Result<Vec<Cow<'_, str>>> {
        positions.iter().map(|&position| self.text(position)).collect()
    }

    fn length(&self, position: usize) -> Result<usize> {
        let end = self.starts.get(position + 1).ok_or_else(|| Error::data("no such text"))?;
        Ok((end - self.starts[position]) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_come_back_from_the_file_and_from_memory() {
        let texts = ["één", "", "two words", "", "x", "the last"];
        for held_bytes in [0, 6, 100] {
            let mut builder = CorpusBuilder { held_bytes, ..CorpusBuilder::new() };
            texts.iter().for_each(|&text| builder.push(text.into()).unwrap());
            assert_eq!(builder.spool.file.is_some(), held_bytes < 100);
            let view = builder.finish().view().select(&[5, 0, 1, 2, 3, 4]);
            let read = view.text_batches().next().unwrap().unwrap();
            assert_eq!((&*read[0], &read[1..]), (texts[5], &texts.map(Cow::from)[..5]));
        }
    }
}
