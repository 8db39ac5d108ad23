//! What the engine knows of a failure when it asks for edits.

use redgreen_core::{TestError, Visit};

use crate::expected_error::ExpectedError;
use crate::vocabulary::Vocabulary;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub errors: &'a [TestError],
    /// A few visits of the statement's first line in the failing run; may be empty.
    pub visits: &'a [Visit],
    pub vocabulary: &'a Vocabulary,
    /// Visits of that line in passing tests; may be empty.
    pub passing: &'a [Visit],
    /// The error that the test expects, if it does.
    pub expected_error: Option<&'a ExpectedError>,
    /// A number that turns the test green as the statement's result.
    pub wanted: Option<f64>,
}

impl<'a> Facts<'a> {
    pub fn new(errors: &'a [TestError], visits: &'a [Visit], vocabulary: &'a Vocabulary) -> Facts<'a> {
        Facts { errors, visits, vocabulary, passing: &[], expected_error: None, wanted: None }
    }

    /// The type of the error that the test expects, if it names one.
    pub(crate) fn expected_error_type(&self) -> Option<&'a str> {
        self.expected_error?.kind.as_deref()
    }
}
