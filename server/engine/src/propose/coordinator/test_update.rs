//! The other reading of a breaking change: that it was meant, and its tests are out of date.

use redgreen_core::{EvidenceKind, Expectation, Hypothesis, Investigator, Patch, TestId};

use super::FixCoordinator;
use crate::error::EngineError;
use crate::outdated;
use crate::project::Trial;

const CONFIDENCE: f64 = 0.4;

impl FixCoordinator<'_> {
    /// The update of those of the tests that pass with one.
    pub fn find_update(&self, change: &Patch, tests: &[TestId]) -> Result<Option<Expectation>, EngineError> {
        let trial: Trial = &|patch, tests| self.trial(patch, tests);
        outdated::update(self.project, self.baseline, change, tests, trial)
    }

    pub fn suggest_update(&self, update: Expectation) {
        let Expectation { file, line, old, new, .. } = &update;
        let why = format!("the test passes with {new} in place of {old} at {file}:{line}");
        let hypothesis =
            Hypothesis::new(Investigator::Test, "The change was meant, and the test is out of date", CONFIDENCE);
        self.add_hypothesis(hypothesis.because(EvidenceKind::Experiment, why));
        self.note_expectation(update);
    }
}
