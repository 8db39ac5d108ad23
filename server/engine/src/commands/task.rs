//! The questions that a job can ask.

use redgreen_core::Patch;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::project::marks::Mark;
use crate::reproduce::{BugReport, Fault};
use crate::tools::TextEdit;
use crate::track::Focus;

#[derive(Clone, Debug)]
pub enum Task {
    Test,
    /// Run the tests that the coverage map has as due.
    Track(Focus),
    /// For a caller who waits: run the named tests, or else those that changes affect, warm where that can be trusted.
    Affected {
        /// As in [`Focus`].
        afresh: bool,
    },
    /// Have one of the tools answer. The answer is the report's reason.
    Experiment(Call),
    Explain,
    Fix,
    /// Make the tests that a change has outdated expect what the code now gives.
    UpdateTests,
    /// Judge anyone's change.
    Verify(Proposal),
    /// Prove a fix that was found for an earlier state of the files.
    ProveAgain(Patch),
    /// Say what the changes since a revision do beyond their passing tests. Nothing is proven.
    Review(String),
    /// Draft the test for a report, and run nothing.
    Analyze(BugReport),
    Reproduce(BugReport),
    /// Reproduce, then fix. The patch holds the test and the fix.
    FixReport(BugReport),
    /// Write a minimal test of the function that makes a test fail.
    Narrow(Fault),
    Doctor,
    Undo,
    Clean,
    /// List the fixes that are remembered, or forget them.
    Memory {
        clear: bool,
    },
}

impl Task {
    /// The diff that is to be judged.
    pub fn diff(&self) -> Option<&[u8]> {
        match self {
            Task::Verify(Proposal::Diff(diff)) => Some(diff),
            _ => None,
        }
    }

    /// Whether it runs no test and shows nothing of the project, so that it has nothing to mask.
    pub(super) fn is_housekeeping(&self) -> bool {
        matches!(self, Task::Undo | Task::Clean | Task::Memory { .. })
    }

    /// For the log.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Task::Test => "test",
            Task::Track(_) => "track",
            Task::Affected { .. } => "affected",
            Task::Experiment(_) => "experiment",
            Task::Explain => "explain",
            Task::Fix => "fix",
            Task::UpdateTests => "update-tests",
            Task::Verify(_) => "verify",
            Task::ProveAgain(_) => "prove-again",
            Task::Review(_) => "review",
            Task::Analyze(_) => "analyze",
            Task::Reproduce(_) => "reproduce",
            Task::FixReport(_) => "fix-report",
            Task::Narrow(_) => "narrow",
            Task::Doctor => "doctor",
            Task::Undo => "undo",
            Task::Clean => "clean",
            Task::Memory { .. } => "memory",
        }
    }

    /// The command under which its runs are kept; `None` if they are not.
    pub(super) fn command(&self) -> Option<&'static str> {
        match self {
            Task::Test => Some("test"),
            Task::Explain => Some("explain"),
            Task::Fix | Task::UpdateTests | Task::FixReport(_) => Some("fix"),
            Task::Verify(_) | Task::ProveAgain(_) => Some("verify"),
            Task::Analyze(_) | Task::Reproduce(_) | Task::Narrow(_) => Some("repro"),
            _ => None,
        }
    }
}

/// Someone's change, to be judged.
#[derive(Clone, Debug)]
pub enum Proposal {
    /// A unified diff.
    Diff(Vec<u8>),
    /// The working tree against this revision.
    Since(String),
    /// The working tree against the files as they were marked.
    SinceMark(Mark),
    Patch(Patch),
    Edits(Vec<TextEdit>),
}

/// A call of a tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}
