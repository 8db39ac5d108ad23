//! Runs redgreen's jobs from a program: start one, follow its events, cancel it, and take its report.
//!
//! `examples/fix.rs` shows all of it.
//!
//! A job reads the same settings as the command line, runs the project's code in the same sandbox, and never writes
//! to the project. Later releases add variants and fields to the types here: match with a wildcard, and with `..`.

#![warn(missing_docs)]

use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use redgreen_core::words::sentence;
pub use redgreen_core::{
    BehaviourChange, Cancel, Check, CheckResult, Event, Failure, Hypothesis, Outcome, Question, Report, Stage, Suspect,
    TestEdit, TestEditKind, TestId, Unconfirmed, Untested, UntestedKind,
};
use redgreen_core::{Events, Mask};
use redgreen_engine::{BugReport, EngineError, Proposal, Task};
use redgreen_report::Record;

/// One question about one project.
#[must_use = "a job does nothing until it is started"]
pub struct Job {
    job: redgreen_engine::Job,
    task: Result<Task, EngineError>,
}

impl Job {
    /// Runs the tests.
    pub fn test(project: impl AsRef<Path>) -> Job {
        Job::new(project, Ok(Task::Test))
    }

    /// Ranks the causes of the failing tests.
    pub fn explain(project: impl AsRef<Path>) -> Job {
        Job::new(project, Ok(Task::Explain))
    }

    /// Finds a patch for the failing tests, and proves it.
    pub fn fix(project: impl AsRef<Path>) -> Job {
        Job::new(project, Ok(Task::Fix))
    }

    /// Judges a unified diff.
    pub fn verify(project: impl AsRef<Path>, diff: impl Into<Vec<u8>>) -> Job {
        Job::new(project, Ok(Task::Verify(Proposal::Diff(diff.into()))))
    }

    /// Writes a failing test from the text of a bug report.
    pub fn reproduce(project: impl AsRef<Path>, report: impl AsRef<[u8]>) -> Job {
        Job::new(project, BugReport::new(report.as_ref()).map(Task::Reproduce))
    }

    fn new(project: impl AsRef<Path>, task: Result<Task, EngineError>) -> Job {
        Job { job: redgreen_engine::Job::new(project.as_ref()), task }
    }

    /// Adds a test, or a file or folder of tests, as `--test` does.
    pub fn only(mut self, test: &str) -> Job {
        self.job.tests.push(TestId::new(test));
        self
    }

    /// Answers the [`Question`] of the last `fix`, as `--answer` does. Call it once for each question so far, in order.
    pub fn answer(mut self, value: impl Into<String>) -> Job {
        self.job.answers.push(value.into());
        self
    }

    /// Judges a change by the tests as it has edited them, as `--accept-test-edits` does.
    pub fn accept_test_edits(mut self) -> Job {
        self.job.accepts_test_edits = true;
        self
    }

    /// The time for the search, as `--budget`.
    pub fn budget(mut self, time: Duration) -> Job {
        self.job.overrides.budget = Some(time.as_secs_f64());
        self
    }

    /// Sets a variable for this job alone, such as `VIRTUAL_ENV`. The tests still inherit almost none.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Job {
        self.job.host.env.insert(name.into(), value.into());
        self
    }

    /// Starts the job on a thread of its own. Whatever goes wrong is the outcome of its report.
    pub fn start(self) -> Running {
        let (sender, events) = mpsc::channel();
        let cancel = self.job.cancel.clone();
        let thread = std::thread::spawn(move || self.run(sender));
        Running { events, cancel, thread: Some(thread) }
    }

    fn run(self, listener: Sender<Event>) -> Finished {
        let task = match self.task {
            Ok(task) => task,
            Err(error) => return Finished::without_a_run(error.outcome(), &error.to_string()),
        };
        let mut job = self.job;
        let mask = redgreen_engine::mask(&job);
        let event_mask = mask.keeping_literals();
        job.mask = Some(mask);
        job.events = Events::to(move |event| {
            if let Some(event) = event_mask.data(&event) {
                // The caller need not listen.
                let _ = listener.send(event);
            }
        });
        let input_diff = task.diff().map(<[u8]>::to_vec);
        Finished::new(&redgreen_engine::run(&job, task), input_diff)
    }
}

/// A job under way. Dropping it cancels the job, and waits until its processes and files are gone.
#[must_use = "dropping it cancels the job"]
pub struct Running {
    events: Receiver<Event>,
    cancel: Cancel,
    thread: Option<JoinHandle<Finished>>,
}

impl Running {
    /// Every event not yet taken, in order. It blocks for the next one, and ends with the job.
    pub fn events(&self) -> impl Iterator<Item = Event> + '_ {
        self.events.iter()
    }

    /// Asks the job to stop. Unless it has its answer already, its outcome is [`Outcome::Cancelled`].
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// A handle with which another thread can cancel the job.
    pub fn canceller(&self) -> Cancel {
        self.cancel.clone()
    }

    /// Waits for the end.
    pub fn wait(mut self) -> Finished {
        let ended = self.thread.take().and_then(|thread| thread.join().ok());
        ended.unwrap_or_else(|| Finished::without_a_run(Outcome::ToolFailure, "redgreen met a bug; please report it"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.cancel();
            if thread.join().is_err() {
                tracing::warn!("a dropped job ended in a panic");
            }
        }
    }
}

/// A job that has ended.
pub struct Finished {
    report: Report,
    record: Record,
    /// The diff that `verify` was given.
    input_diff: Option<Vec<u8>>,
}

impl Finished {
    fn new(finished: &redgreen_engine::Finished, input_diff: Option<Vec<u8>>) -> Finished {
        let mut report = finished.mask.keeping_literals().report(&finished.report);
        // An edit that is masked would not apply, and reading back has emptied the one that is not.
        if let (Some(masked), Some(whole)) = (&mut report.expectation, &finished.report.expectation)
            && masked.diff == whole.diff
        {
            masked.patch = whole.patch.clone();
        }
        Finished { report, record: Record::new(&finished.report, &finished.events, &finished.mask), input_diff }
    }

    fn without_a_run(outcome: Outcome, reason: &str) -> Finished {
        let report = Report::new(outcome, sentence(reason));
        Finished { record: Record::new(&report, &[], &Mask::default()), report, input_diff: None }
    }

    /// The result. Serialised, it is what `--json` prints.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The proven patch or the confirmed reproduction, as `git apply` takes it.
    pub fn diff(&self) -> Option<String> {
        self.record.diff()
    }

    /// The result as Markdown that fits a pull request.
    pub fn markdown(&self) -> String {
        self.record.markdown()
    }

    /// Writes the files of `--out` into `folder`.
    pub fn write(&self, folder: impl AsRef<Path>) -> std::io::Result<()> {
        redgreen_report::files::write(&self.record, folder.as_ref(), self.input_diff.as_deref())
    }
}
