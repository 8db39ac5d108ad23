//! The first answer to an edit: the tests that ran the changed code, on a worker that is already warm.
//!
//! Invariant: a glance is no result. A test whose verdict it changes becomes due, so a cold run has the last word.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use redgreen_core::{Evidence, EvidenceKind, Failure, Status, Suspect, TestError, TestId, TestResult, edits_between};
use redgreen_runners::{Examined, Role, TrialOutcome};

use super::drift::Drift;
use super::impact::content;
use super::map::Test;
use super::{State, Tracker};
use crate::error::EngineError;
use crate::observe;
use crate::project::outline::Key;
use crate::request::Job;
use crate::trial::WarmWorker;

/// The cold run that follows takes whatever is left, and any test slower than this.
const TIME: Duration = Duration::from_secs(3);
const MAX_FAILURES: usize = 12;
/// How many tests go in one trial, which cannot be cancelled without losing the worker.
const CHUNK: usize = 25;
/// An edit alone makes a line no more than likely.
const SCORE: f64 = 0.5;

/// What a glance has seen so far.
#[derive(Clone, Default)]
pub struct QuickResults {
    pub passed: BTreeSet<TestId>,
    pub failures: Vec<Failure>,
    /// The edited lines that tests ran which had passed until then. Each is a group of its own.
    pub suspects: Vec<Suspect>,
    pub groups: BTreeMap<TestId, usize>,
}

impl Tracker {
    /// Calls `tell` whenever a verdict differs from the last one. Returns `None` if no worker was waiting, and else
    /// whether any did.
    pub fn quick_run(&self, job: &Job, tell: &dyn Fn(&QuickResults)) -> Option<bool> {
        let (settings, survey) = (job.settings().ok()?, super::survey(job).ok()?);
        let workers = self.workers.take(&job.root);
        let mut glance =
            Glance { live: self, job, tell, sight: QuickResults::default(), until: Instant::now() + TIME, news: false };
        let mut any = false;
        for mut warm in workers {
            let drift = Drift::of(&warm, job, &survey, &self.state(job).map);
            any |= drift.is_some();
            if drift.is_none_or(|drift| glance.on(&mut warm, &drift).is_ok()) {
                self.park(job, warm, &settings);
            }
        }
        any.then_some(glance.news)
    }
}

struct Glance<'a> {
    live: &'a Tracker,
    job: &'a Job,
    tell: &'a dyn Fn(&QuickResults),
    sight: QuickResults,
    until: Instant,
    news: bool,
}

impl Glance<'_> {
    fn on(&mut self, warm: &mut WarmWorker, drift: &Drift) -> Result<(), EngineError> {
        let (tests, edits) = {
            let state = self.live.state(self.job);
            (pick(&state, warm, drift), edited_lines(&state, warm, drift))
        };
        let mut queue = tests.as_slice();
        while let Some((first, _)) = queue.first() {
            if self.job.cancel.is_cancelled()
                || Instant::now() > self.until
                || self.sight.failures.len() >= MAX_FAILURES
            {
                break;
            }
            let chunk = &queue[..queue.iter().take(CHUNK).take_while(|(id, _)| id.file() == first.file()).count()];
            let ids: Vec<TestId> = chunk.iter().map(|(id, _)| id.clone()).collect();
            let slowest = chunk.iter().map(|(_, test)| test.seconds).fold(0.0, f64::max);
            let examined = drift.run(warm, &ids, slowest, &[], &self.live.closing)?;
            let failed = ids.iter().position(|id| Some(id) == examined.reply.test.as_ref());
            let (passed, done) = match (examined.reply.outcome, failed) {
                (TrialOutcome::Invalid, _) => break,
                (TrialOutcome::Passed, _) => (chunk.len(), chunk.len()),
                (TrialOutcome::Failed, Some(at)) => (at, at + 1),
                _ => (0, chunk.len()),
            };
            let mut differing: Vec<&TestId> =
                chunk[..passed].iter().filter(|(_, test)| test.status == Status::Failed).map(|(id, _)| id).collect();
            self.sight.passed.extend(ids[..passed].iter().cloned());
            let failure = failed.and_then(|at| Some((&chunk[at], failure(&chunk[at], examined)?)));
            if let Some(((id, test), failure)) = &failure {
                self.sight.failures.push(failure.clone());
                if test.status == Status::Passed {
                    self.blame(id, test, &edits);
                    differing.push(id);
                }
            }
            if failure.is_some() || !differing.is_empty() {
                (self.tell)(&self.sight);
            }
            self.news |= !differing.is_empty();
            self.make_due(&differing);
            queue = &queue[done..];
        }
        Ok(())
    }

    fn make_due(&self, tests: &[&TestId]) {
        let map = &mut self.live.state(self.job).map;
        for id in tests {
            if let Some(test) = map.tests.get_mut(id) {
                // The next generation is that of the files as they are now.
                (test.ran, test.failed_warm) = (0, (test.status == Status::Passed).then_some(map.generation + 1));
            }
        }
    }

    fn blame(&mut self, id: &TestId, test: &Test, edits: &[(Key, Suspect)]) {
        let Some((_, edit)) = edits.iter().find(|(part, _)| test.parts.contains(part)) else { return };
        let suspects = &mut self.sight.suspects;
        let group = suspects.iter().position(|known| known.location() == edit.location()).unwrap_or_else(|| {
            suspects.push(Suspect { group: suspects.len(), ..edit.clone() });
            suspects.len() - 1
        });
        self.sight.groups.insert(id.clone(), group);
    }
}

