//! One workspace folder: its files, what is known about its tests, and the job that is finding out more.
//!
//! Invariant: what the editor shows is a function of this state. Whatever changes the state calls
//! [`Workspace::refresh`], and the difference is published once the events have settled.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use redgreen_core::{RelPath, Report, TestId};
use redgreen_engine::track::{Overview, Tracker, WorkerPool};
use redgreen_engine::{Host, Job, Overrides};
use tower_lsp_server::ls_types::MessageType;

use crate::beacon::Beacon;
use crate::diagnostics::Published;
use crate::editor::Editor;
use crate::files::Files;
use crate::findings::Findings;
use crate::jobs::Jobs;
use crate::landing::{Landing, Torn};
use crate::memory::{Choices, Memory};
use crate::new_tests::NewTests;
use crate::schedule::{Schedule, Trigger};
use crate::tracking::{Doubts, Pass};
use crate::uri::Root;
use crate::view::View;
use crate::watcher::{Changes, Watcher};

pub struct Workspace {
    pub editor: Editor,
    pub host: Host,
    /// The editor's settings; `None` while they are awaited or invalid, and then nothing runs unasked.
    pub overrides: Option<Overrides>,
    /// Whether a failure gets a search that nobody has asked for.
    pub searches_unasked: bool,
    /// The name of the model in the settings, as of the last job or change to them.
    pub model: Option<String>,
    pub files: Files,
    pub findings: Findings,
    pub new_tests: NewTests,
    pub jobs: Jobs,
    pub schedule: Schedule,
    /// The coverage map and the warm workers, which only the job thread uses.
    pub live: Arc<Tracker>,
    /// The map as it was after the last job.
    pub overview: Overview,
    pub pass: Option<Pass>,
    pub doubts: Doubts,
    /// Why the last job that was to run tests could run none.
    pub problem: Option<String>,
    pub choices: Choices,
    pub memory: Memory,
    /// An edit that the editor has been asked to make.
    pub landing: Option<Landing>,
    pub torn: Option<Torn>,
    /// The file that the user was last in.
    pub recent: Option<RelPath>,
    pub last_report: Option<Report>,
    pub published: Published,
    pub beacon: Beacon,
    pub watcher: Watcher,
    /// Read it after [`Workspace::update_view`].
    pub view: View,
    view_is_stale: bool,
}

impl Workspace {
    pub fn new(root: Root, editor: Editor, workers: &WorkerPool) -> Workspace {
        Workspace {
            watcher: Watcher::start(Job::new(&root.real), editor.clone()),
            files: Files::new(root, editor.can.columns),
            editor,
            host: Host::current(),
            overrides: None,
            searches_unasked: true,
            model: None,
            findings: Findings::default(),
            new_tests: NewTests::default(),
            jobs: Jobs::default(),
            schedule: Schedule::default(),
            live: Tracker::new(workers),
            overview: Overview::default(),
            pass: None,
            doubts: Doubts::default(),
            problem: None,
            choices: Choices::default(),
            memory: Memory::default(),
            landing: None,
            torn: None,
            beacon: Beacon::default(),
            recent: None,
            last_report: None,
            published: Published::default(),
            view: View::default(),
            view_is_stale: false,
        }
    }

    /// A job with this workspace's settings.
    pub fn job(&self) -> Job {
        let overrides = self.overrides.clone().unwrap_or_default();
        Job { host: self.host.clone(), overrides, ..Job::new(&self.files.root.real) }
    }

    /// For masking: a secret may stand in a buffer that is not saved.
    pub fn job_with_buffers(&self) -> Job {
        Job { buffers: self.files.buffers(), ..self.job() }
    }

    pub fn read_model(&mut self) {
        self.model = self.job().settings().ok().and_then(|settings| settings.model_name());
    }

    pub fn refresh(&mut self) {
        self.view_is_stale = true;
    }

    /// As [`Workspace::refresh`], when the list of tests or a verdict may have changed.
    pub fn tests_changed(&mut self) {
        self.beacon.tests_are_stale = true;
        self.refresh();
    }

