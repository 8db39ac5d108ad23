//! One workspace folder: its files, what is known about its tests, and the job that is finding out more.
//!
//! Invariant: what the editor shows is a function of this state. Whatever changes the state calls
//! [`Workspace::refresh`], and the difference is published once the events have settled.

use redgreen_core::{RelPath, Report};
use redgreen_engine::{Host, Job, Overrides};
use tower_lsp_server::ls_types::MessageType;

use crate::diagnostics::Published;
use crate::editor::Editor;
use crate::files::Files;
use crate::findings::Findings;
use crate::jobs::Jobs;
use crate::landing::Landing;
use crate::new_tests::NewTests;
use crate::schedule::{Schedule, Trigger};
use crate::uri::Root;
use crate::view::View;
use crate::watcher::Watcher;

pub struct Workspace {
    pub editor: Editor,
    pub host: Host,
    /// The editor's settings; `None` while they are awaited or invalid, and then nothing runs unasked.
    pub overrides: Option<Overrides>,
    pub files: Files,
    pub findings: Findings,
    pub new_tests: NewTests,
    pub jobs: Jobs,
    pub schedule: Schedule,
    /// An edit that the editor has been asked to make.
    pub landing: Option<Landing>,
    /// The file that the user was last in.
    pub recent: Option<RelPath>,
    pub last_report: Option<Report>,
    pub published: Published,
    pub watcher: Watcher,
    /// Read it after [`Workspace::update_view`].
    pub view: View,
    view_is_stale: bool,
}

impl Workspace {
    pub fn new(root: Root, editor: Editor) -> Workspace {
        Workspace {
            watcher: Watcher::new(editor.events.clone()),
            editor,
            host: Host::current(),
            overrides: None,
            files: Files::new(root),
            findings: Findings::default(),
            new_tests: NewTests::default(),
            jobs: Jobs::default(),
            schedule: Schedule::default(),
            landing: None,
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

    pub fn refresh(&mut self) {
        self.view_is_stale = true;
    }

    /// The text of a file has changed, in the editor or on disk.
    pub fn text_changed(&mut self, trigger: Trigger) {
        self.refresh();
        self.schedule(trigger);
    }

    /// Reads files again that an edit is about to touch, in case their change on disk has gone unnoticed.
    pub fn reload<'a>(&mut self, files: impl Iterator<Item = &'a RelPath>) {
        if files.filter(|file| self.files.reload(file)).count() > 0 {
            self.text_changed(Trigger::Save);
        }
    }

    /// Starts what is due and publishes what has changed.
    pub fn settle(&mut self) {
        self.update_view();
        self.start_due();
        self.update_view();
    }

    pub fn update_view(&mut self) {
        if std::mem::take(&mut self.view_is_stale) {
            self.check_landing();
            self.view = View::new(&self.findings, &self.files, self.jobs.activity());
            self.published.update(&self.view, &self.files, &self.editor);
            for folder in self.files.folders() {
                self.watcher.watch(folder.under(&self.files.root.real));
            }
        }
    }

    pub fn inform(&self, message: impl std::fmt::Display) {
        self.editor.say(MessageType::INFO, message);
    }

    pub fn warn(&self, message: impl std::fmt::Display) {
        self.editor.say(MessageType::WARNING, message);
    }
}
