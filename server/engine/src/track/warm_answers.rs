//! Answers a caller who waits, on a worker that is already warm. Each answer is `None` where only a cold run can tell.
//!
//! Invariant: a verdict that differs from the last cold one is given only if a worker has also given the old one. So
//! a test that depends on its neighbours is never reported as broken or mended by an edit.

use std::collections::BTreeSet;
use std::time::Instant;

use lazy_regex::regex;
use redgreen_core::{Failure, Patch, Status, TestError, TestId, Visit};
use redgreen_runners::{TrialOutcome, Watch};
use tracing::debug;

use super::Tracker;
use super::map::{CoverageMap, MappedTest};
use super::pending_edits::PendingEdits;
use super::quick_run::{TIME_LIMIT, failure};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::outline::{Key, file_key};
use crate::tools::is_meant;
use crate::trial::WarmWorker;

type Tests = Vec<(TestId, MappedTest)>;

#[derive(Default)]
pub(crate) struct WarmRun {
    pub passed: Vec<TestId>,
    pub failures: Vec<Failure>,
    /// Those of both that failed in their last cold run.
    pub failed_before: Vec<TestId>,
    /// How many other tests have not run on these files.
    pub not_run: usize,
}

impl Tracker {
    /// Runs the named tests with a patch. Without names, those that fail or that ran the changed code.
    pub(crate) fn run_warm(&self, project: &Project, patch: &Patch, names: &[String]) -> Option<WarmRun> {
        let mut map = self.sync(project, |state| state.map.clone());
        if !patch.is_empty() {
            map.sync(&project.on(project.job, project.tree.with(patch)));
        }
        let tests = tests_to_run(project, &map, names)?;
        let mut run = self.on_worker(project, patch, &map, &tests, |worker, edits| {
            let Some(run) = self.run_to_end(project, worker, edits, &tests)? else { return Ok(None) };
            Ok(self.can_believe(worker, edits, &map, &tests, &run)?.then_some(run))
        })?;
        if patch.is_empty() {
            self.note_warm_failures(&run);
        }
        let is_left = |test: &&MappedTest| !test.is_current && test.status != Status::Skipped;
        let run_now = tests.iter().map(|(_, test)| test).filter(is_left).count();
        run.not_run = map.tests.values().filter(is_left).count() - run_now;
        Some(run)
    }

    /// What the named test, or else the first that fails, has at some lines of the patched files.
    pub(crate) fn watch_warm(
        &self,
        project: &Project,
        patch: &Patch,
        name: Option<&str>,
        watch: &[Watch],
    ) -> Option<Vec<Visit>> {
        let map = self.sync(project, |state| state.map.clone());
        let is_named = |(id, _): &(&TestId, &MappedTest)| name.is_none_or(|name| is_meant(name, id, &project.mask));
        let named: Vec<_> = map.tests.iter().filter(is_named).collect();
        let failing = named.iter().filter(|(_, test)| test.status == Status::Failed || test.failed_warm.is_some());
        let runs_file = |test: &MappedTest| watch.iter().any(|watch| test.files.contains(&file_key(&watch.file)));
        let failing = failing.min_by_key(|(_, test)| (!runs_file(test), test.failed_warm.is_none()));
        let &(id, test) = failing.or(named.first().filter(|_| name.is_some() && named.len() == 1))?;
        if id.name().is_none() || test.cold_only {
            return None;
        }
        self.on_worker(project, patch, &map, &[(id.clone(), test.clone())], |worker, edits| {
            let ran = edits.run(worker, std::slice::from_ref(id), test.seconds, watch, &self.closing)?;
            // A test that ends in another way here, with nothing changed, may have had other values too.
            let is_as_cold = ran.error.is_some() == (test.status == Status::Failed);
            Ok((is_as_cold || map.is_due(test)).then_some(ran.reply.visits))
        })
    }

    /// The known tests that a name means, other than by their id, file or folder.
    pub(crate) fn tests_called(&self, project: &Project, name: &TestId) -> Vec<TestId> {
        let state = self.state(project.job);
        let is_called = |id: &&TestId| !name.includes(id) && is_meant(name.as_str(), id, &project.mask);
        state.map.tests.keys().filter(is_called).cloned().collect()
    }

    /// Until their next cold run, these are the tests that a call means if it names none.
    fn note_warm_failures(&self, run: &WarmRun) {
        let map = &mut self.state.lock().map;
        let failed = run.failures.iter().map(|failure| (&failure.id, true));
        for (id, has_failed) in failed.chain(run.passed.iter().map(|id| (id, false))) {
            if let Some(test) = map.tests.get_mut(id) {
                test.failed_warm = (has_failed && test.status == Status::Passed).then_some(map.generation + 1);
            }
        }
    }

    fn on_worker<T>(
        &self,
        project: &Project,
        patch: &Patch,
        map: &CoverageMap,
        tests: &[(TestId, MappedTest)],
        work: impl Fn(&mut WarmWorker, &PendingEdits) -> Result<Option<T>, EngineError>,
    ) -> Option<T> {
        self.state.lock().answers_callers = true;
        if may_start_process(project, map, tests) {
            return None;
        }
        let mut job = project.job.clone();
        job.buffers.extend(patch.files().map(|(file, change)| (file.clone(), change.text_after().as_str().to_owned())));
        let survey = project.mirror.survey();
        let mut answer = None;
        for mut worker in self.workers.take(&job.root) {
            if answer.is_none()
                && tests.iter().all(|(id, _)| worker.serves(id))
                && let Some(edits) = PendingEdits::of(&worker, &job, &survey, map)
                && !edits.leaves_out_change
            {
                let Ok(given) = work(&mut worker, &edits) else { continue };
                answer = given;
            }
            self.park(&job, worker, &project.settings);
        }
        debug!(has_answer = answer.is_some(), "a waiting worker was looked for");
        answer
    }

