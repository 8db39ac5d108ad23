//! What a front end can ask of a workspace.

use redgreen_core::{BehaviourChange, Patch, TestId};
use redgreen_engine::{Assistant, BugReport, Fault, PlannedCall};

use crate::assistants::Help;
use crate::findings::FixKind;

/// Numbers a workspace's requests in the order in which they were submitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(pub(crate) u64);

/// Which result of a changed function a new test is to expect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    Old,
    New,
}

impl Kept {
    /// Empty if no such test could be written.
    pub fn test_in(self, difference: &BehaviourChange) -> &Patch {
        match self {
            Kept::Old => &difference.test_of_old_patch,
            Kept::New => &difference.test_patch,
        }
    }
}

/// An empty list of tests means all.
pub enum Request {
    /// Runs the tests without a time limit.
    RunTests(Vec<TestId>),
    /// Searches for a fix with the whole budget. The fix is offered, never applied.
    Fix {
        tests: Vec<TestId>,
        help: Help,
    },
    /// Remembers, for this project, whether a model or an agent may have its code.
    Consent {
        assistant: Box<Assistant>,
        agrees: bool,
    },
    /// Answers the open question, and searches on. With a `call`, no other question that has taken its place is answered.
    Answer {
        value: String,
        call: Option<String>,
    },
    /// Judges the user's own changes since a revision.
    Verify {
        since: String,
        tests: Vec<TestId>,
        accepts_test_edits: bool,
    },
    /// Adds the test of a difference that the last review has found: the one with this input, or else the first.
    KeepResult {
        kept: Kept,
        input: Option<String>,
    },
    /// Writes a test for a bug report, and runs it once it is in the files.
    Reproduce {
        report: BugReport,
        help: Help,
    },
    /// The same for a minimal test of the function that makes a test fail.
    Narrow {
        fault: Fault,
        help: Help,
    },
    /// Applies the verified patch, if it is of this kind. One that an edit has withdrawn is proven again first. With a
    /// `patch_id`, no other patch that has taken its place is applied.
    Apply {
        kind: FixKind,
        patch_id: Option<String>,
    },
    /// Makes a test expect what the code now gives, where the search has found that it may be out of date.
    UpdateExpectation,
    /// Takes back the last patch, whichever front end applied it.
    Undo,
    /// Stops offering the present fix.
    Dismiss,
    RestoreDismissed,
    /// Hides the failures of just these tests, and leaves them out of searches. They still count in a proof.
    Mute(Vec<TestId>),
    Unmute(Vec<TestId>),
    /// Stops background work until [`Request::Resume`].
    Pause,
    Resume,
    /// A guest's call of a tool.
    Call(Box<PlannedCall>),
    /// Stops the running job, and all that are waiting, but for those of guests.
    Cancel,
}
