//! Tries a change that turns a group's first test green against the passing tests that it could alter.

use redgreen_core::{Edit, TestId, TestResult};
use redgreen_runners::TrialOutcome;

use super::steps::Steps;
use crate::error::EngineError;
use crate::locate::{Site, Support};
use crate::trial::{TrialMode, patience};

/// Passing tests are tried on a survivor up to this much of their time. The proof runs the rest.
const GUARD_SECONDS: f64 = 5.0;

/// What the tests beyond a group's first make of a change.
pub(super) enum Guarded {
    Breaks(TestId),
    /// `untried` is whether some passing tests that reach it were left to the proof.
    Holds {
        untried: bool,
    },
}

impl Guarded {
    pub fn holds(&self) -> bool {
        matches!(self, Guarded::Holds { .. })
    }
}

impl Steps<'_, '_> {
    /// Tries the passing tests that a change could alter: those that have rejected others first, then the quickest.
    pub fn guard(
        &mut self,
        hunt: usize,
        site: &Site,
        edits: &[Edit],
        speed: TrialMode,
    ) -> Result<Guarded, EngineError> {
        let speed = speed.max(TrialMode::FRESH);
        loop {
            let mut guards: Vec<&TestResult> = self.with(hunt, |hunt| {
                let usable =
                    self.shared.passing.iter().copied().filter(|test| hunt.reliable.get(&test.id) != Some(&false));
                let mut guards: Vec<_> =
                    usable.filter(|test| reaches(site, edits, test) || hunt.killers.contains(&test.id)).collect();
                guards.sort_by_key(|test| {
                    hunt.killers.iter().position(|killer| *killer == test.id).unwrap_or(usize::MAX)
                });
                guards
            });
            let (all, mut seconds) = (guards.len(), 0.0);
            guards.retain(|test| {
                seconds += test.seconds;
                seconds - test.seconds < GUARD_SECONDS
            });
            let ids: Vec<TestId> = guards.iter().map(|test| test.id.clone()).collect();
            let Some(timeout) = guards.iter().map(|test| patience(test)).max() else {
                return Ok(Guarded::Holds { untried: false });
            };
            let reply = self.attempt(Some((site, edits)), &ids, speed, timeout, &[])?;
            if reply.outcome == TrialOutcome::Passed {
                return Ok(Guarded::Holds { untried: ids.len() < all });
            }
            let at = reply.test.and_then(|failed| ids.iter().position(|id| *id == failed)).unwrap_or(0);
            // A test that needs an earlier one, or is spoilt by one, fails in this order whatever the change.
            let reliable = match self.with(hunt, |hunt| hunt.reliable.get(&ids[at]).copied()) {
                Some(known) => known,
                None => self.attempt(None, &ids[..=at], speed, timeout, &[])?.outcome == TrialOutcome::Passed,
            };
            self.with(hunt, |hunt| hunt.reliable.insert(ids[at].clone(), reliable));
            if reliable {
                self.with(hunt, |hunt| hunt.add_killer(ids[at].clone()));
                return Ok(Guarded::Breaks(ids[at].clone()));
            }
        }
    }

    pub fn note(&self, hunt: usize, index: usize, what: &str, guarded: &Guarded, if_it_holds: Support) {
        let (support, rest) = match guarded {
            Guarded::Breaks(test) => (Support::NearMiss, format!(", but breaks `{}`", test.short())),
            Guarded::Holds { untried: true } => (if_it_holds, String::new()),
            Guarded::Holds { untried: false } => (if_it_holds, " and breaks no other that runs this line".to_owned()),
        };
        self.with(hunt, |hunt| hunt.group.sites[index].supported(support, format!("{what} makes the test pass{rest}")));
    }
}

/// Whether these edits could alter that test.
pub(super) fn reaches(site: &Site, edits: &[Edit], test: &TestResult) -> bool {
    let mut lines = edits.iter().map(|edit| site.source.text().line_of(edit.range.start));
    site.reaches(test) || lines.any(|line| test.coverage.touches(site.file(), line, line))
}
