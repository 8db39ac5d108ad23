//! Runs the engine on a thread of its own.
//!
//! Invariant: a workspace has one job at a time. A newer one cancels the older and starts when that has stopped, and
//! nothing that the older still reports is heard.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use redgreen_core::words::count;
use redgreen_core::{self as core, Cancel, Events, Outcome, Stage, TestId};
use redgreen_engine::track::{Overview, lacks_full_sandbox};
use redgreen_engine::{Consult, Finished, Job, Task};
use tower_lsp_server::ls_types::ProgressToken;

use crate::chores::{Chore, Parcel};
use crate::editor::Progress;
use crate::files::Snapshot;
use crate::session::Event;
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JobId(u64);

impl JobId {
    pub fn next() -> JobId {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        JobId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub enum News {
    Event(core::Event),
    Finished(Box<Finished>, Overview),
    /// Tests do not run unasked in this sandbox. That says nothing about them.
    Refused(Box<Finished>),
    /// From a chore.
    Told(Parcel),
    Done(Parcel),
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
    pub consult: Consult,
    /// Called at the end, unless the job is cancelled. If it starts another job, that one has the last word.
    pub then: Option<Then>,
}

impl Run {
    pub fn new(task: Task, tests: Vec<TestId>, asked: bool) -> Run {
        Run { task, tests, asked, adopt: Adopt::AsTheyCome, consult: Consult::No, then: None }
    }

    pub fn then(self, then: impl FnOnce(&mut Workspace, &Finished) + 'static) -> Run {
        Run { then: Some(Box::new(then)), ..self }
    }

    /// Whether its first run, if it is not cut short, holds this test.
    pub fn covers(&self, id: &TestId) -> bool {
        match self.task {
            Task::Track(_) => false,
            Task::Test => self.tests.is_empty() || self.tests.iter().any(|test| test.includes(id)),
            _ => true,
        }
    }
}

pub struct Running {
    id: JobId,
    pub run: Run,
    pub snapshot: Snapshot,
    pub started: SystemTime,
    stage: Stage,
    cancel: Cancel,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Jobs {
    pub running: Option<Running>,
    pub chore: Option<Chore>,
    /// The latest thread. It joins the one before it.
    pub thread: Option<JoinHandle<()>>,
    /// How the last job ended, so that unasked ones do not repeat it.
    pub last_outcome: Option<(Outcome, Vec<TestId>)>,
}

impl Jobs {
    pub fn runs(&self, id: JobId) -> bool {
        self.running.as_ref().map(|running| running.id).or(self.chore.as_ref().map(|chore| chore.id)) == Some(id)
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_none() && self.chore.is_none()
    }

    pub fn is_asked(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.run.asked)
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
        self.abandon();
        if run.asked {
            self.admit_incidental_change();
        }
        let unnamed = |id: &&TestId| !run.tests.contains(id);
        let new = self.new_tests.spared().iter().filter(|_| !run.asked);
        let (id, news) = (JobId::next(), self.editor.events.clone());
        let job = Job {
            tests: run.tests.clone(),
            expected_failures: self.choices.muted.iter().filter(unnamed).chain(new).cloned().collect(),
            dismissed: self.choices.dismissed.iter().cloned().collect(),
            background: !run.asked,
            consult: run.consult,
            events: Events::to(move |event| drop(news.send(Event::Job(id, News::Event(event))))),
            ..self.job()
        };
        self.launch(id, run, job);
    }

    fn launch(&mut self, id: JobId, run: Run, job: Job) {
        let (snapshot, events) = (self.files.snapshot(), self.editor.events.clone());
        // Taking the snapshot has read the files again.
        let job = Job { buffers: self.files.buffers(), ..job };
        let (cancel, task, older) = (job.cancel.clone(), run.task.clone(), self.jobs.thread.take());
        let live = self.live.clone();
        let tracker = if run.adopt == Adopt::Never { None } else { Some(live.clone()) };
        let started = SystemTime::now();
        self.files.tested_at = Some(started);
        self.jobs.thread = Some(thread::spawn(move || {
            drop(older.map(JoinHandle::join));
            if !job.cancel.is_cancelled() {
                let finished = Box::new(redgreen_engine::run_tracked(&job, task, tracker.as_ref()));
                let has_failed = job.background && finished.report.outcome == Outcome::SetupFailure;
                let news = if has_failed && lacks_full_sandbox(&job) {
                    News::Refused(finished)
                } else {
                    News::Finished(finished, live.overview(&job))
                };
                let _ = events.send(Event::Job(id, news));
            }
        }));
        let stage = Stage::Observe;
        let progress = self.editor.progress(ProgressToken::String(format!("redgreen/{}", id.0)), stage.title());
        self.jobs.running = Some(Running { id, run, snapshot, started, stage, cancel, progress });
    }

    /// Stops the running job without a word, and returns what it was.
    pub fn abandon(&mut self) -> Option<Run> {
        self.abandon_saying("Cancelled")
    }

    /// The end of a job's progress can reach Helix's one status line after a message, so it must say the same.
    pub fn abandon_saying(&mut self, last_words: &str) -> Option<Run> {
        self.refresh();
        self.jobs.chore.take().inspect(|chore| chore.cancel.cancel());
        let running = self.jobs.running.take()?;
        running.cancel.cancel();
        running.progress.report(last_words);
        Some(running.run)
    }

    /// Stops the running job and the one that is waiting, for the user.
    pub fn cancel(&mut self) {
        let waited = self.schedule.clear();
        let ran = self.abandon().is_some();
        self.pass = None;
        self.schedule.forget_later();
        self.inform(if ran || waited { "Cancelled" } else { "Nothing is running" });
    }

    /// Stops all work for good.
    pub fn stop(&mut self) {
        self.overrides = None;
        self.abandon();
        self.live.close();
        self.end_workers();
    }

    /// Once the running job has handed back those that it holds.
    pub fn end_workers(&mut self) {
        let (live, job, older) = (self.live.clone(), self.job(), self.jobs.thread.take());
        self.jobs.thread = Some(thread::spawn(move || {
            live.rest(&job);
            drop(older.map(JoinHandle::join));
            live.rest(&job);
        }));
    }

    pub fn join(&mut self) {
        self.memory.join();
        drop(self.jobs.thread.take().map(JoinHandle::join));
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Event(event) => self.hear_event(event),
            News::Finished(finished, overview) => self.finish(*finished, overview),
            News::Refused(finished) => self.refused(&finished.report),
            News::Told(parcel) => self.chore_told(parcel),
            News::Done(parcel) => self.chore_done(parcel),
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
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Receiver};
    use std::time::Duration;

    use tower_lsp_server::LspService;

    use super::*;
    use crate::editor::Editor;
    use crate::handlers::Handlers;
    use crate::uri::Root;

    /// Hands the workspace its news until it is idle.
    fn hear_out(workspace: &mut Workspace, events: &Receiver<Event>) {
        while workspace.jobs.running.is_some() || workspace.jobs.chore.is_some() {
            if let Event::Job(_, news) = events.recv_timeout(Duration::from_secs(120)).unwrap() {
                workspace.hear(news);
            }
        }
    }

    #[test]
    fn a_panic_in_a_job_or_a_chore_ends_only_that() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let (_inside, folder, (events, received)) = (runtime.enter(), tempfile::tempdir().unwrap(), mpsc::channel());
        let (service, _socket) = LspService::new(|client| Handlers { client, events: events.clone() });
        let root = folder.path().join("project");
        std::fs::create_dir(&root).unwrap();
        let editor = Editor::new(service.inner().client.clone(), events);
        let mut workspace = Workspace::new(Root::new(root), editor, &Default::default());
        workspace.host.env = [("HOME".to_owned(), folder.path().join("home").display().to_string())].into();
        let outcome = |workspace: &Workspace| workspace.last_report.as_ref().map(|report| report.outcome);

        let job = Job { events: Events::to(|_| panic!("on purpose")), ..workspace.job() };
        workspace.launch(JobId::next(), Run::new(Task::Test, Vec::new(), true), job);
        hear_out(&mut workspace, &received);
        assert_eq!(outcome(&workspace), Some(Outcome::ToolFailure));

        let chore = workspace.chore::<(), ()>(|_, _, _| panic!("on purpose"));
        chore.then(|workspace, ()| workspace.start(Run::new(Task::Memory { clear: false }, Vec::new(), true)));
        hear_out(&mut workspace, &received);
        assert_eq!(outcome(&workspace), Some(Outcome::Listed));
    }
}
