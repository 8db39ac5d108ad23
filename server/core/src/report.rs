//! The result of a job. Its serialised form is the JSON that scripts rely on: add fields, never rename them.

use serde::{Deserialize, Serialize, Serializer};

use crate::{
    BreakingChange, Expectation, Frame, Hypothesis, Impact, Location, ModelUse, Neighbours, Origin, Patch, PatchKind,
    PullRequest, RelPath, Remembered, Reproduction, TestId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passing,
    Failing,
    Explained,
    Unexplained,
    Verified,
    Partial,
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
            Failing | Unexplained | Partial | NoFix | Flaky | Rejected | Inconclusive | NothingToUndo => 1,
            NotReproduced | NeedsInfo | Stale => 1,
            BadInput => 2,
            SetupFailure | ToolFailure => 3,
            Cancelled => 130,
        }
    }
}

/// Read back, it has no patch, as a diff does not hold whole files.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub schema: u32,
    pub outcome: Outcome,
    /// One sentence for a person.
    pub reason: String,
    /// The back end that ran the tests; `None` if nothing ran.
    pub isolation: Option<String>,
    /// Names the files that this result holds for.
    pub snapshot: Option<String>,
    pub runners: Vec<RunnerInfo>,
    /// The tree before any patch.
    pub tests: TestCounts,
    pub failures: Vec<Failure>,
    pub suspects: Vec<Suspect>,
    pub hypotheses: Vec<Hypothesis>,
    /// The smallest change since the tests passed that makes them fail.
    pub breaking_change: Option<BreakingChange>,
    pub questions: Vec<String>,
    pub assumptions: Vec<String>,
    /// `None` unless the job had a bug report.
    pub reproduction: Option<Reproduction>,
    /// `None` unless a model was asked.
    pub model: Option<ModelUse>,
    /// The tests that the patch is shown to turn green.
    pub targets: Vec<TestId>,
    pub checks: Vec<Check>,
    pub scope: Scope,
    #[serde(serialize_with = "as_diff", skip_deserializing)]
    pub patch: Option<Patch>,
    /// `None` without a patch.
    pub kind: Option<PatchKind>,
    /// What a proven patch does, in a few words.
    pub title: Option<String>,
    /// How far a proven patch reaches.
    pub impact: Option<Impact>,
    /// What a proven patch does on inputs near those of the tests.
    pub neighbours: Option<Neighbours>,
    /// The other way out, if the breaking change was meant. It is never a fix.
    pub expectation: Option<Expectation>,
    /// What `memory` lists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<Remembered>,
    /// Whether the patch was written to the user's files.
    pub applied: bool,
    pub pull_request: Option<PullRequest>,
    pub origin: Origin,
    /// What a reader should know but does not change the outcome.
    pub warnings: Vec<String>,
    /// The end of a runner's console output, when the runner itself failed.
    pub output: Option<String>,
    pub stats: Stats,
}

fn as_diff<S: Serializer>(patch: &Option<Patch>, serializer: S) -> Result<S::Ok, S::Error> {
    patch.as_ref().map(Patch::to_diff).serialize(serializer)
}

impl Default for Report {
    fn default() -> Report {
        Report::new(Outcome::ToolFailure, "")
    }
}

impl Report {
    pub fn end(&mut self, outcome: Outcome, reason: impl Into<String>) {
        self.outcome = outcome;
        self.reason = reason.into();
    }

    pub fn new(outcome: Outcome, reason: impl Into<String>) -> Report {
        Report {
            schema: 1,
            outcome,
            reason: reason.into(),
            isolation: None,
            snapshot: None,
            runners: Vec::new(),
            tests: TestCounts::default(),
            failures: Vec::new(),
            suspects: Vec::new(),
            hypotheses: Vec::new(),
            breaking_change: None,
            questions: Vec::new(),
            assumptions: Vec::new(),
            reproduction: None,
            model: None,
            targets: Vec::new(),
            checks: Vec::new(),
            scope: Scope::default(),
            patch: None,
            kind: None,
            title: None,
            impact: None,
            neighbours: None,
            expectation: None,
            memory: Vec::new(),
            applied: false,
            pull_request: None,
            origin: Origin::default(),
            warnings: Vec::new(),
            output: None,
            stats: Stats::default(),
        }
    }
}

/// How one project's tests are run, and why in that way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunnerInfo {
    pub name: String,
    pub dir: RelPath,
    /// The command that runs the same tests in a terminal, in `dir`.
    pub command: String,
    /// Why this interpreter or tool was chosen.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub id: TestId,
    /// The file and line of the failing assertion, or of the call in the test that raised.
    pub file: RelPath,
    pub line: u32,
    pub message: String,
    pub fingerprint: String,
    pub kind: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub frames: Vec<Frame>,
    /// Failures with the same number seem to share a cause. `None` until causes are looked for.
    pub group: Option<usize>,
}

impl Failure {
    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub file: RelPath,
    pub line: u32,
    pub function: Option<String>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub kind: EvidenceKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub name: CheckName,
    pub result: CheckResult,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckName {
    FailsBefore,
    PassesAfter,
    NoRegression,
    PatchLoaded,
    TestsIntact,
    NotSpecialCased,
    Minimal,
    Neighbours,
}

impl CheckName {
    pub fn as_str(self) -> &'static str {
        match self {
            CheckName::FailsBefore => "fails-before",
            CheckName::PassesAfter => "passes-after",
            CheckName::NoRegression => "no-regression",
            CheckName::PatchLoaded => "patch-loaded",
            CheckName::TestsIntact => "tests-intact",
            CheckName::NotSpecialCased => "not-special-cased",
            CheckName::Minimal => "minimal",
            CheckName::Neighbours => "neighbours",
        }
    }

    /// Whether the check decides the verdict.
    pub fn decides(self) -> bool {
        !matches!(self, CheckName::Minimal | CheckName::Neighbours)
    }

    pub fn satisfied(self, detail: impl Into<String>) -> Check {
        Check { name: self, result: CheckResult::Satisfied, detail: detail.into() }
    }

    pub fn abstain(self, detail: impl Into<String>) -> Check {
        Check { name: self, result: CheckResult::Abstain, detail: detail.into() }
    }

    pub fn violation(self, detail: impl Into<String>) -> Check {
        Check { name: self, result: CheckResult::Violation, detail: detail.into() }
    }
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Satisfied,
    Abstain,
    Violation,
}

/// How much of the suite a result rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    pub not_run: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScopeKind {
    #[default]
    Full,
    Affected,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub seconds: f64,
    /// The candidates that a test really ran against.
    pub trials: u64,
    /// The wall time spent on them.
    pub trial_seconds: f64,
    /// The candidates dropped before any test ran.
    pub pruned: u64,
}
