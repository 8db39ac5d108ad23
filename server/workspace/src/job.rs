//! A job as a workspace sees it: why it runs, what its results count for, and what comes after it.

use std::collections::BTreeSet;

use redgreen_core::{Outcome, TestId};
use redgreen_engine::{Finished, Task};

use crate::assistants::Help;
use crate::findings::FixKind;
use crate::request::RequestId;

pub struct JobPlan {
    pub task: Task,
    pub tests: Vec<TestId>,
    pub origin: Origin,
    pub adopt: Adopt,
    pub help: Help,
    pub follow_up: FollowUp,
    /// What a search goes on with.
    pub answer: Option<Answer>,
    /// The answers of a guest, who is told of no open question but their own.
    pub answers: Vec<String>,
    pub accepts_test_edits: bool,
    pub is_for_guest: bool,
}

/// What the user says that a question's call should give.
pub struct Answer {
    pub call: String,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Request(RequestId),
    Background,
}

/// When a job's results become the workspace's findings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adopt {
    AsTheyCome,
    /// Only a proof or a green run counts: the user is typing, and other failures say nothing.
    OnlySuccess,
    /// Only what the search has found counts: its tree has tests, written for answers, that the user's lacks.
    OnlySearch,
    /// The job is about another tree than the user's.
    Never,
}

impl Adopt {
    /// Whether the job's first run is of the user's own files, and so belongs in the coverage map.
    pub fn is_of_own_tree(self) -> bool {
        matches!(self, Adopt::AsTheyCome | Adopt::OnlySuccess)
    }
}

/// What is done at a job's end, unless it is cancelled. If that starts another job, that one has the last word.
pub enum FollowUp {
    Nothing,
    /// Searches for a fix for what fails. The run has taken so many unseen changes into account.
    Search {
        unseen_changes: u64,
    },
    /// The same without a search.
    Cover {
        unseen_changes: u64,
    },
    /// Has a search start later, in the background, if something fails that wants one.
    ScheduleSearch,
    /// Searches, unless the fix that was proven again is enough. No fix is expected for `left_red`.
    SearchUnlessFixed {
        left_red: BTreeSet<TestId>,
    },
    Apply(FixKind),
    AddReproduction,
}

impl JobPlan {
    pub fn new(task: Task, tests: Vec<TestId>, origin: Origin) -> JobPlan {
        JobPlan {
            task,
            tests,
            origin,
            adopt: Adopt::AsTheyCome,
            help: Help::None,
            follow_up: FollowUp::Nothing,
            answer: None,
            answers: Vec::new(),
            accepts_test_edits: false,
            is_for_guest: false,
        }
    }

    pub fn followed_by(self, follow_up: FollowUp) -> JobPlan {
        JobPlan { follow_up, ..self }
    }

    pub fn is_asked(&self) -> bool {
        self.origin != Origin::Background
    }

    /// For the log.
    pub fn name(&self) -> &'static str {
        match self.task {
            Task::Test | Task::Track(_) | Task::Affected { .. } => "test run",
            Task::Fix => "search",
            Task::Verify(_) | Task::ProveAgain(_) => "proof",
            Task::Reproduce(_) | Task::Narrow(_) => "reproduction",
            _ => "job",
        }
    }

    /// Whether its first run, if it is not cut short, holds this test.
    pub fn covers(&self, id: &TestId) -> bool {
        match self.task {
            Task::Track(_) => false,
            Task::Test | Task::Affected { .. } => {
                self.tests.is_empty() || self.tests.iter().any(|test| test.includes(id))
            }
            _ => true,
        }
    }

    /// Whether this result becomes part of the findings.
    pub fn adopts(&self, finished: &Finished) -> bool {
        let report = &finished.report;
        let had_nothing_to_run =
            matches!(self.task, Task::Track(_) | Task::Affected { .. }) && report.outcome == Outcome::Passing;
        if finished.results.is_empty() && !had_nothing_to_run {
            return false;
        }
        match self.adopt {
            Adopt::AsTheyCome => true,
            Adopt::OnlySuccess => report.failures.is_empty() || finished.verified.is_some(),
            Adopt::OnlySearch => has_verdict(report.outcome),
            Adopt::Never => false,
        }
    }

    /// As against an error of this one command, such as a wrong name for a test or a model.
    pub fn shows_that_no_test_can_run(&self, finished: &Finished) -> bool {
        let is_about_suite = match finished.report.outcome {
            Outcome::SetupFailure | Outcome::ToolFailure => true,
            Outcome::BadInput => self.tests.is_empty(),
            _ => false,
        };
        let only_runs_tests = matches!(self.task, Task::Test | Task::Track(_) | Task::Fix) && self.help == Help::None;
        is_about_suite && only_runs_tests && self.answer.is_none() && !self.is_for_guest && finished.results.is_empty()
    }
}

/// As against a job that could not do its work.
pub fn has_verdict(outcome: Outcome) -> bool {
    outcome.exit_code() <= 1
}
