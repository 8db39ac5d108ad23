//! The one rule for a trial's time limit: five times what the test is known to take, and a margin.
//!
//! The margin depends on what a needless timeout would cost.

use std::time::Duration;

use redgreen_core::{TestError, TestResult};

const FACTOR: f64 = 5.0;

/// For a verdict that is believed or shown.
pub(crate) const AMPLE: Duration = Duration::from_secs(1);
/// For an input that no test has. It may take a longer way, and one that hangs should cost little.
pub(crate) const BRIEF: Duration = Duration::from_millis(250);
/// For a candidate that gets a second chance if it times out.
pub(crate) const TIGHT: Duration = Duration::from_millis(60);

pub(crate) fn timeout(margin: Duration, seconds: f64) -> Duration {
    margin + Duration::from_secs_f64(seconds * FACTOR)
}

/// What a test took in a cold run. One that hung there says nothing of what it needs.
pub(crate) fn known_seconds(test: &TestResult) -> f64 {
    if test.kind() == TestError::TIMEOUT { 0.0 } else { test.seconds }
}

/// Ample time for each of these tests.
pub(crate) fn ample<'t>(tests: impl IntoIterator<Item = &'t TestResult>) -> Duration {
    timeout(AMPLE, tests.into_iter().map(known_seconds).fold(0.0, f64::max))
}

#[cfg(test)]
mod tests {
    use redgreen_core::TestId;

    use super::*;

    #[test]
    fn the_slowest_test_that_has_ended_sets_the_limit() {
        let test =
            |kind, seconds| TestResult { seconds, ..TestResult::failed(TestId::new("t"), TestError::new(kind, "")) };
        for (tests, millis) in [
            (vec![], 1000),
            (vec![test("AssertionError", 0.5), test("KeyError", 2.0)], 11_000),
            (vec![test("AssertionError", 0.5), test(TestError::TIMEOUT, 30.0)], 3500),
        ] {
            assert_eq!(ample(&tests), Duration::from_millis(millis));
        }
    }
}
