//! The first look at a site: its values, experiments on it, and its candidates.

use std::collections::HashSet;

use redgreen_core::{EvidenceKind, TestError, TestId, TestResult, Visit};
use redgreen_repair::{ExpectedError, Facts};
use redgreen_runners::{TrialOutcome, Watch};
use redgreen_syntax::Source;

use super::group::{Calibration, Opened};
use super::queue::{Queued, SLOW_FACTOR};
use super::searcher::Searcher;
use crate::error::EngineError;
use crate::locate::{Support, values_sentence};
use crate::trial::{TrialMode, limits};

/// Experiments that need a reload are made on this many of the best suspects.
const SLOW_EXPERIMENTS: usize = 4;
/// The operators see the errors of this many failures.
const ERRORS: usize = 5;

/// What is known of a site's values. The last two are known only after a closer look.
#[derive(Default)]
pub(super) struct Values<'v> {
    pub failing: &'v [Visit],
    pub passing: &'v [Visit],
    /// The number that the statement should have given.
    pub wanted: Option<f64>,
}

impl Searcher<'_, '_> {
    pub fn open(&mut self, group: usize, index: usize) -> Result<(), EngineError> {
        let Some((first, calibration)) = self.calibration(group) else { return Ok(()) };
        let site = self.site(group, index);
        let mut mode = calibration.mode;
        if !site.ran || site.function.is_none() || !self.is_swappable(group, &site, first, &calibration)? {
            mode = mode.max(TrialMode::RELOAD);
        }

        let mut visits = Vec::new();
        if site.ran && calibration.mode != TrialMode::Cold {
            visits = self.failing_values(group, index, first, &calibration)?;
            if let Some(text) = values_sentence(&site, &visits) {
                self.group(group).group.sites[index].note(EvidenceKind::Values, text);
            }
        }

        if site.ran && (mode < TrialMode::RELOAD || index < SLOW_EXPERIMENTS) {
            let tests = std::slice::from_ref(&first.id);
            for experiment in redgreen_repair::experiments(&site.source, site.line()) {
                let reply = self.try_edits(&site, &experiment.edits, tests, mode, calibration.timeout)?;
                if reply.outcome != TrialOutcome::Passed {
                    continue;
                }
                let guards = self.try_guards(group, &site, &experiment.edits, mode)?;
                self.note_pass(group, index, &experiment.text, &guards, Support::Experiment);
                if guards.holds() {
                    self.group(group).passing_experiments.entry(index).or_default().push(experiment.edits);
                }
            }
        }

        self.group(group).opened.insert(index, Opened { visits: visits.clone(), mode });
        let pruned = self.enqueue_candidates(group, index, mode, Values { failing: &visits, ..Values::default() });
        self.shared.state.lock().stats.pruned += pruned;
        Ok(())
    }

    /// A site's values in the group's first test. One run records those of the sites that come next too.
    fn failing_values(
        &mut self,
        group: usize,
        index: usize,
        first: &TestResult,
        calibration: &Calibration,
    ) -> Result<Vec<Visit>, EngineError> {
        if let Some(visits) = self.group(group).recorded.remove(&index) {
            return Ok(visits);
        }
        let others = self.group(group).next_to_record(index);
        let mut watch = Vec::new();
        for &each in [index].iter().chain(&others) {
            let site = self.site(group, each);
            watch.push(watch_at(&site.source, site.line()));
        }
        let timeout = if first.kind() == TestError::TIMEOUT { calibration.timeout } else { limits::ample([first]) };
        let visits = self.run_unpatched(first, calibration.mode, timeout, &watch)?.visits;
        let visits_at = |watch: &Watch| visits.iter().filter(|visit| visit.line == watch.line).cloned().collect();
        self.group(group).recorded.extend(others.into_iter().zip(watch[1..].iter().map(visits_at)));
        Ok(visits_at(&watch[0]))
    }

    /// Queues those candidates for a site that are new. Returns how many others there were, or were ruled out.
    pub fn enqueue_candidates(&mut self, group: usize, index: usize, mode: TrialMode, values: Values) -> u64 {
        let Some((first, calibration)) = self.calibration(group) else { return 0 };
        let site = self.site(group, index);
        let errors: Vec<TestError> =
            self.failures(group).iter().filter_map(|test| test.error.clone()).take(ERRORS).collect();
        let expected_error = first.error.as_ref().and_then(|error| self.expected_error(&first.id, error));
        let facts = Facts {
            passing: values.passing,
            wanted: values.wanted,
            expected_error: expected_error.as_ref(),
            ..Facts::new(&errors, values.failing, self.shared.vocabulary)
        };
        let proposals = redgreen_repair::propose(&site.source, site.line(), &facts);
        let factor = if mode > calibration.mode && mode >= TrialMode::RELOAD { SLOW_FACTOR } else { 1.0 };
        let mut pruned = proposals.pruned;
        let mut search = self.group(group);
        for candidate in proposals.candidates {
            if !search.enqueue(index, Queued::new(candidate, mode, factor)) {
                pruned += 1;
            }
        }
        pruned
    }

    /// The error that a test waits for where it fails.
    pub fn expected_error(&self, test: &TestId, error: &TestError) -> Option<ExpectedError> {
        let source = self.runner.tree.source(&test.file())?;
        error.lines_in(source.path()).into_iter().find_map(|line| redgreen_repair::expected_error(&source, line))
    }
}

/// Asks for what a statement reads, and for the variables in scope.
pub(super) fn watch_at(source: &Source, line: u32) -> Watch {
    let mut names = [source.watch_names(line), source.object_names(line), source.scope_names(line)].concat();
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    Watch { file: source.path().clone(), line, names }
}
