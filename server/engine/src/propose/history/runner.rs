//! Runs the failing tests on other states of the tree, within a budget.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::{Patch, RelPath, TestError, TestId};
use redgreen_runners::{Role, Run, RunnerError};
use redgreen_syntax::Language;
use tracing::debug;

use crate::error::EngineError;
use crate::propose::coordinator::FixCoordinator;

const MAX_RUNS: usize = 80;
/// More failing tests than this make each run slow, and say no more.
const MAX_TESTS: usize = 40;
/// What a test that hangs now is given on another state.
pub(super) const HANG_LIMIT: Duration = Duration::from_secs(3);
/// Errors that say that a state does not load or build, and nothing about the test.
const LOAD_ERRORS: [&str; 6] =
    [TestError::BUILD, TestError::CRASH, "SyntaxError", "IndentationError", "ImportError", "ModuleNotFoundError"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TestState {
    Green,
    Red,
    /// The test could not be run there.
    Unknown,
}

pub(super) struct StateRunner<'a> {
    pub coordinator: &'a FixCoordinator<'a>,
    /// What every run asks for, so that one run of a state answers every later question about it.
    pub tests: Vec<TestId>,
    deadline: Cell<Option<Instant>>,
    runs: Cell<usize>,
    slowest_green: Cell<f64>,
}

impl<'a> StateRunner<'a> {
    pub fn new(coordinator: &'a FixCoordinator<'a>) -> StateRunner<'a> {
        let mut tests = coordinator.still_red();
        // A test that passes alone would be green on any state.
        let groups = coordinator.groups;
        tests.retain(|id| !groups.iter().any(|group| group.fails_alone == Some(false) && group.failures[0] == *id));
        let hangs = |id: &TestId| coordinator.baseline.results[id].kind() == TestError::TIMEOUT;
        let most = if tests.iter().any(hangs) { tests.iter().filter(|id| !hangs(id)).count() + 1 } else { MAX_TESTS };
        let leads = |id: &TestId| groups.iter().any(|group| group.failures[0] == *id);
        tests.sort_by_key(|id| (hangs(id), !leads(id)));
        tests.truncate(most.min(MAX_TESTS));
        tests.sort();
        StateRunner { coordinator, tests, deadline: Cell::new(None), runs: Cell::new(0), slowest_green: Cell::new(0.0) }
    }

    pub fn runs(&self) -> usize {
        self.runs.get()
    }

    /// The seconds of the longest run in which one of the tests has passed.
    pub fn slowest_green(&self) -> f64 {
        self.slowest_green.get()
    }

    /// Does `work`, such as a proof, without drawing on the budget.
    pub fn outside_budget<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let done = work();
        self.deadline.set(self.deadline.get().map(|deadline| deadline + started.elapsed()));
        done
    }

    pub fn end_budget(&self) {
        self.deadline.set(Some(Instant::now()));
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.runs.get() >= MAX_RUNS || self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The run of the tests, and of `more`, on a state. A state whose tests cannot be started has an empty run.
    pub fn run(&self, back: &Patch, more: &[TestId]) -> Result<Arc<Run>, EngineError> {
        self.run_within(back, more, None)
    }

    /// With a limit for each test.
    pub fn run_within(&self, back: &Patch, more: &[TestId], limit: Option<Duration>) -> Result<Arc<Run>, EngineError> {
        let coordinator = self.coordinator;
        let settings = &self.coordinator.project.settings;
        // The budget starts with the first run.
        if self.deadline.get().is_none() {
            self.deadline.set(Some(Instant::now() + settings.budget));
        }
        let hangs = self.tests.iter().any(|id| coordinator.baseline.results[id].kind() == TestError::TIMEOUT);
        let limit = if hangs { Some(HANG_LIMIT) } else { limit };
        let limit = limit.map(|limit| limit.min(settings.test_timeout));
        match coordinator.trial_within(back, &[&self.tests, more].concat(), limit) {
            Ok((run, is_new)) => {
                self.runs.set(self.runs.get() + usize::from(is_new));
                if self.tests.iter().any(|id| run.is_green(id)) {
                    self.slowest_green.set(self.slowest_green.get().max(run.seconds));
                }
                Ok(run)
            }
            Err(EngineError::Runner(
                RunnerError::Setup(_) | RunnerError::MissingDependencies { .. } | RunnerError::Broken { .. },
            )) => {
                debug!("the tests of an earlier state cannot be started");
                self.runs.set(self.runs.get() + 1);
                Ok(Arc::default())
            }
            Err(error) => Err(error),
        }
    }

    /// Green if any of `tests` is.
    pub fn test_state(&self, back: &Patch, tests: &[TestId]) -> Result<TestState, EngineError> {
        if back.is_empty() {
            return Ok(TestState::Red);
        }
        let run = self.run(back, &[])?;
        let fails = |id: &TestId| {
            let now = &self.coordinator.baseline.results[id];
            run.failure(id)
                .is_some_and(|then| !LOAD_ERRORS.contains(&then.kind()) || then.fingerprint() == now.fingerprint())
        };
        if tests.iter().any(|id| run.is_green(id)) {
            Ok(TestState::Green)
        } else if tests.iter().any(fails) {
            Ok(TestState::Red)
        } else {
            Ok(TestState::Unknown)
        }
    }

    /// Whether a change to this file could alter the tests, going by what they loaded.
    pub fn matters(&self, file: &RelPath) -> bool {
        let project = self.coordinator.project;
        let baseline = self.coordinator.baseline;
        let sees_no_code = || {
            let is_source = |file| project.suite.role(file) == Role::Source;
            self.tests.iter().any(|id| !baseline.results[id].coverage.files().any(|(file, _)| is_source(file)))
        };
        baseline.loaded.contains(file)
            || self.tests.iter().any(|id| id.file() == *file)
            || project.suite.role(file) == Role::Settings
            || match Language::of(file) {
                Some(language) => language.rules.is_compiled || project.tree.read(file).is_none() || sees_no_code(),
                None => !matches!(file.extension(), Some("md" | "rst")),
            }
    }
}
