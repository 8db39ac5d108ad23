//! What was read from a bug report, and the test that was written for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Commit;
use crate::path::RelPath;
use crate::testing::TestId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// The report says so.
    Fact,
    /// The report leaves it open, and the test depends on it.
    Assumption,
    /// Only the reporter can answer it.
    Question,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
    /// The line of the report that it comes from; `None` where it is about something that the report lacks.
    pub line: Option<u32>,
    /// The report's own words there.
    pub quote: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reproduction {
    /// The start of the report, in its own words.
    #[serde(default)]
    #[schemars(skip_serializing_if = "String::is_empty")]
    pub report: String,
    /// The file that holds the new tests.
    pub file: Option<RelPath>,
    /// The new tests that were seen to fail.
    pub tests: Vec<TestId>,
    /// The new tests of calls that the report says work.
    pub guards: Vec<TestId>,
    /// The report gives no expectation, so the test only shows that an error is gone.
    pub weak: bool,
    /// How many times a test runner was started.
    pub runs: usize,
    pub notes: Vec<Note>,
    /// Where there are questions, a comment in Markdown that puts them to the reporter.
    #[serde(default)]
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// With `--at`, the commit from which on the test passes.
    #[serde(default)]
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub fixed_by: Option<Commit>,
}
