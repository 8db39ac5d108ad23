//! Everything that the server sends on its own.
//!
//! Invariant: no call here waits. Notifications leave in order, and the answer to a request comes back as an event, so
//! an editor that is slow or never answers holds nothing up.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::Duration;

use redgreen_core::words;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::notification::{LogMessage, Notification, ShowMessage};
use tower_lsp_server::ls_types::request::Request;
use tower_lsp_server::ls_types::{LogMessageParams, MessageType, ProgressToken, ShowMessageParams};

use crate::position::Columns;
use crate::session::{Event, Session};
use crate::workspace::Workspace;

type Sending = std::pin::Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Clone)]
pub struct Editor {
    client: Client,
    runtime: Handle,
    queue: UnboundedSender<Sending>,
    /// The way back to the owner of the state.
    pub events: Sender<Event>,
    pub can: Abilities,
}

/// What the editor has said of itself.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub columns: Columns,
    pub show_progress: bool,
    pub refresh_lenses: bool,
    pub refresh_hints: bool,
    /// An edit may name each document's version.
    pub take_document_changes: bool,
    pub create_files: bool,
    pub delete_files: bool,
    /// It has buffers that it does not tell the server of, and edits them unchecked. No setting makes Helix send every file.
    pub hide_buffers: bool,
    /// It understands `redgreen/status`.
    pub hear_status: bool,
    /// It understands `redgreen/tests`.
    pub hear_tests: bool,
}

/// Work-done progress, which ends with its latest message when this is dropped.
pub struct Progress {
    pub token: ProgressToken,
    messages: UnboundedSender<String>,
}

impl Editor {
    /// Must be called inside the runtime.
    pub fn new(client: Client, events: Sender<Event>) -> Editor {
        let (queue, mut queued) = unbounded_channel::<Sending>();
        tokio::spawn(async move {
            while let Some(sending) = queued.recv().await {
                sending.await;
            }
        });
        Editor { client, runtime: Handle::current(), queue, events, can: Abilities::default() }
    }

    pub fn notify<N: Notification + 'static>(&self, params: N::Params) {
        let client = self.client.clone();
        let _ = self.queue.send(Box::pin(async move { client.send_notification::<N>(params).await }));
    }

    pub fn request<R: Request + 'static>(
        &self,
        params: R::Params,
        answered: impl FnOnce(&mut Session, Result<R::Result>) + Send + 'static,
    ) {
        let (client, events) = (self.client.clone(), self.events.clone());
        self.runtime.spawn(async move {
            let answer = client.send_request::<R>(params).await;
            let _ = events.send(Event::Answered(Box::new(|session| answered(session, answer))));
        });
    }

    /// From any thread, has the owner of the state do something to the workspace at `root`, if that is still open.
    pub fn post(&self, root: PathBuf, work: impl FnOnce(&mut Workspace) + Send + 'static) {
        let call = move |session: &mut Session| session.rooted(&root).map_or((), work);
        let _ = self.events.send(Event::Answered(Box::new(call)));
    }

    /// One line, because a second one blocks Neovim and garbles Helix.
    pub fn say(&self, typ: MessageType, message: impl Display) {
        let message = words::sentence(&words::brief(&message.to_string(), 400));
        self.notify::<ShowMessage>(ShowMessageParams { typ, message });
    }

    pub fn log(&self, message: impl Display) {
        self.notify::<LogMessage>(LogMessageParams { typ: MessageType::INFO, message: message.to_string() });
    }

    pub fn progress(&self, token: ProgressToken, first: &str) -> Progress {
        let (messages, queued) = unbounded_channel();
        if self.can.show_progress {
            self.runtime.spawn(show_progress(self.client.clone(), token.clone(), first.to_owned(), queued));
        }
        Progress { token, messages }
    }
}

async fn show_progress(
    client: Client,
    token: ProgressToken,
    mut latest: String,
    mut queued: UnboundedReceiver<String>,
) {
    if client.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    let shown = client.progress(token, "redgreen").with_cancel_button().with_message(&latest).begin().await;
    while let Some(message) = queued.recv().await {
        latest = std::iter::from_fn(|| queued.try_recv().ok()).last().unwrap_or(message);
        shown.report_with_message(&latest, None).await;
        // Trials are counted far faster than anyone reads.
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    // An end without a message makes Helix clear its status line, where the job's last line stands.
    shown.finish_with_message(latest).await;
}

impl Progress {
    pub fn report(&self, message: impl Into<String>) {
        let _ = self.messages.send(message.into());
    }
}
