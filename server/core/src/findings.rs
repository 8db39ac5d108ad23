//! What the investigators add to a report: hypotheses, the breaking change, and how far a patch reaches.

use serde::{Deserialize, Serialize};

use crate::words::{brief, count, list};
use crate::{Evidence, EvidenceKind, Location, Patch, PatchKind, RelPath, Report, TestId};

/// Who entered a hypothesis or a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hypothesis {
    pub title: String,
    /// From 0.1 to 0.95: tests are evidence, and never settle a matter.
    pub confidence: f64,
    pub status: HypothesisStatus,
    pub investigator: Investigator,
    pub evidence: Vec<Evidence>,
    pub refuted_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
            confidence: (confidence.clamp(0.1, 0.95) * 100.0).round() / 100.0,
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
        Hypothesis { confidence: 0.95, status: HypothesisStatus::Confirmed, refuted_by: None, ..self }
    }

    pub fn refuted(self, by: impl Into<String>) -> Hypothesis {
        Hypothesis { confidence: 0.1, status: HypothesisStatus::Refuted, refuted_by: Some(by.into()), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

impl Commit {
    pub fn short(&self) -> &str {
        self.id.get(..7).unwrap_or(&self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expectation {
    /// "Update the expectation", with both values.
    pub title: String,
    pub test: TestId,
    pub file: RelPath,
    pub line: u32,
    pub old: String,
    pub new: String,
    pub diff: String,
    /// What `diff` does. Empty when read back.
    #[serde(skip)]
    pub patch: Patch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

/// A patch's blast radius.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

    /// "1 file, 1 function, 4 tests; medium risk, as ...".
    pub fn summary(&self) -> String {
        let why = if self.reasons.is_empty() { String::new() } else { format!(", as {}", list(&self.reasons)) };
        let (files, functions) = (count(self.files.len(), "file"), count(self.functions.len(), "function"));
        format!("{files}, {functions}, {}; {} risk{why}", count(self.tests.len(), "test"), self.risk.as_str())
    }
}

impl Report {
    /// For a revert, what writing it would lose, as a clause: "you would lose `n = 2` at cart.py:3".
    pub fn loss(&self) -> Option<String> {
        const WIDTH: usize = 80;
        let patch = self.patch.as_ref().filter(|_| self.kind == Some(PatchKind::Revert))?;
        let mut lost = Vec::new();
        // A patch for a bug report also adds its test.
        for (file, change) in patch.files().filter(|(_, change)| change.before.is_some()) {
            let text = change.text_before();
            for edit in change.edits().into_iter().filter(|edit| !edit.range.is_empty()) {
                let lines = text.line_of(edit.range.start)..=text.line_of(edit.range.end - 1);
                for line in lines.filter(|&line| !text.line(line).trim().is_empty()) {
                    lost.push(format!("`{}` at {file}:{line}", brief(text.line(line), WIDTH)));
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

/// What the user did with a proven fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FixState {
    Offered,
    Accepted,
    Undone,
}

/// A fix that is remembered for a workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remembered {
    pub title: String,
    pub state: FixState,
    /// When it was last proven, in Unix seconds.
    pub at: i64,
    pub tests: Vec<TestId>,
    pub fingerprints: Vec<String>,
}
