//! What is done once the runs for a save are over: a worker is made ready for the next, and records values to show.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use redgreen_core::{Location, Mask, Outcome, RelPath, Report, Status, TestId, Visit};
use redgreen_runners::{Level, Watch};
use redgreen_syntax::Source;
use tracing::{debug, info};

use super::Tracker;
use super::map::CoverageMap;
use super::pending_edits::{PendingEdits, text_now};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::outline::file_key;
use crate::request::Job;
use crate::trial::WarmWorker;

/// A worker that starts this quickly is replaced rather than made to reload for every trial.
const QUICK_START: Duration = Duration::from_secs(2);
/// After this many workers in a row have failed to start, saves are left to cold runs.
const MAX_FAILED_STARTS: usize = 2;
const MAX_WATCHED_LINES: usize = 40;
/// A test that takes this long is not run just to warm a worker up or to record values.
const SLOW_TEST_SECONDS: f64 = 1.0;

type Values = Vec<(TestId, Vec<Visit>)>;

impl Tracker {
    /// Readies a worker for the tests around `near`. Then, for each failing test, returns the values that it last had
    /// on each line of the functions around its places. `None` if there is no worker.
    pub fn prewarm(&self, job: &Job, near: Option<&RelPath>, failing: &[(TestId, Vec<Location>)]) -> Option<Values> {
        let settings = job.settings().ok()?;
        let survey = super::survey(job).ok()?;
        let tests = worker_tests(&self.state(job).map, near);
        let first = tests.first()?;
        let edits_since = |worker: &WarmWorker| PendingEdits::of(worker, job, &survey, &self.state(job).map);
        let mut workers = self.workers.take(&job.root);
        let answers_callers = self.state(job).answers_callers;
        let is_worth_keeping = |worker: &WarmWorker| {
            edits_since(worker)
                .filter(|edits| !(answers_callers && edits.leaves_out_change))
                .is_some_and(|edits| edits.level == Level::Swap || worker.process.start_time() > QUICK_START)
        };
        // The old worker ends after the new one has started, which so gets the mirror whose build is the latest.
        if !workers.iter().any(|worker| worker.serves(first) && is_worth_keeping(worker))
            && let Some(mut new) = self.start_worker(job, &tests)
            && let Some(edits) = edits_since(&new)
            && self.warm_up(job, &mut new, &edits, first)
        {
            debug!(start_time = ?new.process.start_time(), "a new worker waits for the next save");
            workers.retain(|worker| !worker.serves(first));
            workers.push(new);
        }
        let mut values = None;
        for mut worker in workers {
            let Some(edits) = edits_since(&worker) else { continue };
            match self.record_values(job, &mut worker, &edits, failing, values.get_or_insert_default()) {
                Ok(()) => self.park(job, worker, &settings),
                Err(error) => debug!(outcome = ?error.outcome(), "a worker is lost while it records values"),
            }
        }
        values
    }

    fn start_worker(&self, job: &Job, tests: &[TestId]) -> Option<WarmWorker> {
        if self.failed_starts.load(Ordering::SeqCst) >= MAX_FAILED_STARTS {
            debug!("no worker is started, as the last ones have failed to");
            return None;
        }
        // Nothing of this project is shown or stored.
        let mut report = Report::new(Outcome::Ready, "");
        let project = Project::open(job, job.settings().ok()?, &Mask::default(), Arc::default(), &mut report).ok()?;
        // While a worker holds this mirror other jobs get another, which lacks what was installed into this one.
        if project.mirror.has_installs() {
            info!("no worker waits for saves, as dependencies were installed into the mirror");
        } else {
            let cancel = job.cancel.within(project.settings.proof_budget);
            match WarmWorker::start(&project, &project.tree, tests, &cancel) {
                Ok(worker) => {
                    self.failed_starts.store(0, Ordering::SeqCst);
                    return Some(worker);
                }
                Err(error) => info!(outcome = ?error.outcome(), "no worker waits for saves, as none starts"),
            }
        }
        if !job.cancel.is_cancelled() {
            self.failed_starts.fetch_add(1, Ordering::SeqCst);
        }
        None
    }

