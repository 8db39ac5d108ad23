//! The owner of one project's state, and the loop that moves it on.
//!
//! | File | Takes |
//! |---|---|
//! | `changes` | new texts and changes on disk |
//! | `requests` | a [`Request`](crate::Request), now or through the queue |
//! | `guests` | the calls of other processes |
//! | `background` | the steps that `schedule` and `on_save` decide on |
//! | `jobs`, `outcomes` | a job from its start to its end; its results |
//! | `edits` | a patch on its way into the documents |
//!
//! Invariant: the view is a function of this state. Whatever changes the state marks the view as stale, and subscribers
//! are told once the events have settled.

mod background;
mod changes;
mod edits;
mod guests;
mod jobs;
mod outcomes;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;
use std::sync::mpsc::Receiver;
use std::task::Waker;
use std::time::{Duration, Instant};

use redgreen_core::{Mask, Outcome, RelPath, Report, TestId};
use redgreen_engine::track::{Overview, WorkerPool};
use redgreen_engine::{Consents, EditorChat, EditorModel, Host, Job, Overrides};

use self::jobs::Activity;
use crate::annotations::Annotations;
use crate::assistants::Assistants;
use crate::choices::Choices;
use crate::documents::{Documents, Snapshot, Text};
use crate::event::{Event, EventSender};
use crate::findings::Findings;
use crate::guest::Guest;
use crate::job_thread::JobThread;
use crate::new_tests::NewTests;
use crate::on_save::{Round, UnseenChanges};
use crate::paths::real_path;
use crate::pending_edit::{PartialEdit, PendingEdit};
use crate::queue::Queue;
use crate::request::RequestId;
use crate::schedule::Schedule;
use crate::socket::{Entrance, Socket};
use crate::storage::Storage;
use crate::update::{Severity, Subscribers, Update};
use crate::view::View;
use crate::watcher::Watcher;

/// The settings that a front end has.
#[derive(Clone)]
pub struct Configuration {
    pub overrides: Overrides,
    /// Whether a failure gets a search that nobody has asked for.
    pub searches_in_background: bool,
    /// Whether the changes since the last commit are reviewed while the tests pass.
    pub reviews_in_background: bool,
    /// Whether there is a user to offer models to. Without one, none is looked for or asked.
    pub asks_models: bool,
    /// The front end's own models, and the way to them.
    pub editor_models: Vec<EditorModel>,
    pub editor_chat: Option<EditorChat>,
}

pub struct Workspace {
    settings: Settings,
    documents: Documents,
    /// The file that the user was last in.
    recent_file: Option<RelPath>,
    choices: Choices,

    findings: Findings,
    new_tests: NewTests,
    history: History,

    queue: Queue,
    background: Background,
    activity: Activity,
    pending_edit: Option<PendingEdit>,
    partial_edit: Option<PartialEdit>,

    job_thread: JobThread,
    storage: Storage,
    watcher: Watcher,
    events: Receiver<Event>,

    shown: Shown,
    subscribers: Subscribers,

    entrance: Entrance,
    socket: Option<Socket>,
    guests: BTreeMap<RequestId, Guest>,
    is_stopped: bool,
}

struct Settings {
    host: Host,
    /// `None` while it is awaited or invalid, and then nothing runs in the background.
    configuration: Option<Configuration>,
    assistants: Assistants,
    /// How often they have been looked for. Only the last look counts.
    looks: u64,
    /// What was last found wrong with a settings file, so that it is said once.
    error: Option<String>,
}

/// What the last jobs have left, beside the findings.
#[derive(Default)]
struct History {
    /// The coverage map as it was after the last job.
    overview: Overview,
    last_report: Option<Report>,
    /// How the last job ended and which tests failed then, so that background jobs do not repeat it.
    last_announced: Option<(Outcome, Vec<TestId>)>,
    /// Why the last job that was to run tests could run none.
    problem: Option<String>,
}

#[derive(Default)]
struct Background {
    schedule: Schedule,
    round: Option<Round>,
    unseen_changes: UnseenChanges,
    /// Only the first source file that is opened starts the tests. A guest's call counts as one.
    has_opened_source: bool,
    /// No worker was waiting when the last start of one began.
    lacked_worker: bool,
    /// The last change was a save, and the model has not been asked about it.
    is_model_due: bool,
    /// The files that it was last asked about after a save.
    put_to_model: Option<Snapshot>,
}

/// What subscribers were last told to read.
#[derive(Default)]
struct Shown {
    annotations: Annotations,
    is_stale: bool,
    tests_changed: bool,
    was_edited: bool,
    /// When the events last settled. Between two jobs a workspace only looks idle.
    was_idle: bool,
}

