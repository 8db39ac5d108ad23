//! One thread of a search: it takes pieces of work, and tries candidates.
//!
//! Throughout, `group` is the number of a group, and `index` that of one of its sites.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, MutexGuard};
use redgreen_core::{Cancel, Edit, TestError, TestId, TestResult};
use redgreen_runners::{TrialOutcome, TrialReply, Watch};

use super::group::{Calibration, GroupSearch, Trust, Work};
use super::queue::{Queued, SLOW_FACTOR};
use super::shared::Shared;
use crate::error::EngineError;
use crate::locate::{Site, Support};
use crate::propose::coordinator::Round;
use crate::trial::{Attempt, GuardResult, TrialMode, TrialRunner, limits, try_guards};

/// The unpatched code is run again after this many misses.
const CONFIRM_EVERY: usize = 250;
/// How much longer a candidate's second chance is than its first.
const SECOND_CHANCE: u32 = 4;

pub(super) struct Searcher<'a, 'b> {
    pub shared: &'b Shared<'a>,
    pub runner: &'b mut TrialRunner<'a>,
    pub cancel: &'b Cancel,
    /// The misses of each group since the unpatched code last failed as it should, with their sites.
    pub unconfirmed_misses: Vec<Vec<(usize, Queued)>>,
}

impl<'a, 'b> Searcher<'a, 'b> {
    pub fn new(shared: &'b Shared<'a>, runner: &'b mut TrialRunner<'a>, cancel: &'b Cancel) -> Self {
        let unconfirmed_misses = vec![Vec::new(); shared.state.lock().groups.len()];
        Searcher { shared, runner, cancel, unconfirmed_misses }
    }

    /// Works until nothing is left for any thread.
    pub fn run(&mut self, thread: usize, round: Option<&Round>) -> Result<(), EngineError> {
        let shared = self.shared;
        loop {
            self.cancel.check()?;
            let has_core = round.is_none_or(|round| thread < round.cores());
            if has_core {
                self.runner.warm_up(self.cancel)?;
            }
            let mut state = shared.state.lock();
            let taken = if has_core { state.take(thread) } else { None };
            let to_confirm = self.unconfirmed_misses.iter().position(|misses| !misses.is_empty());
            let (group, work) = match (taken, to_confirm) {
                (Some((group, work)), _) => (group, Some(work)),
                (None, Some(group)) => (group, None),
                (None, None) if has_core && state.busy == 0 => return Ok(()),
                (None, None) => {
                    shared.wait(&mut state);
                    continue;
                }
            };
            state.busy += 1;
            let started = Instant::now();
            let done = MutexGuard::unlocked(&mut state, || match work.clone() {
                Some(work) => self.perform(group, work),
                None => self.confirm_misses(group),
            });
            state.busy -= 1;
            state.groups[group].spent += started.elapsed();
            if !matches!(work, Some(Work::Try(..))) {
                shared.changed.notify_all();
            }
            if let (Err(_), Some(work)) = (&done, work) {
                state.groups[group].give_back(work);
            }
            done?;
        }
    }

    fn perform(&mut self, group: usize, work: Work) -> Result<(), EngineError> {
        match work {
            Work::Calibrate => self.calibrate(group, TrialMode::SWAP),
            Work::Open(index) => self.open(group, index),
            Work::LookCloser(index) => self.look_closer(group, index),
            Work::Try(index, queued) if queued.may_start_pair => self.look_again(group, index, queued),
            Work::Try(index, queued) => self.try_candidate(group, index, queued),
        }
    }

