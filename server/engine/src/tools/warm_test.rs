//! A failing test on a warm worker of its own, on which values are recorded and patches are tried.
//!
//! Invariant: a miss is believed only if the unpatched code fails on this worker as it did cold.

use std::time::Instant;

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Edit, Patch, Stats, TestError, TestId, TestResult, Visit, redact};
use redgreen_runners::{Run, TrialOutcome, TrialReply, Watch};
use redgreen_syntax::Source;

use crate::error::EngineError;
use crate::project::Project;
use crate::project::delta_debug::lines_of;
use crate::trial::{Attempt, GuardMemory, GuardResult, TrialMode, TrialRunner, fails_like, limits, try_guards};

const ERROR_WIDTH: usize = 400;

pub(crate) struct WarmTest<'a> {
    pub(super) project: &'a Project<'a>,
    pub(super) test: &'a TestResult,
    baseline: &'a Run,
    /// The tests that the worker may be asked for.
    tests: &'a [TestId],
    runner: TrialRunner<'a>,
    /// `None` if the worker cannot be relied on.
    unpatched: Option<TrialReply>,
    pub stats: Stats,
}

/// What a warm trial shows of a patch.
pub(crate) enum TrialVerdict {
    /// Only the cold run can say more.
    Promising,
    /// A near miss has moved the failure, or has cured it at another test's cost.
    Missed { why: String, is_near: bool },
}

impl<'a> WarmTest<'a> {
    /// `tests` start with the failing one. The rest may serve as guards.
    pub fn new(project: &'a Project<'a>, baseline: &'a Run, tests: &'a [TestId]) -> Result<WarmTest<'a>, EngineError> {
        let test = &baseline.results[&tests[0]];
        let runner = TrialRunner::new(project, &project.tree, tests);
        let mut warm = WarmTest { project, test, baseline, tests, runner, unpatched: None, stats: Stats::default() };
        let reply = warm.run(None, TrialMode::RELOAD, &[])?;
        if fails_like(&reply, test) {
            warm.unpatched = Some(reply);
        } else {
            tracing::info!(outcome = ?reply.outcome, "the test does not fail warm as it did cold; patches are tried cold");
        }
        Ok(warm)
    }

    pub fn is_reliable(&self) -> bool {
        self.unpatched.is_some()
    }

    /// The values that the unpatched test has at some lines.
    pub fn visits(&mut self, watches: &[Watch]) -> Result<Vec<Visit>, EngineError> {
        Ok(self.run(None, TrialMode::FRESH, watches)?.visits)
    }

    /// For an experiment, which is no fix and meets no guard.
    pub fn passes_with(&mut self, source: &Source, edits: &[Edit]) -> Result<bool, EngineError> {
        Ok(self.run(Some((source, edits)), TrialMode::FRESH, &[])?.outcome == TrialOutcome::Passed)
    }

    /// A change to several files, or to one that is no code, is left to the cold run.
    pub fn try_patch(&mut self, patch: &Patch) -> Result<TrialVerdict, EngineError> {
        let started = Instant::now();
        let files: Vec<_> = patch.files().collect();
        let [(file, change)] = files[..] else { return Ok(TrialVerdict::Promising) };
        if !self.is_reliable() {
            return Ok(TrialVerdict::Promising);
        }
        let Some(source) = self.project.tree.source(file) else { return Ok(TrialVerdict::Promising) };
        let edits = change.edits();
        let reply = self.run(Some((&source, &edits)), TrialMode::RELOAD, &[])?;
        self.stats.trial_seconds += started.elapsed().as_secs_f64();
        self.stats.trials += u64::from(reply.outcome != TrialOutcome::Invalid);
        let is_slow = reply.kind.as_deref() == Some(TestError::TIMEOUT);
        // A cold run has the compiler's words, and more time. One of several hunks may be cut out.
        match reply.outcome {
            TrialOutcome::Passed if edits.len() == 1 => self.check_guards(&source, &edits),
            TrialOutcome::Failed if !is_slow => Ok(TrialVerdict::Missed {
                why: format!("`{}` still fails ({})", self.test.id.short(), error_of(&reply)),
                is_near: !self.ends_as_unpatched(&reply),
            }),
            _ => Ok(TrialVerdict::Promising),
        }
    }

    fn check_guards(&mut self, source: &Source, edits: &[Edit]) -> Result<TrialVerdict, EngineError> {
        let guards = self.guards(source, edits);
        let cancel = &self.project.job.cancel;
        let memory = GuardMemory::default();
        let result =
            try_guards(&mut self.runner, (source, edits), TrialMode::RELOAD, &guards, &|_| true, &memory, cancel)?;
        match result {
            GuardResult::Breaks { test, reply } if reply.test.as_ref() == Some(&test) => {
                let why = format!("it makes the test pass, but breaks `{}` ({})", test.short(), error_of(&reply));
                Ok(TrialVerdict::Missed { why, is_near: true })
            }
            _ => Ok(TrialVerdict::Promising),
        }
    }

    /// The passing tests that run the functions which `edits` change, the quickest first.
    pub fn guards(&self, source: &Source, edits: &[Edit]) -> Vec<&'a TestResult> {
        let mut spans = Vec::new();
        for edit in edits {
            let function = source.function_at(*lines_of(source.text(), edit).start());
            spans.push(function.map_or(1..=u32::MAX, |function| function.lines));
        }
        let mut guards = Vec::new();
        for id in self.tests.iter().filter(|id| self.baseline.passed(id)) {
            let test = &self.baseline.results[id];
            if spans.iter().any(|lines| test.coverage.touches(source.path(), *lines.start(), *lines.end())) {
                guards.push(test);
            }
        }
        guards.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        guards
    }

    pub(super) fn ends_as_unpatched(&self, reply: &TrialReply) -> bool {
        self.unpatched.as_ref().is_some_and(|before| before.kind == reply.kind && before.message == reply.message)
    }

    /// Runs the failing test alone.
    fn run(
        &mut self,
        change: Option<(&Source, &[Edit])>,
        mode: TrialMode,
        watch: &[Watch],
    ) -> Result<TrialReply, EngineError> {
        let attempt = Attempt { change, tests: &self.tests[..1], mode, timeout: limits::ample([self.test]), watch };
        self.runner.attempt(attempt, &self.project.job.cancel)
    }
}

/// The error with which a trial has ended, on one line.
pub(super) fn error_of(reply: &TrialReply) -> String {
    let kind = reply.kind.as_deref().unwrap_or("no error");
    let message = one_line(&redact(reply.message.as_deref().unwrap_or_default()));
    let error = if message.starts_with(kind) { message } else { format!("{kind}: {message}") };
    brief(&error, ERROR_WIDTH)
}