impl Workspace {
    /// `waker` is woken, from any thread, when [`Workspace::poll`] has something to do. Nothing runs in the background
    /// before [`Workspace::configure`].
    pub fn new(root: &Path, host: Host, workers: &WorkerPool, waker: Waker) -> Workspace {
        let root = real_path(root);
        let (sender, events) = EventSender::channel(waker);
        Workspace {
            watcher: Watcher::start(Job { host: host.clone(), ..Job::new(&root) }, sender.clone()),
            settings: Settings { host, configuration: None, assistants: Assistants::default(), looks: 0, error: None },
            documents: Documents::new(root),
            recent_file: None,
            choices: Choices::default(),
            findings: Findings::default(),
            new_tests: NewTests::default(),
            history: History::default(),
            queue: Queue::default(),
            background: Background::default(),
            activity: Activity::Idle,
            pending_edit: None,
            partial_edit: None,
            job_thread: JobThread::new(workers, sender.clone()),
            storage: Storage::new(sender.clone()),
            entrance: Entrance(sender),
            socket: None,
            guests: BTreeMap::new(),
            is_stopped: false,
            events,
            shown: Shown::default(),
            subscribers: Subscribers::default(),
        }
    }

    pub fn subscribe(&mut self) -> Receiver<Update> {
        self.subscribers.subscribe()
    }

    /// Takes up the choices, the results and the coverage map of the last session.
    pub fn restore(&mut self) {
        let job = self.job();
        match self.storage.load(&job) {
            Ok((choices, results)) => {
                self.choices = choices;
                self.findings.restore(results, &mut self.documents);
            }
            Err(error) => self.log(format!("Earlier results and choices are not known: {error}")),
        }
        self.mark_tests_changed();
        self.job_thread.load_map(job);
    }

    /// `None` is for settings that are wrong: tests then run only on request.
    pub fn configure(&mut self, configuration: Option<Configuration>) {
        let old = mem::replace(&mut self.settings.configuration, configuration);
        self.look_for_assistants();
        let Some(old) = old else { return };
        if self.settings.configuration.as_ref().is_none_or(|new| new.overrides != old.overrides) {
            // A worker has the settings that it was started with.
            self.end_workers();
            // The command or the variables of the tests may be among what has changed.
            self.background.schedule.run_later(Instant::now());
        }
    }

    /// Takes in what the workspace's own threads have reported.
    pub fn poll(&mut self) {
        while let Ok(event) = self.events.try_recv() {
            self.handle(event);
        }
    }

    /// Starts what is due, and tells the subscribers what has changed.
    pub fn settle(&mut self) {
        self.take_back_partial_edit();
        self.update_view();
        self.start_queued();
        self.start_due_round();
        let is_idle = self.is_idle();
        if self.shown.was_idle != is_idle {
            self.shown.was_idle = is_idle;
            self.mark_stale();
        }
        self.update_view();
    }

    /// When [`Workspace::settle`] has something to do, unless something happens first.
    pub fn due(&self) -> Option<Instant> {
        if !self.queue.is_empty() && !self.activity.is_asked() && !self.waits_for_worker() {
            return Some(Instant::now());
        }
        let partial_edit = self.partial_edit.as_ref().map(PartialEdit::due);
        self.round_start_time().into_iter().chain(partial_edit).min()
    }

    /// One turn of the loop, for a front end that has none: waits at most this long for something to do, and does it.
    pub fn wait(&mut self, limit: Duration) {
        self.settle();
        let until_due = self.due().map_or(limit, |due| due.saturating_duration_since(Instant::now()));
        if let Ok(event) = self.events.recv_timeout(limit.min(until_due)) {
            self.handle(event);
            self.poll();
        }
        self.settle();
    }

    /// Stops all work for good.
    pub fn stop(&mut self) {
        self.settings.configuration = None;
        self.is_stopped = true;
        self.socket = None;
        self.drop_queued(|_| true);
        self.abandon();
        self.job_thread.close(self.job());
    }

    /// After [`Workspace::stop`], waits until the jobs have removed their files and all is stored.
    pub fn join(&mut self) {
        self.storage.join();
        self.job_thread.join();
    }

