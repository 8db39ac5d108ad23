//! A test on a warm worker, on which values are recorded and patches are tried. The worker then waits for the next call.

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Edit, Patch, TestId, TestResult, Visit, redact};
use redgreen_runners::{Replay, Replayed, TrialOutcome, TrialReply, Watch};
use redgreen_syntax::Source;

use super::Toolbox;
use crate::error::EngineError;
use crate::project::Project;
use crate::trial::{Attempt, TrialMode, TrialRunner, fails_like, limits};

pub(crate) const ERROR_WIDTH: usize = 400;

pub(crate) struct WarmTest<'a> {
    project: &'a Project<'a>,
    test: &'a TestResult,
    runner: TrialRunner<'a>,
}

impl<'a> WarmTest<'a> {
    /// `tests` start with the one that is meant. The worker may be asked for the rest too.
    pub fn new(toolbox: &Toolbox<'a>, tests: &'a [TestId]) -> Result<WarmTest<'a>, EngineError> {
        let project = toolbox.project();
        let mut runner = TrialRunner::new(project, &project.tree, tests).sharing(toolbox.workers);
        runner.warm_up(&project.job.cancel)?;
        Ok(WarmTest { project, test: &toolbox.baseline.results[&tests[0]], runner })
    }

    /// How a test ends here without a change. `None` if that is not as it did cold.
    pub fn unpatched(&mut self, test: &TestResult) -> Result<Option<TrialReply>, EngineError> {
        let reply = self.try_patch(&Patch::default(), &[test])?;
        let is_as_cold =
            if test.error.is_some() { fails_like(&reply, test) } else { reply.outcome == TrialOutcome::Passed };
        Ok(is_as_cold.then_some(reply))
    }

    /// Stops at the first test that fails.
    pub(super) fn try_patch(&mut self, patch: &Patch, tests: &[&TestResult]) -> Result<TrialReply, EngineError> {
        let ids: Vec<TestId> = tests.iter().map(|test| test.id.clone()).collect();
        self.runner.attempt_patch(patch, &ids, limits::ample(tests.iter().copied()), &self.project.job.cancel)
    }

    /// The values that the unpatched test has at some lines.
    pub fn visits(&mut self, watches: &[Watch]) -> Result<Vec<Visit>, EngineError> {
        Ok(self.run(None, watches)?.visits)
    }

    /// For an experiment, which is no fix and meets no guard.
    pub fn passes_with(&mut self, source: &Source, edits: &[Edit]) -> Result<bool, EngineError> {
        Ok(self.run(Some((source, edits)), &[])?.outcome == TrialOutcome::Passed)
    }

    pub(super) fn replay(&mut self, replay: &Replay) -> Result<Replayed, EngineError> {
        let tests = std::slice::from_ref(&self.test.id);
        self.runner.replay(&[], tests, TrialMode::FRESH, limits::ample([self.test]), replay, &self.project.job.cancel)
    }

    fn run(&mut self, change: Option<(&Source, &[Edit])>, watch: &[Watch]) -> Result<TrialReply, EngineError> {
        let tests = std::slice::from_ref(&self.test.id);
        let attempt = Attempt { change, tests, mode: TrialMode::FRESH, timeout: limits::ample([self.test]), watch };
        self.runner.attempt(attempt, &self.project.job.cancel)
    }
}

impl Drop for WarmTest<'_> {
    fn drop(&mut self) {
        self.runner.release();
    }
}

/// The error with which a trial has ended, on one line.
pub(super) fn error_of(reply: &TrialReply) -> String {
    let kind = reply.kind.as_deref().unwrap_or("no error");
    let message = one_line(&redact(reply.message.as_deref().unwrap_or_default()));
    let error = if message.starts_with(kind) { message } else { format!("{kind}: {message}") };
    brief(&error, ERROR_WIDTH)
}
