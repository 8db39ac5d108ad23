//! The owner of all state, and the events that change it.
//!
//! Invariant: a panic while handling an event costs that event alone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Instant;

use redgreen_core::RelPath;
use redgreen_engine::track::WorkerPool;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::*;

use crate::editor::Editor;
use crate::files::Files;
use crate::jobs::{JobId, News};
use crate::requests::{
    code_action, code_lens, configuration, documents, execute_command, folders, hover, initialize, inlay_hint,
};
use crate::uri::{self, Root};
use crate::workspace::Workspace;

pub type Reply<T> = oneshot::Sender<T>;

pub enum Event {
    Initialize(Box<InitializeParams>, Reply<InitializeResult>),
    Initialized,
    SettingsChanged(Value),
    FoldersChanged(WorkspaceFoldersChangeEvent),
    Opened(DidOpenTextDocumentParams),
    Changed(DidChangeTextDocumentParams),
    Saved(DidSaveTextDocumentParams),
    Closed(DidCloseTextDocumentParams),
    Hover(HoverParams, Reply<Option<Hover>>),
    CodeAction(CodeActionParams, Reply<CodeActionResponse>),
    CodeLens(CodeLensParams, Reply<Vec<CodeLens>>),
    InlayHint(InlayHintParams, Reply<Vec<InlayHint>>),
    Command(ExecuteCommandParams, Reply<jsonrpc::Result<()>>),
    CancelProgress(ProgressToken),
    Shutdown(Reply<()>),
    /// The editor has answered a request of the server's, or another thread has something to hand in.
    Answered(Box<dyn FnOnce(&mut Session) + Send>),
    Job(JobId, News),
    /// The connection has ended.
    Gone,
}

pub struct Session {
    pub editor: Editor,
    /// The most recently used comes first.
    pub workspaces: Vec<Workspace>,
    /// The open documents that lie in no workspace, until a folder is added that has them.
    pub outside: Files,
    pub workers: WorkerPool,
    pub settings: configuration::Source,
    shut_down: bool,
}

impl Session {
    pub fn new(editor: Editor) -> Session {
        let outside = Files::new(Root::new("/".into()), editor.can.columns);
        let (workspaces, workers, settings) = Default::default();
        Session { editor, workspaces, outside, workers, settings, shut_down: false }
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
    pub fn find(&mut self, uri: &Uri) -> Option<(&mut Workspace, RelPath)> {
        let (index, file) = self.locate(&uri::to_path(uri)?)?;
        Some((&mut self.workspaces[index], file))
    }

    /// `None` if the folder has been removed.
    pub fn rooted(&mut self, root: &Path) -> Option<&mut Workspace> {
        self.workspaces.iter_mut().find(|workspace| workspace.files.root.real == root)
    }

    /// Keeps up with a document that no workspace holds.
    pub fn stray(&mut self, uri: &Uri, change: impl FnOnce(&mut Files, &RelPath) -> bool) {
        if let Some(file) = uri::to_path(uri).and_then(|path| self.outside.root.file(&path)) {
            change(&mut self.outside, &file);
        }
    }

    /// As [`Session::find`], for a document that the user is working in.
    pub fn visit(&mut self, uri: &Uri) -> Option<(&mut Workspace, RelPath)> {
        let (index, file) = self.locate(&uri::to_path(uri)?)?;
        self.workspaces[..=index].rotate_right(1);
        if !file.is_root() {
            self.workspaces[0].recent = Some(file.clone());
        }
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
            Event::Initialized => {
                self.workspaces.iter_mut().for_each(Workspace::recall);
                configuration::pull(self);
            }
            Event::FoldersChanged(event) => folders::changed(self, &event),
            Event::SettingsChanged(settings) => configuration::changed(self, settings),
            Event::Opened(params) => documents::opened(self, params.text_document),
            Event::Changed(params) => documents::changed(self, &params),
            Event::Saved(params) => documents::saved(self, params),
            Event::Closed(params) => documents::closed(self, &params),
            Event::Hover(params, reply) => drop(reply.send(hover::answer(self, &params))),
            Event::CodeAction(params, reply) => drop(reply.send(code_action::answer(self, &params))),
            Event::CodeLens(params, reply) => drop(reply.send(code_lens::answer(self, &params))),
            Event::InlayHint(params, reply) => drop(reply.send(inlay_hint::answer(self, &params))),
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
            Event::Gone => {}
        }
    }
}