/// The failing tests first, then those that ran what has changed.
fn pick(state: &State, warm: &WarmWorker, drift: &Drift) -> Vec<(TestId, Test)> {
    let map = &state.map;
    let is_new = |file, now| map.files.get(file).is_none_or(|print| print.content != content(now));
    let edited: Vec<_> = drift.files.iter().filter(|(file, edited)| is_new(*file, &edited.now)).collect();
    let sources = edited.iter().filter_map(|(_, edited)| edited.source.as_ref());
    let hit: BTreeSet<Key> = sources.flat_map(|(source, outline)| map.hit_parts(source, &outline.parts)).collect();
    let is_wanted = |test: &Test| match test.status {
        Status::Failed => !edited.is_empty() || map.is_due(test),
        Status::Passed => {
            test.failed_warm.is_some() || map.is_hit(test) || test.parts.iter().any(|it| hit.contains(it))
        }
        Status::Skipped => false,
    };
    let is_fit = |id: &TestId, test: &Test| id.name().is_some() && !test.cold_only && test.seconds < TIME.as_secs_f64();
    let wanted = map.tests.iter().filter(|(id, test)| is_wanted(test) && is_fit(id, test) && warm.serves(id));
    let mut tests: Vec<(TestId, Test)> = wanted.map(|(id, test)| (id.clone(), test.clone())).collect();
    tests.sort_by_key(|(_, test)| test.status != Status::Failed);
    tests
}

/// The first line of each edit to the code since the tests last ran, with the part that it is in.
fn edited_lines(state: &State, warm: &WarmWorker, drift: &Drift) -> Vec<(Key, Suspect)> {
    let mut lines = Vec::new();
    for (file, edited) in drift.files.iter().filter(|(file, _)| warm.suite.role(file) == Role::Source) {
        let tested = state.map.files.get(file).map(|print| print.content);
        let before = state.texts.get(file).into_iter().chain([&edited.before]).find(|it| Some(content(it)) == tested);
        let (Some(before), Some((source, outline))) = (before, &edited.source) else { continue };
        for edit in edits_between(&edited.now, before) {
            let (first, last) = (edited.now.line_of(edit.range.start), edited.now.line_of(edit.range.end));
            let Some(line) = (first..last.max(first + 1)).find(|&line| source.statement_at(line).is_some()) else {
                continue;
            };
            let text = match brief(&edit.text, 120) {
                was if was.is_empty() => "The test passed until this line was added.".to_owned(),
                was if edit.range.is_empty() => format!("The test passed until `{was}` was removed here."),
                was => format!("The test passed until this line was edited. It was `{was}`."),
            };
            let suspect = Suspect {
                file: file.clone(),
                line,
                function: source.function_at(line).map(|function| function.name),
                score: SCORE,
                code: brief(edited.now.line(line), 200),
                group: 0,
                evidence: vec![Evidence { kind: EvidenceKind::History, text }],
            };
            lines.push((outline.owner(line), suspect));
        }
    }
    lines
}

/// `None` for a test that the worker did not find or did not run, which only a cold run can explain.
fn failure((id, test): &(TestId, Test), Examined { reply, error, .. }: Examined) -> Option<Failure> {
    let stopped = reply.kind.filter(|kind| kind == TestError::TIMEOUT);
    let error = error.or_else(|| Some(TestError::new(&stopped?, reply.message.unwrap_or_default())))?;
    Some(observe::failure(&TestResult { line: test.line, ..TestResult::failed(id.clone(), error) }))
}
