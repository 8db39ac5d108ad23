//! Names, by bisection, the tests after which another fails, and the state that they leave.

use redgreen_core::{Patch, Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::{Lab, RUNS, clean_up};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::delta_debug::reduce;

pub(crate) struct Pollution {
    pub polluters: Vec<TestId>,
    /// The variables that they leave changed.
    pub leftovers: Vec<String>,
    /// An edit of a polluter with which both pass.
    pub clean_up: Option<Patch>,
}

/// For a test that fails in `baseline`, and passes alone.
pub(crate) fn pollution(lab: &Lab, baseline: &Run) -> Result<Option<Pollution>, EngineError> {
    let project = lab.project;
    let Some(test) = baseline.failure(lab.test) else { return Ok(None) };
    let fails = |others: &[TestId]| match lab.has_time() {
        true => lab.failures_in(&lab.request(others), 1).map(|failures| Some(failures > 0)),
        false => Ok(None),
    };
    let found = reduce(likeliest_first(project, baseline, test), fails)?;
    let polluters = found.pieces;
    if !found.is_minimal || polluters.is_empty() || lab.failures_in(&lab.request(&polluters), RUNS)? < RUNS {
        return Ok(None);
    }
    let run = project.run(&RunRequest { notes_leftovers: true, ..project.request(&project.tree, &polluters) })?;
    let mut pollution = Pollution { leftovers: run.leftovers.into_iter().collect(), clean_up: None, polluters };
    for patch in clean_up::patches(&project.tree, &baseline.results[&pollution.polluters[0]]) {
        let run =
            project.run(&RunRequest { patch: project.tree.with(&patch).patch, ..lab.request(&pollution.polluters) })?;
        if run.is_green(lab.test) && pollution.polluters.iter().all(|id| run.is_green(id)) {
            pollution.clean_up = Some(patch);
            break;
        }
    }
    Ok(Some(pollution))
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
