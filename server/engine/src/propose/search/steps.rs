//! The pieces of work that a lane does for a hunt.
//!
//! A warm miss must be trustworthy, or a correct fix vanishes unseen. So a worker is believed only while the unpatched
//! code fails on it as it did in the cold run, and a swap only if a change that always throws is noticed.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Edit, EvidenceKind, TestError, TestId, TestResult, Visit};
use redgreen_repair::{ExpectedError, Facts};
use redgreen_runners::{TrialOutcome, TrialReply, Watch};
use redgreen_syntax::Source;

use super::Shared;
use super::hunt::{Calibration, Hunt, Opened, Pending, SLOW, Trust, Work};
use super::replays::Replays;
use crate::error::EngineError;
use crate::locate::{Site, Support, values_sentence};
use crate::trial::{Attempt, LONG, TrialMode, TrialRunner, fails_like, patience};

/// The least that a trial's test is given, and what it is given on a second chance.
const SHORT: Duration = Duration::from_millis(60);
/// Experiments that need a reload are made on this many of the best suspects.
const SLOW_EXPERIMENTS: usize = 4;
/// The unpatched code is replayed after this many misses.
const REPLAY_EVERY: usize = 250;

pub(super) struct Steps<'a, 'b> {
    pub shared: &'b Shared<'a>,
    pub lane: &'b mut TrialRunner<'a>,
    pub cancel: &'b Cancel,
    /// The misses of each hunt since its last good replay.
    pub unconfirmed: Vec<Vec<(usize, Pending)>>,
}

impl Steps<'_, '_> {
    pub fn perform(&mut self, hunt: usize, work: Work) -> Result<(), EngineError> {
        match work {
            Work::Calibrate => self.calibrate(hunt, TrialMode::SWAP),
            Work::Open(index) => self.open(hunt, index),
            Work::Deepen(index) => self.deepen(hunt, index),
            Work::Try(index, pending) if pending.is_lead_in => self.follow(hunt, index, pending),
            Work::Try(index, pending) => self.try_candidate(hunt, index, pending),
        }
    }

    /// Replays the unpatched code. If the worker has drifted, its misses are tried again, more slowly.
    pub fn confirm_misses(&mut self, hunt: usize) -> Result<(), EngineError> {
        let misses = std::mem::take(&mut self.unconfirmed[hunt]);
        let Some((first, calibration)) = self.calibration(hunt).filter(|_| !misses.is_empty()) else { return Ok(()) };
        let timeout =
            if first.kind() == TestError::TIMEOUT { calibration.timeout } else { calibration.timeout.max(LONG) };
        let reply = self.attempt(None, std::slice::from_ref(&first.id), calibration.speed, timeout, &[])?;
        if let Some(slower) = calibration.speed.slower().filter(|_| !fails_like(&reply, first)) {
            self.lane.restart();
            self.calibrate(hunt, slower)?;
            self.with(hunt, |hunt| misses.into_iter().for_each(|(index, pending)| hunt.requeue(index, pending)));
        }
        Ok(())
    }

    fn calibrate(&mut self, hunt: usize, fastest: TrialMode) -> Result<(), EngineError> {
        let first = self.first_failure(hunt);
        let hangs = first.kind() == TestError::TIMEOUT;
        let limit = if hangs { LONG / 4 } else { patience(first) };
        let (tests, mut replays) = (std::slice::from_ref(&first.id), Replays::default());
        for speed in std::iter::successors(Some(fastest), |speed| speed.slower()) {
            // State that a test leaves behind shows only when it runs again.
            let least = if speed == TrialMode::SWAP { 2 } else { 1 };
            let replay = || self.attempt(None, tests, speed, limit, &[]);
            if let Some((unpatched, took)) = replays.steady(least, |reply| fails_like(reply, first), replay)? {
                let timeout = if hangs { SHORT } else { SHORT.max(took * 5) };
                self.with(hunt, |hunt| {
                    hunt.trust = Trust::Calibrated(Arc::new(Calibration { speed, unpatched, timeout }))
                });
                return Ok(());
            }
        }
        self.with(hunt, Hunt::set_first_aside);
        Ok(())
    }

