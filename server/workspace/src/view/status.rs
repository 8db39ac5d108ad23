//! What the verdicts are worth as a whole, and why.
//!
//! Invariant: a workspace is passing only if every test has run on the files as they are now, and none has failed.

use std::collections::BTreeSet;

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, Location, TestId};
use serde::Serialize;

use super::View;

const REASON_WIDTH: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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

pub struct Status {
    pub state: State,
    /// Where the counts do not give it.
    pub reason: Option<String>,
    pub passed: usize,
    /// Without the muted tests.
    pub failed: usize,
    /// Those that fail.
    pub muted: usize,
}

impl<'a> View<'a> {
    pub fn status(&self) -> Status {
        let failing: BTreeSet<&TestId> = self.findings.failing().collect();
        let muted = failing.iter().filter(|id| self.choices.muted.contains(**id)).count();
        let failed = failing.len() - muted;
        let load_failures = self.annotations.load_failures();
        let mut passed = 0;
        for (id, test) in &self.overview.tests {
            if test.status == redgreen_core::Status::Passed
                && !failing.contains(id)
                && self.why_not_run(id, &load_failures).is_none()
            {
                passed += 1;
            }
        }
        let (state, reason) = self.state(failed, muted);
        Status { state, reason, passed, failed, muted }
    }

    fn state(&self, failed: usize, muted: usize) -> (State, Option<String>) {
        if let Some(problem) = self.why_no_test_can_run {
            (State::Errored, Some(problem.to_owned()))
        } else if failed > 0 {
            (State::Failing, self.why_stale())
        } else if muted > 0 {
            (State::Muted, Some(format!("{} muted and failing.", count(muted, "test"))))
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

    /// What has kept a test from running on the present files, given the annotations' `load_failures`.
    pub fn why_not_run(&self, id: &TestId, load_failures: &[&'a Failure]) -> Option<&'a str> {
        if self.why_no_test_can_run.is_some() {
            return self.why_no_test_can_run;
        }
        if self.overview.tests.get(id).is_none_or(|test| test.is_current) {
            return None;
        }
        let failure = load_failures.iter().find(|failure| failure.id != *id && failure.id.includes(id))?;
        Some(&failure.message)
    }

    /// The syntax error that holds the runs back.
    fn syntax_error(&self) -> Option<&'a Location> {
        let at = self.schedule.syntax_error()?;
        if self.is_edited() { Some(at) } else { None }
    }

    fn why_stale(&self) -> Option<String> {
        if let Some(at) = self.syntax_error() {
            Some(format!("No tests run while there is a syntax error at {at}."))
        } else if self.is_edited() || self.schedule.has_incidental_change() {
            Some("Files have changed since the tests ran.".to_owned())
        } else if !self.overview.is_confirmed {
            Some("Some tests have not run on the present files.".to_owned())
        } else {
            None
        }
    }

    /// What is under way, or why the findings may be out of date.
    pub(crate) fn note(&self) -> Option<String> {
        let mut parts = Vec::new();
        if self.findings.is_restored {
            parts.push("stale: from the last session".to_owned());
        }
        if let Some(stage) = self.stage {
            parts.push(format!("{}…", stage.title().to_lowercase()));
        } else if !self.findings.is_restored && self.is_edited() {
            parts.push("edited since this run".to_owned());
            if let Some(at) = self.schedule.syntax_error() {
                parts.push(format!("syntax error at {at}"));
            }
        }
        if parts.is_empty() {
            return None;
        }
        if self.choices.paused {
            parts.push("paused".to_owned());
        }
        Some(parts.join("; "))
    }

    /// What keeps the tests from running that no failing line shows, with the lines on which to say so.
    pub fn obstacles(&self) -> Vec<(Location, String)> {
        if self.overview.tests.is_empty() {
            return Vec::new();
        }
        if self.schedule.is_error_saved()
            && let Some(at) = self.syntax_error()
        {
            return vec![(at.clone(), "No tests run while there is a syntax error here".to_owned())];
        }
        let message = if let Some(why) = self.why_no_test_can_run {
            format!("The tests cannot run: {why}")
        } else if let Some(failure) = self.hidden_project_failure() {
            format!("The test run fails as a whole: {}", failure.message)
        } else {
            return Vec::new();
        };
        let message = brief(&message, REASON_WIDTH);
        self.documents.open_files().map(|file| (Location { file: file.clone(), line: 1 }, message.clone())).collect()
    }

    /// The failure of a whole project, if no open file shows it.
    fn hidden_project_failure(&self) -> Option<&'a Failure> {
        self.annotations.load_failures().into_iter().find(|failure| {
            !self.documents.is_on_disk(&failure.id.file())
                && !self.documents.is_open(&failure.file)
                && !self.choices.muted.contains(&failure.id)
        })
    }
}
