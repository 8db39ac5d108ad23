//! A run as it is shared: its result, and what happened on the way.
//!
//! Invariant: a record is masked when it is made, and every file, page and request is made from a record.

use redgreen_core::{Mask, Patch, Report, TimedEvent};

use crate::timeline::{PER_KIND, thinned};

/// A masked report, with its masked events.
pub struct Record {
    report: Report,
    events: Vec<TimedEvent>,
    mask: Mask,
}

impl Record {
    pub fn new(report: &Report, events: &[TimedEvent], mask: &Mask) -> Record {
        let events = mask.events(&thinned(events, PER_KIND));
        Record { report: mask.report(report), events, mask: mask.clone() }
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub(crate) fn events(&self) -> &[TimedEvent] {
        &self.events
    }

    /// The patch as `git apply` takes it.
    pub fn diff(&self) -> Option<String> {
        self.report.patch.as_ref().map(Patch::to_diff)
    }

    /// For reading only, as the lines that it quotes are masked.
    pub(crate) fn readable_diff(&self) -> Option<String> {
        self.report.patch.as_ref().map(|patch| self.mask.apply(&patch.to_readable_diff()))
    }

    /// The patch, if a page may hold it. A masked one would not apply.
    pub(crate) fn diff_to_download(&self) -> Option<String> {
        self.diff().filter(|diff| self.mask.apply(diff) == *diff)
    }
}