    /// A worker's first trial forks, compiles and fills caches, which the first save is not to wait for.
    /// Returns whether the worker has survived it.
    fn warm_up(&self, job: &Job, worker: &mut WarmWorker, edits: &PendingEdits, test: &TestId) -> bool {
        let Some(seconds) = self.seconds_if_quick(job, test) else { return true };
        edits.run(worker, std::slice::from_ref(test), seconds, &[], &self.closing).is_ok()
    }

    fn seconds_if_quick(&self, job: &Job, test: &TestId) -> Option<f64> {
        let seconds = self.state(job).map.tests.get(test)?.seconds;
        if seconds < SLOW_TEST_SECONDS { Some(seconds) } else { None }
    }

    fn record_values(
        &self,
        job: &Job,
        worker: &mut WarmWorker,
        edits: &PendingEdits,
        failing: &[(TestId, Vec<Location>)],
        values: &mut Values,
    ) -> Result<(), EngineError> {
        for (id, places) in failing {
            if job.cancel.is_cancelled() {
                break;
            }
            if id.name().is_none() || !worker.serves(id) {
                continue;
            }
            let Some(seconds) = self.seconds_if_quick(job, id) else { continue };
            let mut by_line = BTreeMap::new();
            for watch in places.iter().flat_map(|place| watches(job, place)) {
                by_line.insert(Location { file: watch.file.clone(), line: watch.line }, watch);
            }
            let watches: Vec<Watch> = by_line.into_values().collect();
            let ran = edits.run(worker, std::slice::from_ref(id), seconds, &watches, &self.closing)?;
            // A run that passes has other values than the one that failed.
            if ran.error.is_some() {
                let last: BTreeMap<_, _> =
                    ran.reply.visits.into_iter().map(|visit| ((visit.file.clone(), visit.line), visit)).collect();
                values.push((id.clone(), last.into_values().collect()));
            }
        }
        Ok(())
    }
}

/// The test nearest to the user, which decides the project, and then every test file.
fn worker_tests(map: &CoverageMap, near: Option<&RelPath>) -> Vec<TestId> {
    let near = near.map(file_key);
    let ran = || map.tests.iter().filter(|(id, test)| id.name().is_some() && test.status != Status::Skipped);
    let nearest = ran().min_by_key(|(_, test)| {
        let is_near = near.is_some_and(|key| test.files.contains(&key));
        let tenths_of_a_second = (test.seconds * 10.0) as u64;
        (!is_near, test.status == Status::Failed, tenths_of_a_second)
    });
    let Some((nearest, _)) = nearest else { return Vec::new() };
    let mut tests = vec![nearest.clone()];
    tests.extend(ran().map(|(id, _)| TestId::new(id.file().as_str())));
    tests.dedup();
    tests
}

/// The statements of the function that holds `place`, those nearest to it first.
fn watches(job: &Job, place: &Location) -> Vec<Watch> {
    let Some(source) = text_now(job, &place.file).and_then(|text| Source::parse(place.file.clone(), text)) else {
        return Vec::new();
    };
    let body = source.function_at(place.line).map_or(place.line..=place.line, |function| function.body_lines);
    let starts_statement = |line: &u32| source.statement_at(*line).is_some_and(|it| it.lines.start() == line);
    let mut lines: Vec<u32> = body.filter(starts_statement).collect();
    lines.sort_by_key(|line| line.abs_diff(place.line));
    let watch = |line| Watch { file: place.file.clone(), line, names: source.watch_names(line) };
    lines.into_iter().map(watch).filter(|watch| !watch.names.is_empty()).take(MAX_WATCHED_LINES).collect()
}
