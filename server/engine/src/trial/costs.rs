//! Where the time of one core's trials goes, for the log.

use std::collections::BTreeMap;
use std::time::Duration;

use redgreen_core::TestError;
use redgreen_runners::TrialReply;

use super::runner::{Attempt, TrialMode};

/// It is logged when it is dropped.
#[derive(Default)]
pub(super) struct Costs(BTreeMap<(TrialMode, &'static str), (u32, Duration)>);

impl Costs {
    pub fn note(&mut self, attempt: &Attempt, reply: &TrialReply, took: Duration) {
        let kind = if !attempt.watch.is_empty() {
            "values"
        } else if attempt.tests.len() > 1 {
            "other tests"
        } else if reply.kind.as_deref() == Some(TestError::TIMEOUT) {
            "timeout"
        } else {
            "one test"
        };
        let (count, time) = self.0.entry((attempt.mode, kind)).or_default();
        *count += 1;
        *time += took;
    }
}

impl Drop for Costs {
    fn drop(&mut self) {
        for ((mode, kind), (count, time)) in &self.0 {
            tracing::debug!(?mode, kind, count, ms = time.as_millis() as u64, "what trials have cost");
        }
    }
}
