//! The result of a job. Its serialised form is the JSON that scripts rely on: add fields, never rename them.
//!
//! The doc comments of the report's types are the descriptions in `docs/report.schema.json`. A field that an earlier
//! release did not write is marked `#[schemars(skip_serializing_if = ..)]`, so that the schema does not require it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::check::Check;
use crate::findings::{BreakingChange, Expectation, Failure, Hypothesis, Impact, Remembered, Suspect};
use crate::model::ModelUse;
use crate::neighbours::Neighbours;
use crate::origin::{Origin, PullRequest};
use crate::outcome::Outcome;
use crate::patch::{Patch, PatchKind};
use crate::path::RelPath;
use crate::reproduction::Reproduction;
use crate::review::{BehaviourChange, TestEdit, Untested};
use crate::testing::{TestCounts, TestId};
use crate::unconfirmed::{Question, Survivor, Unconfirmed};
use crate::words::{brief, list};

const LOST_LINE_WIDTH: usize = 80;

/// The result of a job. Read back, it has no patch, as a diff does not hold whole files.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(
    title = "A result of redgreen",
    description = "What --json prints and report.json holds. Later releases may add fields, and values to a string that has examples."
)]
pub struct Report {
    #[schemars(extend("const" = 1))]
    /// The version of this format: 1.
    pub schema: u32,
    /// How the job ended.
    pub outcome: Outcome,
    /// One sentence for a person.
    pub reason: String,
    /// The sandbox that ran the tests; `None` if nothing ran.
    pub isolation: Option<String>,
    /// Names the state of the files that this result holds for.
    pub snapshot: Option<String>,
    /// Each project's runner, its command, and why it was chosen.
    pub runners: Vec<RunnerInfo>,
    /// The tree before any patch.
    pub tests: TestCounts,
    /// The failing tests, with their messages and frames.
    pub failures: Vec<Failure>,
    /// The lines that may be at fault, with their evidence.
    pub suspects: Vec<Suspect>,
    /// Up to five explanations, each confirmed, open or refuted.
    pub hypotheses: Vec<Hypothesis>,
    /// The smallest change since the tests passed that makes them fail.
    pub breaking_change: Option<BreakingChange>,
    /// What to ask the author of a bug report.
    pub questions: Vec<String>,
    /// What the test for a bug report takes for granted.
    pub assumptions: Vec<String>,
    /// `None` unless the job had a bug report.
    pub reproduction: Option<Reproduction>,
    /// `None` unless a model was asked.
    pub model: Option<ModelUse>,
    /// The tests that the patch is shown to turn green.
    pub targets: Vec<TestId>,
    /// What the proof has checked, and with which result.
    pub checks: Vec<Check>,
    /// Whether the whole suite has run with the patch, or else what has not.
    pub scope: Scope,
    /// In JSON, a diff that `git apply` takes in the project's folder.
    #[serde(serialize_with = "as_diff", skip_deserializing)]
    #[schemars(with = "Option<String>", !skip_deserializing)]
    pub patch: Option<Patch>,
    /// What the patch is for. `None` without a patch, and in a run that an earlier release has stored.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub kind: Option<PatchKind>,
    /// What a proven patch does, in a few words.
    pub title: Option<String>,
    /// How far a proven patch, or a change that is judged and not rejected, reaches.
    pub impact: Option<Impact>,
    /// What a proven patch does on inputs near those of the tests.
    pub neighbours: Option<Neighbours>,
    /// From `verify`: the change that was judged, to read. A long one is cut short.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The tests that the judged change breaks, as they fail with it.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<Failure>,
    /// How the judged change alters behaviour, new crashes first.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<BehaviourChange>,
    /// Its lines that no test runs, or that can be changed with no test failing.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub untested: Vec<Untested>,
    /// Its functions and files that tests use, and whose old and new versions could not be run side by side.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub not_compared: Vec<String>,
    /// What it does to the tests that existed.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub test_edits: Vec<TestEdit>,
    /// Changes that turn tests green and are not shown to be right, the likeliest first. None of them is a fix.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Unconfirmed>,
    /// What would settle between the candidates.
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
    /// The changes that passed their trials and were challenged, the one that is offered among them.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub survivors: Vec<Survivor>,
    /// An edit that makes a test expect what the code now gives, in case the breaking change was meant. It is never
    /// a fix.
    pub expectation: Option<Expectation>,
    /// Only from the command `memory`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<Remembered>,
    /// Only from the command `show`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<ListedRun>")]
    pub runs: Option<Vec<ListedRun>>,
    /// Whether the patch was written to the user's files.
    pub applied: bool,
    /// The draft that `--draft-pr` has opened.
    pub pull_request: Option<PullRequest>,
    /// What it takes to repeat the run.
    pub origin: Origin,
    /// What a reader should know but does not change the outcome.
    pub warnings: Vec<String>,
    /// The end of a runner's console output, when the runner itself failed.
    pub output: Option<String>,
    /// The time taken, and the number of candidates tried.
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
            diff: None,
            broken: Vec::new(),
            differences: Vec::new(),
            untested: Vec::new(),
            not_compared: Vec::new(),
            test_edits: Vec::new(),
            candidates: Vec::new(),
            question: None,
            survivors: Vec::new(),
            expectation: None,
            memory: Vec::new(),
            runs: None,
            applied: false,
            pull_request: None,
            origin: Origin::default(),
            warnings: Vec::new(),
            output: None,
            stats: Stats::default(),
        }
    }

    /// For a revert, what writing it would lose, as a clause: "you would lose `n = 2` at cart.py:3".
    pub fn loss(&self) -> Option<String> {
        if self.kind != Some(PatchKind::Revert) {
            return None;
        }
        let patch = self.patch.as_ref()?;
        let mut lost = Vec::new();
        // A patch for a bug report also adds its test.
        for (file, change) in patch.files().filter(|(_, change)| change.before.is_some()) {
            let text = change.text_before();
            for edit in change.edits().into_iter().filter(|edit| !edit.range.is_empty()) {
                let lines = text.line_of(edit.range.start)..=text.line_of(edit.range.end - 1);
                for line in lines.filter(|&line| !text.line(line).trim().is_empty()) {
                    lost.push(format!("`{}` at {file}:{line}", brief(text.line(line), LOST_LINE_WIDTH)));
                }
            }
        }
        Some(if lost.is_empty() {
            format!("what you removed would come back to {}", list(patch.paths()))
        } else {
            format!("you would lose {}", list(lost))
        })
    }
}

/// How one project's tests are run, and why in that way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunnerInfo {
    pub name: String,
    pub dir: RelPath,
    /// The command that runs the same tests in a terminal, in `dir`.
    pub command: String,
    /// Why this interpreter or tool was chosen.
    pub reason: String,
}

/// A past run, as `redgreen show` lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ListedRun {
    #[schemars(range(min = 0))]
    pub id: i64,
    /// When it ended, in Unix seconds.
    #[schemars(range(min = 0))]
    pub at: i64,
    pub command: String,
    /// The project's folder, or the URL that was cloned.
    pub project: String,
    /// Whether an editor started it by itself.
    #[serde(rename = "unasked")]
    pub background: bool,
    pub outcome: Outcome,
    pub reason: String,
}

/// How much of the suite a result rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    pub kind: ScopeKind,
    pub not_run: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScopeKind {
    #[default]
    Full,
    Affected,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    #[schemars(range(min = 0))]
    pub seconds: f64,
    /// The candidates that a test really ran against.
    pub trials: u64,
    /// The wall time spent on them.
    #[schemars(range(min = 0))]
    pub trial_seconds: f64,
    /// The candidates dropped before any test ran.
    pub pruned: u64,
}
