//! Finds out, by experiment, what a test's verdict depends on besides the code: other tests, chance, or the clock.
//!
//! Invariant: a cause is named only once the verdict has followed it in each of several runs.

mod chance;
mod clean_up;
mod order;
pub(crate) mod record;

use std::time::Instant;

use redgreen_core::TestId;
use redgreen_runners::{Run, RunRequest};

pub(crate) use self::chance::dependence;
pub(crate) use self::order::{Pollution, pollution};
use crate::error::EngineError;
use crate::project::Project;

/// A test that fails by chance half the time keeps to a given verdict in two such series in one case of 256.
const RUNS: usize = 4;

/// Runs of one test, within the job's budget.
pub(crate) struct Lab<'a> {
    project: &'a Project<'a>,
    test: &'a TestId,
    deadline: Instant,
}

impl<'a> Lab<'a> {
    pub fn new(project: &'a Project<'a>, test: &'a TestId) -> Lab<'a> {
        Lab { project, test, deadline: Instant::now() + project.settings.budget }
    }

    fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// A run of the test, with `others` in the order of the suite.
    fn request(&self, others: &[TestId]) -> RunRequest {
        self.project.request(&self.project.tree, &[others, std::slice::from_ref(self.test)].concat())
    }

    /// For each run, whether the test has failed.
    fn fails(&self, requests: &[RunRequest]) -> Result<Vec<bool>, EngineError> {
        let fails = |run: &Run| run.failure(self.test).is_some();
        Ok(self.project.run_all(requests)?.iter().map(fails).collect())
    }

    fn failures_in(&self, request: &RunRequest, runs: usize) -> Result<usize, EngineError> {
        Ok(self.fails(&vec![request.clone(); runs])?.into_iter().filter(|&fails| fails).count())
    }

    /// In how many runs of its own the test fails, and of how many. While they agree, there are at most `most`.
    pub fn alone(&self, most: usize) -> Result<(usize, usize), EngineError> {
        let (mut failures, mut runs) = (0, 0);
        while runs == 0 || (runs < most && [0, runs].contains(&failures) && self.has_time()) {
            failures += self.failures_in(&self.request(&[]), RUNS)?;
            runs += RUNS;
        }
        Ok((failures, runs))
    }
}
