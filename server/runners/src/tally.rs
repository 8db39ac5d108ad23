//! Holds a runner's own count of its tests against what the probe has seen.
//!
//! Runners count some things once that a probe reports many times, such as a set-up that fails all of its tests, and
//! they disagree on what they call skipped. So the probe may have seen more than the runner has counted, never less.

use redgreen_core::Status;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Tally {
    pub passed: u32,
    pub failed: u32,
}

impl Tally {
    pub fn count(&mut self, status: Status) {
        self.add(Tally { passed: u32::from(status == Status::Passed), failed: u32::from(status == Status::Failed) });
    }

    pub fn add(&mut self, other: Tally) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
    }

    /// Whether the runner has counted a test, or a failure, that is not among those `seen`.
    pub fn exceeds(self, seen: Tally) -> bool {
        self.failed > seen.failed || self.passed.saturating_add(self.failed) > seen.passed.saturating_add(seen.failed)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed and {} failed", self.passed, self.failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_test_or_failure_is_a_mismatch() {
        let tally = |(passed, failed)| Tally { passed, failed };
        for (situation, counted, seen, want) in [
            ("agreement", (5, 1), (5, 1), false),
            ("nothing ran", (0, 0), (0, 0), false),
            ("a set-up has failed three tests", (2, 1), (2, 3), false),
            ("the probe has stopped a test that caught the error", (3, 0), (2, 1), false),
            ("a pass is lost", (5, 0), (4, 0), true),
            ("a failure is taken for a pass", (4, 1), (5, 0), true),
            ("one of two failures is lost", (4, 2), (9, 1), true),
        ] {
            assert_eq!(tally(counted).exceeds(tally(seen)), want, "{situation}");
        }
    }
}
