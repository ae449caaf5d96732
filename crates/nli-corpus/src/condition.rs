use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use nli_core::{Corpus, Error, Record, Result};

use crate::reader::tidy;

/// A test on a field, written `level=B1`, `level=B1,B2` or `l1!=English`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    field: String,
    values: String,
    negated: bool,
}

impl Condition {
    /// The documents that pass. Two `=` tests on one field are alternatives; all others must hold.
    ///
    /// A value that no document has is likely to be misspelt: an error after `=`, and a warning after `!=`.
    pub fn apply(conditions: &[Self], corpus: &Corpus) -> Result<Corpus> {
        let mut kept = corpus.filter(|record| Self::accept(conditions, record));
        for condition in conditions {
            match condition.check(corpus) {
                Err(doubt) if condition.negated => kept = kept.with_warning(doubt.to_string()),
                result => result?,
            }
        }
        if kept.is_empty() {
            let all = Vec::from_iter(conditions.iter().map(ToString::to_string)).join(" and ");
            return Err(Error::data(format!("no document has {all}; loosen --where")));
        }
        Ok(kept)
    }

    /// The field that it tests.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// Whether one record passes, as in [`apply`](Self::apply).
    pub fn accept(conditions: &[Self], record: &Record) -> bool {
        conditions.iter().all(|condition| match condition.negated {
            true => !condition.names(record),
            false => conditions.iter().any(|other| {
                !other.negated && other.field == condition.field && other.names(record)
            }),
        })
    }

    /// Whether the record has one of the values. A value may itself hold a comma.
    fn names(&self, record: &Record) -> bool {
        let own = record.field(&self.field).unwrap_or_default();
        own == self.values || self.values.split(',').any(|value| value.trim() == own)
    }

    fn check(&self, corpus: &Corpus) -> Result<()> {
        let records = corpus.records().iter();
        let known: BTreeSet<&str> =
            records.clone().map(|record| record.field(&self.field).unwrap_or_default()).collect();
        let missing = self.values.split(',').map(str::trim).find(|value| !known.contains(value));
        let Some(missing) = missing.filter(|_| !known.contains(self.values.as_str())) else {
            return Ok(());
        };
        let shown = |names: BTreeSet<&str>| {
            Vec::from_iter(names.iter().take(20).map(|name| format!("{name:?}"))).join(", ")
        };
        let field = &self.field;
        Err(Error::data(if known.iter().all(|value| value.is_empty()) {
            let fields = records
                .flat_map(Record::fields)
                .map(|(name, _)| name)
                .chain(["id", "l1", "author"]);
            format!(
                "no document has the field {field:?}; give --where one of {}",
                shown(fields.collect())
            )
        } else {
            format!(
                "no document has {missing:?} as its {field}; give --where one of {}",
                shown(known)
            )
        }))
    }
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (field, values) =
            text.split_once('=').ok_or_else(|| Error::setting("", "write it as FIELD=VALUE"))?;
        let negated = field.ends_with('!');
        Ok(Self { field: tidy(field.trim_end_matches('!')), values: tidy(values), negated })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}={}", self.field, if self.negated { "!" } else { "" }, self.values)
    }
}

#[cfg(test)]
mod tests {
    use nli_core::Document;

    use super::*;

    fn kept(conditions: &[&str]) -> Result<String> {
        let rows = [("a", "A1"), ("a", "B1"), ("b", "B1"), ("b,c", "B2")];
        let corpus =
            Corpus::new(rows.map(|(l1, level)| Document::new("").l1(l1).field("level", level)));
        let conditions: Vec<_> = conditions.iter().map(|text| text.parse().unwrap()).collect();
        Ok(Condition::apply(&conditions, &corpus)?.records().iter().map(Record::id).collect())
    }

    #[test]
    fn values_of_one_field_are_alternatives_and_fields_all_hold() {
        assert_eq!(kept(&["level=A1,B2"]).unwrap(), "14");
        assert_eq!(kept(&["level=A1", "level=B1", "l1=a"]).unwrap(), "12");
        assert_eq!(kept(&["l1!=a", "level!=B2"]).unwrap(), "3");
        assert_eq!(kept(&["l1!=absent"]).unwrap(), "1234");
    }

    #[test]
    fn a_misspelt_field_or_value_is_an_error_that_lists_the_right_ones() {
        assert!(kept(&["levle=A1"]).unwrap_err().to_string().contains("\"level\""));
        assert!(kept(&["level=A1,b1"]).unwrap_err().to_string().contains("\"B1\""));
    }
}
