//! One core's way of trying a change: a warm worker while that works, cold runs when it does not.

use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Edit, Patch, TestError, TestId};
use redgreen_runners::{Change, Examined, Level, Replay, Replayed, RunRequest, Trial, TrialOutcome, TrialReply, Watch};
use redgreen_syntax::Source;

use super::changes::{change_of, changes_of};
use super::costs::Costs;
use super::pool::WorkerPool;
use super::worker::WarmWorker;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

/// A fresh runtime is slower at first than the warm one that a trial's limit was made for.
const LEAST_COLD_TIMEOUT: Duration = Duration::from_secs(2);

/// Edits of one file.
pub(crate) type FileEdits<'a> = (&'a Source, &'a [Edit]);

/// How close to a cold run a trial is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TrialMode {
    Warm(Level),
    Cold,
}

impl TrialMode {
    pub const SWAP: TrialMode = TrialMode::Warm(Level::Swap);
    pub const FRESH: TrialMode = TrialMode::Warm(Level::Fresh);
    pub const RELOAD: TrialMode = TrialMode::Warm(Level::Reload);

    pub fn slower(self) -> Option<TrialMode> {
        [TrialMode::FRESH, TrialMode::RELOAD, TrialMode::Cold].into_iter().find(|&mode| mode > self)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    /// `None` tries the code as it is.
    pub change: Option<FileEdits<'a>>,
    pub tests: &'a [TestId],
    pub mode: TrialMode,
    /// For each test.
    pub timeout: Duration,
    pub watch: &'a [Watch],
}

impl<'a> Attempt<'a> {
    fn trial(&self, changes: &'a [Change], level: Level) -> Trial<'a> {
        Trial { changes, tests: self.tests, level, timeout_ms: self.timeout.as_millis() as u64, watch: self.watch }
    }
}

pub(crate) struct TrialRunner<'a> {
    pub project: &'a Project<'a>,
    pool: Option<&'a WorkerPool>,
    pub tree: &'a Tree,
    /// The tests of one runner that may be asked for.
    tests: &'a [TestId],
    worker: Option<WarmWorker>,
    /// Why no worker starts.
    pub fault: Option<String>,
    costs: Costs,
}

impl<'a> TrialRunner<'a> {
    /// With a worker of its own.
    pub fn new(project: &'a Project<'a>, tree: &'a Tree, tests: &'a [TestId]) -> TrialRunner<'a> {
        TrialRunner { project, pool: None, tree, tests, worker: None, fault: None, costs: Costs::default() }
    }

