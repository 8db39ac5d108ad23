//! A run as it is shared: its result, and what happened on the way.

use redgreen_core::{Patch, Report, TimedEvent, redact};

use crate::{document, page};

pub struct Record {
    pub report: Report,
    pub events: Vec<TimedEvent>,
}

impl Record {
    /// The patch as `git apply` takes it.
    pub fn diff(&self) -> Option<String> {
        self.report.patch.as_ref().map(Patch::to_diff)
    }

    /// Fits the body of a pull request.
    pub fn markdown(&self) -> String {
        document::render(&self.report)
    }

    /// One file, which loads nothing.
    pub fn html(&self) -> String {
        page::render(&page::ended(self), false)
    }
}

/// For reading only: its secrets are masked.
pub(crate) fn readable_diff(report: &Report) -> Option<String> {
    report.patch.as_ref().map(|patch| redact(&patch.to_readable_diff()))
}
