//! Runs the engine on a thread of its own, and takes in what it reports.
//!
//! Invariant: a workspace has one job at a time. A newer one cancels the older and starts when that has stopped, and
//! nothing that the older still reports is heard.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use redgreen_core::words::{brief, count};
use redgreen_core::{self as core, Cancel, Events, Failure, Outcome, Report, ScopeKind, Stage, TestId};
use redgreen_engine::{Finished, Job, Proposal, Task};
use tower_lsp_server::ls_types::{MessageType, ProgressToken};

use crate::editor::Progress;
use crate::files::Snapshot;
use crate::schedule::Trigger;
use crate::session::Event;
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JobId(u64);

pub enum News {
    Event(core::Event),
    Finished(Box<Finished>),
}

/// When a job's results become the workspace's findings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adopt {
    AsTheyCome,
    /// Only a proof or a green run counts: the user is typing, and other failures say nothing.
    GoodNews,
    /// The job is about another tree than the user's.
    Never,
}

type Then = Box<dyn FnOnce(&mut Workspace, &Finished)>;

/// A job to start.
pub struct Run {
    pub task: Task,
    pub tests: Vec<TestId>,
    pub asked: bool,
    pub adopt: Adopt,
    /// Called at the end, unless the job is cancelled. If it starts another job, that one has the last word.
    pub then: Option<Then>,
}

impl Run {
    pub fn new(task: Task, tests: Vec<TestId>, asked: bool) -> Run {
        Run { task, tests, asked, adopt: Adopt::AsTheyCome, then: None }
    }

    pub fn then(self, then: impl FnOnce(&mut Workspace, &Finished) + 'static) -> Run {
        Run { then: Some(Box::new(then)), ..self }
    }

    /// Whether its first run, if it is not cut short, holds this test.
    fn covers(&self, id: &TestId) -> bool {
        self.is_whole() || self.tests.iter().any(|test| test.includes(id))
    }

    fn is_whole(&self) -> bool {
        self.tests.is_empty() || !matches!(self.task, Task::Test)
    }
}

pub struct Running {
    id: JobId,
    pub run: Run,
    pub snapshot: Snapshot,
    stage: Stage,
    started: Instant,
    cancel: Cancel,
    progress: Progress,
}

#[derive(Default)]
pub struct Jobs {
    pub running: Option<Running>,
    /// The latest thread. It joins the one before it first.
    thread: Option<JoinHandle<()>>,
    /// How long the whole suite took last time.
    pub suite_time: Option<Duration>,
    /// Whether it was stopped before its end.
    pub cut_short: bool,
    /// How the last job ended, so that unasked ones do not repeat it.
    last_outcome: Option<(Outcome, Vec<TestId>)>,
}

impl Jobs {
    pub fn runs(&self, id: JobId) -> bool {
        self.running.as_ref().is_some_and(|running| running.id == id)
    }

    pub fn shows(&self, token: &ProgressToken) -> bool {
        self.running.as_ref().is_some_and(|running| running.progress.token == *token)
    }

    pub fn activity(&self) -> Option<Stage> {
        self.running.as_ref().map(|running| running.stage)
    }
}

impl Workspace {
    pub fn start(&mut self, run: Run) {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        self.abandon();
        let (id, snapshot) = (JobId(NEXT.fetch_add(1, Ordering::Relaxed)), self.files.snapshot());
        let (events, news) = (self.editor.events.clone(), self.editor.events.clone());
        let job = Job {
            tests: run.tests.clone(),
            spare: self.new_tests.spared().iter().filter(|_| !run.asked).cloned().collect(),
            buffers: self.files.buffers(),
            unasked: !run.asked,
            events: Events::to(move |event| drop(news.send(Event::Job(id, News::Event(event))))),
            ..self.job()
        };
        let (cancel, task, older) = (job.cancel.clone(), run.task.clone(), self.jobs.thread.take());
        self.jobs.thread = Some(thread::spawn(move || {
            drop(older.map(JoinHandle::join));
            if !job.cancel.is_cancelled() {
                let _ = events.send(Event::Job(id, News::Finished(Box::new(job.run(task)))));
            }
        }));
        let stage = Stage::Observe;
        let progress = self.editor.progress(ProgressToken::String(format!("redgreen/{}", id.0)), stage.title());
        self.jobs.running = Some(Running { id, run, snapshot, stage, started: Instant::now(), cancel, progress });
    }

    /// Stops the running job without a word, and returns what it was.
    fn abandon(&mut self) -> Option<Run> {
        self.refresh();
        let running = self.jobs.running.take()?;
        running.cancel.cancel();
        running.progress.report("Cancelled");
        Some(running.run)
    }

    /// Stops the running job and the one that is waiting, for the user.
    pub fn cancel(&mut self) {
        let waited = self.schedule.clear();
        let ran = self.abandon().is_some();
        self.inform(if ran || waited { "Cancelled" } else { "Nothing is running" });
    }

    /// Stops all work for good.
    pub fn stop(&mut self) {
        self.overrides = None;
        self.abandon();
    }

