//! Runs the engine away from the workspace's own thread.
//!
//! Invariant: each piece of work waits for the one before it to stop. Only a quick run may overlap a cancelled job.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use redgreen_core::{Events, Location, Outcome, RelPath, TestId};
use redgreen_engine::track::{Tracker, WorkerPool, lacks_full_sandbox};
use redgreen_engine::{Job, Task};
use tracing::warn;

use crate::event::{Event, EventSender, JobEvent, JobResult};
use crate::job::Adopt;
use crate::on_save::QuickRun;
use crate::update::JobId;

pub struct JobThread {
    /// The coverage map and the warm workers.
    tracker: Arc<Tracker>,
    events: EventSender,
    /// It joins the one before it.
    latest: Option<JoinHandle<()>>,
}

impl JobThread {
    pub fn new(workers: &WorkerPool, events: EventSender) -> JobThread {
        JobThread { tracker: Tracker::new(workers), events, latest: None }
    }

    /// For a change that the coverage map may not see. Every test is to run again.
    pub fn note_change(&self) {
        self.tracker.note_change();
    }

    pub fn has_worker(&self, job: &Job) -> bool {
        self.tracker.has_worker(job)
    }

    pub fn load_map(&mut self, job: Job) {
        self.spawn(move |tracker, events, mut previous| {
            join(&mut previous);
            events.send(Event::MapLoaded(tracker.overview(&job)));
        });
    }

    /// Where a job is to send the engine's events.
    pub fn listener(&self, id: JobId) -> Events {
        let events = self.events.clone();
        Events::to(move |event| events.send(Event::Job(id, JobEvent::Engine(event))))
    }

    pub fn run(&mut self, id: JobId, job: Job, task: Task, adopt: Adopt) {
        self.spawn(move |tracker, events, mut previous| {
            join(&mut previous);
            if job.cancel.is_cancelled() {
                return;
            }
            let tracked = if adopt.is_of_own_tree() { Some(tracker) } else { None };
            let finished = redgreen_engine::run_tracked(&job, task, tracked);
            let is_refused =
                job.background && finished.report.outcome == Outcome::SetupFailure && lacks_full_sandbox(&job);
            let masked_reason = finished.mask.apply(&finished.report.reason);
            let result = Box::new(JobResult { finished, masked_reason });
            let event =
                if is_refused { JobEvent::Refused(result) } else { JobEvent::Finished(result, tracker.overview(&job)) };
            events.send(Event::Job(id, event));
        });
    }

    /// Runs the tests that an edit affects on a waiting worker.
    pub fn quick_run(&mut self, id: JobId, job: Job) {
        self.spawn(move |tracker, events, mut previous| {
            let run = || {
                tracker.quick_run(&job, &|results| events.send(Event::Job(id, JobEvent::QuickResults(results.clone()))))
            };
            let has_changed = unless_panicked(|| {
                let has_changed = run();
                // The worker may be in the hands of the job that this one replaces.
                if has_changed.is_none() && join(&mut previous) { run() } else { has_changed }
            });
            let outcome = match has_changed {
                None => QuickRun::NoWorker,
                Some(true) => QuickRun::VerdictChanged,
                Some(false) => QuickRun::NothingNew,
            };
            events.send(Event::Job(id, JobEvent::QuickRunEnded(outcome)));
            join(&mut previous);
        });
    }

    /// Readies a worker for the tests around `near`, and records the values of these failing tests around their places.
    pub fn prewarm(&mut self, id: JobId, job: Job, near: Option<RelPath>, failing: Vec<(TestId, Vec<Location>)>) {
        self.spawn(move |tracker, events, mut previous| {
            join(&mut previous);
            let values = unless_panicked(|| tracker.prewarm(&job, near.as_ref(), &failing));
            events.send(Event::Job(id, JobEvent::Prewarmed(values)));
        });
    }

    /// Finds out what the changes since a revision do beyond their tests.
    pub fn review(&mut self, id: JobId, job: Job, since: &'static str) {
        self.spawn(move |_, events, mut previous| {
            join(&mut previous);
            if !job.cancel.is_cancelled() {
                let finished = redgreen_engine::run(&job, Task::Review(since.to_owned()));
                events.send(Event::Job(id, JobEvent::Reviewed(Box::new(finished.report))));
            }
        });
    }

    /// Ends the waiting workers at once, and those of the running job when it has handed them back.
    pub fn end_workers(&mut self, job: Job) {
        self.spawn(move |tracker, _, mut previous| {
            tracker.rest(&job);
            join(&mut previous);
            tracker.rest(&job);
        });
    }

    /// No worker is kept from now on.
    pub fn close(&mut self, job: Job) {
        self.tracker.close();
        self.end_workers(job);
    }

    pub fn join(&mut self) {
        join(&mut self.latest);
    }

    fn spawn(&mut self, work: impl FnOnce(&Arc<Tracker>, &EventSender, Option<JoinHandle<()>>) + Send + 'static) {
        let tracker = self.tracker.clone();
        let events = self.events.clone();
        let previous = self.latest.take();
        self.latest = Some(thread::spawn(move || work(&tracker, &events, previous)));
    }
}

/// Waits for the thread's end, and returns whether there was one.
pub fn join(thread: &mut Option<JoinHandle<()>>) -> bool {
    let Some(thread) = thread.take() else { return false };
    if thread.join().is_err() {
        warn!("a thread of the workspace has panicked");
    }
    true
}

/// Cold runs do all that a warm worker does, so after a panic the work goes on as if there were no worker.
fn unless_panicked<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_a_worker_counts_as_no_worker() {
        assert_eq!(unless_panicked::<bool>(|| panic!("on purpose")), None);
    }
}
