//! Finds out why a test fails in the suite and passes alone: by chance, or after other tests, which it then names.
//!
//! Invariant: tests are named only once the test has failed after them, and passed alone, in each of several runs.

use std::time::Instant;

use redgreen_core::words::list;
use redgreen_core::{Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use crate::error::EngineError;
use crate::project::Project;
use crate::project::delta_debug::reduce;

/// A test that fails by chance half the time gets through both series in one case of 256.
const RUNS: usize = 4;

/// A sentence on what the runs show; `None` if that is neither.
pub(super) fn why_unsteady(project: &Project, baseline: &Run, id: &TestId) -> Result<Option<String>, EngineError> {
    let Some(test) = baseline.failure(id) else { return Ok(None) };
    let deadline = Instant::now() + project.settings.budget;
    let request = |others: &[TestId]| project.request(&project.tree, &[others, std::slice::from_ref(id)].concat());
    let failures_after = |others: &[TestId], runs: usize| -> Result<usize, EngineError> {
        let requests: Vec<RunRequest> = vec![request(others); runs];
        Ok(project
            .run_all(&requests)?
            .iter()
            .filter_map(|run| run.failure(id))
            .filter(|it| it.kind() == test.kind())
            .count())
    };
    match failures_after(&[], RUNS)? {
        0 => {}
        RUNS => return Ok(None),
        failures => return Ok(Some(format!("{id} fails by chance: alone, in {failures} of {RUNS} runs."))),
    }
    let others = likeliest_first(project, baseline, test);
    if others.is_empty() {
        return Ok(None);
    }
    let fails = |others: &[TestId]| match Instant::now() < deadline {
        true => failures_after(others, 1).map(|failures| Some(failures > 0)),
        false => Ok(None),
    };
    let found = reduce(others, fails)?;
    if !found.is_minimal || found.pieces.is_empty() || failures_after(&found.pieces, RUNS)? < RUNS {
        return Ok(None);
    }
    let polluters = list(&found.pieces);
    Ok(Some(format!("{id} passes alone, and fails after {polluters}. Have that take back what it changes.")))
}

/// The other tests of its runner: those just above it in its file, and then those that share most code with it.
fn likeliest_first(project: &Project, baseline: &Run, test: &TestResult) -> Vec<TestId> {
    let runner = project.suite.runner_of(&test.id);
    let has_run = |other: &&TestResult| other.status != Status::Skipped && other.id.name().is_some();
    let mut others: Vec<&TestResult> = baseline.results.values().filter(has_run).collect();
    others.retain(|other| other.id != test.id && project.suite.runner_of(&other.id) == runner);
    others.sort_by_cached_key(|other| {
        let line_above = other.line.filter(|_| other.id.file() == test.id.file() && other.line < test.line);
        let shared = other.coverage.files().filter(|(file, _)| !test.coverage.lines(file).is_empty()).count();
        std::cmp::Reverse((line_above, shared))
    });
    others.into_iter().map(|other| other.id.clone()).collect()
}
