//! Where every reader puts its documents, and accounts for what it leaves out.

use indexmap::{IndexMap, IndexSet};
use nli_core::{Document, Error, Place, Result};

use crate::limits;

const PLACES_SHOWN: usize = 3;

pub(crate) struct Sink<'a> {
    visit: &'a mut dyn FnMut(Document) -> Result<()>,
    pub documents: usize,
    remarks: IndexSet<String>,
    /// For each thing that happened to records: how often, and where first.
    counted: IndexMap<String, (usize, Vec<String>)>,
}

impl<'a> Sink<'a> {
    pub fn new(visit: &'a mut dyn FnMut(Document) -> Result<()>) -> Self {
        Self { visit, documents: 0, remarks: IndexSet::new(), counted: IndexMap::new() }
    }

    pub fn push(&mut self, document: Document) -> Result<()> {
        if document.text().len() > limits::TEXT_BYTES {
            return Err(limits::too_long(document.record().place()));
        }
        self.documents += 1;
        let is_named = !document.record().id().is_empty();
        (self.visit)(if is_named { document } else { document.id(self.documents.to_string()) })
    }

    pub fn remark(&mut self, remark: impl Into<String>) {
        self.remarks.insert(remark.into());
    }

    /// Counts a record. `what` goes on from "3 record(s)".
    pub fn count(&mut self, what: &str, place: impl ToString) {
        let (count, places) = self.counted.entry(what.to_owned()).or_default();
        *count += 1;
        if places.len() < PLACES_SHOWN {
            places.push(place.to_string());
        }
    }

    /// Counts a record that is left out. `reason` goes on from "they".
    pub fn skip(&mut self, reason: &str, place: &Place) {
        self.count(&format!("were left out, as they {reason}"), place);
    }

    pub fn fault(&mut self, error: &Error) {
        self.count("were left out, as they cannot be read", format!("({error})"));
    }

    pub fn warnings(self) -> Vec<String> {
        let line = |(what, (count, places)): (String, (usize, Vec<String>))| {
            let more = if count > places.len() { " and others" } else { "" };
            format!("{count} record(s) {what}: {}{more}", places.join("; "))
        };
        self.remarks.into_iter().chain(self.counted.into_iter().map(line)).collect()
    }
}
