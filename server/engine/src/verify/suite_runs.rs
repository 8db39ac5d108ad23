//! The proof's runs of the suite with the patch, and the requests that repeat single tests.

use std::collections::HashSet;
use std::time::Instant;

use redgreen_core::{Patch, TestId};
use redgreen_runners::{Run, RunRequest};
use tracing::debug;

use super::claim::{Claim, ProofRequest, TestEditRule};
use super::scope::Plan;
use super::split::Split;
use crate::error::EngineError;
use crate::observe;
use crate::project::Project;
use crate::project::tree::Tree;

/// How often a test is repeated on each tree. With the suite's run, that makes three runs.
const REPEATS: usize = 2;

/// A patched tree, and its one run of the suite.
pub(crate) struct SuiteRun {
    pub tree: Tree,
    pub request: RunRequest,
    pub run: Run,
}

pub(super) struct SuiteRuns {
    /// With the patch's code alone.
    pub code: SuiteRun,
    /// With all of the patch, if it also changes tests.
    pub whole: Option<SuiteRun>,
}

impl SuiteRuns {
    /// With all of the patch.
    pub fn last(&self) -> &SuiteRun {
        self.whole.as_ref().unwrap_or(&self.code)
    }
}

/// Runs of a few tests alone, without a patch and with it.
pub(super) struct RepeatRuns {
    pub before: Vec<Run>,
    pub after: Vec<Run>,
}

/// The repeats of the likely targets, made beside the suite's runs.
pub(super) struct EarlyRepeats {
    pub tests: Vec<TestId>,
    pub runs: RepeatRuns,
}

#[derive(Clone, Copy)]
pub(super) enum Seeds {
    /// A run before and a run after share a seed, and each such pair has its own.
    Varied,
    /// All runs have the seed of the suite's.
    Same,
}

impl RepeatRuns {
    pub fn run(
        project: &Project,
        before: &Tree,
        after: &Tree,
        tests: &[TestId],
        seeds: Seeds,
    ) -> Result<RepeatRuns, EngineError> {
        let runs = project.run_all(&repeat_requests(project, before, after, tests, seeds))?;
        Ok(RepeatRuns::from_runs(runs))
    }

    /// `runs` are in the order of [`repeat_requests`].
    fn from_runs(mut runs: Vec<Run>) -> RepeatRuns {
        let after = runs.split_off(REPEATS);
        RepeatRuns { before: runs, after }
    }
}

fn repeat_requests(project: &Project, before: &Tree, after: &Tree, tests: &[TestId], seeds: Seeds) -> Vec<RunRequest> {
    let mut requests = Vec::new();
    for tree in [before, after] {
        for number in 1..=REPEATS {
            let mut request = project.request(tree, tests);
            if let Seeds::Varied = seeds {
                request.seed = number as u32;
            }
            requests.push(request);
        }
    }
    requests
}

/// Runs the suite with the patch's code alone and, if it also changes tests, with all of it.
///
/// Where the targets are known, their repeats need not wait for that, and run beside it.
pub(super) fn run(
    project: &Project,
    request: &ProofRequest,
    split: &Split,
    plan: &Plan,
) -> Result<(SuiteRuns, Option<EarlyRepeats>), EngineError> {
    let deadline = Instant::now() + plan.time;
    let mut code = SuiteRun::pending(request.base, &split.code, plan, deadline);
    let mut requests = vec![code.request.clone()];
    let mut whole = None;
    if !split.tests.is_empty() {
        let pending = SuiteRun::pending(request.base, &split.whole, plan, deadline);
        requests.push(pending.request.clone());
        whole = Some(pending);
    }
    // What a change that is judged does beyond its tests is found from this coverage.
    if let Some(last) = requests.last_mut() {
        last.coverage = request.test_edits != TestEditRule::Forbidden;
    }
    let suites = requests.len();
    let known = known_targets(project, request);
    if let Some(tests) = &known {
        requests.extend(repeat_requests(project, request.base, &code.tree, tests, Seeds::Varied));
    }

    let mut runs = project.run_all(&requests)?;
    let repeats = runs.split_off(suites);
    for (suite, run) in std::iter::once(&mut code).chain(&mut whole).zip(runs) {
        suite.run = run;
        suite.run_missed_targets(project, plan)?;
    }
    let early = known.map(|tests| EarlyRepeats { tests, runs: RepeatRuns::from_runs(repeats) });
    Ok((SuiteRuns { code, whole }, early))
}

/// The open failures, if a proposer expects to fix them all.
fn known_targets(project: &Project, request: &ProofRequest) -> Option<Vec<TestId>> {
    let Claim::OwnFix { tests, also_mended, .. } = &request.claim else { return None };
    let expected: HashSet<&TestId> = tests.iter().chain(also_mended).collect();
    let failures = observe::open_failures(project, request.baseline);
    if !failures.iter().all(|result| expected.contains(&result.id)) {
        return None;
    }
    Some(failures.iter().map(|result| result.id.clone()).collect())
}

impl SuiteRun {
    /// Its `run` is empty until its `request` has been made.
    fn pending(base: &Tree, patch: &Patch, plan: &Plan, deadline: Instant) -> SuiteRun {
        let tree = base.with(patch);
        let request = RunRequest {
            patch: tree.patch.clone(),
            tests: plan.tests.clone().map(Vec::from_iter),
            proof: true,
            deadline: Some(deadline),
            ..RunRequest::default()
        };
        SuiteRun { tree, request, run: Run::default() }
    }

    /// The budget limits the tests that guard a patch, and never its targets.
    fn run_missed_targets(&mut self, project: &Project, plan: &Plan) -> Result<(), EngineError> {
        if !self.run.cut_short {
            return Ok(());
        }
        let is_missed = |id: &&TestId| !self.run.results.contains_key(id) && self.tree.read(&id.file()).is_some();
        let missed: Vec<TestId> = plan.targets.iter().filter(is_missed).cloned().collect();
        debug!(missed_targets = missed.len(), "the proof's budget has cut the suite short");
        if missed.is_empty() {
            return Ok(());
        }
        let coverage = self.run.results.values().any(|test| !test.coverage.is_empty());
        let run = project.run(&RunRequest { tests: Some(missed), deadline: None, coverage, ..self.request.clone() })?;
        for (id, result) in run.results {
            self.run.results.entry(id).or_insert(result);
        }
        self.run.loaded.extend(run.loaded);
        self.run.tampered.extend(run.tampered);
        Ok(())
    }
}