    /// It takes its worker from `pool` if one fits, and [`TrialRunner::release`] puts it there.
    pub fn sharing(self, pool: &'a WorkerPool) -> TrialRunner<'a> {
        TrialRunner { pool: Some(pool), ..self }
    }

    /// Gets a worker, unless it has one.
    pub fn warm_up(&mut self, cancel: &Cancel) -> Result<(), EngineError> {
        if self.worker.is_some() || self.fault.is_some() {
            return Ok(());
        }
        self.worker = self.pool.and_then(|pool| pool.borrow(self.project, self.tree, self.tests));
        if self.worker.is_some() {
            return Ok(());
        }
        match WarmWorker::start(self.project, self.tree, self.tests, cancel) {
            Ok(worker) => self.worker = Some(worker),
            Err(error) => {
                cancel.check()?;
                tracing::info!("no warm worker starts, so trials are cold runs");
                self.fault = Some(error.to_string());
            }
        }
        Ok(())
    }

    /// Lets another stage use its worker.
    pub fn release(&mut self) {
        if let Some(pool) = self.pool
            && let Some(worker) = self.worker.take()
        {
            pool.give_back(worker);
        }
    }

    pub fn restart(&mut self) {
        self.worker = None;
    }

    pub fn attempt(&mut self, attempt: Attempt, cancel: &Cancel) -> Result<TrialReply, EngineError> {
        let started = Instant::now();
        let reply = self.run_warm_or_cold(attempt, cancel)?;
        self.costs.note(&attempt, &reply, started.elapsed());
        Ok(reply)
    }

    fn run_warm_or_cold(&mut self, attempt: Attempt, cancel: &Cancel) -> Result<TrialReply, EngineError> {
        let TrialMode::Warm(level) = attempt.mode else { return self.run_cold(attempt, cancel) };
        let Some(changes) = changes(attempt.change) else { return Ok(reply(TrialOutcome::Invalid, None, None)) };
        match self.run_warm(&attempt.trial(&changes, level), cancel)? {
            Some(reply) => Ok(reply),
            None => self.run_cold(attempt, cancel),
        }
    }

    /// Tries a patch of any number of the tree's source files, with a reload. It never runs cold: where no worker can
    /// try it, the outcome is `Unsupported`.
    pub fn attempt_patch(
        &mut self,
        patch: &Patch,
        tests: &[TestId],
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<TrialReply, EngineError> {
        let attempt = Attempt { change: None, tests, mode: TrialMode::RELOAD, timeout, watch: &[] };
        let warm = self.run_warm(&attempt.trial(&changes_of(self.tree, patch), Level::Reload), cancel)?;
        Ok(warm.unwrap_or_else(|| reply(TrialOutcome::Unsupported, None, None)))
    }

    /// `None` where only a cold run can try it.
    fn run_warm(&mut self, trial: &Trial, cancel: &Cancel) -> Result<Option<TrialReply>, EngineError> {
        self.warm_up(cancel)?;
        let Some(worker) = &mut self.worker else { return Ok(None) };
        match worker.process.trial(trial, cancel) {
            Ok(reply) if reply.outcome == TrialOutcome::Unsupported => Ok(None),
            Ok(reply) => Ok(Some(reply)),
            Err(error) => {
                self.restart();
                cancel.check()?;
                let crash = TestError::new(TestError::CRASH, error.to_string());
                Ok(Some(reply(TrialOutcome::Failed, trial.tests.first(), Some(&crash))))
            }
        }
    }

    /// As [`TrialRunner::attempt`], with the error in full. `None` where no worker gives a
    /// verdict.
    pub fn examine(&mut self, attempt: Attempt, cancel: &Cancel) -> Result<Option<Examined>, EngineError> {
        let TrialMode::Warm(level) = attempt.mode else { return Ok(None) };
        self.warm_up(cancel)?;
        let Some(worker) = &mut self.worker else { return Ok(None) };
        let Some(changes) = changes(attempt.change) else { return Ok(None) };
        let Ok(examined) = worker.process.examine(&attempt.trial(&changes, level), cancel) else {
            self.restart();
            cancel.check()?;
            return Ok(None);
        };
        match examined.reply.outcome {
            TrialOutcome::Passed | TrialOutcome::Failed => Ok(Some(examined)),
            TrialOutcome::Invalid | TrialOutcome::Unsupported => Ok(None),
        }
    }

    /// Runs `tests` with `changes` to record calls, and replays those. Empty where no worker can.
    pub fn replay(
        &mut self,
        changes: &[Change],
        tests: &[TestId],
        mode: TrialMode,
        timeout: Duration,
        replay: &Replay,
        cancel: &Cancel,
    ) -> Result<Replayed, EngineError> {
        let TrialMode::Warm(level) = mode else { return Ok(Replayed::default()) };
        self.warm_up(cancel)?;
        let Some(worker) = &mut self.worker else { return Ok(Replayed::default()) };
        let attempt = Attempt { change: None, tests, mode, timeout, watch: &[] };
        let Ok(replayed) = worker.process.replay(&attempt.trial(changes, level), replay, cancel) else {
            self.restart();
            cancel.check()?;
            tracing::info!("a worker has not survived a replay");
            return Ok(Replayed::default());
        };
        Ok(replayed.unwrap_or_default())
    }

    fn run_cold(&self, attempt: Attempt, cancel: &Cancel) -> Result<TrialReply, EngineError> {
        let patch = match attempt.change {
            Some((source, edits)) => self.tree.edit(source.path(), edits),
            None => Some(Patch::default()),
        };
        let Some(patch) = patch else { return Ok(reply(TrialOutcome::Invalid, None, None)) };
        let test_timeout = Some(attempt.timeout.max(LEAST_COLD_TIMEOUT));
        let request = RunRequest { test_timeout, ..self.project.request(&self.tree.with(&patch), attempt.tests) };
        let run = self.project.suite.run(&request, cancel)?;
        let Some(failed) = attempt.tests.iter().find(|test| !run.is_green(test)) else {
            return Ok(reply(TrialOutcome::Passed, None, None));
        };
        let error = run.cause(failed).and_then(|result| result.error.as_ref());
        Ok(reply(TrialOutcome::Failed, Some(failed), error))
    }
}

/// `None` if the edits overlap.
fn changes(change: Option<FileEdits>) -> Option<Vec<Change>> {
    let Some((source, edits)) = change else { return Some(Vec::new()) };
    Some(vec![change_of(source, edits)?])
}

fn reply(outcome: TrialOutcome, test: Option<&TestId>, error: Option<&TestError>) -> TrialReply {
    TrialReply {
        outcome,
        test: test.cloned(),
        kind: error.map(|error| error.kind.clone()),
        message: error.map(|error| error.message.clone()),
        visits: Vec::new(),
    }
}