    fn open(&mut self, hunt: usize, index: usize) -> Result<(), EngineError> {
        let Some((first, calibration)) = self.calibration(hunt) else { return Ok(()) };
        let site = self.with(hunt, |hunt| hunt.group.sites[index].clone());
        let (source, line, tests) = (&*site.source, site.line(), std::slice::from_ref(&first.id));
        let swappable = site.ran && site.function.is_some() && self.is_swappable(hunt, &site, first, &calibration)?;
        let speed = calibration.speed.max(if swappable { TrialMode::SWAP } else { TrialMode::RELOAD });

        let mut visits = Vec::new();
        if site.ran && calibration.speed != TrialMode::Cold {
            let watch = [watch_at(source, line)];
            let timeout = if first.kind() == TestError::TIMEOUT { calibration.timeout } else { patience(first) };
            visits = self.attempt(None, tests, calibration.speed, timeout, &watch)?.visits;
            if let Some(text) = values_sentence(&site, &visits) {
                self.with(hunt, |hunt| hunt.group.sites[index].note(EvidenceKind::Values, text));
            }
        }
        let is_worth_it = site.ran && (speed < TrialMode::RELOAD || index < SLOW_EXPERIMENTS);
        for experiment in redgreen_repair::experiments(source, line).into_iter().filter(|_| is_worth_it) {
            let reply = self.attempt(Some((&site, &experiment.edits)), tests, speed, calibration.timeout, &[])?;
            if reply.outcome == TrialOutcome::Passed {
                let guarded = self.guard(hunt, &site, &experiment.edits, speed)?;
                self.note(hunt, index, &experiment.text, &guarded, Support::Experiment);
                if guarded.holds() {
                    self.with(hunt, |hunt| hunt.unpinned.insert(index));
                }
            }
        }

        self.with(hunt, |hunt| hunt.opened.insert(index, Opened { visits: visits.clone(), speed }));
        self.propose(hunt, index, &visits, speed, (&[], None));
        Ok(())
    }

    /// Queues the candidates for a site that are new. The last two facts are known only after a closer look.
    pub fn propose(
        &mut self,
        hunt: usize,
        index: usize,
        visits: &[Visit],
        speed: TrialMode,
        (passing, wanted): (&[Visit], Option<f64>),
    ) {
        let Some((first, calibration)) = self.calibration(hunt) else { return };
        let site = self.with(hunt, |hunt| hunt.group.sites[index].clone());
        let errors: Vec<TestError> = self.failures(hunt).iter().filter_map(|test| test.error.clone()).take(5).collect();
        let awaited = first.error.as_ref().and_then(|error| self.awaited(&first.id, error));
        let facts = Facts {
            passing,
            wanted,
            expected_error: awaited.as_ref(),
            ..Facts::new(&errors, visits, self.shared.vocabulary)
        };
        let proposals = redgreen_repair::propose(&site.source, site.line(), &facts);
        let cost = if speed > calibration.speed && speed >= TrialMode::RELOAD { SLOW } else { 1.0 };
        let pending = proposals.candidates.into_iter().map(|candidate| Pending::new(candidate, speed, cost));
        let repeated =
            self.with(hunt, |hunt| pending.map(|pending| hunt.offer(index, pending)).filter(|is_new| !is_new).count());
        if passing.is_empty() && wanted.is_none() {
            self.shared.count_pruned(proposals.pruned + repeated as u64);
        }
    }

    /// The error that a test waits for where it fails.
    pub fn awaited(&self, test: &TestId, error: &TestError) -> Option<ExpectedError> {
        let source = self.lane.tree.source(&test.file())?;
        error.lines_in(source.path()).into_iter().find_map(|line| redgreen_repair::expected_error(&source, line))
    }

    fn is_swappable(
        &mut self,
        hunt: usize,
        site: &Site,
        first: &TestResult,
        calibration: &Calibration,
    ) -> Result<bool, EngineError> {
        let key = (site.file().clone(), site.function.as_ref().map_or(0, |function| *function.lines.start()));
        if let Some(known) = self.with(hunt, |hunt| hunt.swappable.get(&key).copied()) {
            return Ok(known);
        }
        let canary =
            site.source.function_node_at(site.line()).and_then(|(_, node)| redgreen_repair::throwing_edit(node));
        let Some(canary) = canary.filter(|_| calibration.speed < TrialMode::RELOAD) else { return Ok(true) };
        let reply = self.attempt(
            Some((site, &[canary])),
            std::slice::from_ref(&first.id),
            calibration.speed,
            calibration.timeout,
            &[],
        )?;
        let noticed = reply != calibration.unpatched;
        self.with(hunt, |hunt| hunt.swappable.insert(key, noticed));
        Ok(noticed)
    }

