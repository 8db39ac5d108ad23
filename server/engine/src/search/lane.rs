//! One core's way of trying a change: a warm worker while that works, cold runs when it does not.

use std::time::Duration;

use redgreen_core::{Cancel, Edit, Splice, TestError, TestId};
use redgreen_runners::{Change, Level, RunRequest, Trial, TrialOutcome, TrialReply, Watch, Worker};
use redgreen_syntax::Source;

use crate::EngineError;
use crate::session::Session;
use crate::tree::Tree;

/// How close to a cold run a trial is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Speed {
    Warm(Level),
    Cold,
}

impl Speed {
    pub const SWAP: Speed = Speed::Warm(Level::Swap);
    pub const FRESH: Speed = Speed::Warm(Level::Fresh);
    pub const RELOAD: Speed = Speed::Warm(Level::Reload);

    pub fn slower(self) -> Option<Speed> {
        [Speed::FRESH, Speed::RELOAD, Speed::Cold].into_iter().find(|&speed| speed > self)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    /// `None` tries the code as it is.
    pub change: Option<(&'a Source, &'a [Edit])>,
    pub tests: &'a [TestId],
    pub speed: Speed,
    pub timeout: Duration,
    pub watch: &'a [Watch],
}

pub(crate) struct Lane<'a> {
    session: &'a Session<'a>,
    pub tree: &'a Tree,
    /// The tests of one project that may be asked for.
    tests: &'a [TestId],
    worker: Option<Worker>,
    /// Why no worker starts.
    pub fault: Option<String>,
}

impl<'a> Lane<'a> {
    pub fn new(session: &'a Session<'a>, tree: &'a Tree, tests: &'a [TestId]) -> Lane<'a> {
        Lane { session, tree, tests, worker: None, fault: None }
    }

    /// Starts the worker, if it is not running.
    pub fn warm_up(&mut self, cancel: &Cancel) -> Result<(), EngineError> {
        if self.worker.is_none() && self.fault.is_none() {
            match self.session.suite.worker(&self.tree.patch, self.tests, cancel) {
                Ok(worker) => self.worker = Some(worker),
                Err(error) => {
                    cancel.check()?;
                    self.fault = Some(error.to_string());
                }
            }
        }
        Ok(())
    }

    pub fn restart(&mut self) {
        self.worker = None;
    }

    pub fn attempt(&mut self, attempt: Attempt, cancel: &Cancel) -> Result<TrialReply, EngineError> {
        let Speed::Warm(level) = attempt.speed else { return self.cold(attempt, cancel) };
        self.warm_up(cancel)?;
        let Some(worker) = &mut self.worker else { return self.cold(attempt, cancel) };
        let change = |(source, edits): (&Source, _)| {
            Some(Change { file: source.path().clone(), splice: Splice::of(source.text(), edits)? })
        };
        let changes: Vec<Change> = match attempt.change.map(change) {
            Some(None) => return Ok(reply(TrialOutcome::Invalid, None, None)),
            change => change.flatten().into_iter().collect(),
        };
        let trial = Trial {
            changes: &changes,
            tests: attempt.tests,
            level,
            timeout_ms: attempt.timeout.as_millis() as u64,
            watch: attempt.watch,
        };
        match worker.trial(&trial, cancel) {
            Ok(reply) if reply.outcome == TrialOutcome::Unsupported => self.cold(attempt, cancel),
            Ok(reply) => Ok(reply),
            Err(error) => {
                self.restart();
                cancel.check()?;
                Ok(reply(
                    TrialOutcome::Failed,
                    attempt.tests.first(),
                    Some(&TestError::new(TestError::CRASH, error.to_string())),
                ))
            }
        }
    }

    fn cold(&self, attempt: Attempt, cancel: &Cancel) -> Result<TrialReply, EngineError> {
        let patch = match attempt.change.map(|(source, edits)| self.tree.edit(source.path(), edits)) {
            Some(None) => return Ok(reply(TrialOutcome::Invalid, None, None)),
            patch => patch.flatten().unwrap_or_default(),
        };
        // A fresh runtime is slower at first than the warm one that the limit was made for.
        let test_timeout = Some(attempt.timeout.max(Duration::from_secs(2)));
        let request = RunRequest { test_timeout, ..self.session.request(&self.tree.with(&patch), attempt.tests) };
        let run = self.session.suite.run(&request, cancel)?;
        Ok(match attempt.tests.iter().find(|test| !run.is_green(test)) {
            None => reply(TrialOutcome::Passed, None, None),
            Some(test) => {
                reply(TrialOutcome::Failed, Some(test), run.cause(test).and_then(|result| result.error.as_ref()))
            }
        })
    }
}

fn reply(outcome: TrialOutcome, test: Option<&TestId>, error: Option<&TestError>) -> TrialReply {
    let (kind, message) = (error.map(|error| error.kind.clone()), error.map(|error| error.message.clone()));
    TrialReply { outcome, test: test.cloned(), kind, message, visits: Vec::new() }
}
