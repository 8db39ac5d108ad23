//! Tries a change on some tests, as quickly as can be trusted.

mod runner;

use std::time::Duration;

use redgreen_core::{TestError, TestResult};
use redgreen_runners::{TrialOutcome, TrialReply};

pub(crate) use self::runner::{Attempt, TrialMode, TrialRunner};

pub(crate) const LONG: Duration = Duration::from_secs(1);

/// Ample time for a test, from what it took in the first run.
pub(crate) fn patience(test: &TestResult) -> Duration {
    let took = if test.kind() == TestError::TIMEOUT { 0.0 } else { test.seconds };
    LONG + Duration::from_secs_f64(took * 5.0)
}

pub(crate) fn fails_like(reply: &TrialReply, cold: &TestResult) -> bool {
    reply.outcome == TrialOutcome::Failed && reply.kind.as_deref().unwrap_or_default() == cold.kind()
}
