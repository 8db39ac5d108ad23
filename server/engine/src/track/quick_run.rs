//! The first answer to an edit: the tests that ran the changed code, on a worker that is already warm.
//!
//! Invariant: a quick run is no result. A test whose verdict it changes becomes due, so a cold run has the last word.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use redgreen_core::{
    Evidence, EvidenceKind, Failure, RelPath, Status, Suspect, TestError, TestId, TestResult, edits_between,
};
use redgreen_runners::{Examined, Role, TrialOutcome};
use tracing::{debug, info};

use super::changes::content_hash;
use super::map::{CoverageMap, MappedTest};
use super::pending_edits::{EditedFile, PendingEdits};
use super::{Tracker, TrackerState};
use crate::error::EngineError;
use crate::observe;
use crate::project::outline::Key;
use crate::request::Job;
use crate::trial::WarmWorker;

/// The cold run that follows takes whatever is left, and any test slower than this.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(3);
const MAX_FAILURES: usize = 12;
/// How many tests go in one trial, which cannot be cancelled without losing the worker.
const CHUNK: usize = 25;
/// An edit alone makes a line no more than likely.
const SCORE: f64 = 0.5;

/// The tests of one trial.
type Chunk<'t> = &'t [(TestId, MappedTest)];

/// What a quick run has seen so far.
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
        let settings = job.settings().ok()?;
        let survey = super::survey(job).ok()?;
        let workers = self.workers.take(&job.root);
        let started = Instant::now();
        let mut run = QuickRun {
            tracker: self,
            job,
            tell,
            results: QuickResults::default(),
            deadline: started + TIME_LIMIT,
            has_news: false,
        };
        let mut had_worker = false;
        for mut worker in workers {
            let edits = PendingEdits::of(&worker, job, &survey, &self.state(job).map);
            if let Some(edits) = edits {
                had_worker = true;
                if let Err(error) = run.run_on(&mut worker, &edits) {
                    debug!(outcome = ?error.outcome(), "a worker is lost in a quick run");
                    continue;
                }
            }
            self.park(job, worker, &settings);
        }
        if !had_worker {
            info!("no quick run, as no waiting worker can follow the files");
            return None;
        }
        let QuickResults { passed, failures, .. } = &run.results;
        info!(passed = passed.len(), failed = failures.len(), elapsed = ?started.elapsed(), "the quick run has ended");
        Some(run.has_news)
    }

    /// Runs the first few of these tests in one trial, and says which.
    pub(super) fn run_chunk<'t>(
        &self,
        worker: &mut WarmWorker,
        edits: &PendingEdits,
        tests: &'t [(TestId, MappedTest)],
    ) -> Result<(Chunk<'t>, Examined), EngineError> {
        let length = tests.iter().take(CHUNK).take_while(|(id, _)| id.file() == tests[0].0.file()).count();
        let chunk = &tests[..length];
        let ids: Vec<TestId> = chunk.iter().map(|(id, _)| id.clone()).collect();
        let slowest = chunk.iter().map(|(_, test)| test.seconds).fold(0.0, f64::max);
        Ok((chunk, edits.run(worker, &ids, slowest, &[], &self.closing)?))
    }
}

struct QuickRun<'a> {
    tracker: &'a Tracker,
    job: &'a Job,
    tell: &'a dyn Fn(&QuickResults),
    results: QuickResults,
    deadline: Instant,
    /// Some verdict differs from the map's.
    has_news: bool,
}

impl QuickRun<'_> {
    fn run_on(&mut self, worker: &mut WarmWorker, edits: &PendingEdits) -> Result<(), EngineError> {
        let state = self.tracker.state(self.job);
        let mut tests = pick(&state.map, &edits.files);
        tests.retain(|(id, _)| worker.serves(id));
        let lines = edited_lines(&state, worker, edits);
        drop(state);
        debug!(tests = tests.len(), edited_files = edits.files.len(), "a quick run starts");

        let mut queue = tests.as_slice();
        while !queue.is_empty() {
            if self.job.cancel.is_cancelled()
                || Instant::now() > self.deadline
                || self.results.failures.len() >= MAX_FAILURES
            {
                debug!(left = queue.len(), "the other tests are left to the cold run");
                break;
            }
            let (chunk, examined) = self.tracker.run_chunk(worker, edits, queue)?;
            if examined.reply.outcome == TrialOutcome::Invalid {
                debug!("the worker cannot load the edits");
                break;
            }
            let done = self.note_trial(chunk, examined, &lines);
            queue = &queue[done..];
        }
        Ok(())
    }

    /// Returns how many of the trial's tests are dealt with. A trial ends at its first failure.
    fn note_trial(&mut self, chunk: &[(TestId, MappedTest)], examined: Examined, lines: &[(Key, Suspect)]) -> usize {
        let failed_at = chunk.iter().position(|(id, _)| Some(id) == examined.reply.test.as_ref());
        let (passed, done) = match (examined.reply.outcome, failed_at) {
            (TrialOutcome::Passed, _) => (chunk.len(), chunk.len()),
            (TrialOutcome::Failed, Some(at)) => (at, at + 1),
            _ => (0, chunk.len()),
        };
        let mut differing = Vec::new();
        for (id, test) in &chunk[..passed] {
            self.results.passed.insert(id.clone());
            if test.status == Status::Failed {
                differing.push(id);
            }
        }
        let mut has_failure = false;
        if let Some((id, test)) = failed_at.map(|at| &chunk[at])
            && let Some(failure) = failure(id, test, examined)
        {
            has_failure = true;
            self.results.failures.push(failure);
            if test.status == Status::Passed {
                self.blame(id, test, lines);
                differing.push(id);
            }
        }
        if has_failure || !differing.is_empty() {
            (self.tell)(&self.results);
        }
        self.has_news |= !differing.is_empty();
        self.make_due(&differing);
        done
    }

    fn make_due(&self, tests: &[&TestId]) {
        let map = &mut self.tracker.state(self.job).map;
        for id in tests {
            if let Some(test) = map.tests.get_mut(id) {
                test.ran = 0;
                // The next generation is that of the files as they are now.
                test.failed_warm = if test.status == Status::Passed { Some(map.generation + 1) } else { None };
            }
        }
    }

    /// Puts a test that has turned red down to the first edited line in the code that it runs.
    fn blame(&mut self, id: &TestId, test: &MappedTest, lines: &[(Key, Suspect)]) {
        let Some((_, line)) = lines.iter().find(|(part, _)| test.parts.contains(part)) else { return };
        let suspects = &mut self.results.suspects;
        let group = suspects.iter().position(|known| known.location() == line.location()).unwrap_or(suspects.len());
        if group == suspects.len() {
            suspects.push(Suspect { group, ..line.clone() });
        }
        self.results.groups.insert(id.clone(), group);
    }
}

