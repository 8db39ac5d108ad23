//! The pieces of work that a lane does for a hunt.
//!
//! A warm miss must be trustworthy, or a correct fix vanishes unseen. So a worker is believed only while the unpatched
//! code fails on it as it did in the cold run, and a swap only if a change that always throws is noticed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use redgreen_core::{Cancel, Edit, EvidenceKind, TestError, TestId, TestResult, Visit};
use redgreen_repair::Facts;
use redgreen_runners::{TrialOutcome, TrialReply, Watch};
use redgreen_syntax::StatementKind;

use super::Shared;
use super::hunt::{Calibration, Hunt, Pending, SLOW, Survivor, Trust, Work};
use super::lane::{Attempt, Lane, Speed};
use crate::EngineError;
use crate::locate::{Site, Support};

/// The least that a trial's test is given, and what it is given on a second chance.
const SHORT: Duration = Duration::from_millis(60);
const LONG: Duration = Duration::from_secs(1);
/// Passing tests are tried on a survivor up to this much of their time. The proof runs the rest.
const GUARD_SECONDS: f64 = 5.0;
/// Experiments that need a reload are made on this many of the best suspects.
const SLOW_EXPERIMENTS: usize = 4;
/// Where the tests accept removing a statement, they accept any edit that happens to switch it off. A candidate there
/// must be this likely in itself, or it is a deletion in disguise.
const UNPINNED_FLOOR: f64 = 0.01;
/// The unpatched code is replayed after this many misses.
const REPLAY_EVERY: usize = 250;

pub(super) struct Steps<'a, 'b> {
    pub shared: &'b Shared<'a>,
    pub lane: &'b mut Lane<'a>,
    pub cancel: &'b Cancel,
    /// The misses of each hunt since its last good replay.
    pub unconfirmed: Vec<Vec<(usize, Pending)>>,
}

/// What the tests beyond a group's first make of a change.
enum Guarded {
    Breaks(TestId),
    /// `untried` is whether some passing tests that reach it were left to the proof.
    Holds {
        untried: bool,
    },
}

