//! Narrows the changes between a green and a red state to the breaking change, and reports that.

use std::ops::RangeInclusive;

use redgreen_core::words::{count, list, sentence};
use redgreen_core::{BreakingChange, Commit, Evidence, EvidenceKind, Hypothesis, Location, Patch, RelPath, TestId};
use redgreen_runners::Role;
use tracing::{debug, info};

use super::blame;
use super::culprit::{Culprit, narrow};
use super::runner::StateRunner;
use super::timeline::Boundary;
use crate::error::EngineError;
use crate::locate::{Mark, Support};
use crate::project::delta_debug::{hunks, lines_of};
use crate::project::secrets::is_env_file;
use crate::propose::coordinator::FixCoordinator;

/// The confidence in a change that the runs have singled out, and the lift of its lines.
const SINGLED_OUT: f64 = 0.9;

type Place = (RelPath, RangeInclusive<u32>);

/// A change that breaks some tests.
pub(super) struct Breakage {
    pub tests: Vec<TestId>,
    pub commit: Option<Commit>,
    pub summary: String,
    pub hypothesis: Hypothesis,
    /// Leads back to the last green state.
    pub green: Patch,
    /// All that changed from there to the first red state.
    pub change: Patch,
    /// The hunks of the red state that matter, taken back.
    pub hunks: Patch,
    /// The smallest patch of the project's tree that takes it back. `None` if the time ran out before it was found.
    pub undo: Option<Patch>,
}

/// `None` if the tests prove to pass without any change.
pub(super) fn find(
    runner: &StateRunner,
    boundary: Boundary,
    hypothesis: Hypothesis,
) -> Result<Option<Breakage>, EngineError> {
    let coordinator = runner.coordinator;
    let mut tests = boundary.tests.clone();
    let fails_alone =
        |id: &TestId| coordinator.groups.iter().any(|it| it.fails_alone == Some(true) && it.failures[0] == *id);
    if !boundary.red.is_empty() || !tests.iter().any(fails_alone) {
        // A test that passes on the red side too was broken later, or fails only among other tests.
        let run = runner.run(&boundary.red, &[])?;
        tests.retain(|id| !run.is_green(id));
    }
    if tests.is_empty() {
        debug!("history names no change, as the tests pass when they run alone");
        coordinator.add_hypothesis(hypothesis.refuted("run alone, the test passes without any change"));
        return Ok(None);
    }
    let culprit = narrow(runner, &boundary.red, &boundary.green, &tests, &[])?;
    let commit = boundary.commit().cloned();
    let undo = undo_now(runner, &boundary, &culprit, &tests)?;

    let mut places = lines_changed(undo.as_ref().unwrap_or(&culprit.undo));
    if undo.is_none() {
        for (file, lines) in &mut places {
            *lines = blame::moved(&boundary.red, file, lines.clone());
        }
    }
    let locations: Vec<Location> =
        places.iter().map(|(file, lines)| Location { file: file.clone(), line: *lines.start() }).collect();
    let source = boundary.source();
    let broken = if let [only] = &tests[..] { format!("`{}`", only.short()) } else { count(tests.len(), "test") };
    let summary = if culprit.is_minimal {
        format!("the change at {} {source} breaks {broken}", list(&locations))
    } else {
        format!("a change {source} breaks {broken}; the time ran out with {} left", count(locations.len(), "hunk"))
    };
    if culprit.is_minimal {
        mark_places(coordinator, &boundary, places, &tests);
    }
    let runs = runner.runs();
    info!(places = locations.len(), is_minimal = culprit.is_minimal, runs, "history has found a breaking change");
    let how = format!("{summary}, as found among {} in {}", count(culprit.among, "change"), count(runs, "run"));
    let hypothesis = Hypothesis { confidence: SINGLED_OUT, ..hypothesis.because(EvidenceKind::History, how) };
    coordinator.add_hypothesis(hypothesis.clone());
    coordinator.note_breaking_change(BreakingChange {
        summary: sentence(&summary),
        commit: commit.clone(),
        locations,
        diff: culprit.undo.only(|file, _| !is_env_file(file.name())).reversed().to_readable_diff(),
        runs,
    });
    let change = boundary.green.reversed().then(&boundary.red);
    Ok(Some(Breakage { tests, commit, summary, hypothesis, green: boundary.green, change, hunks: culprit.hunks, undo }))
}

/// Raises the suspects among the lines of the breaking change.
fn mark_places(coordinator: &FixCoordinator, boundary: &Boundary, places: Vec<Place>, tests: &[TestId]) {
    let project = coordinator.project;
    for (file, lines) in places {
        if project.suite.role(&file) != Role::Source {
            continue;
        }
        let Some(source) = project.tree.source(&file) else { continue };
        let text = format!("this change {} breaks the test; it passed at {}", boundary.source(), boundary.since);
        let evidence = Evidence { kind: EvidenceKind::History, text };
        coordinator.mark(Mark {
            source,
            lines,
            tests: tests.to_vec(),
            evidence,
            lift: SINGLED_OUT,
            support: Support::Experiment,
        });
    }
}

/// Moves the undoing to the project's tree. If later changes are in its way, they are narrowed along with it.
fn undo_now(
    runner: &StateRunner,
    boundary: &Boundary,
    culprit: &Culprit,
    tests: &[TestId],
) -> Result<Option<Patch>, EngineError> {
    if !culprit.is_minimal {
        return Ok(None);
    }
    if boundary.red.is_empty() {
        return Ok(Some(culprit.undo.clone()));
    }
    let tree = &runner.coordinator.project.tree;
    let mut green = boundary.green.clone();
    if let Some(undo) = culprit.undo.rebased(|file| tree.read(file)).filter(|undo| !undo.is_empty()) {
        let run = runner.run(&undo, &[])?;
        if tests.iter().all(|id| run.is_green(id)) {
            // It is narrowed all the same, as later changes may have made a part of it needless.
            green = undo;
        }
    }
    let now = narrow(runner, &Patch::default(), &green, tests, &[])?;
    Ok(if now.is_minimal { Some(now.undo) } else { None })
}

/// A file that changes as a whole counts by its first line.
fn lines_changed(patch: &Patch) -> Vec<Place> {
    let mut places = Vec::new();
    for piece in hunks(patch) {
        let lines = match (patch.get(&piece.file), &piece.edit) {
            (Some(change), Some(edit)) => lines_of(&change.text_before(), edit),
            _ => 1..=1,
        };
        places.push((piece.file, lines));
    }
    places
}
