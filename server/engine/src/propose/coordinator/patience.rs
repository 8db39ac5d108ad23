//! How long a fix is looked for while nothing promises one.
//!
//! Candidates are tried likeliest first, so right patches come early, and the rest of a budget is mostly delay.

use std::time::Duration;

use crate::settings::Settings;

/// A job without a fix should end within this time, or within four plain runs where those take longer.
const ANSWER_SECONDS: f64 = 10.0;
/// For the job's start and its end.
const OVERHEAD_SECONDS: f64 = 1.5;
/// What a job takes besides the search, and what the search gets of a slow suite, in first runs.
const OTHER_RUNS: f64 = 1.3;
const SEARCH_RUNS: f64 = 2.0;
/// The first run may take several plain runs, as it records coverage, and a slow suite makes no trial slower.
const MAX_SEARCH_SECONDS: f64 = 12.0;

/// `None` if the user has set a budget, which is then used up.
pub(super) fn patience(settings: &Settings, first_run_seconds: f64) -> Option<Duration> {
    if settings.has_own_budget {
        return None;
    }
    let left = ANSWER_SECONDS - OVERHEAD_SECONDS - OTHER_RUNS * first_run_seconds;
    Some(Duration::from_secs_f64(left.max(SEARCH_RUNS * first_run_seconds).min(MAX_SEARCH_SECONDS)))
}