    /// The annotations in it are those of the last [`Update::ViewChanged`]; [`Workspace::update_view`] renews them.
    pub fn view(&self) -> View<'_> {
        View {
            documents: &self.documents,
            findings: &self.findings,
            annotations: &self.shown.annotations,
            choices: &self.choices,
            overview: &self.history.overview,
            last_report: self.history.last_report.as_ref(),
            recent_file: self.recent_file.as_ref(),
            assistants: &self.settings.assistants,
            stage: self.activity.job().map(|job| job.stage),
            has_asked_job: self.has_asked_job(),
            is_idle: self.shown.was_idle && self.is_idle(),
            why_no_test_can_run: self.settings.error.as_deref().or(self.history.problem.as_deref()),
            schedule: &self.background.schedule,
            new_tests: &self.new_tests,
        }
    }

    /// Brings the view up to date without waiting for the events to settle.
    pub fn update_view(&mut self) {
        if !mem::take(&mut self.shown.is_stale) {
            return;
        }
        self.check_pending_edit();
        let note = self.view().note();
        self.shown.annotations = Annotations::new(&self.findings, &self.documents, &self.choices.muted, note);
        let is_edited = self.view().is_edited();
        let tests_changed = mem::take(&mut self.shown.tests_changed) || self.shown.was_edited != is_edited;
        self.shown.was_edited = is_edited;
        self.subscribers.send(Update::ViewChanged { tests_changed });
        for folder in self.documents.folders() {
            self.watcher.watch(folder);
        }
    }

    /// The text in which the lines of the view's `overview` count.
    pub fn tested_text(&mut self, file: &RelPath) -> Option<Text> {
        self.documents.text_in(&self.findings.snapshot, file)
    }

    pub fn host(&self) -> &Host {
        &self.settings.host
    }

    /// Finds the secrets as they are now, also in unsaved buffers. That lists the project's files, so keep the result for
    /// all the texts of one answer.
    pub fn mask(&self) -> Mask {
        redgreen_engine::mask(&self.job_with_buffers())
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Job(id, event) => self.handle_job_event(id, event),
            Event::DiskChanged(changes) => self.disk_changed(&changes),
            Event::MapLoaded(overview) => self.set_overview(overview),
            Event::AssistantsFound(look, assistants) if look == self.settings.looks => {
                self.settings.assistants = assistants
            }
            Event::AssistantsFound(..) => {}
            Event::GuestCalled(guest, call) => self.guest_called(guest, &call),
            Event::GuestLeft(guest) => self.guest_left(guest),
            Event::ChoiceNotStored(error) => self.warn(format!("That is not remembered: {error}")),
        }
    }

    /// A job with this workspace's settings.
    fn job(&self) -> Job {
        let mut job = Job::new(self.documents.root());
        job.host = self.settings.host.clone();
        if let Some(configuration) = &self.settings.configuration {
            job.overrides = configuration.overrides.clone();
            job.editor_chat.clone_from(&configuration.editor_chat);
        }
        job
    }

    fn job_with_buffers(&self) -> Job {
        Job { buffers: self.documents.buffers(), ..self.job() }
    }

    /// For the moment before code is sent: the user may have taken an answer back elsewhere.
    pub fn reload_consents(&mut self) {
        self.storage.join();
        self.settings.assistants.consents = Consents::load(&self.job());
    }

    /// The view has them a moment later.
    pub fn look_for_assistants(&mut self) {
        if self.settings.configuration.as_ref().is_some_and(|it| !it.asks_models) {
            return;
        }
        self.settings.looks += 1;
        let editor_models = self.settings.configuration.as_ref().map(|it| it.editor_models.clone());
        self.storage.find_assistants(self.settings.looks, self.job(), editor_models.unwrap_or_default());
    }

    fn set_overview(&mut self, overview: Overview) {
        for (id, test) in &overview.tests {
            self.new_tests.ran(id, test.status);
        }
        self.history.overview = overview;
        self.mark_tests_changed();
    }

    fn is_idle(&self) -> bool {
        matches!(self.activity, Activity::Idle) && self.queue.is_empty() && self.background.schedule.is_empty()
    }

    fn has_asked_job(&self) -> bool {
        self.activity.is_asked() || !self.queue.is_empty()
    }

    /// Whether a failure of this test gets no search unless the user names it.
    fn is_expected_to_fail(&self, id: &TestId) -> bool {
        self.new_tests.failing().contains(id) || self.choices.muted.contains(id)
    }

    fn mark_stale(&mut self) {
        self.shown.is_stale = true;
    }

    /// As [`Workspace::mark_stale`], when the list of tests or a verdict may have changed.
    fn mark_tests_changed(&mut self) {
        self.shown.tests_changed = true;
        self.mark_stale();
    }

    fn inform(&mut self, message: impl Into<String>) {
        self.subscribers.send(Update::Message(Severity::Information, message.into()));
    }

    fn warn(&mut self, message: impl Into<String>) {
        self.subscribers.send(Update::Message(Severity::Warning, message.into()));
    }

    fn log(&mut self, message: impl Into<String>) {
        self.subscribers.send(Update::Log(message.into()));
    }
}
