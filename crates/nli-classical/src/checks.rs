use nli_core::{Error, Matrix, Result};

pub(crate) fn positive(key: &str, value: f64) -> Result<()> {
    require(value.is_finite() && value > 0.0, key, "must be a number above 0")
}

pub(crate) fn at_least(least: usize, key: &str, value: usize) -> Result<()> {
    require(value >= least, key, &format!("must be at least {least}"))
}

pub(crate) fn require(holds: bool, key: &str, problem: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(key, problem)) }
}

/// Fails unless a matrix has the columns that a classifier was fitted on.
pub(crate) fn width(matrix: &Matrix, expected: usize) -> Result<()> {
    match matrix.width() {
        found if found == expected => Ok(()),
        found => Err(Error::data(format!(
            "the classifier was fitted on {expected} columns but is given {found}; use the \
             features that it was fitted with"
        ))),
    }
}

/// The bytes of so many numbers of a type.
pub(crate) fn bytes<T>(factors: &[usize]) -> u64 {
    factors.iter().fold(size_of::<T>() as u64, |bytes, &factor| bytes.saturating_mul(factor as u64))
}
