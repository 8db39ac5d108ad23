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

use super::group::Survivor;
use super::plausibility::{Doubts, is_fitted};
use super::queue::Queued;
use super::searcher::{Searcher, reaches};
use crate::challenge::{Bench, Comparison, trace};
use crate::error::EngineError;
use crate::locate::{Site, Support};
use crate::trial::{TrialMode, limits};

/// Where the tests accept removing a statement, they accept any edit that happens to switch it off. A candidate there
/// must be this likely in itself, or it is a deletion in disguise.
const UNCHECKED_FLOOR: f64 = 0.01;

impl Searcher<'_, '_> {
    pub fn evaluate(&mut self, group: usize, index: usize, site: &Site, queued: Queued) -> Result<(), EngineError> {
        let mode = queued.mode;
        if self.has_needless_half(group, site, &queued)? {
            return Ok(());
        }
        let candidate = queued.candidate.clone();
        // An error can be swallowed in every frame that it passes, so that says nothing of where it is made.
        if candidate.silences && candidate.operator == "exception" {
            self.group(group).withheld += 1;
            return Ok(());
        }
        let mode = if site.at_load { mode.max(TrialMode::RELOAD) } else { mode };
        let guarded = self.try_guards(group, site, &candidate.edits, mode)?;
        let what = format!("the change \u{201c}{}\u{201d}", candidate.title);
        if !guarded.holds() {
            self.note_pass(group, index, &what, &guarded, Support::NearMiss);
            return Ok(());
        }
        let failures = self.failures(group);
        let (cases, others): (Vec<&TestResult>, Vec<_>) = failures[1..]
            .iter()
            .filter(|test| site.reaches(test) || !site.ran)
            .partition(|test| test.id.family() == failures[0].id.family());
        let is_sound = !candidate.silences && !self.is_guess(group, index, site, &candidate);
        let mut first_red = |tests: &[&TestResult]| {
            let ids: Vec<_> = tests.iter().map(|test| test.id.clone()).collect();
            let Some(timeout) = tests.iter().map(|test| limits::ample([*test])).max() else { return Ok(None) };
            let reply = self.try_edits(site, &candidate.edits, &ids, mode.max(TrialMode::FRESH), timeout)?;
            Ok::<_, EngineError>((reply.outcome != TrialOutcome::Passed).then(|| reply.test.unwrap_or(ids[0].clone())))
        };
        // A change that fits some cases of one test and not others has been fitted to them, or is half of the fix.
        let red_case = if is_sound { first_red(&cases)? } else { None };
        if !is_sound || red_case.is_some() {
            self.note_pass(group, index, &what, &guarded, Support::Experiment);
            if candidate.silences {
                self.group(group).withheld += 1
            } else {
                self.group(group).doubt(None)
            }
            return red_case
                .map_or(Ok(()), |test| self.enqueue_pairs(group, index, &queued, &self.shared.run.results[&test]));
        }
        let whole = first_red(&others)?.is_none();
        // Two edits that still leave failures have been fitted to one test.
        if !whole && queued.first_half.is_some() {
            self.group(group).doubt(None);
            return Ok(());
        }
        let (comparison, changed_trace_share) = self.compare(group, site, &candidate, mode)?;
        // The cases of one test are declared on one line, whatever their names.
        let mended = others.iter().filter(|_| whole).chain([&failures[0]]);
        let mends =
            mended.map(|test| (test.id.file(), test.line.ok_or(test.id.family()))).collect::<HashSet<_>>().len();
        let survivor =
            Survivor { site: index, candidate, whole, mends, comparison: Arc::new(comparison), changed_trace_share };
        // Its score counts what it has shown about its line.
        self.note_pass(group, index, &what, &guarded, Support::Experiment);
        let is_believed = self.group(group).believes(&survivor);
        if is_believed {
            self.note_pass(group, index, &what, &guarded, Support::Survivor);
            self.group(group).survivors.push(survivor);
        } else {
            self.group(group).doubt(Some(survivor));
        }
        Ok(())
    }

    /// Whether a candidate is a deletion in disguise, or a way around the failing test.
    fn is_guess(&self, group: usize, index: usize, site: &Site, candidate: &Candidate) -> bool {
        // A guard in front of a `raise` that no passing test reaches is as good as deleting it.
        let is_unexpected =
            site.kind == StatementKind::Raise && !self.shared.passing.iter().any(|test| site.reaches(test));
        let statement = site.source.text().line(site.line()).trim();
        let only_adds = candidate.edits.iter().all(|edit| edit.text.contains(statement) || edit.range.is_empty());
        let is_doubtful =
            candidate.likelihood < UNCHECKED_FLOOR || self.leads_to_a_raise(site, self.failures(group)[0]);
        (is_fitted(candidate) && !matches!(self.group(group).doubts, Doubts::None))
            || (is_unexpected && only_adds)
            || (is_doubtful && self.group(group).unchecked_by_tests.contains(&index))
    }

    /// Whether the test fails by an error that the project raises on purpose, at this site or below it. If the tests
    /// accept skipping such a site, a change there cannot be told from swallowing the error.
    fn leads_to_a_raise(&self, site: &Site, test: &TestResult) -> bool {
        let frames = test.frames();
        let origin = frames.last().and_then(|frame| self.runner.tree.source(&frame.file)?.statement_at(frame.line));
        origin.is_some_and(|statement| statement.kind == StatementKind::Raise)
            && frames.iter().any(|frame| frame.file == *site.file() && site.lines.contains(&frame.line))
    }

    /// What a candidate does on nearby inputs, and to the traces of passing tests.
    fn compare(
        &mut self,
        group: usize,
        site: &Site,
        candidate: &Candidate,
        mode: TrialMode,
    ) -> Result<(Comparison, Option<f64>), EngineError> {
        let patched = self.runner.tree.edit(site.file(), &candidate.edits).map(|patch| self.runner.tree.with(&patch));
        let (Some((_, calibration)), Some(patched)) = (self.calibration(group), patched) else {
            return Ok(Default::default());
        };
        let tests = self.failures(group).into_iter().chain(self.shared.passing.iter().copied());
        let tests: Vec<&TestResult> = tests.filter(|test| reaches(site, &candidate.edits, test)).collect();
        let mut bench = Bench {
            runners: std::slice::from_mut(self.runner),
            change: Some((&site.source, &candidate.edits)),
            modes: [calibration.mode, mode],
            cancel: self.cancel,
        };
        Ok((
            Comparison::of(&mut bench, &self.shared.inputs, &tests, &patched)?,
            trace::changed_share(&mut bench, &tests)?,
        ))
    }
}