    fn try_candidate(&mut self, hunt: usize, index: usize, pending: Pending) -> Result<(), EngineError> {
        let Some((first, calibration)) = self.calibration(hunt) else { return Ok(()) };
        let site = self.with(hunt, |hunt| hunt.group.sites[index].clone());
        let (candidate, speed) = (pending.candidate.clone(), pending.speed.max(calibration.speed));
        let timeout = if pending.patient { LONG.max(calibration.timeout * 4) } else { calibration.timeout };
        let started = Instant::now();
        let reply =
            self.attempt(Some((&site, &candidate.edits)), std::slice::from_ref(&first.id), speed, timeout, &[])?;
        if reply.outcome == TrialOutcome::Invalid {
            self.shared.count_pruned(1);
            return Ok(());
        }
        self.shared.count_trial(started, pending.tried);
        let pending = Pending { tried: true, speed, ..pending };
        if reply.outcome == TrialOutcome::Passed {
            return self.weigh(hunt, index, &site, pending, speed);
        }
        if (&reply.kind, &reply.message) != (&calibration.unpatched.kind, &calibration.unpatched.message) {
            self.note_change(hunt, index, &pending, &reply);
        }
        let later = Pending { priority: pending.priority * SLOW, ..pending.clone() };
        if reply.kind.as_deref() == Some(TestError::TIMEOUT) {
            // Where the test itself hangs, a timeout is the usual miss.
            let is_usual = first.kind() == TestError::TIMEOUT;
            self.with(hunt, |hunt| hunt.note_timeout(index, pending.clone(), is_usual));
            if !pending.patient {
                return Ok(());
            }
        }
        if site.at_load && speed < TrialMode::RELOAD {
            // The swap has tried the calls that the test makes, but not those made at load time.
            self.with(hunt, |hunt| hunt.requeue(index, Pending { speed: TrialMode::RELOAD, ..later }));
        } else if speed < TrialMode::RELOAD {
            self.unconfirmed[hunt].push((index, pending));
            if self.unconfirmed[hunt].len() >= REPLAY_EVERY {
                self.confirm_misses(hunt)?;
            }
        }
        Ok(())
    }

    pub fn attempt(
        &mut self,
        change: Option<(&Site, &[Edit])>,
        tests: &[TestId],
        speed: TrialMode,
        timeout: Duration,
        watch: &[Watch],
    ) -> Result<TrialReply, EngineError> {
        let change = change.map(|(site, edits)| (&*site.source, edits));
        self.lane.attempt(Attempt { change, tests, speed, timeout, watch }, self.cancel)
    }

    pub fn with<T>(&self, hunt: usize, change: impl FnOnce(&mut Hunt) -> T) -> T {
        change(&mut self.shared.lock().hunts[hunt])
    }
}

impl<'a> Steps<'a, '_> {
    pub fn failures(&self, hunt: usize) -> Vec<&'a TestResult> {
        self.with(hunt, |hunt| hunt.failures().iter().map(|id| &self.shared.run.results[id]).collect())
    }

    fn first_failure(&self, hunt: usize) -> &'a TestResult {
        self.with(hunt, |hunt| &self.shared.run.results[&hunt.group.failures[0]])
    }

    pub fn calibration(&self, hunt: usize) -> Option<(&'a TestResult, Arc<Calibration>)> {
        let Trust::Calibrated(calibration) = self.with(hunt, |hunt| hunt.trust.clone()) else { return None };
        Some((self.first_failure(hunt), calibration))
    }
}

/// Asks for what a statement reads, and for the variables in scope.
pub(super) fn watch_at(source: &Source, line: u32) -> Watch {
    let mut names = [source.watch_names(line), source.object_names(line), source.scope_names(line)].concat();
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    Watch { file: source.path().clone(), line, names }
}