    pub fn take_overview(&mut self, overview: Overview) {
        self.new_tests.ran(&overview.tests.iter().map(|(id, test)| (id.clone(), test.status)).collect::<Vec<_>>());
        self.overview = overview;
        self.tests_changed();
    }

    /// Whether a failure of this test gets no search unless the user names it.
    pub fn is_spared(&self, id: &TestId) -> bool {
        self.new_tests.spared().contains(id) || self.choices.muted.contains(id)
    }

    pub fn take_changes(&mut self, changes: &Changes) {
        self.refresh();
        for file in &changes.sources {
            if self.files.written(file) {
                self.text_changed(Trigger::Outside);
            } else if !self.files.is_open(file) {
                // It has its old text again, and a run may have seen another.
                self.schedule.run_later(Instant::now());
            }
        }
        let mut incidental: Vec<PathBuf> = changes.surroundings.iter().cloned().collect();
        for file in &changes.incidental {
            if self.files.incidental_written(file) {
                incidental.push(file.under(&self.files.root.real));
            }
        }
        self.schedule.take_incidental(&incidental);
        if changes.dependencies {
            self.doubts.raise();
            self.live.note_change();
            self.files.outdate_snapshots();
            self.text_changed(Trigger::Outside);
        }
    }

    /// The text of a file has changed, in the editor or on disk.
    pub fn text_changed(&mut self, trigger: Trigger) {
        self.refresh();
        if self.has_begun() {
            self.schedule(trigger);
        }
    }

    /// Reads files again that an edit is about to touch, in case their change on disk has gone unnoticed.
    pub fn reload<'a>(&mut self, files: impl Iterator<Item = &'a RelPath>) {
        if files.filter(|file| self.files.reload(file)).count() > 0 {
            self.text_changed(Trigger::Outside);
        }
    }

    /// When [`Workspace::settle`] has something to do, unless an event comes first.
    pub fn due(&self) -> Option<Instant> {
        self.start_time().into_iter().chain(self.torn.as_ref().map(|torn| torn.due)).min()
    }

    /// Starts what is due and publishes what has changed.
    pub fn settle(&mut self) {
        self.mend_torn();
        self.update_view();
        self.start_due();
        let is_idle = self.is_idle();
        if std::mem::replace(&mut self.beacon.has_settled, is_idle) != is_idle {
            self.refresh();
        }
        self.update_view();
    }

    /// Whether nothing runs, and nothing will until something happens.
    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty() && self.schedule.is_empty()
    }

    pub fn update_view(&mut self) {
        if std::mem::take(&mut self.view_is_stale) {
            self.check_landing();
            self.view = View::new(&self.findings, &self.files, &self.choices.muted, self.state());
            self.view.alarms = self.alarms();
            self.published.update(&self.view, &self.files, &self.editor);
            self.signal();
            self.files.folders().into_iter().for_each(|folder| self.watcher.watch(folder));
        }
    }

    /// What is under way, or why the findings may be out of date.
    fn state(&self) -> Option<String> {
        let is_edited = self.is_edited();
        let mut words = Vec::new();
        words.extend(self.findings.is_restored.then(|| "stale: from the last session".to_owned()));
        match (self.jobs.activity(), self.schedule.half_typed.as_ref().filter(|_| is_edited)) {
            (Some(stage), _) => words.push(format!("{}…", stage.title().to_lowercase())),
            _ if self.findings.is_restored => {}
            (None, Some(at)) => words.push(format!("edited since this run; syntax error at {at}")),
            (None, None) => words.extend(is_edited.then(|| "edited since this run".to_owned())),
        }
        words.extend((self.choices.paused && !words.is_empty()).then(|| "paused".to_owned()));
        (!words.is_empty()).then(|| words.join("; "))
    }

    pub fn inform(&self, message: impl std::fmt::Display) {
        self.editor.say(MessageType::INFO, message);
    }

    pub fn warn(&self, message: impl std::fmt::Display) {
        self.editor.say(MessageType::WARNING, message);
    }
}
