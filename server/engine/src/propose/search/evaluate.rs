//! Decides whether a candidate that turns a group's first test green is a survivor, and which other failures it mends.
//!
//! Whether a survivor is offered is left to the challenge.

use std::collections::{BTreeSet, HashSet};

use redgreen_core::{Edit, TestId, TestResult};
use redgreen_runners::TrialOutcome;

use super::group::Survivor;
use super::queue::Queued;
use super::searcher::Searcher;
use crate::error::EngineError;
use crate::locate::{Site, Support};
use crate::trial::{TrialMode, limits, within_time};

/// Once this many failures have stayed red with a candidate, the rest are taken to stay red too.
const MAX_STILL_RED: usize = 5;

impl<'a> Searcher<'a, '_> {
    pub fn evaluate(&mut self, group: usize, index: usize, site: &Site, queued: Queued) -> Result<(), EngineError> {
        if self.has_needless_half(group, site, &queued)? {
            return Ok(());
        }
        let candidate = queued.candidate.clone();
        if candidate.swallows_error() {
            // An error can be swallowed in every frame that it passes, so that says nothing of where it is made.
            self.group(group).withheld += 1;
            return Ok(());
        }
        let fastest = if site.at_load { queued.mode.max(TrialMode::RELOAD) } else { queued.mode };
        let mode = fastest.max(TrialMode::FRESH);
        let guards = self.try_guards(group, site, &candidate.edits, mode)?;
        let what = format!("the change \u{201c}{}\u{201d}", candidate.title);
        self.note_pass(group, index, &what, &guards, Support::Experiment);
        if !guards.holds() {
            return Ok(());
        }
        if candidate.silences {
            self.group(group).withheld += 1;
            return Ok(());
        }

        let mut own = self.failures(group);
        let first = own.remove(0);
        own.retain(|test| site.reaches(test) || !site.ran);
        let (cases, others): (Vec<_>, Vec<_>) = own.into_iter().partition(|test| test.id.family() == first.id.family());
        // A change that fits some cases of one test and not others has been fitted to them, or is half of the fix.
        if let Some(red) = self.first_red(site, &candidate.edits, &cases, mode)? {
            self.group(group).withheld += 1;
            return self.enqueue_pairs(group, index, &queued, cases[red]);
        }
        let mut mended = self.green_among(site, &candidate.edits, &others, mode)?;
        let whole = mended.len() == others.len();
        // Two edits that still leave failures have been fitted to one test.
        if !whole && candidate.is_pair {
            self.group(group).withheld += 1;
            return Ok(());
        }
        mended.extend(cases.iter().chain([&first]).map(|test| test.id.clone()));
        let of_other_groups = self.failures_elsewhere(group, site);
        mended.extend(self.green_among(site, &candidate.edits, within_time(&of_other_groups), mode)?);

        self.note_pass(group, index, &what, &guards, Support::Survivor);
        let mut search = self.group(group);
        let misses_before = search.trials;
        search.add_survivor(Survivor { site: index, candidate, mode: fastest, whole, mended, misses_before });
        Ok(())
    }

    /// The failures of the other groups that a change at this site could alter.
    fn failures_elsewhere(&self, group: usize, site: &Site) -> Vec<&'a TestResult> {
        let state = self.shared.state.lock();
        let own: HashSet<&TestId> = state.groups[group].group.failures.iter().collect();
        let all = state.groups.iter().filter(|search| !search.is_over).flat_map(|search| search.failures());
        let others = all.filter(|id| !own.contains(id)).map(|id| &self.shared.run.results[id]);
        others.filter(|test| site.reaches(test)).collect()
    }

    fn green_among(
        &mut self,
        site: &Site,
        edits: &[Edit],
        mut tests: &[&TestResult],
        mode: TrialMode,
    ) -> Result<BTreeSet<TestId>, EngineError> {
        let mut green = BTreeSet::new();
        for _ in 0..MAX_STILL_RED {
            let red = self.first_red(site, edits, tests, mode)?;
            green.extend(tests[..red.unwrap_or(tests.len())].iter().map(|test| test.id.clone()));
            let Some(red) = red else { break };
            tests = &tests[red + 1..];
        }
        Ok(green)
    }

    /// The place of the first of `tests` that does not pass with the edits.
    fn first_red(
        &mut self,
        site: &Site,
        edits: &[Edit],
        tests: &[&TestResult],
        mode: TrialMode,
    ) -> Result<Option<usize>, EngineError> {
        if tests.is_empty() {
            return Ok(None);
        }
        let ids: Vec<TestId> = tests.iter().map(|test| test.id.clone()).collect();
        let reply = self.try_edits(site, edits, &ids, mode, limits::ample(tests.iter().copied()))?;
        if reply.outcome == TrialOutcome::Passed {
            return Ok(None);
        }
        Ok(Some(ids.iter().position(|id| reply.test.as_ref() == Some(id)).unwrap_or(0)))
    }
}
