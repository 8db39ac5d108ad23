//! Repeats tests on a warm worker, with new random draws each time, to see whether they pass by chance.

use std::time::{Duration, Instant};

use redgreen_core::TestId;
use redgreen_runners::{Change, Level, Trial, TrialOutcome};

use super::changes::changes_of;
use super::pool::WorkerPool;
use super::worker::WarmWorker;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

const REPEATS: usize = 16;

pub(crate) enum Repeated {
    Passed {
        times: usize,
    },
    /// After so many passes.
    Failed {
        after: usize,
    },
    /// No worker gives a verdict.
    Unavailable,
}

/// Repeats one runner's `tests` on `tree`, for `time` at most. A waiting worker of `before` spares starting one.
pub(crate) fn repeat(
    project: &Project,
    pool: &WorkerPool,
    before: &Tree,
    tree: &Tree,
    tests: &[TestId],
    time: Duration,
) -> Result<Repeated, EngineError> {
    if let Some(changes) = code_changes(project, before, tree)
        && let Some(mut worker) = pool.borrow(project, before, tests)
    {
        let repeated = repeat_on(project, &mut worker, &changes, tests, time)?;
        // A failure at once may only mean that swapping the changes in is not enough.
        if !matches!(repeated, Repeated::Failed { after: 0 } | Repeated::Unavailable) {
            pool.give_back(worker);
            return Ok(repeated);
        }
    }
    match WarmWorker::start(project, tree, tests, &project.job.cancel) {
        Ok(mut worker) => repeat_on(project, &mut worker, &[], tests, time),
        Err(_) => {
            project.job.cancel.check()?;
            Ok(Repeated::Unavailable)
        }
    }
}

/// What a worker of `before` must change to run `tree`. `None` if anything but existing code differs.
fn code_changes(project: &Project, before: &Tree, tree: &Tree) -> Option<Vec<Change>> {
    let patch = before.patch.reversed().then(&tree.patch);
    let changes = changes_of(before, &patch);
    let is_only_code = changes.len() == patch.paths().count() && patch.paths().all(|file| project.is_own_code(file));
    is_only_code.then_some(changes)
}

fn repeat_on(
    project: &Project,
    worker: &mut WarmWorker,
    changes: &[Change],
    tests: &[TestId],
    time: Duration,
) -> Result<Repeated, EngineError> {
    let cancel = &project.job.cancel;
    let timeout_ms = project.suite.test_timeout().as_millis() as u64;
    let trial = Trial { changes, tests, level: Level::Fresh, timeout_ms, watch: &[] };
    let mut deadline = None;
    let mut times = 0;
    while times < REPEATS && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let outcome = worker.process.repeat(&trial, cancel).map(|reply| reply.outcome);
        cancel.check()?;
        match outcome {
            Ok(TrialOutcome::Passed) => times += 1,
            Ok(TrialOutcome::Failed) => return Ok(Repeated::Failed { after: times }),
            _ => return Ok(Repeated::Unavailable),
        }
        // The first repeat also warms the worker up.
        deadline.get_or_insert_with(|| Instant::now() + time);
    }
    Ok(Repeated::Passed { times })
}
