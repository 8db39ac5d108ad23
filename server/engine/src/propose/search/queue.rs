//! A candidate that waits for its trial.

use std::cmp::Ordering;
use std::sync::Arc;

use redgreen_repair::Candidate;

use crate::trial::TrialMode;

/// What is left of a candidate's priority when trying it costs a reload, or a long wait.
pub(super) const SLOW_FACTOR: f64 = 0.1;

#[derive(Clone)]
pub(super) struct Queued {
    pub candidate: Arc<Candidate>,
    /// The candidate's likelihood, less what its cost takes off.
    pub priority: f64,
    /// The fastest way to try it.
    pub mode: TrialMode,
    /// It has timed out once, and now gets the time that a correct but slower run would need.
    pub has_timed_out: bool,
    /// A test has run against it before, so it is not counted again.
    pub was_tried: bool,
    /// It has missed, but has changed the failure, so it may be the first of two edits.
    pub may_start_pair: bool,
    /// If it is a pair, how many of its edits are those of the first half.
    pub first_half: Option<usize>,
}

impl Queued {
    pub fn new(candidate: Candidate, mode: TrialMode, factor: f64) -> Queued {
        Queued {
            priority: candidate.likelihood * factor,
            candidate: Arc::new(candidate),
            mode,
            has_timed_out: false,
            was_tried: false,
            may_start_pair: false,
            first_half: None,
        }
    }
}

impl Ord for Queued {
    fn cmp(&self, other: &Queued) -> Ordering {
        // Ties are broken by the text, so that every run takes the same order.
        self.priority.total_cmp(&other.priority).then_with(|| other.candidate.title.cmp(&self.candidate.title))
    }
}

impl PartialOrd for Queued {
    fn partial_cmp(&self, other: &Queued) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Queued {
    fn eq(&self, other: &Queued) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Queued {}
