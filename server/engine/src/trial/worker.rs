//! A warm worker, with what it was started for.
//!
//! Invariant: the worker's own tree never changes. Whatever differs from it is sent along with each trial.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use redgreen_core::{Cancel, TestId};
use redgreen_runners::{Examined, Suite, Trial, Worker};
use redgreen_sandbox::Survey;

use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

pub(crate) struct WarmWorker {
    pub process: Worker,
    pub suite: Arc<Suite>,
    pub tree: Tree,
    /// The user's files as they were on disk when the tree was made.
    pub survey: Survey,
    pub last_used: Instant,
    runner: Option<usize>,
    /// The tests and test files that it may be asked for.
    tests: HashSet<TestId>,
}

impl WarmWorker {
    /// For the runner of the first of `tests`.
    pub fn start(project: &Project, tree: &Tree, tests: &[TestId], cancel: &Cancel) -> Result<WarmWorker, EngineError> {
        let process = project.suite.worker(&tree.patch, tests, cancel)?;
        tracing::debug!(start_time = ?process.start_time(), "a warm worker is ready");
        Ok(WarmWorker {
            process,
            suite: project.suite.clone(),
            tree: tree.with(&Default::default()),
            survey: project.mirror.survey(),
            last_used: Instant::now(),
            runner: tests.first().and_then(|test| project.suite.runner_of(test)),
            tests: tests.iter().cloned().collect(),
        })
    }

    /// For a worker that may have been parked. After an error it is of no further use.
    pub fn wake_and_examine(&mut self, trial: &Trial, cancel: &Cancel) -> Result<Examined, EngineError> {
        self.last_used = Instant::now();
        self.process.process().freeze(false);
        Ok(self.process.examine(trial, cancel)?)
    }

    /// Whether this test belongs to its runner.
    pub fn serves(&self, test: &TestId) -> bool {
        self.suite.runner_of(test) == self.runner
    }

    /// Whether it can stand in for one that is started for this job, tree and tests.
    pub fn fits(&self, project: &Project, tree: &Tree, tests: &[TestId]) -> bool {
        let has = |test: &TestId| self.serves(test) && self.tests.contains(test);
        Arc::ptr_eq(&self.suite, &project.suite) && self.tree.patch == tree.patch && tests.iter().all(has)
    }
}