impl Steps<'_, '_> {
    pub fn perform(&mut self, hunt: usize, work: Work) -> Result<(), EngineError> {
        match work {
            Work::Calibrate => self.calibrate(hunt, Speed::SWAP),
            Work::Open(index) => self.open(hunt, index),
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

    fn calibrate(&mut self, hunt: usize, fastest: Speed) -> Result<(), EngineError> {
        let first = self.first_failure(hunt);
        let hangs = first.kind() == TestError::TIMEOUT;
        let limit = if hangs { LONG / 4 } else { patience(first) };
        for speed in std::iter::successors(Some(fastest), |speed| speed.slower()) {
            let tests = std::slice::from_ref(&first.id);
            // State that a test leaves behind shows only when it runs again.
            if speed == Speed::SWAP && !fails_like(&self.attempt(None, tests, speed, limit, &[])?, first) {
                continue;
            }
            let started = Instant::now();
            let unpatched = self.attempt(None, tests, speed, limit, &[])?;
            if fails_like(&unpatched, first) {
                let timeout = if hangs { SHORT } else { SHORT.max(started.elapsed() * 5) };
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
        let speed = calibration.speed.max(if swappable { Speed::SWAP } else { Speed::RELOAD });

        let mut visits = Vec::new();
        if site.ran && calibration.speed != Speed::Cold {
            let mut names = [source.watch_names(line), source.object_names(line), source.scope_names(line)].concat();
            let mut seen = std::collections::HashSet::new();
            names.retain(|name| seen.insert(name.clone()));
            let watch = [Watch { file: site.file().clone(), line, names }];
            let timeout = if first.kind() == TestError::TIMEOUT { calibration.timeout } else { patience(first) };
            visits = self.attempt(None, tests, calibration.speed, timeout, &watch)?.visits;
            if let Some(text) = values_sentence(&site, &visits) {
                self.with(hunt, |hunt| hunt.group.sites[index].note(EvidenceKind::Values, text));
            }
        }
        let is_worth_it = site.ran && (speed < Speed::RELOAD || index < SLOW_EXPERIMENTS);
        for experiment in redgreen_repair::experiments(source, line).into_iter().filter(|_| is_worth_it) {
            let reply = self.attempt(Some((&site, &experiment.edits)), tests, speed, calibration.timeout, &[])?;
            if reply.outcome == TrialOutcome::Passed {
                let guarded = self.guard(hunt, &site, &experiment.edits, speed)?;
                self.note(hunt, index, &experiment.text, &guarded, Support::Experiment);
                if matches!(guarded, Guarded::Holds { .. }) {
                    self.with(hunt, |hunt| hunt.unpinned.insert(index));
                }
            }
        }

        let errors: Vec<TestError> = self.failures(hunt).iter().filter_map(|test| test.error.clone()).take(5).collect();
        let proposals = redgreen_repair::propose(
            source,
            line,
            &Facts { errors: &errors, visits: &visits, vocabulary: self.shared.vocabulary },
        );
        let cost = if speed > calibration.speed && speed >= Speed::RELOAD { SLOW } else { 1.0 };
        let pending = proposals.candidates.into_iter().map(|candidate| Pending {
            priority: candidate.likelihood * cost,
            candidate: Arc::new(candidate),
            speed,
            patient: false,
            tried: false,
        });
        let repeated =
            self.with(hunt, |hunt| pending.map(|pending| hunt.offer(index, pending)).filter(|is_new| !is_new).count());
        self.shared.count_pruned(proposals.pruned + repeated as u64);
        Ok(())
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
        let canary = redgreen_repair::canary(&site.source, site.line()).filter(|_| calibration.speed < Speed::RELOAD);
        let Some(canary) = canary else { return Ok(true) };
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
        let pending = Pending { tried: true, ..pending };
        if reply.outcome == TrialOutcome::Passed {
            return self.weigh(hunt, index, &site, pending, speed);
        }
        let later = Pending { priority: pending.priority * SLOW, ..pending.clone() };
        if reply.kind.as_deref() == Some(TestError::TIMEOUT) && !pending.patient {
            self.with(hunt, |hunt| {
                hunt.requeue(index, Pending { patient: true, priority: later.priority * SLOW, ..later })
            });
        } else if site.at_load && speed < Speed::RELOAD {
            // The swap has tried the calls that the test makes, but not those made at load time.
            self.with(hunt, |hunt| hunt.requeue(index, Pending { speed: Speed::RELOAD, ..later }));
        } else if speed < Speed::RELOAD {
            self.unconfirmed[hunt].push((index, pending));
            if self.unconfirmed[hunt].len() >= REPLAY_EVERY {
                self.confirm_misses(hunt)?;
            }
        }
        Ok(())
    }

    /// Decides what becomes of a candidate that turns the first test green.
    fn weigh(
        &mut self,
        hunt: usize,
        index: usize,
        site: &Site,
        pending: Pending,
        speed: Speed,
    ) -> Result<(), EngineError> {
        let candidate = pending.candidate;
        let speed = if site.at_load { speed.max(Speed::RELOAD) } else { speed };
        let guarded = self.guard(hunt, site, &candidate.edits, speed)?;
        let what = format!("the change \u{201c}{}\u{201d}", candidate.title);
        if matches!(guarded, Guarded::Breaks(_)) {
            self.note(hunt, index, &what, &guarded, Support::NearMiss);
            return Ok(());
        }
        let failures = self.failures(hunt);
        let is_doubtful = candidate.likelihood < UNPINNED_FLOOR || self.leads_to_a_raise(site, failures[0]);
        // A guard in front of a `raise` that no passing test reaches is as good as deleting it.
        let is_unexpected =
            site.kind == StatementKind::Raise && !self.shared.passing.iter().any(|test| site.reaches(test));
        let dodges = is_unexpected
            && candidate
                .edits
                .iter()
                .all(|edit| edit.text.contains(site.source.text().line(site.line()).trim()) || edit.range.is_empty());
        let is_guess = dodges || (is_doubtful && self.with(hunt, |hunt| hunt.unpinned.contains(&index)));
        let (cases, others): (Vec<&TestResult>, Vec<_>) = failures[1..]
            .iter()
            .filter(|test| site.reaches(test) || !site.ran)
            .partition(|test| test.id.family() == failures[0].id.family());
        let mut all_pass = |tests: &[&TestResult]| -> Result<bool, EngineError> {
            let (ids, timeout) = (
                tests.iter().map(|test| test.id.clone()).collect::<Vec<_>>(),
                tests.iter().map(|test| patience(test)).max(),
            );
            let Some(timeout) = timeout else { return Ok(true) };
            Ok(self.attempt(Some((site, &candidate.edits)), &ids, speed.max(Speed::FRESH), timeout, &[])?.outcome
                == TrialOutcome::Passed)
        };
        // A change that fits some cases of one test and not others has been fitted to them.
        let offered = !candidate.silences && !is_guess && all_pass(&cases)?;
        let whole = offered && all_pass(&others)?;
        self.note(hunt, index, &what, &guarded, if offered { Support::Survivor } else { Support::Experiment });
        self.with(hunt, |hunt| match offered {
            true => hunt.survivors.push(Survivor { site: index, candidate, whole }),
            false => hunt.withheld += 1,
        });
        Ok(())
    }

    /// Whether the test fails by an error that the project raises on purpose, at this site or below it. If the tests
    /// accept skipping such a site, a change there cannot be told from swallowing the error.
    fn leads_to_a_raise(&self, site: &Site, test: &TestResult) -> bool {
        let frames = test.frames();
        let origin = frames.last().and_then(|frame| self.lane.tree.source(&frame.file)?.statement_at(frame.line));
        origin.is_some_and(|statement| statement.kind == StatementKind::Raise)
            && frames.iter().any(|frame| frame.file == *site.file() && site.lines.contains(&frame.line))
    }

    /// Tries the passing tests that a change could alter: those that have rejected others first, then the quickest.
    fn guard(&mut self, hunt: usize, site: &Site, edits: &[Edit], speed: Speed) -> Result<Guarded, EngineError> {
        let lines: Vec<u32> = edits.iter().map(|edit| site.source.text().line_of(edit.range.start)).collect();
        let reaches = |test: &TestResult| {
            site.reaches(test) || lines.iter().any(|&line| test.coverage.touches(site.file(), line, line))
        };
        let speed = speed.max(Speed::FRESH);
        loop {
            let mut guards: Vec<&TestResult> = self.with(hunt, |hunt| {
                let usable =
                    self.shared.passing.iter().copied().filter(|test| hunt.reliable.get(&test.id) != Some(&false));
                let mut guards: Vec<_> =
                    usable.filter(|test| reaches(test) || hunt.killers.contains(&test.id)).collect();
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

    fn note(&self, hunt: usize, index: usize, what: &str, guarded: &Guarded, if_it_holds: Support) {
        let (support, rest) = match guarded {
            Guarded::Breaks(test) => (Support::NearMiss, format!(", but breaks `{}`", test.short())),
            Guarded::Holds { untried: true } => (if_it_holds, String::new()),
            Guarded::Holds { untried: false } => (if_it_holds, " and breaks no other that runs this line".to_owned()),
        };
        self.with(hunt, |hunt| hunt.group.sites[index].supported(support, format!("{what} makes the test pass{rest}")));
    }

    fn attempt(
        &mut self,
        change: Option<(&Site, &[Edit])>,
        tests: &[TestId],
        speed: Speed,
        timeout: Duration,
        watch: &[Watch],
    ) -> Result<TrialReply, EngineError> {
        let change = change.map(|(site, edits)| (&*site.source, edits));
        self.lane.attempt(Attempt { change, tests, speed, timeout, watch }, self.cancel)
    }

    fn with<T>(&self, hunt: usize, change: impl FnOnce(&mut Hunt) -> T) -> T {
        change(&mut self.shared.lock().hunts[hunt])
    }
}

impl<'a> Steps<'a, '_> {
    fn failures(&self, hunt: usize) -> Vec<&'a TestResult> {
        self.with(hunt, |hunt| hunt.failures().iter().map(|id| &self.shared.run.results[id]).collect())
    }

    fn first_failure(&self, hunt: usize) -> &'a TestResult {
        self.with(hunt, |hunt| &self.shared.run.results[&hunt.group.failures[0]])
    }

    fn calibration(&self, hunt: usize) -> Option<(&'a TestResult, Arc<Calibration>)> {
        let Trust::Calibrated(calibration) = self.with(hunt, |hunt| hunt.trust.clone()) else { return None };
        Some((self.first_failure(hunt), calibration))
    }
}

/// Ample time for a test, from what it took in the first run.
pub(crate) fn patience(test: &TestResult) -> Duration {
    let took = if test.kind() == TestError::TIMEOUT { 0.0 } else { test.seconds };
    LONG + Duration::from_secs_f64(took * 5.0)
}

pub(crate) fn fails_like(reply: &TrialReply, cold: &TestResult) -> bool {
    reply.outcome == TrialOutcome::Failed && reply.kind.as_deref().unwrap_or_default() == cold.kind()
}

/// The values that the statement reads, at its last visit, which is the nearest to the failure.
pub(crate) fn values_sentence(site: &Site, visits: &[Visit]) -> Option<String> {
    let (read, last) = (site.source.watch_names(site.line()), visits.last()?);
    // `self` says nothing once `self.items` is shown, and a function or a class says nothing at all.
    let is_leaf = |name: &&String| {
        !read.iter().any(|other| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')))
    };
    let values = read.iter().filter(is_leaf).filter_map(|name| last.values.iter().find(|value| value.name == *name));
    let is_code = |text: &str| {
        ["<function", "<class", "<module", "<bound", "<built-in", "[Function", "[class", "Object ["]
            .iter()
            .any(|start| text.starts_with(start))
    };
    let shown: Vec<String> = values
        .filter(|value| !is_code(&value.text))
        .take(6)
        .map(|value| format!("{} = {}", value.name, brief(&value.text, 60)))
        .collect();
    (!shown.is_empty()).then(|| shown.join(", "))
}
