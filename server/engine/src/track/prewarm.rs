//! What is done once the runs for a save are over: a worker is made ready for the next, and records values to show.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::Duration;

use redgreen_core::{Location, Outcome, RelPath, Report, Status, TestId, Visit};
use redgreen_runners::{Level, Watch};
use redgreen_syntax::Source;

use super::Tracker;
use super::drift::{Drift, text_now};
use super::map::Map;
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

type Values = Vec<(TestId, Vec<Visit>)>;

impl Tracker {
    /// Readies a worker for the tests around `near`. Then, for each failing test, returns the values that it last had
    /// on each line of the functions around its places. `None` if there is no worker.
    pub fn prewarm(&self, job: &Job, near: Option<&RelPath>, failing: &[(TestId, Vec<Location>)]) -> Option<Values> {
        let (settings, survey) = (job.settings().ok()?, super::survey(job).ok()?);
        let tests = worker_tests(&self.state(job).map, near);
        let first = tests.first()?;
        let drift = |warm: &WarmWorker| Drift::of(warm, job, &survey, &self.state(job).map);
        let mut workers = self.workers.take(&job.root);
        let is_fit = |warm: &WarmWorker| {
            drift(warm).is_some_and(|drift| drift.level == Level::Swap || warm.process.start_time() > QUICK_START)
        };
        // The old worker ends after the new one has started, which so gets the mirror whose build is the latest.
        if !workers.iter().any(|warm| warm.serves(first) && is_fit(warm))
            && let Some(mut new) = self.start(job, &tests)
            && drift(&new).is_some_and(|drift| self.rehearse(job, &mut new, &drift, first))
        {
            workers.retain(|warm| !warm.serves(first));
            workers.push(new);
        }
        let mut values = None;
        for mut warm in workers {
            let Some(drift) = drift(&warm) else { continue };
            if self.watch(job, &mut warm, &drift, failing, values.get_or_insert_default()).is_ok() {
                self.park(job, warm, &settings);
            }
        }
        values
    }

    fn start(&self, job: &Job, tests: &[TestId]) -> Option<WarmWorker> {
        if self.failed_starts.load(Ordering::SeqCst) >= MAX_FAILED_STARTS {
            return None;
        }
        let project = Project::open(
            job,
            job.settings().ok()?,
            &redgreen_core::Mask::default(),
            Default::default(),
            &mut Report::new(Outcome::Ready, ""),
        )
        .ok()?;
        // While a worker holds this mirror other jobs get another, which lacks what was installed into this one.
        let warm = (!project.mirror.has_installs())
            .then(|| {
                WarmWorker::start(&project, &project.tree, tests, &job.cancel.within(project.settings.proof_budget))
                    .ok()
            })
            .flatten();
        if warm.is_some() {
            self.failed_starts.store(0, Ordering::SeqCst);
        } else if !job.cancel.is_cancelled() {
            self.failed_starts.fetch_add(1, Ordering::SeqCst);
        }
        warm
    }

    /// A worker's first trial forks, compiles and fills caches, which the first save is not to wait for.
    /// Returns whether the worker has survived it.
    fn rehearse(&self, job: &Job, warm: &mut WarmWorker, drift: &Drift, test: &TestId) -> bool {
        self.seconds_of(job, test)
            .is_none_or(|seconds| drift.run(warm, std::slice::from_ref(test), seconds, &[], &self.closing).is_ok())
    }

    /// `None` for a test that is too slow to run for its own sake.
    fn seconds_of(&self, job: &Job, test: &TestId) -> Option<f64> {
        let seconds = self.state(job).map.tests.get(test)?.seconds;
        Some(seconds).filter(|&seconds| seconds < 1.0)
    }

    fn watch(
        &self,
        job: &Job,
        warm: &mut WarmWorker,
        drift: &Drift,
        failing: &[(TestId, Vec<Location>)],
        values: &mut Values,
    ) -> Result<(), EngineError> {
        for (id, places) in failing.iter().take_while(|_| !job.cancel.is_cancelled()) {
            let seconds = self.seconds_of(job, id).filter(|_| id.name().is_some() && warm.serves(id));
            let Some(seconds) = seconds else { continue };
            let watch: BTreeMap<_, _> = places.iter().flat_map(|place| watches(job, place)).collect();
            let watch: Vec<Watch> = watch.into_values().collect();
            let ran = drift.run(warm, std::slice::from_ref(id), seconds, &watch, &self.closing)?;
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
fn worker_tests(map: &Map, near: Option<&RelPath>) -> Vec<TestId> {
    let key = near.map(file_key);
    let ran = || map.tests.iter().filter(|(id, test)| id.name().is_some() && test.status != Status::Skipped);
    let nearest = ran().min_by_key(|(_, test)| {
        (!key.is_some_and(|key| test.files.contains(&key)), test.status == Status::Failed, (test.seconds * 10.0) as u64)
    });
    let mut tests: Vec<TestId> = ran().map(|(id, _)| TestId::new(id.file().as_str())).collect();
    tests.dedup();
    nearest.map(|(id, _)| id.clone()).into_iter().chain(tests).collect()
}

/// The statements of the function that holds `place`, those nearest to it first.
fn watches(job: &Job, place: &Location) -> Vec<(Location, Watch)> {
    let Some(source) = text_now(job, &place.file).and_then(|text| Source::parse(place.file.clone(), text)) else {
        return Vec::new();
    };
    let lines = source.function_at(place.line).map_or(place.line..=place.line, |function| function.body_lines);
    let mut lines: Vec<u32> =
        lines.filter(|&line| source.statement_at(line).is_some_and(|it| *it.lines.start() == line)).collect();
    lines.sort_by_key(|line| line.abs_diff(place.line));
    let watch = |line| Watch { file: place.file.clone(), line, names: source.watch_names(line) };
    let watches = lines.into_iter().map(watch).filter(|watch| !watch.names.is_empty()).take(MAX_WATCHED_LINES);
    watches.map(|watch| (Location { file: watch.file.clone(), line: watch.line }, watch)).collect()
}
