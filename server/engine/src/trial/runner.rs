//! One core's way of trying a change: a warm worker while that works, cold runs when it does not.

use std::collections::BTreeMap;
use std::time::Duration;

use redgreen_core::{Cancel, Edit, RelPath, Splice, TestError, TestId};
use redgreen_runners::{Change, Examined, Level, RunRequest, Trial, TrialOutcome, TrialReply, Watch, Worker};
use redgreen_syntax::Source;

use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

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
        [TrialMode::FRESH, TrialMode::RELOAD, TrialMode::Cold].into_iter().find(|&speed| speed > self)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    /// `None` tries the code as it is.
    pub change: Option<(&'a Source, &'a [Edit])>,
    pub tests: &'a [TestId],
    pub speed: TrialMode,
    pub timeout: Duration,
    pub watch: &'a [Watch],
}

impl<'a> Attempt<'a> {
    fn trial(&self, changes: &'a [Change], level: Level) -> Trial<'a> {
        Trial { changes, tests: self.tests, level, timeout_ms: self.timeout.as_millis() as u64, watch: self.watch }
    }
}

pub(crate) struct TrialRunner<'a> {
    project: &'a Project<'a>,
    pub tree: &'a Tree,
    /// The tests of one project that may be asked for.
    tests: &'a [TestId],
    worker: Option<Worker>,
    /// Why no worker starts.
    pub fault: Option<String>,
}

impl<'a> TrialRunner<'a> {
    pub fn new(project: &'a Project<'a>, tree: &'a Tree, tests: &'a [TestId]) -> TrialRunner<'a> {
        TrialRunner { project, tree, tests, worker: None, fault: None }
    }

    /// Starts the worker, if it is not running.
    pub fn warm_up(&mut self, cancel: &Cancel) -> Result<(), EngineError> {
        if self.worker.is_none() && self.fault.is_none() {
            match self.project.suite.worker(&self.tree.patch, self.tests, cancel) {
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
        let TrialMode::Warm(level) = attempt.speed else { return self.cold(attempt, cancel) };
        self.warm_up(cancel)?;
        let Some(worker) = &mut self.worker else { return self.cold(attempt, cancel) };
        let Some(changes) = changes(attempt.change) else { return Ok(reply(TrialOutcome::Invalid, None, None)) };
        match worker.trial(&attempt.trial(&changes, level), cancel) {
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

    /// As [`TrialRunner::attempt`], with a `second` change and with the error in full. `None` where no worker gives a verdict.
    pub fn examine(
        &mut self,
        attempt: Attempt,
        second: Option<(&Source, &[Edit])>,
        cancel: &Cancel,
    ) -> Result<Option<Examined>, EngineError> {
        let TrialMode::Warm(level) = attempt.speed else { return Ok(None) };
        self.warm_up(cancel)?;
        let (Some(worker), Some(changes)) = (&mut self.worker, changes(attempt.change.into_iter().chain(second)))
        else {
            return Ok(None);
        };
        let examined = worker.examine(&attempt.trial(&changes, level), cancel);
        if examined.is_err() {
            self.restart();
            cancel.check()?;
        }
        Ok(examined.ok().filter(|it| matches!(it.reply.outcome, TrialOutcome::Passed | TrialOutcome::Failed)))
    }

    fn cold(&self, attempt: Attempt, cancel: &Cancel) -> Result<TrialReply, EngineError> {
        let patch = match attempt.change.map(|(source, edits)| self.tree.edit(source.path(), edits)) {
            Some(None) => return Ok(reply(TrialOutcome::Invalid, None, None)),
            patch => patch.flatten().unwrap_or_default(),
        };
        // A fresh runtime is slower at first than the warm one that the limit was made for.
        let test_timeout = Some(attempt.timeout.max(Duration::from_secs(2)));
        let request = RunRequest { test_timeout, ..self.project.request(&self.tree.with(&patch), attempt.tests) };
        let run = self.project.suite.run(&request, cancel)?;
        Ok(match attempt.tests.iter().find(|test| !run.is_green(test)) {
            None => reply(TrialOutcome::Passed, None, None),
            Some(test) => {
                reply(TrialOutcome::Failed, Some(test), run.cause(test).and_then(|result| result.error.as_ref()))
            }
        })
    }
}

/// One change for each file. `None` if its edits overlap.
fn changes<'s>(edits: impl IntoIterator<Item = (&'s Source, &'s [Edit])>) -> Option<Vec<Change>> {
    let mut files: BTreeMap<&RelPath, (&Source, Vec<Edit>)> = BTreeMap::new();
    for (source, edits) in edits {
        files.entry(source.path()).or_insert((source, Vec::new())).1.extend_from_slice(edits);
    }
    let change = |(source, edits): (&Source, Vec<Edit>)| {
        Some(Change { file: source.path().clone(), splice: Splice::of(source.text(), &edits)? })
    };
    files.into_values().map(change).collect()
}

fn reply(outcome: TrialOutcome, test: Option<&TestId>, error: Option<&TestError>) -> TrialReply {
    let (kind, message) = (error.map(|error| error.kind.clone()), error.map(|error| error.message.clone()));
    TrialReply { outcome, test: test.cloned(), kind, message, visits: Vec::new() }
}
