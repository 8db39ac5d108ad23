//! How a job ended, and the exit code that says so.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passing,
    Failing,
    Explained,
    Unexplained,
    Verified,
    /// No test changes its verdict, the changed lines ran, and no difference in behaviour was found.
    Preserved,
    /// No test changes its verdict, and behaviour differs on an input that is shown.
    Changed,
    /// No difference was found, and no test runs some of the changed lines.
    Untested,
    Partial,
    /// Some change turns the tests green, and nothing pins it.
    Unconfirmed,
    /// A bug report is reproduced and not fixed. The patch holds the test.
    TestOnly,
    NoFix,
    Flaky,
    Rejected,
    Inconclusive,
    Reproduced,
    /// A report was read and its test drafted, without a run.
    Analyzed,
    NotReproduced,
    NeedsInfo,
    /// The code that a report is about is gone.
    Stale,
    /// `doctor` found nothing missing.
    Ready,
    /// `undo` took a patch back.
    Undone,
    NothingToUndo,
    /// `clean` ran.
    Cleaned,
    /// What is on record was listed.
    Listed,
    Cancelled,
    BadInput,
    SetupFailure,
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
