//! The owner of all state, and the events that change it.
//!
//! Invariant: a panic while handling an event costs that event alone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Instant;

use redgreen_core::RelPath;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::*;

use crate::editor::Editor;
use crate::jobs::{JobId, News};
use crate::requests::{code_action, configuration, documents, execute_command, hover, initialize};
use crate::uri;
use crate::workspace::Workspace;

pub type Reply<T> = oneshot::Sender<T>;

pub enum Event {
    Initialize(Box<InitializeParams>, Reply<InitializeResult>),
    Initialized,
    SettingsChanged(Value),
    Opened(DidOpenTextDocumentParams),
    Changed(DidChangeTextDocumentParams),
    Saved(DidSaveTextDocumentParams),
    Closed(DidCloseTextDocumentParams),
    Hover(HoverParams, Reply<Option<Hover>>),
    CodeAction(CodeActionParams, Reply<CodeActionResponse>),
    Command(ExecuteCommandParams, Reply<jsonrpc::Result<()>>),
    CancelProgress(ProgressToken),
    Shutdown(Reply<()>),
    /// The editor has answered a request of the server's.
    Answered(Box<dyn FnOnce(&mut Session) + Send>),
    Job(JobId, News),
    /// Something changed on disk.
    Written(PathBuf),
    /// The connection has ended.
    Gone,
}

pub struct Session {
    pub editor: Editor,
    /// The most recently used comes first.
    pub workspaces: Vec<Workspace>,
    pub settings: configuration::Source,
    shut_down: bool,
}

impl Session {
    pub fn new(editor: Editor) -> Session {
        Session { editor, workspaces: Vec::new(), settings: configuration::Source::default(), shut_down: false }
    }

    /// Returns, once every job has stopped, whether the editor asked for the shutdown.
    pub fn run(mut self, events: &Receiver<Event>) -> bool {
        loop {
            // A burst of events is published once, at its end.
            let next = events.try_recv().or_else(|_| {
                self.guarded(|session| session.workspaces.iter_mut().for_each(Workspace::settle));
                match self.workspaces.iter().filter_map(Workspace::due).min() {
                    Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())),
                    None => events.recv().map_err(RecvTimeoutError::from),
                }
            });
            match next {
                Ok(Event::Gone) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(event) => self.guarded(|session| session.handle(event)),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.workspaces.iter_mut().for_each(Workspace::stop);
        self.workspaces.iter_mut().for_each(Workspace::join);
        self.shut_down
    }

    /// The innermost workspace that holds the file.
    pub fn find(&mut self, path: &Path) -> Option<(&mut Workspace, RelPath)> {
        let (index, file) = self.locate(path)?;
        Some((&mut self.workspaces[index], file))
    }

    /// As [`Session::find`], for a document that the user is working in.
    pub fn visit(&mut self, uri: &Uri) -> Option<(&mut Workspace, RelPath)> {
        let (index, file) = self.locate(&uri::to_path(uri)?)?;
        self.workspaces[..=index].rotate_right(1);
        self.workspaces[0].recent = Some(file.clone());
        Some((&mut self.workspaces[0], file))
    }

    fn locate(&self, path: &Path) -> Option<(usize, RelPath)> {
        let holding = |(index, workspace): (usize, &Workspace)| Some((index, workspace.files.root.file(path)?));
        self.workspaces.iter().enumerate().filter_map(holding).min_by_key(|(_, file)| file.as_str().len())
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Session)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            self.editor.log("redgreen met a bug of its own; please report it with the text on standard error");
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Initialize(params, reply) => drop(reply.send(initialize::answer(self, *params))),
            Event::Initialized => configuration::pull(self),
            Event::SettingsChanged(settings) => configuration::changed(self, &settings),
            Event::Opened(params) => documents::opened(self, params),
            Event::Changed(params) => documents::changed(self, &params),
            Event::Saved(params) => documents::saved(self, params),
            Event::Closed(params) => documents::closed(self, &params),
            Event::Hover(params, reply) => drop(reply.send(hover::answer(self, &params))),
            Event::CodeAction(params, reply) => drop(reply.send(code_action::answer(self, &params))),
            Event::Command(params, reply) => drop(reply.send(execute_command::answer(self, params))),
            Event::CancelProgress(token) => {
                for workspace in self.workspaces.iter_mut().filter(|workspace| workspace.jobs.shows(&token)) {
                    workspace.cancel();
                }
            }
            Event::Shutdown(reply) => {
                self.shut_down = true;
                self.workspaces.iter_mut().for_each(Workspace::stop);
                let _ = reply.send(());
            }
            Event::Answered(take) => take(self),
            Event::Job(id, news) => {
                // News of a job that a newer one has replaced is about older texts.
                if let Some(workspace) = self.workspaces.iter_mut().find(|workspace| workspace.jobs.runs(id)) {
                    workspace.hear(news);
                }
            }
            Event::Written(path) => documents::written(self, &path),
            Event::Gone => {}
        }
    }
}
