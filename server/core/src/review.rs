//! What `verify` has found out about a change, beyond the verdicts of its tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patch::Patch;
use crate::path::{Location, RelPath};

/// An input on which the code gives something else than it did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BehaviourChange {
    /// The function that `input` calls: the changed one, or one through which callers reach it.
    pub function: String,
    /// Where the changed code is, with the change made.
    pub file: RelPath,
    pub line: u32,
    /// The call, as a person would write it.
    pub input: String,
    /// A value, or the type of an error.
    pub before: String,
    pub after: String,
    /// Whether each of the two is an error.
    pub before_is_error: bool,
    pub after_is_error: bool,
    /// The new code crashes or hangs on it.
    pub crash: bool,
    /// A diff that adds a test of the new result. It has passed with the change.
    pub test: Option<String>,
    /// A diff that adds a test of the old result. It has failed with the change.
    pub test_of_old: Option<String>,
    /// What those two diffs do. Empty when read back.
    #[serde(skip)]
    pub test_patch: Patch,
    #[serde(skip)]
    pub test_of_old_patch: Patch,
}

impl BehaviourChange {
    /// "`fare(20)` gave `38`, and now gives `43`".
    pub fn summary(&self) -> String {
        let [input, before, after] = [&self.input, &self.before, &self.after].map(|text| text.replace('`', "'"));
        let did = if self.before_is_error { "raised" } else { "gave" };
        let does = if self.after_is_error { "raises" } else { "gives" };
        format!("`{input}` {did} `{before}`, and now {does} `{after}`")
    }

    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line }
    }
}

/// Changed lines for which the tests do not vouch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Untested {
    pub kind: UntestedKind,
    pub file: RelPath,
    /// With the change made.
    pub line: u32,
    pub end_line: u32,
    /// The first of the lines.
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UntestedKind {
    /// No passing test runs them.
    NotRun,
    /// The change takes them away, and no passing test ran them.
    Removed,
    /// Tests run them, and pass with each of their mutants too.
    NotPinned,
}

impl Untested {
    /// "cart.py:3" or "cart.py:3-5".
    pub fn place(&self) -> String {
        let end = if self.end_line > self.line { format!("-{}", self.end_line) } else { String::new() };
        format!("{}:{}{end}", self.file, self.line)
    }

    /// "no test runs `return 0`".
    pub fn summary(&self) -> String {
        let code = self.code.replace('`', "'");
        match self.kind {
            UntestedKind::NotRun => format!("no passing test runs `{code}`"),
            UntestedKind::Removed => format!("no passing test ran the removed `{code}`"),
            UntestedKind::NotPinned => format!("no test notices a slip in `{code}`"),
        }
    }
}

/// One thing that a change does to the tests that existed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestEdit {
    pub kind: TestEditKind,
    pub file: RelPath,
    /// With the change made.
    pub line: u32,
    /// The test, fixture or setting. Empty for a file as a whole.
    pub test: String,
    /// The code as it was, and as it is. Empty where there is none.
    pub old: String,
    pub new: String,
}

/// Ordered by how much a reader should care, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TestEditKind {
    Skipped,
    /// The test no longer runs.
    Deleted,
    /// An assertion is gone, may be passed over, or accepts more than it did.
    Weakened,
    /// A runner's setting or hook, or a mark that skips or focuses.
    Settings,
    /// An assertion, a row of a table or a snapshot holds other values.
    Expectation,
    Other,
}

impl TestEditKind {
    /// Whether the tests check less after such an edit, or may.
    pub fn loosens(self) -> bool {
        self <= TestEditKind::Settings
    }
}

impl TestEdit {
    /// "it skips test_total".
    pub fn summary(&self) -> String {
        let what = if self.test.is_empty() { self.file.as_str() } else { &self.test };
        match self.kind {
            TestEditKind::Skipped => format!("it skips {what}"),
            TestEditKind::Deleted => format!("it takes away {what}"),
            TestEditKind::Weakened => format!("it weakens {what}"),
            TestEditKind::Settings if self.test.is_empty() => format!("it changes the test settings in {what}"),
            TestEditKind::Settings => format!("it adds {what} to {}", self.file),
            TestEditKind::Expectation => format!("it changes what {what} expects"),
            TestEditKind::Other => format!("it edits {what}"),
        }
    }
}
