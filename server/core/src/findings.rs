//! What a job finds: failures, their suspects and hypotheses, the breaking change, and how far a patch reaches.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patch::Patch;
use crate::path::{Location, RelPath};
use crate::testing::{Frame, TestId};
use crate::words::{count, list};

const MIN_CONFIDENCE: f64 = 0.1;
const MAX_CONFIDENCE: f64 = 0.95;

/// A failing test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// Accepted by `--test`.
    pub id: TestId,
    /// The file and line of the failing assertion, or of the call in the test that raised.
    pub file: RelPath,
    pub line: u32,
    pub message: String,
    pub fingerprint: String,
    pub kind: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// Outermost first.
    pub frames: Vec<Frame>,
    /// Failures with the same number seem to share a cause, and it ties them to suspects. `None` until causes are
    /// looked for.
    pub group: Option<usize>,
}

impl Failure {
    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line }
    }
}

/// A line that may be the cause of some failures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suspect {
    pub file: RelPath,
    pub line: u32,
    pub function: Option<String>,
    #[schemars(range(min = 0, max = 1))]
    pub score: f64,
    /// The line's text.
    pub code: String,
    /// The group of failures that this line would explain.
    pub group: usize,
    pub evidence: Vec<Evidence>,
}

impl Suspect {
    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub kind: EvidenceKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceKind {
    Experiment,
    History,
    Memory,
    Log,
    Stack,
    Values,
    Coverage,
    Model,
}

/// Who entered a hypothesis or a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Investigator {
    Memory,
    Build,
    History,
    Code,
    Test,
    Model,
}

impl Investigator {
    pub fn as_str(self) -> &'static str {
        match self {
            Investigator::Memory => "memory",
            Investigator::Build => "build",
            Investigator::History => "history",
            Investigator::Code => "code",
            Investigator::Test => "test",
            Investigator::Model => "model",
        }
    }
}

/// A possible cause, with the evidence for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hypothesis {
    pub title: String,
    /// From 0.1 to 0.95: tests are evidence, and never settle a matter.
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f64,
    pub status: HypothesisStatus,
    pub investigator: Investigator,
    pub evidence: Vec<Evidence>,
    pub refuted_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HypothesisStatus {
    /// A change made on its strength passed the proof.
    Confirmed,
    Open,
    Refuted,
}

impl Hypothesis {
    pub fn new(investigator: Investigator, title: impl Into<String>, confidence: f64) -> Hypothesis {
        Hypothesis {
            title: title.into(),
            confidence: (confidence.clamp(MIN_CONFIDENCE, MAX_CONFIDENCE) * 100.0).round() / 100.0,
            status: HypothesisStatus::Open,
            investigator,
            evidence: Vec::new(),
            refuted_by: None,
        }
    }

    pub fn because(mut self, kind: EvidenceKind, text: impl Into<String>) -> Hypothesis {
        self.evidence.push(Evidence { kind, text: text.into() });
        self
    }

    pub fn confirmed(self) -> Hypothesis {
        Hypothesis { confidence: MAX_CONFIDENCE, status: HypothesisStatus::Confirmed, refuted_by: None, ..self }
    }

    pub fn refuted(self, by: impl Into<String>) -> Hypothesis {
        Hypothesis {
            confidence: MIN_CONFIDENCE,
            status: HypothesisStatus::Refuted,
            refuted_by: Some(by.into()),
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

impl Commit {
    pub fn short(&self) -> &str {
        self.id.get(..7).unwrap_or(&self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BreakingChange {
    /// One sentence for a person.
    pub summary: String,
    /// `None` for a change that is not committed, and where only a range of commits is known.
    pub commit: Option<Commit>,
    /// Where its parts are now.
    pub locations: Vec<Location>,
    /// The change as it was made.
    pub diff: String,
    /// How many test runs it took to find.
    pub runs: usize,
}

/// An edit that makes a test expect what the code now gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Expectation {
    /// "Update 1 test" with both values, or "Update 3 tests".
    pub title: String,
    /// The first of `tests`. The place and the values are those of the first edit.
    pub test: TestId,
    /// All that pass with it.
    #[serde(default)]
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestId>,
    pub file: RelPath,
    pub line: u32,
    pub old: String,
    pub new: String,
    pub diff: String,
    /// What `diff` does. Empty when read back.
    #[serde(skip)]
    pub patch: Patch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    #[default]
    Low,
    Medium,
    High,
}

impl Risk {
    pub fn as_str(self) -> &'static str {
        match self {
            Risk::Low => "low",
            Risk::Medium => "medium",
            Risk::High => "high",
        }
    }
}

/// What a patch touches, and how risky that is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Impact {
    pub files: Vec<RelPath>,
    pub functions: Vec<String>,
    /// The tests that pass through what it changes.
    pub tests: Vec<TestId>,
    pub risk: Risk,
    /// Why the risk is that high, each a clause such as "it changes dependencies". Empty if it is low.
    pub reasons: Vec<String>,
}

impl Impact {
    /// A revert loses work, so its risk is never low.
    pub fn note_revert(&mut self) {
        self.risk = self.risk.max(Risk::Medium);
        self.reasons.insert(0, "it reverts your change".to_owned());
    }

    /// Makes the risk at least `risk`.
    pub fn raise(&mut self, risk: Risk, why: String) {
        if risk > self.risk {
            self.risk = risk;
            self.reasons.clear();
        }
        if risk == self.risk {
            self.reasons.insert(0, why);
        }
    }

    /// "1 file, 1 function, 4 tests; medium risk, as ...".
    pub fn summary(&self) -> String {
        let why = if self.reasons.is_empty() { String::new() } else { format!(", as {}", list(&self.reasons)) };
        let files = count(self.files.len(), "file");
        let functions = count(self.functions.len(), "function");
        let tests = count(self.tests.len(), "test");
        format!("{files}, {functions}, {tests}; {} risk{why}", self.risk.as_str())
    }
}

/// What the user did with a proven fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FixState {
    Offered,
    Accepted,
    Undone,
}

/// A fix that is remembered for a workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Remembered {
    pub title: String,
    pub state: FixState,
    /// When it was last proven, in Unix seconds.
    #[schemars(range(min = 0))]
    pub at: i64,
    pub tests: Vec<TestId>,
    pub fingerprints: Vec<String>,
}
