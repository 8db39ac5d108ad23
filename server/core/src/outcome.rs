//! How a job ended, and the exit code that says so.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// No test fails.
    Passing,
    /// Some test fails.
    Failing,
    /// A cause, a value or a prompt is shown.
    Explained,
    /// Tests fail, and no cause was found.
    Unexplained,
    /// The patch turns failing tests green, and breaks no other.
    Verified,
    /// No test changes its verdict, the changed lines ran, and no difference in behaviour was found.
    Preserved,
    /// No test changes its verdict, and behaviour differs on an input that is shown.
    Changed,
    /// No difference was found, and no test runs some of the changed lines.
    Untested,
    /// The patch is proven, and some failing tests are not shown to be fixed.
    Partial,
    /// Some change turns the tests green, and nothing shows that it is right. There is no patch.
    Unconfirmed,
    /// A bug report is reproduced and not fixed. The patch holds the test.
    TestOnly,
    /// No patch was found.
    NoFix,
    /// A test does not end in the same way in every run.
    Flaky,
    /// The change breaks a test, or cheats on one.
    Rejected,
    /// The change could not be judged, as when it weakens a test that you have not accepted.
    Inconclusive,
    /// The new test fails as the report says.
    Reproduced,
    /// A report was read and its test drafted, without a run.
    Analyzed,
    /// The report's code has run, and the bug is not there.
    NotReproduced,
    /// There is a question for the reporter.
    NeedsInfo,
    /// The code that a report is about is gone.
    Stale,
    /// `doctor` found nothing missing.
    Ready,
    /// `undo` took a patch back.
    Undone,
    /// No patch has been applied.
    NothingToUndo,
    /// `clean` ran.
    Cleaned,
    /// What is on record was listed.
    Listed,
    /// The job was interrupted.
    Cancelled,
    /// The arguments, the settings or an input file cannot be used.
    BadInput,
    /// The tests cannot be run here, or there are none.
    SetupFailure,
    /// redgreen or the test runner broke.
    ToolFailure,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        use Outcome::*;
        match self {
            Passing | Explained | Verified | Reproduced | Analyzed | Ready | Undone | Cleaned | Listed => 0,
            Preserved => 0,
            Changed | Untested => 1,
            Failing | Unexplained | Partial | NoFix | Flaky | Rejected | Inconclusive | NothingToUndo => 1,
            Unconfirmed | TestOnly | NotReproduced | NeedsInfo | Stale => 1,
            BadInput => 2,
            SetupFailure | ToolFailure => 3,
            Cancelled => 130,
        }
    }
}