    pub fn join(&mut self) {
        drop(self.jobs.thread.take().map(JoinHandle::join));
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Event(event) => self.hear_event(event),
            News::Finished(finished) => self.finish(*finished),
        }
    }

    fn hear_event(&mut self, event: core::Event) {
        let Some(running) = &mut self.jobs.running else { return };
        let live = running.run.adopt == Adopt::AsTheyCome;
        let title = running.stage.title();
        match event {
            core::Event::Stage { stage } if stage != Stage::Snapshot => {
                running.stage = stage;
                running.progress.report(stage.title());
                self.refresh();
            }
            core::Event::Progress { tests } => {
                running.progress.report(format!("{title}: {} passed, {} failed", tests.passed, tests.failed));
            }
            core::Event::Trials { trials } => {
                running.progress.report(format!("{title}: {}", count(trials as usize, "trial")))
            }
            core::Event::Checked { check } => running.progress.report(format!("{title}: {}", check.name.as_str())),
            core::Event::Observed { failures, .. } if live => self.observed(&failures),
            core::Event::Located { suspects, groups } if live => {
                self.findings.locate(&suspects, &groups, &running.snapshot, &mut self.files);
                self.refresh();
            }
            _ => {}
        }
    }

    fn observed(&mut self, failures: &[Failure]) {
        let Some(Running { run, snapshot, started, .. }) = &self.jobs.running else { return };
        // Which tests a long suite has reached is known only at the end.
        let complete = !(run.is_whole() && self.jobs.cut_short);
        self.findings.observe(failures, |id| complete && run.covers(id), snapshot, &mut self.files);
        if run.is_whole() {
            self.jobs.suite_time = Some(started.elapsed());
        }
        let mut any_new = false;
        for failure in failures {
            let first_text = self.files.first_text(&failure.id.file());
            any_new |= self.new_tests.failed(&failure.id, first_text.map(|text| text.as_str()));
        }
        // A job learns at its start which tests to spare, so one that has met a new test starts again.
        if any_new
            && !run.asked
            && matches!(run.task, Task::Fix)
            && let Some(run) = self.abandon()
        {
            self.start(run);
        }
        self.refresh();
    }

    fn finish(&mut self, finished: Finished) {
        let Some(Running { mut run, snapshot, progress, .. }) = self.jobs.running.take() else { return };
        progress.report(brief(&finished.report.reason, 120));
        self.refresh();
        let green = finished.report.failures.is_empty();
        let adopted = !finished.results.is_empty()
            && match run.adopt {
                Adopt::AsTheyCome => true,
                Adopt::GoodNews => green || finished.verified.is_some(),
                Adopt::Never => false,
            };
        if adopted {
            self.adopt(&run, &finished, &snapshot);
        }
        if !self.files.is_current(&snapshot) {
            self.schedule(Trigger::Edit);
        }
        if let Some(then) = run.then.take() {
            then(self, &finished);
        }
        if self.jobs.running.is_none() && (adopted || run.adopt != Adopt::GoodNews) {
            // The message points at diagnostics, so they go first.
            self.update_view();
            self.announce(&finished.report, run.asked);
            self.last_report = Some(finished.report);
        }
    }

    fn adopt(&mut self, run: &Run, Finished { report, verified, results, .. }: &Finished, snapshot: &Snapshot) {
        let (findings, files) = (&mut self.findings, &mut self.files);
        let complete = report.scope.kind == ScopeKind::Full;
        if run.is_whole() {
            self.jobs.cut_short = !complete;
        }
        let ran: BTreeSet<&TestId> = results.iter().map(|(id, _)| id).collect();
        let loaded: BTreeSet<_> = ran.iter().map(|id| id.file()).collect();
        let covered = |id: &TestId| {
            ran.contains(id) || (complete && run.covers(id)) || (id.name().is_none() && loaded.contains(&id.file()))
        };
        findings.observe(&report.failures, covered, snapshot, files);
        for failure in &report.failures {
            self.new_tests.failed(&failure.id, files.first_text(&failure.id.file()).map(|text| text.as_str()));
        }
        self.new_tests.ran(results);
        let earlier_title = findings.fix.as_ref().map(|fix| fix.title.clone());
        let title = match run.task {
            Task::Verify(Proposal::Patch(_)) => earlier_title,
            Task::Fix => {
                let groups = report.failures.iter().filter_map(|failure| Some((failure.id.clone(), failure.group?)));
                findings.locate(&report.suspects, &groups.collect(), snapshot, files);
                let tried = report.failures.iter().filter(|failure| failure.group.is_some() && verified.is_none());
                findings.no_fix = tried.map(|failure| (failure.id.clone(), report.reason.clone())).collect();
                None
            }
            _ => return,
        };
        if let Some(verified) = verified {
            findings.offer(
                verified.clone(),
                title.unwrap_or_else(|| verified.title().to_owned()),
                snapshot.clone(),
                files,
            );
        }
    }

    /// Ends a job with one line. An unasked job speaks only if it has news, and green tests at the start are none.
    fn announce(&mut self, report: &Report, asked: bool) {
        let now = (report.outcome, self.findings.failing().cloned().collect());
        let before = self.jobs.last_outcome.replace(now.clone());
        let all_green = report.outcome == Outcome::Passing && report.scope.kind == ScopeKind::Full;
        if !asked && before.map_or(all_green, |before| before == now) {
            return self.editor.log(&report.reason);
        }
        // A warning stops the user's typing in some editors, which only an answer to their own command may do.
        let typ = if asked && report.outcome.exit_code() > 1 { MessageType::WARNING } else { MessageType::INFO };
        let question = report.questions.first().map(|question| format!(" {question}")).unwrap_or_default();
        self.editor.say(typ, format!("{}{question}", report.reason));
    }
}