    fn try_candidate(&mut self, group: usize, index: usize, mut queued: Queued) -> Result<(), EngineError> {
        let Some((first, calibration)) = self.calibration(group) else { return Ok(()) };
        let site = self.site(group, index);
        queued.mode = queued.mode.max(calibration.mode);
        let mut timeout = calibration.timeout;
        if queued.has_timed_out {
            timeout = limits::AMPLE.max(timeout * SECOND_CHANCE);
        }
        let started = Instant::now();
        let tests = std::slice::from_ref(&first.id);
        let reply = self.try_edits(&site, &queued.candidate.edits, tests, queued.mode, timeout)?;
        if reply.outcome == TrialOutcome::Invalid {
            self.shared.state.lock().stats.pruned += 1;
            return Ok(());
        }
        self.shared.state.lock().count_trial(group, started, queued.was_tried);
        queued.was_tried = true;
        if reply.outcome == TrialOutcome::Passed {
            return self.evaluate(group, index, &site, queued);
        }

        if reply.kind != calibration.unpatched.kind || reply.message != calibration.unpatched.message {
            self.note_changed_failure(group, index, &queued, &reply);
        }
        if reply.kind.as_deref() == Some(TestError::TIMEOUT) {
            // Where the test itself hangs, a timeout is the usual miss.
            let test_hangs = first.kind() == TestError::TIMEOUT;
            self.group(group).note_timeout(index, queued.clone(), test_hangs);
            if !queued.has_timed_out {
                return Ok(());
            }
        }
        if queued.mode >= TrialMode::RELOAD {
            return Ok(());
        }
        if site.at_load {
            // The swap has tried the calls that the test makes, but not those made at load time.
            queued.mode = TrialMode::RELOAD;
            queued.priority *= SLOW_FACTOR;
            self.group(group).requeue(index, queued);
            return Ok(());
        }
        self.unconfirmed_misses[group].push((index, queued));
        if self.unconfirmed_misses[group].len() >= CONFIRM_EVERY {
            self.confirm_misses(group)?;
        }
        Ok(())
    }

    pub fn try_edits(
        &mut self,
        site: &Site,
        edits: &[Edit],
        tests: &[TestId],
        mode: TrialMode,
        timeout: Duration,
    ) -> Result<TrialReply, EngineError> {
        let change = Some((&*site.source, edits));
        self.runner.attempt(Attempt { change, tests, mode, timeout, watch: &[] }, self.cancel)
    }

    /// Runs one test with the code as it is.
    pub fn run_unpatched(
        &mut self,
        test: &TestResult,
        mode: TrialMode,
        timeout: Duration,
        watch: &[Watch],
    ) -> Result<TrialReply, EngineError> {
        let tests = std::slice::from_ref(&test.id);
        self.runner.attempt(Attempt { change: None, tests, mode, timeout, watch }, self.cancel)
    }

    pub fn try_guards(
        &mut self,
        group: usize,
        site: &Site,
        edits: &[Edit],
        mode: TrialMode,
    ) -> Result<GuardResult, EngineError> {
        let memory = self.group(group).guards.clone();
        let is_reached = |test: &TestResult| reaches(site, edits, test);
        try_guards(self.runner, (&site.source, edits), mode, &self.shared.passing, &is_reached, &memory, self.cancel)
    }

    /// Notes at a site that `what` makes the group's first test pass, and what the guards make of it.
    pub fn note_pass(&self, group: usize, index: usize, what: &str, guards: &GuardResult, if_they_hold: Support) {
        let (support, rest) = match guards {
            GuardResult::Breaks { test } => (Support::NearMiss, format!(", but breaks `{}`", test.short())),
            GuardResult::Holds { untried: true } => (if_they_hold, String::new()),
            GuardResult::Holds { untried: false } => {
                (if_they_hold, " and breaks no other that runs this line".to_owned())
            }
        };
        self.group(group).group.sites[index].supported(support, format!("{what} makes the test pass{rest}"));
    }

    /// Holds the lock on the whole search, so no trial may run while it lives.
    pub fn group(&self, group: usize) -> MappedMutexGuard<'b, GroupSearch> {
        MutexGuard::map(self.shared.state.lock(), |state| &mut state.groups[group])
    }

    pub fn site(&self, group: usize, index: usize) -> Site {
        self.group(group).group.sites[index].clone()
    }

    pub fn failures(&self, group: usize) -> Vec<&'a TestResult> {
        self.group(group).failures().iter().map(|id| &self.shared.run.results[id]).collect()
    }

    pub fn first_failure(&self, group: usize) -> &'a TestResult {
        &self.shared.run.results[&self.group(group).group.failures[0]]
    }

    pub fn calibration(&self, group: usize) -> Option<(&'a TestResult, Arc<Calibration>)> {
        let trust = self.group(group).trust.clone();
        let Trust::Calibrated(calibration) = trust else { return None };
        Some((self.first_failure(group), calibration))
    }
}

/// Whether these edits could alter that test.
fn reaches(site: &Site, edits: &[Edit], test: &TestResult) -> bool {
    let mut lines = edits.iter().map(|edit| site.source.text().line_of(edit.range.start));
    site.reaches(test) || lines.any(|line| test.coverage.touches(site.file(), line, line))
}
