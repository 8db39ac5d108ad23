//! What the verdicts are worth as a whole, and why.
//!
//! Invariant: a workspace is passing only if every test has run on the files as they are now, and none has failed.

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, Location};
use serde::Serialize;

use crate::workspace::Workspace;

const REASON_WIDTH: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The tests cannot be run.
    Errored,
    Failing,
    /// Only muted tests fail.
    Muted,
    /// No test is known.
    Unknown,
    /// The verdicts are from other files than the present ones.
    Stale,
    /// The tests of some project cannot be run, and the others pass.
    Partial,
    Passing,
}

impl Workspace {
    /// With the reason, where the counts do not give it.
    pub fn standing(&self) -> (State, Option<String>) {
        let (muted, failing): (Vec<_>, Vec<_>) =
            self.findings.failing().partition(|id| self.choices.muted.contains(*id));
        if let Some(problem) = self.why_no_test_can_run() {
            (State::Errored, Some(problem.to_owned()))
        } else if !failing.is_empty() {
            (State::Failing, self.why_stale())
        } else if !muted.is_empty() {
            (State::Muted, Some(format!("{} muted and failing.", count(muted.len(), "test"))))
        } else if self.overview.tests.is_empty() {
            (State::Unknown, None)
        } else if let Some(why) = self.why_stale() {
            (State::Stale, Some(why))
        } else if let Some(why) = self.overview.left_out.first() {
            (State::Partial, Some(why.clone()))
        } else {
            (State::Passing, None)
        }
    }

    pub fn why_no_test_can_run(&self) -> Option<&str> {
        self.schedule.complaint.as_deref().or(self.problem.as_deref())
    }

    pub fn is_edited(&self) -> bool {
        !self.files.is_current(&self.findings.snapshot)
    }

    fn why_stale(&self) -> Option<String> {
        if let Some(at) = self.schedule.half_typed.as_ref().filter(|_| self.is_edited()) {
            Some(format!("No tests run while there is a syntax error at {at}."))
        } else if self.is_edited() || self.schedule.has_incidental_change {
            Some("Files have changed since the tests ran.".to_owned())
        } else if !self.overview.is_confirmed {
            Some("Some tests have not run on the present files.".to_owned())
        } else {
            None
        }
    }

    /// An editor without a status item shows only diagnostics, and none would read as green. These are for what no
    /// failing line shows.
    pub fn alarms(&self) -> Vec<(Location, String)> {
        if self.editor.can.hear_status || self.overview.tests.is_empty() {
            return Vec::new();
        }
        if let Some(at) = self.schedule.half_typed.as_ref().filter(|_| self.is_edited() && self.is_error_saved()) {
            return vec![(at.clone(), "No tests run while there is a syntax error here".to_owned())];
        }
        let is_of_project = |it: &&Failure| it.id.name().is_none() && !self.files.is_on_disk(&it.id.file());
        let is_out_of_sight = |it: &&Failure| !self.files.is_open(&it.file) && !self.choices.muted.contains(&it.id);
        let of_project = self.view.failures.iter().filter(is_of_project).find(is_out_of_sight);
        let message = if let Some(why) = self.why_no_test_can_run() {
            format!("The tests cannot run: {why}")
        } else if let Some(failure) = of_project {
            format!("The test run fails as a whole: {}", failure.message)
        } else {
            return Vec::new();
        };
        let alarm = |file| (Location { file, line: 1 }, brief(&message, REASON_WIDTH));
        self.files.open_files().cloned().map(alarm).collect()
    }
}
