//! Decides what becomes of a candidate that turns a group's first test green.
//!
//! Invariant: no fix is better than a wrong one. A change that only passes is evidence of where the fault is, and is
//! offered only if it is also likely to be what the author meant.

use std::collections::HashSet;
use std::sync::Arc;

use redgreen_core::TestResult;
use redgreen_repair::Candidate;
use redgreen_runners::TrialOutcome;
use redgreen_syntax::StatementKind;

use super::doubt::{Doubts, is_fitted};
use super::guard::reaches;
use super::hunt::{Pending, Survivor};
use super::steps::Steps;
use crate::challenge::{Bench, Comparison, trace};
use crate::error::EngineError;
use crate::locate::{Site, Support};
use crate::trial::{TrialMode, patience};

/// Where the tests accept removing a statement, they accept any edit that happens to switch it off. A candidate there
/// must be this likely in itself, or it is a deletion in disguise.
const UNPINNED_FLOOR: f64 = 0.01;

impl Steps<'_, '_> {
    pub fn weigh(
        &mut self,
        hunt: usize,
        index: usize,
        site: &Site,
        pending: Pending,
        speed: TrialMode,
    ) -> Result<(), EngineError> {
        if self.is_padded(hunt, site, &pending)? {
            return Ok(());
        }
        let candidate = pending.candidate.clone();
        // An error can be swallowed in every frame that it passes, so that says nothing of where it is made.
        if candidate.silences && candidate.operator == "exception" {
            self.with(hunt, |hunt| hunt.withheld += 1);
            return Ok(());
        }
        let speed = if site.at_load { speed.max(TrialMode::RELOAD) } else { speed };
        let guarded = self.guard(hunt, site, &candidate.edits, speed)?;
        let what = format!("the change \u{201c}{}\u{201d}", candidate.title);
        if !guarded.holds() {
            self.note(hunt, index, &what, &guarded, Support::NearMiss);
            return Ok(());
        }
        let failures = self.failures(hunt);
        let (cases, others): (Vec<&TestResult>, Vec<_>) = failures[1..]
            .iter()
            .filter(|test| site.reaches(test) || !site.ran)
            .partition(|test| test.id.family() == failures[0].id.family());
        let is_sound = !candidate.silences && !self.is_guess(hunt, index, site, &candidate);
        let mut first_red = |tests: &[&TestResult]| {
            let ids: Vec<_> = tests.iter().map(|test| test.id.clone()).collect();
            let Some(timeout) = tests.iter().map(|test| patience(test)).max() else { return Ok(None) };
            let reply =
                self.attempt(Some((site, &candidate.edits)), &ids, speed.max(TrialMode::FRESH), timeout, &[])?;
            Ok::<_, EngineError>((reply.outcome != TrialOutcome::Passed).then(|| reply.test.unwrap_or(ids[0].clone())))
        };
        // A change that fits some cases of one test and not others has been fitted to them, or is half of the fix.
        let red_case = if is_sound { first_red(&cases)? } else { None };
        if !is_sound || red_case.is_some() {
            self.note(hunt, index, &what, &guarded, Support::Experiment);
            self.with(hunt, |hunt| if candidate.silences { hunt.withheld += 1 } else { hunt.doubt(None) });
            return red_case.map_or(Ok(()), |test| self.complete(hunt, index, &pending, &test));
        }
        let whole = first_red(&others)?.is_none();
        // Two edits that still leave failures have been fitted to one test.
        if !whole && pending.parts.is_some() {
            self.with(hunt, |hunt| hunt.doubt(None));
            return Ok(());
        }
        let (comparison, drift) = self.compare(hunt, site, &candidate, speed)?;
        // The cases of one test are declared on one line, whatever their names.
        let mended = others.iter().filter(|_| whole).chain([&failures[0]]);
        let mends =
            mended.map(|test| (test.id.file(), test.line.ok_or(test.id.family()))).collect::<HashSet<_>>().len();
        let survivor = Survivor { site: index, candidate, whole, mends, comparison: Arc::new(comparison), drift };
        // Its odds count what it has shown about its line.
        self.note(hunt, index, &what, &guarded, Support::Experiment);
        if self.with(hunt, |hunt| hunt.believes(&survivor)) {
            self.note(hunt, index, &what, &guarded, Support::Survivor);
            self.with(hunt, |hunt| hunt.survivors.push(survivor));
        } else {
            self.with(hunt, |hunt| hunt.doubt(Some(survivor)));
        }
        Ok(())
    }

    /// Whether a candidate is a deletion in disguise, or a way around the failing test.
    fn is_guess(&self, hunt: usize, index: usize, site: &Site, candidate: &Candidate) -> bool {
        // A guard in front of a `raise` that no passing test reaches is as good as deleting it.
        let is_unexpected =
            site.kind == StatementKind::Raise && !self.shared.passing.iter().any(|test| site.reaches(test));
        let statement = site.source.text().line(site.line()).trim();
        let only_adds = candidate.edits.iter().all(|edit| edit.text.contains(statement) || edit.range.is_empty());
        let is_doubtful = candidate.likelihood < UNPINNED_FLOOR || self.leads_to_a_raise(site, self.failures(hunt)[0]);
        (is_fitted(candidate) && self.with(hunt, |hunt| !matches!(hunt.doubts, Doubts::None)))
            || (is_unexpected && only_adds)
            || (is_doubtful && self.with(hunt, |hunt| hunt.unpinned.contains(&index)))
    }

    /// Whether the test fails by an error that the project raises on purpose, at this site or below it. If the tests
    /// accept skipping such a site, a change there cannot be told from swallowing the error.
    fn leads_to_a_raise(&self, site: &Site, test: &TestResult) -> bool {
        let frames = test.frames();
        let origin = frames.last().and_then(|frame| self.lane.tree.source(&frame.file)?.statement_at(frame.line));
        origin.is_some_and(|statement| statement.kind == StatementKind::Raise)
            && frames.iter().any(|frame| frame.file == *site.file() && site.lines.contains(&frame.line))
    }

    /// What a candidate does on nearby inputs, and to the traces of passing tests.
    fn compare(
        &mut self,
        hunt: usize,
        site: &Site,
        candidate: &Candidate,
        speed: TrialMode,
    ) -> Result<(Comparison, Option<f64>), EngineError> {
        let patched = self.lane.tree.edit(site.file(), &candidate.edits).map(|patch| self.lane.tree.with(&patch));
        let (Some((_, calibration)), Some(patched)) = (self.calibration(hunt), patched) else {
            return Ok(Default::default());
        };
        let tests = self.failures(hunt).into_iter().chain(self.shared.passing.iter().copied());
        let tests: Vec<&TestResult> = tests.filter(|test| reaches(site, &candidate.edits, test)).collect();
        let mut bench = Bench {
            lanes: std::slice::from_mut(self.lane),
            change: Some((&site.source, &candidate.edits)),
            speeds: [calibration.speed, speed],
            cancel: self.cancel,
        };
        Ok((Comparison::of(&mut bench, &self.shared.surveys, &tests, &patched)?, trace::drift(&mut bench, &tests)?))
    }
}
