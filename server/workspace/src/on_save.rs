//! Decides what a save runs. A round is the background work for one state of the files:
//!
//! ```text
//! quick run ─► urgent tests ─► due tests ─► prewarm ─► all tests, in slices ─► prewarm
//! (warm)       (cold, as are the others; a search follows each run in which a test fails)
//! ```
//!
//! Invariant: nothing here runs anything. Each step is chosen when the last has ended, so a newer edit or a request
//! needs only to replace the running one.

use std::collections::BTreeSet;

use redgreen_core::TestId;
use redgreen_engine::RunMode;
use redgreen_engine::track::{Overview, Step};

use crate::schedule::Trigger;

/// The state of a round, from its first cold run on.
#[derive(Default)]
pub struct Round {
    /// The user has only typed, so what comes of it is no reason to speak.
    pub is_quiet: bool,
    /// The latest that was started.
    pub step: Step,
    /// The failing tests that have had their search.
    pub searched: BTreeSet<TestId>,
}

/// Counts the times that anything may have changed unseen: at the start, after an install, and when no test could run.
pub struct UnseenChanges {
    count: u64,
    /// How many of them a run has taken into account.
    covered: u64,
}

impl Default for UnseenChanges {
    fn default() -> UnseenChanges {
        UnseenChanges { count: 1, covered: 0 }
    }
}

impl UnseenChanges {
    pub fn add(&mut self) {
        self.count += 1;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn cover(&mut self, count: u64) {
        self.covered = count;
    }

    pub fn are_pending(&self) -> bool {
        self.covered < self.count
    }
}

/// How a quick run has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuickRun {
    NoWorker,
    NothingNew,
    VerdictChanged,
}

/// Whether a cold run follows a quick one at once. `interrupted` is the step of the round that this one replaces.
pub fn needs_cold_run(trigger: Trigger, interrupted: Option<Step>, quick_run: QuickRun) -> bool {
    // Typing takes over the cold run that a save is still owed.
    let is_owed = matches!(interrupted, Some(Step::Urgent | Step::Due));
    // If no worker was waiting, the next one would take the edit for how things have always been.
    trigger > Trigger::Edit || is_owed || quick_run != QuickRun::NothingNew
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    StartRound,
    Run(Step),
    /// The next save must not go without a worker for as long as the whole suite takes.
    PrewarmThenRunAll,
    EndRound,
}

/// What follows a job. That may be one that was asked for, which interrupts a round and does not end it. `step` is the
/// latest of the round, if one is under way.
pub fn after_job(step: Option<Step>, mode: RunMode, overview: &Overview) -> Next {
    if overview.is_confirmed {
        return Next::EndRound;
    }
    match step {
        None if Trigger::Edit.runs_tests_in(mode) => Next::StartRound,
        None => Next::EndRound,
        Some(Step::Urgent) if overview.has_due => Next::Run(Step::Due),
        Some(Step::Urgent | Step::Due) => Next::PrewarmThenRunAll,
        Some(Step::All { slice }) => Next::Run(Step::All { slice: slice + 1 }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_typing_that_changes_no_verdict_goes_without_a_cold_run() {
        for (trigger, interrupted, quick_run, want) in [
            (Trigger::Edit, None, QuickRun::NothingNew, false),
            (Trigger::Edit, Some(Step::All { slice: 1 }), QuickRun::NothingNew, false),
            (Trigger::Edit, Some(Step::Urgent), QuickRun::NothingNew, true),
            (Trigger::Edit, Some(Step::Due), QuickRun::NothingNew, true),
            (Trigger::Edit, None, QuickRun::VerdictChanged, true),
            (Trigger::Edit, None, QuickRun::NoWorker, true),
            (Trigger::Open, None, QuickRun::NothingNew, true),
            (Trigger::Save, None, QuickRun::NothingNew, true),
        ] {
            assert_eq!(
                needs_cold_run(trigger, interrupted, quick_run),
                want,
                "{trigger:?} {interrupted:?} {quick_run:?}"
            );
        }
    }

    #[test]
    fn a_round_goes_on_until_every_test_has_run() {
        let confirmed = Overview { is_confirmed: true, ..Overview::default() };
        let some_due = Overview { has_due: true, ..Overview::default() };
        let none_due = Overview::default();
        for (step, mode, overview, want) in [
            (Some(Step::Urgent), RunMode::Auto, &confirmed, Next::EndRound),
            (Some(Step::Urgent), RunMode::Auto, &some_due, Next::Run(Step::Due)),
            (Some(Step::Urgent), RunMode::Auto, &none_due, Next::PrewarmThenRunAll),
            (Some(Step::Due), RunMode::Save, &some_due, Next::PrewarmThenRunAll),
            (Some(Step::All { slice: 0 }), RunMode::Save, &none_due, Next::Run(Step::All { slice: 1 })),
            (Some(Step::All { slice: 1 }), RunMode::Save, &confirmed, Next::EndRound),
            (None, RunMode::Auto, &some_due, Next::StartRound),
            (None, RunMode::Auto, &confirmed, Next::EndRound),
            (None, RunMode::Save, &some_due, Next::EndRound),
        ] {
            assert_eq!(after_job(step, mode, overview), want, "{step:?} {mode:?}");
        }
    }
}
