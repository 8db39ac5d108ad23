//! The changes that a search has found and could not confirm, and the question that would settle between them.
//!
//! Invariant: they hold no patch, so nothing can apply one. They are shown only for the files that were searched.

use std::collections::BTreeSet;

use redgreen_core::{Question, Report, TestId, Unconfirmed};

use crate::assistants::Help;
use crate::documents::Snapshot;

pub struct Experiments {
    pub candidates: Vec<Unconfirmed>,
    pub question: Option<Question>,
    /// The failing tests that they turn green.
    pub(crate) tests: BTreeSet<TestId>,
    /// The tests that the search was asked for. An answer goes on with the same ones.
    pub(crate) searched: Vec<TestId>,
    pub(crate) help: Help,
    pub(crate) snapshot: Snapshot,
}

impl Experiments {
    /// `None` if the report has no candidate for a test that it has left red.
    pub(crate) fn of(
        report: &Report,
        left_red: &BTreeSet<TestId>,
        searched: &[TestId],
        help: &Help,
        snapshot: &Snapshot,
    ) -> Option<Experiments> {
        let turned_green = report.candidates.iter().flat_map(|candidate| &candidate.tests);
        let tests: BTreeSet<TestId> = turned_green.filter(|id| left_red.contains(*id)).cloned().collect();
        if tests.is_empty() {
            return None;
        }
        Some(Experiments {
            candidates: report.candidates.clone(),
            question: report.question.clone(),
            tests,
            searched: searched.to_vec(),
            help: help.clone(),
            snapshot: snapshot.clone(),
        })
    }
}
