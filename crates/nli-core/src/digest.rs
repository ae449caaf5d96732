//! Hashes of all that a result depends on.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use rayon::prelude::*;
use sha2::{Digest as _, Sha256};

use crate::{Context, Error, Record, Result, View};

pub(crate) type Digest = [u8; 16];

/// Pieces that cannot run into each other.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub fn add(&mut self, piece: impl AsRef<[u8]>) {
        self.0.update((piece.as_ref().len() as u64).to_le_bytes());
        self.0.update(piece);
    }

    pub fn finish(self) -> Digest {
        let whole = self.0.finalize();
        std::array::from_fn(|at| whole[at])
    }

    pub fn hex(self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.finish()))
    }
}

pub(crate) fn of_file(path: &Path) -> Result<Digest> {
    let read = || {
        let (mut file, mut hasher) =
            (BufReader::with_capacity(1 << 20, File::open(path)?), Hasher::default());
        while let bytes @ [_, ..] = file.fill_buf()? {
            let length = bytes.len();
            hasher.0.update(bytes);
            file.consume(length);
        }
        Ok(hasher.finish())
    };
    read().map_err(|error| Error::io(path, error))
}

impl View {
    /// A hash of the rows, in their order: texts, fields, joined numbers and which share an author.
    pub fn digest(&self, context: &Context) -> Result<String> {
        let rows = context.cached(self, "digests", || {
            let (base, mut digests) = (self.base(), Vec::<Digest>::new());
            let records = Vec::from_iter(base.records());
            for batch in base.text_batches() {
                let batch = batch?;
                let rows = batch.par_iter().zip(&records[digests.len()..]);
                digests.par_extend(rows.map(|(text, record)| self.row_digest(record, text)));
            }
            Ok(digests)
        })?;
        let (mut hasher, mut numbers) = (Hasher::default(), HashMap::new());
        for (&position, row) in self.positions().iter().zip(self.rows()) {
            let next = numbers.len() as u64;
            hasher.add(rows[position]);
            hasher.add(numbers.entry(row.group).or_insert(next).to_le_bytes());
        }
        Ok(hasher.hex())
    }

    fn row_digest(&self, record: &Record, text: &str) -> Digest {
        let mut hasher = Hasher::default();
        let own = [
            text,
            record.id(),
            record.l1().unwrap_or_default(),
            record.author().unwrap_or_default(),
        ];
        own.into_iter()
            .chain(record.fields().flat_map(<[_; 2]>::from))
            .for_each(|piece| hasher.add(piece));
        for (name, table) in self.corpus().tables() {
            std::iter::once(name).chain(table.columns()).for_each(|name| hasher.add(name));
            hasher
                .add(bytemuck::cast_slice::<_, u8>(table.row_of(record, name).unwrap_or_default()));
        }
        hasher.finish()
    }
}
