//! What a campaign has found out about one target. Its serialised form is part of latest.json: add fields, never rename.

use redgreen_core::{Outcome, Question, Stats, Survivor, TestId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Observed,
    Captured,
    Eligible,
    Executed,
    Exact,
    Minimized,
    Fixed,
    Guarded,
}

/// In order, each with its definition. A target reaches a step only through those before it.
pub const STEPS: [(Step, &str); 8] = [
    (Step::Observed, "a test fails on the affected revision"),
    (Step::Captured, "each test that the manifest names is among the failures, with a place and a fingerprint"),
    (Step::Eligible, "such a failure does not show on the fixed revision, which makes it a finding"),
    (Step::Executed, "the findings have run by their ids, three times on each revision"),
    (Step::Exact, "they fail with the same fingerprints each time on the affected one, and never on the fixed one"),
    (Step::Minimized, "`fix` offers a patch for the findings, of which every hunk is needed"),
    (Step::Fixed, "that patch is correct: it is the upstream fix, or behaves like it"),
    (Step::Guarded, "in a new run of the suite with the patch, the findings pass and nothing new fails"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The target could not be prepared, or its tests cannot be run here.
    SetupFailure,
    /// The target does not behave as its manifest says.
    TargetFailure,
    /// redgreen broke, or said something untrue.
    ToolFailure,
    /// redgreen worked, and did not get this far.
    IncompleteCoverage,
}

/// Why a target has not reached its next step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blocker {
    pub cause: Cause,
    pub detail: String,
}

impl Blocker {
    pub fn setup(detail: impl Into<String>) -> Blocker {
        Blocker { cause: Cause::SetupFailure, detail: detail.into() }
    }

    pub fn target(detail: impl Into<String>) -> Blocker {
        Blocker { cause: Cause::TargetFailure, detail: detail.into() }
    }

    pub fn tool(detail: impl Into<String>) -> Blocker {
        Blocker { cause: Cause::ToolFailure, detail: detail.into() }
    }

    pub fn incomplete(detail: impl Into<String>) -> Blocker {
        Blocker { cause: Cause::IncompleteCoverage, detail: detail.into() }
    }
}

impl From<std::io::Error> for Blocker {
    fn from(error: std::io::Error) -> Blocker {
        Blocker::setup(format!("cannot use the lab's folder ({error})"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub test: TestId,
    pub fingerprint: String,
}

/// How far the runs of the tests alone have got.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replay {
    pub reached: Option<Step>,
    pub blocker: Option<Blocker>,
    pub findings: Vec<Finding>,
    /// All that fail on the affected revision.
    pub failing: Vec<TestId>,
}

/// What `fix` has come to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub outcome: Outcome,
    pub reason: String,
    pub patch: Option<String>,
    /// The tests that the patch is said to turn green.
    pub targets: Vec<TestId>,
    /// The patch turns every finding green, and has no needless hunk.
    pub is_minimal: bool,
    /// The place of the faulty function among the suspects' functions, from 1.
    pub rank: Option<usize>,
    pub stats: Stats,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The upstream fix, comments and layout aside.
    Same,
    /// It behaves like the upstream fix on the report's example and on generated inputs.
    Alike,
    /// A candidate for review.
    Review,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score {
    pub verdict: Verdict,
    pub detail: String,
    /// The tests that fail with the patch, although it was said to fix them or they passed without it.
    pub broken: Vec<TestId>,
}

/// One run of `fix`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    pub outcome: Outcome,
    pub reason: String,
    pub seconds: f64,
    pub offer: Option<Offer>,
    pub question: Option<Question>,
    /// What the fixed revision gives for the question's call, if the next round was told.
    pub answer: Option<String>,
}

/// A patch that `fix` has called `verified` or `partial`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// Without the tests that answers have added.
    pub diff: String,
    pub verdict: Verdict,
    pub detail: String,
}

impl Round {
    pub fn offers_right(&self) -> bool {
        self.offer.as_ref().is_some_and(|offer| offer.verdict != Verdict::Review)
    }

    pub fn offers_wrong(&self) -> bool {
        self.offer.is_some() && !self.offers_right()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LabelledSurvivor {
    pub is_right: bool,
    #[serde(flatten)]
    pub survivor: Survivor,
}

/// `fix`, and its runs with the answers to its questions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dialogue {
    pub rounds: Vec<Round>,
    /// Each as it was in the first round that listed it.
    pub survivors: Vec<LabelledSurvivor>,
    /// Why the last answer has led to no result.
    pub blocker: Option<Blocker>,
}

/// A phase that has not run is `None`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: String,
    pub class: String,
    pub tags: Vec<String>,
    /// Names the target, the binary and the budget that these results hold for.
    pub key: String,
    /// What kept a phase from ending. The next run tries again.
    pub obstacle: Option<Blocker>,
    pub replay: Option<Replay>,
    pub dialogue: Option<Dialogue>,
    /// After the answers.
    pub attempt: Option<Attempt>,
    pub score: Option<Score>,
}

impl Record {
    pub fn last_round(&self) -> Option<&Round> {
        self.dialogue.as_ref()?.rounds.last()
    }

    pub fn is_offered(&self) -> bool {
        match &self.attempt {
            Some(attempt) => attempt.patch.is_some(),
            None => self.last_round().is_some_and(|round| round.offer.is_some()),
        }
    }

    pub fn is_correct(&self) -> bool {
        match &self.score {
            Some(score) => score.verdict != Verdict::Review && score.broken.is_empty(),
            None => self.last_round().is_some_and(Round::offers_right),
        }
    }

    /// The last step that it has reached, and what keeps it from the next.
    pub fn progress(&self) -> (Option<Step>, Option<Blocker>) {
        let (reached, blocker) = self.progress_by_phases();
        // A proof that has missed a regression is the worst news, wherever the target has stopped.
        if let Some(test) = self.score.as_ref().and_then(|score| score.broken.first()) {
            return (reached, Some(Blocker::tool(format!("{test} fails with the patch"))));
        }
        (reached, blocker)
    }

    fn progress_by_phases(&self) -> (Option<Step>, Option<Blocker>) {
        let pending = |phase: &str| {
            Some(
                self.obstacle
                    .clone()
                    .unwrap_or_else(|| Blocker::incomplete(format!("the phase `{phase}` has not run"))),
            )
        };
        // A quick campaign does not enter the funnel.
        if self.replay.is_none() && self.dialogue.is_some() {
            return (None, None);
        }
        let Some(replay) = &self.replay else { return (None, pending("replay")) };
        if replay.blocker.is_some() {
            return (replay.reached, replay.blocker.clone());
        }
        let Some(attempt) = &self.attempt else { return (Some(Step::Exact), pending("fix")) };
        if !attempt.is_minimal {
            return (Some(Step::Exact), Some(Blocker::incomplete(&attempt.reason)));
        }
        let Some(score) = &self.score else { return (Some(Step::Minimized), pending("score")) };
        if score.verdict == Verdict::Review {
            return (Some(Step::Minimized), Some(Blocker::incomplete(&score.detail)));
        }
        (Some(if score.broken.is_empty() { Step::Guarded } else { Step::Fixed }), None)
    }
}

/// An enum's name, as the JSON has it.
pub fn name(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}