/// The failing tests first, then those that ran what has changed.
fn pick(map: &CoverageMap, files: &BTreeMap<RelPath, EditedFile>) -> Vec<(TestId, MappedTest)> {
    let mut has_new_edit = false;
    let mut changed_parts = BTreeSet::new();
    for (file, edited) in files {
        if map.files.get(file).is_some_and(|known| known.content == content_hash(&edited.now)) {
            continue;
        }
        has_new_edit = true;
        if let Some((source, outline)) = &edited.source {
            changed_parts.extend(map.parts_changed_in(source, &outline.parts));
        }
    }
    let mut tests = Vec::new();
    for (id, test) in &map.tests {
        let is_wanted = match test.status {
            Status::Failed => has_new_edit || map.is_due(test),
            Status::Passed => {
                test.failed_warm.is_some()
                    || map.ran_changed_code(test)
                    || test.parts.iter().any(|part| changed_parts.contains(part))
            }
            Status::Skipped => false,
        };
        if is_wanted && id.name().is_some() && !test.cold_only && test.seconds < TIME_LIMIT.as_secs_f64() {
            tests.push((id.clone(), test.clone()));
        }
    }
    tests.sort_by_key(|(_, test)| test.status != Status::Failed);
    tests
}

/// The first line of each edit to the code since the tests last ran, with the part that it is in.
fn edited_lines(state: &TrackerState, worker: &WarmWorker, edits: &PendingEdits) -> Vec<(Key, Suspect)> {
    let mut lines = Vec::new();
    for (file, edited) in edits.files.iter().filter(|(file, _)| worker.suite.role(file) == Role::Source) {
        let tested = state.map.files.get(file).map(|known| known.content);
        let before =
            state.texts.get(file).into_iter().chain([&edited.before]).find(|it| Some(content_hash(it)) == tested);
        let Some(before) = before else { continue };
        let Some((source, outline)) = &edited.source else { continue };
        for edit in edits_between(&edited.now, before) {
            let first = edited.now.line_of(edit.range.start);
            let last = edited.now.line_of(edit.range.end);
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
pub(super) fn failure(id: &TestId, test: &MappedTest, examined: Examined) -> Option<Failure> {
    let Examined { reply, error, .. } = examined;
    let error = match error {
        Some(error) => error,
        None if reply.kind.as_deref() == Some(TestError::TIMEOUT) => {
            TestError::new(TestError::TIMEOUT, reply.message.unwrap_or_default())
        }
        None => return None,
    };
    Some(observe::failure(&TestResult { line: test.line, ..TestResult::failed(id.clone(), error) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quick_run_takes_the_failing_tests_and_those_that_ran_changed_code() {
        const CHANGED: Key = 1;
        const UNCHANGED: Key = 2;
        let test = |status, part| MappedTest {
            status,
            line: None,
            seconds: 0.1,
            ran: 1,
            files: Vec::new(),
            parts: vec![part],
            cold_only: false,
            failed_warm: None,
            rerun: None,
            debug: None,
            is_current: false,
            failure: None,
        };
        let mut map = CoverageMap { changed: 2, changed_parts: [(CHANGED, 2)].into(), ..CoverageMap::default() };
        for (id, test) in [
            ("t::affected", test(Status::Passed, CHANGED)),
            ("t::unaffected", test(Status::Passed, UNCHANGED)),
            ("t::failing", test(Status::Failed, UNCHANGED)),
            ("t::skipped", test(Status::Skipped, CHANGED)),
            ("t::slow", MappedTest { seconds: 60.0, ..test(Status::Passed, CHANGED) }),
            ("t::cold_only", MappedTest { cold_only: true, ..test(Status::Passed, CHANGED) }),
            ("whole_file", test(Status::Failed, CHANGED)),
        ] {
            map.tests.insert(TestId::new(id), test);
        }
        let picked: Vec<String> = pick(&map, &BTreeMap::new()).iter().map(|(id, _)| id.to_string()).collect();
        assert_eq!(picked, ["t::failing", "t::affected"]);
    }
}
