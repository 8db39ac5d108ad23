//! The proposer that finishes what the user has begun, or follows the advice of an error, wherever that applies.
//!
//! Invariant: a completion that changes only tests is no fix. It is offered as their update, beside the revert.

use redgreen_core::{CheckName, EvidenceKind, Hypothesis, Investigator, Location, Patch, PatchKind};
use redgreen_runners::{Role, RunRequest};

use crate::completion::{self, Completion};
use crate::error::EngineError;
use crate::project::Trial;
use crate::propose::coordinator::{FixCoordinator, Submission};

const CONFIDENCE: f64 = 0.85;

/// For the changes that are not committed. History hands in older ones.
pub(crate) fn propose(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    let project = coordinator.project;
    let trial: Trial = &|patch, tests| coordinator.trial(patch, tests);
    if let Some(found) = completion::of_errors(project, coordinator.baseline, &coordinator.still_red(), trial)? {
        submit(coordinator, found, Investigator::Build, "the error names the replacement")?;
    }
    for back in coordinator.past.ways_back(project) {
        if coordinator.is_over() || finish(coordinator, &back.reversed(), "your change has left places as they were")? {
            break;
        }
    }
    Ok(())
}

/// Returns whether the completion of `change` is proven. `why` is the evidence against that change.
pub(super) fn finish(coordinator: &FixCoordinator, change: &Patch, why: &str) -> Result<bool, EngineError> {
    let trial: Trial = &|patch, tests| coordinator.trial(patch, tests);
    match completion::of_change(coordinator.project, coordinator.baseline, change, &coordinator.still_red(), trial)? {
        Some(found) => submit(coordinator, found, Investigator::History, why),
        None => Ok(false),
    }
}

fn submit(coordinator: &FixCoordinator, found: Completion, who: Investigator, why: &str) -> Result<bool, EngineError> {
    let project = coordinator.project;
    let Completion { title, cause, patch, changed, doubtful } = found;
    if who == Investigator::History && patch.paths().all(|file| project.suite.role(file) != Role::Source) {
        return Ok(false);
    }
    // A proof ends the coordinator's runs.
    let request = RunRequest { patch: project.tree.with(&patch).patch, coverage: true, ..RunRequest::default() };
    let run = project.run(&request)?;
    let has_run = |at: &Location| {
        let statement = project.tree.source(&at.file).and_then(|source| source.statement_at(at.line));
        let lines = statement.map_or(at.line..=at.line, |statement| statement.lines);
        let mut coverages = run.results.values().map(|test| &test.coverage).chain([&run.load_coverage]);
        coverages.any(|coverage| coverage.touches(&at.file, *lines.start(), *lines.end()))
    };
    let is_import = |at: &Location| {
        project.tree.source(&at.file).is_some_and(|it| it.imports().iter().any(|it| it.node.lines().contains(&at.line)))
    };
    let untested: Vec<&Location> = changed.iter().filter(|at| !is_import(at) && !has_run(at)).collect();

    let hypothesis = Hypothesis::new(who, cause, CONFIDENCE).because(EvidenceKind::History, why);
    let minimal = Some(CheckName::Minimal.satisfied("it is one change, made wherever it applies"));
    if !coordinator.submit_as(PatchKind::Completion, Submission { title, patch, hypothesis, minimal })?.is_proven() {
        return Ok(false);
    }
    if !untested.is_empty() {
        coordinator.warn(format!("Also changed where no test runs: {}.", listed(untested)));
    }
    if !doubtful.is_empty() {
        coordinator
            .warn(format!("Left as it is, since nothing shows what the name means there: {}.", listed(&doubtful)));
    }
    Ok(true)
}

fn listed<'a>(places: impl IntoIterator<Item = &'a Location>) -> String {
    places.into_iter().map(Location::to_string).collect::<Vec<_>>().join(", ")
}