    fn run_to_end(
        &self,
        project: &Project,
        worker: &mut WarmWorker,
        edits: &PendingEdits,
        tests: &[(TestId, MappedTest)],
    ) -> Result<Option<WarmRun>, EngineError> {
        let deadline = Instant::now() + TIME_LIMIT;
        let failed_before = tests.iter().filter(|(_, test)| test.status == Status::Failed);
        let mut run =
            WarmRun { failed_before: failed_before.map(|(id, _)| id.clone()).collect(), ..WarmRun::default() };
        let mut queue = tests;
        while !queue.is_empty() {
            if project.job.cancel.is_cancelled() || Instant::now() > deadline {
                return Ok(None);
            }
            let (chunk, examined) = self.run_chunk(worker, edits, queue)?;
            let failed_at = chunk.iter().position(|(id, _)| Some(id) == examined.reply.test.as_ref());
            let (passed, done) = match (examined.reply.outcome, failed_at) {
                (TrialOutcome::Passed, _) => (chunk.len(), chunk.len()),
                (TrialOutcome::Failed, Some(at)) => {
                    let failure = failure(&chunk[at].0, &chunk[at].1, examined);
                    let Some(failure) = failure.filter(|it| it.kind != TestError::TIMEOUT) else { return Ok(None) };
                    run.failures.push(failure);
                    (at, at + 1)
                }
                _ => return Ok(None),
            };
            run.passed.extend(chunk[..passed].iter().map(|(id, _)| id.clone()));
            queue = &queue[done..];
        }
        Ok(Some(run))
    }

    fn can_believe(
        &self,
        worker: &mut WarmWorker,
        edits: &PendingEdits,
        map: &CoverageMap,
        tests: &[(TestId, MappedTest)],
        run: &WarmRun,
    ) -> Result<bool, EngineError> {
        for (id, test) in tests {
            let failure = run.failures.iter().find(|failure| failure.id == *id);
            let passed_cold = test.status == Status::Passed;
            if failure.is_none() == passed_cold {
                if failure.map(|it| &it.kind) != test.failure.as_ref().map(|it| &it.kind) {
                    return Ok(false);
                }
            } else if !map.is_due(test) {
                return Ok(false);
            } else if !self.state.lock().seen_warm.contains(&(id.clone(), passed_cold)) {
                let unedited = PendingEdits::none(edits.level);
                let control = unedited.run(worker, std::slice::from_ref(id), test.seconds, &[], &self.closing)?;
                if control.reply.outcome != if passed_cold { TrialOutcome::Passed } else { TrialOutcome::Failed } {
                    return Ok(false);
                }
            }
            self.state.lock().seen_warm.extend([(id.clone(), passed_cold), (id.clone(), failure.is_none())]);
        }
        Ok(true)
    }
}

/// A child process would see the worker's old files. No probe sees one start, so the code that the tests ran is read.
fn may_start_process(project: &Project, map: &CoverageMap, tests: &[(TestId, MappedTest)]) -> bool {
    let ways = regex!(
        r"(?-u)\b(?:subprocess|multiprocessing|ProcessPoolExecutor|pexpect|pytester|os\.(?:system|popen|spawn|exec)|child_process|worker_threads|execa|ProcessBuilder|getRuntime\(\)\.exec)"
    );
    let keys: BTreeSet<&Key> = tests.iter().flat_map(|(_, test)| &test.files).collect();
    let mut files = map.files.keys().filter(|file| keys.contains(&file_key(file)));
    files.any(|file| project.tree.read(file).is_some_and(|bytes| ways.is_match(&String::from_utf8_lossy(&bytes))))
}

/// `None` if there is none, if the map may lack some, or if one is not for a worker.
fn tests_to_run(project: &Project, map: &CoverageMap, names: &[String]) -> Option<Tests> {
    let is_edited = |(id, test): (&TestId, &MappedTest)| {
        map.changed_files.get(&file_key(&id.file())).is_some_and(|&when| when > test.ran)
    };
    let is_known = |name: &String| map.tests.keys().any(|id| is_meant(name, id, &project.mask));
    if map.fully_run == 0 || map.needs_full_run() || map.tests.iter().any(is_edited) || !names.iter().all(is_known) {
        return None;
    }
    let mut tests = Tests::new();
    for (id, test) in &map.tests {
        let is_wanted = match names {
            [] => test.status == Status::Failed || map.ran_changed_code(test),
            names => names.iter().any(|name| is_meant(name, id, &project.mask)),
        };
        if !is_wanted || test.status == Status::Skipped {
            continue;
        }
        // One that shows no line outside its own file does its work in another process, or on data.
        if id.name().is_none() || test.cold_only || test.files.len() <= 1 {
            return None;
        }
        tests.push((id.clone(), test.clone()));
    }
    let seconds: f64 = tests.iter().map(|(_, test)| test.seconds).sum();
    (!tests.is_empty() && seconds < TIME_LIMIT.as_secs_f64()).then_some(tests)
}
