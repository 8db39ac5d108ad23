//! Rules out that the targets pass with a patch by chance.
//!
//! Three cold runs let a test that fails half the time through once in eight. Repeats in a warm worker are cheap, and
//! bring that below one in 100,000. What is fixed for the life of a process, such as the order of a set, takes more
//! cold runs, which are made where there is a reason.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

use redgreen_core::{Patch, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::scope::runs_changed_file;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;
use crate::trial::{self, Repeated, WorkerPool};

/// Warm repeats stop after this long, so a slow test gets fewer.
const WARM_TIME: Duration = Duration::from_secs(2);
/// With the first three runs, these make 14.
const MORE_SEEDS: std::ops::Range<u32> = 3..14;
/// Without a worker, a run that takes no longer than this is repeated cold.
const QUICK_RUN_SECONDS: f64 = 1.0;

#[derive(Default)]
pub(super) struct Repeats {
    /// The tests that failed with the patch in some run.
    pub failed: BTreeSet<TestId>,
    pub warm: usize,
    pub cold: usize,
}

/// Targets that have passed three times on `tree`.
pub(super) struct Passed<'a> {
    pub tree: &'a Tree,
    pub before: &'a Tree,
    pub targets: &'a [TestId],
    /// Passing tests of the changed code, which are run under the other seeds too.
    pub guards: &'a [TestId],
    /// One of those runs.
    pub run: &'a Run,
    /// There is a reason to think that the result differs from process to process.
    pub may_depend_on_seed: bool,
}

pub(super) fn repeat(project: &Project, workers: &WorkerPool, passed: &Passed) -> Result<Repeats, EngineError> {
    let mut repeats = Repeats::default();
    let mut wants_cold = passed.may_depend_on_seed;
    match repeat_warm(project, workers, passed)? {
        Repeated::Passed { times } => repeats.warm = times,
        // A worker is not a fresh process, so its word is only a reason to look.
        Repeated::Failed { .. } => wants_cold = true,
        Repeated::Unavailable => wants_cold |= passed.run.seconds <= QUICK_RUN_SECONDS,
    }
    if !wants_cold {
        return Ok(repeats);
    }
    let deadline = Instant::now() + project.settings.proof_budget;
    let tests = [passed.targets, passed.guards].concat();
    let seeds: Vec<u32> = MORE_SEEDS.collect();
    for seeds in seeds.chunks(project.settings.workers) {
        let request = |&seed: &u32| RunRequest { seed, ..project.request(passed.tree, &tests) };
        let runs = project.run_all(&seeds.iter().map(request).collect::<Vec<_>>())?;
        for (&seed, run) in seeds.iter().zip(runs) {
            repeats.cold += 1;
            repeats.failed.extend(passed.targets.iter().filter(|id| did_not_pass(&run, id)).cloned());
            let broken: Vec<TestId> = passed.guards.iter().filter(|id| run.cause(id).is_some()).cloned().collect();
            if !broken.is_empty() {
                let before = project.run(&RunRequest { seed, ..project.request(passed.before, &tests) })?;
                repeats.failed.extend(broken.into_iter().filter(|id| before.passed(id)));
            }
        }
        if !repeats.failed.is_empty() || Instant::now() > deadline {
            break;
        }
    }
    Ok(repeats)
}

/// A case whose id depends on the seed is not found under another one, which says nothing about the patch.
fn did_not_pass(run: &Run, id: &TestId) -> bool {
    let is_lost_case = id.name().is_some() && !run.results.contains_key(id) && run.cause(id).is_none();
    !is_lost_case && !run.is_green(id)
}

fn repeat_warm(project: &Project, workers: &WorkerPool, passed: &Passed) -> Result<Repeated, EngineError> {
    // A worker would lack the dependencies that the patch declares.
    if !project.runs.allows_workers() {
        return Ok(Repeated::Passed { times: 0 });
    }
    let targets: HashSet<&TestId> = passed.targets.iter().collect();
    let mut by_runner: BTreeMap<Option<usize>, Vec<TestId>> = BTreeMap::new();
    let mut seconds = 0.0;
    for test in passed.run.passes().filter(|test| targets.contains(&test.id)) {
        by_runner.entry(project.suite.runner_of(&test.id)).or_default().push(test.id.clone());
        seconds += test.seconds;
    }
    if by_runner.is_empty() || seconds > WARM_TIME.as_secs_f64() {
        return Ok(Repeated::Passed { times: 0 });
    }
    let mut fewest = usize::MAX;
    for tests in by_runner.values() {
        match trial::repeat(project, workers, passed.before, passed.tree, tests, WARM_TIME)? {
            Repeated::Passed { times } => fewest = fewest.min(times),
            other => return Ok(other),
        }
    }
    Ok(Repeated::Passed { times: fewest })
}

/// The quickest passing tests that run a changed file, as many as make a quick run.
pub(super) fn quick_guards(baseline: &Run, patch: &Patch) -> Vec<TestId> {
    let mut tests: Vec<&TestResult> = baseline.passes().filter(|test| runs_changed_file(test, patch)).collect();
    tests.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let mut guards = Vec::new();
    let mut seconds = 0.0;
    for test in tests {
        seconds += test.seconds;
        if seconds <= QUICK_RUN_SECONDS {
            guards.push(test.id.clone());
        }
    }
    guards
}
