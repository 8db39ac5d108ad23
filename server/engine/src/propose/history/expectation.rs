//! Enters the other reading of a breaking change: that it was meant, and its tests are out of date.

use redgreen_core::{EvidenceKind, Expectation, Hypothesis, Investigator};

use super::breakage::Breakage;
use crate::error::EngineError;
use crate::outdated;
use crate::project::Trial;
use crate::propose::coordinator::FixCoordinator;

const CONFIDENCE: f64 = 0.4;

/// Suggests an update of those of the tests that pass with one.
pub(super) fn suggest_update(coordinator: &FixCoordinator, broken: &Breakage) -> Result<(), EngineError> {
    let trial: Trial = &|patch, tests| coordinator.trial(patch, tests);
    let update = outdated::update(coordinator.project, coordinator.baseline, &broken.change, &broken.tests, trial)?;
    let Some(update) = update else { return Ok(()) };
    let Expectation { file, line, old, new, .. } = &update;
    let why = format!("the test passes with {new} in place of {old} at {file}:{line}");
    let hypothesis =
        Hypothesis::new(Investigator::Test, "The change was meant, and the test is out of date", CONFIDENCE);
    coordinator.add_hypothesis(hypothesis.because(EvidenceKind::Experiment, why));
    coordinator.note_expectation(update);
    Ok(())
}
