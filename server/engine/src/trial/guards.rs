//! Tries a change against guards: the passing tests that it could break.

use std::collections::HashMap;

use parking_lot::Mutex;
use redgreen_core::{Cancel, TestId, TestResult};
use redgreen_runners::TrialOutcome;

use super::limits;
use super::runner::{Attempt, FileEdits, TrialMode, TrialRunner};
use crate::error::EngineError;

/// Guards are tried up to this much of their time. The proof runs the rest.
const GUARD_SECONDS: f64 = 5.0;

pub(crate) enum GuardResult {
    Breaks {
        test: TestId,
    },
    /// `untried` is whether some guards were left to the proof.
    Holds {
        untried: bool,
    },
}

impl GuardResult {
    pub fn holds(&self) -> bool {
        matches!(self, GuardResult::Holds { .. })
    }
}

/// What earlier changes to the same code have shown about its guards.
#[derive(Default)]
pub(crate) struct GuardMemory(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The tests that have rejected a change, the latest first.
    rejecting: Vec<TestId>,
    /// For each test that has failed with a change, whether it passes on a worker without one.
    reliable: HashMap<TestId, bool>,
}

impl GuardMemory {
    /// This test is tried first from now on.
    pub fn note_rejection(&self, test: &TestId) {
        let rejecting = &mut self.0.lock().rejecting;
        rejecting.retain(|known| known != test);
        rejecting.insert(0, test.clone());
    }

    /// Those that have rejected other changes come first. The rest keep their order.
    fn select<'t>(&self, passing: &[&'t TestResult], is_reached: &dyn Fn(&TestResult) -> bool) -> Vec<&'t TestResult> {
        let known = self.0.lock();
        let rank = |test: &TestResult| known.rejecting.iter().position(|id| *id == test.id);
        let mut guards = Vec::new();
        for &test in passing {
            let is_unreliable = known.reliable.get(&test.id) == Some(&false);
            if !is_unreliable && (is_reached(test) || rank(test).is_some()) {
                guards.push(test);
            }
        }
        guards.sort_by_cached_key(|test| rank(test).unwrap_or(usize::MAX));
        guards
    }
}

/// Tries those of `passing`, which come quickest first, that the change reaches.
pub(crate) fn try_guards(
    runner: &mut TrialRunner,
    change: FileEdits,
    mode: TrialMode,
    passing: &[&TestResult],
    is_reached: &dyn Fn(&TestResult) -> bool,
    memory: &GuardMemory,
    cancel: &Cancel,
) -> Result<GuardResult, EngineError> {
    let mode = mode.max(TrialMode::FRESH);
    loop {
        let all = memory.select(passing, is_reached);
        let guards = within_time(&all);
        if guards.is_empty() {
            return Ok(GuardResult::Holds { untried: false });
        }
        let ids: Vec<TestId> = guards.iter().map(|test| test.id.clone()).collect();
        let timeout = limits::ample(guards.iter().copied());
        let attempt = Attempt { change: Some(change), tests: &ids, mode, timeout, watch: &[] };
        let reply = runner.attempt(attempt, cancel)?;
        if reply.outcome == TrialOutcome::Passed {
            return Ok(GuardResult::Holds { untried: guards.len() < all.len() });
        }
        let failed = ids.iter().position(|id| reply.test.as_ref() == Some(id)).unwrap_or(0);
        let test = ids[failed].clone();
        // A test that needs an earlier one, or is spoilt by one, fails in this order whatever the change.
        let known = memory.0.lock().reliable.get(&test).copied();
        let unchanged = Attempt { change: None, tests: &ids[..=failed], ..attempt };
        let is_reliable = match known {
            Some(is_reliable) => is_reliable,
            None => runner.attempt(unchanged, cancel)?.outcome == TrialOutcome::Passed,
        };
        memory.0.lock().reliable.insert(test.clone(), is_reliable);
        if is_reliable {
            memory.note_rejection(&test);
            return Ok(GuardResult::Breaks { test });
        }
    }
}

/// The first guards, up to the one with which their time is used up.
pub(crate) fn within_time<'a, 't>(tests: &'a [&'t TestResult]) -> &'a [&'t TestResult] {
    let mut seconds = 0.0;
    for (index, test) in tests.iter().enumerate() {
        if seconds >= GUARD_SECONDS {
            return &tests[..index];
        }
        seconds += test.seconds;
    }
    tests
}
