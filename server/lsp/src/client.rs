//! Everything that the server sends on its own.
//!
//! Invariant: no call here waits. Notifications leave in order, and the answer to a request comes back as an event, so
//! an editor that is slow or never answers holds nothing up.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use redgreen_core::words;
use redgreen_engine::{Assistant, EditorChat, Host};
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp_server::Client as Connection;
use tower_lsp_server::ls_types::notification::{LogMessage, Notification, PublishDiagnostics, ShowMessage};
use tower_lsp_server::ls_types::request::{
    ApplyWorkspaceEdit, CodeLensRefresh, InlayHintRefreshRequest, Request, ShowDocument, WorkspaceConfiguration,
};
use tower_lsp_server::ls_types::*;
use tracing::debug;

use crate::event::{Event, EventSender};
use crate::protocol::abilities::Abilities;

const MESSAGE_WIDTH: usize = 400;
/// Trials are counted far faster than anyone reads.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Client {
    connection: Connection,
    runtime: Handle,
    notifications: UnboundedSender<Outgoing>,
    events: EventSender,
    pub abilities: Abilities,
}

/// A notification on its way out.
enum Outgoing {
    Message(ShowMessageParams),
    Log(LogMessageParams),
    Diagnostics(PublishDiagnosticsParams),
    Status(Value),
    Tests(Value),
    ChatDropped(Value),
}

enum StatusChanged {}

impl Notification for StatusChanged {
    type Params = Value;
    const METHOD: &'static str = "redgreen/status";
}

enum TestsChanged {}

impl Notification for TestsChanged {
    type Params = Value;
    const METHOD: &'static str = "redgreen/tests";
}

enum Choose {}

impl Request for Choose {
    type Params = Value;
    type Result = Option<String>;
    const METHOD: &'static str = "redgreen/choose";
}

enum Chat {}

impl Request for Chat {
    type Params = Value;
    type Result = Value;
    const METHOD: &'static str = "redgreen/chat";
}

enum ChatDropped {}

impl Notification for ChatDropped {
    type Params = Value;
    const METHOD: &'static str = "redgreen/chatDropped";
}

/// A question with some options.
pub struct Question {
    pub text: String,
    pub options: Vec<String>,
    /// It is no list to pick from.
    pub is_consent: bool,
}

/// Work-done progress, which ends with its latest message when this is dropped.
pub struct Progress {
    token: ProgressToken,
    /// `None` if the editor shows no progress.
    messages: Option<UnboundedSender<String>>,
}

impl Client {
    /// Must be called inside the runtime.
    pub fn new(connection: Connection, events: EventSender) -> Client {
        let (notifications, queued) = unbounded_channel();
        tokio::spawn(send_notifications(connection.clone(), queued));
        Client { connection, runtime: Handle::current(), notifications, events, abilities: Abilities::default() }
    }

    pub fn inform(&self, message: impl Display) {
        self.show_message(MessageType::INFO, &message.to_string());
    }

    pub fn warn(&self, message: impl Display) {
        self.show_message(MessageType::WARNING, &message.to_string());
    }

    /// One line, because a second one blocks Neovim and garbles Helix.
    fn show_message(&self, typ: MessageType, message: &str) {
        let message = words::sentence(&words::brief(message, MESSAGE_WIDTH));
        self.notify(Outgoing::Message(ShowMessageParams { typ, message }));
    }

    pub fn log(&self, message: impl Into<String>) {
        self.notify(Outgoing::Log(LogMessageParams { typ: MessageType::INFO, message: message.into() }));
    }

    /// No version is sent: an editor drops diagnostics of an older one, and these are not sent again.
    pub fn publish_diagnostics(&self, uri: Uri, diagnostics: Vec<Diagnostic>) {
        self.notify(Outgoing::Diagnostics(PublishDiagnosticsParams::new(uri, diagnostics, None)));
    }

    pub fn publish_status(&self, status: Value) {
        self.notify(Outgoing::Status(status));
    }

    pub fn publish_tests(&self, tests: Value) {
        self.notify(Outgoing::Tests(tests));
    }

    pub fn refresh_lenses(&self) {
        self.request_without_answer::<CodeLensRefresh>(());
    }

    pub fn refresh_hints(&self) {
        self.request_without_answer::<InlayHintRefreshRequest>(());
    }

    /// Leads to [`Event::SettingsAnswered`].
    pub fn request_settings(&self, roots: Vec<PathBuf>, items: Vec<ConfigurationItem>) {
        let client = self.clone();
        self.runtime.spawn(async move {
            let answer = client.connection.send_request::<WorkspaceConfiguration>(ConfigurationParams { items }).await;
            client.events.send(Event::SettingsAnswered { roots, answers: answer.unwrap_or_default() });
        });
    }

    /// Leads to [`Event::EditAnswered`].
    pub fn apply_edit(&self, root: PathBuf, label: String, edit: WorkspaceEdit) {
        let client = self.clone();
        self.runtime.spawn(async move {
            let params = ApplyWorkspaceEditParams { label: Some(label), edit };
            let answer = match client.connection.send_request::<ApplyWorkspaceEdit>(params).await {
                Ok(answer) if answer.applied => Ok(()),
                Ok(answer) => Err(answer.failure_reason.unwrap_or_else(|| "no reason given".to_owned())),
                Err(error) => Err(error.message.into_owned()),
            };
            client.events.send(Event::EditAnswered { root, answer });
        });
    }

    /// Leads to [`Event::Chosen`].
    pub fn choose(&self, root: PathBuf, dialog: u64, question: Question) {
        let client = self.clone();
        self.runtime.spawn(async move {
            let Question { text, options, is_consent } = question;
            let option = if client.abilities.has_models {
                let params = json!({ "message": text, "options": options, "consent": is_consent });
                client.connection.send_request::<Choose>(params).await.ok().flatten()
            } else {
                let item = |title| MessageActionItem { title, properties: Default::default() };
                let actions = Some(options.into_iter().map(item).collect());
                let answer = client.connection.show_message_request(MessageType::INFO, text, actions).await;
                answer.ok().flatten().map(|item| item.title)
            };
            client.events.send(Event::Chosen { root, dialog, option });
        });
    }

    /// Leads to [`Event::ModelsListed`].
    pub fn list_models(&self, root: PathBuf, dialog: u64, assistant: Assistant, host: Host) {
        let events = self.events.clone();
        std::thread::spawn(move || events.send(Event::ModelsListed { root, dialog, models: assistant.models(&host) }));
    }

    /// The way to the editor's own models. Unlike all else here it waits, and so is for a job's thread.
    pub fn chat(&self) -> EditorChat {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let client = self.clone();
        Arc::new(move |request, cancel| {
            let id = NEXT.fetch_add(1, Ordering::Relaxed);
            let (sender, reply) = mpsc::channel();
            let (connection, params) = (client.connection.clone(), json!({ "id": id, "request": request }));
            client.runtime.spawn(async move { sender.send(connection.send_request::<Chat>(params).await).is_ok() });
            while !cancel.is_cancelled() {
                match reply.recv_timeout(PROGRESS_INTERVAL) {
                    Ok(reply) => return reply.map_err(|error| error.message.into_owned()),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            client.notify(Outgoing::ChatDropped(json!({ "id": id })));
            Err("the request has ended".to_owned())
        })
    }

    pub fn take_back_edit(&self, edit: WorkspaceEdit) {
        let label = Some("Take back half a patch".to_owned());
        self.request_without_answer::<ApplyWorkspaceEdit>(ApplyWorkspaceEditParams { label, edit });
    }

    /// An editor that does not show it gets the message `otherwise`. Helix shows documents without saying that it can.
    pub fn show_document(&self, params: ShowDocumentParams, otherwise: String) {
        let client = self.clone();
        self.runtime.spawn(async move {
            let answer = client.connection.send_request::<ShowDocument>(params).await;
            if !answer.is_ok_and(|answer| answer.success) {
                client.inform(otherwise);
            }
        });
    }

    pub fn start_progress(&self, token: ProgressToken, first: String) -> Progress {
        if !self.abilities.shows_progress {
            return Progress { token, messages: None };
        }
        let (messages, queued) = unbounded_channel();
        self.runtime.spawn(show_progress(self.connection.clone(), token.clone(), first, queued));
        Progress { token, messages: Some(messages) }
    }

    fn notify(&self, notification: Outgoing) {
        if self.notifications.send(notification).is_err() {
            debug!("a notification is not sent, as the connection has ended");
        }
    }

    fn request_without_answer<R: Request + 'static>(&self, params: R::Params) {
        let connection = self.connection.clone();
        self.runtime.spawn(async move {
            if let Err(error) = connection.send_request::<R>(params).await {
                debug!(code = %error.code, "the editor has refused {}", R::METHOD);
            }
        });
    }
}

async fn send_notifications(connection: Connection, mut queued: UnboundedReceiver<Outgoing>) {
    while let Some(notification) = queued.recv().await {
        match notification {
            Outgoing::Message(params) => connection.send_notification::<ShowMessage>(params).await,
            Outgoing::Log(params) => connection.send_notification::<LogMessage>(params).await,
            Outgoing::Diagnostics(params) => connection.send_notification::<PublishDiagnostics>(params).await,
            Outgoing::Status(params) => connection.send_notification::<StatusChanged>(params).await,
            Outgoing::ChatDropped(params) => connection.send_notification::<ChatDropped>(params).await,
            Outgoing::Tests(params) => connection.send_notification::<TestsChanged>(params).await,
        }
    }
}

async fn show_progress(
    connection: Connection,
    token: ProgressToken,
    mut latest: String,
    mut queued: UnboundedReceiver<String>,
) {
    if connection.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    let shown = connection.progress(token, "redgreen").with_cancel_button().with_message(&latest).begin().await;
    while let Some(message) = queued.recv().await {
        latest = message;
        while let Ok(newer) = queued.try_recv() {
            latest = newer;
        }
        shown.report_with_message(&latest, None).await;
        tokio::time::sleep(PROGRESS_INTERVAL).await;
    }
    // An end without a message makes Helix clear its status line, where the job's last line stands.
    shown.finish_with_message(latest).await;
}

impl Progress {
    pub fn token(&self) -> &ProgressToken {
        &self.token
    }

    pub fn report(&mut self, message: String) {
        // The editor may have refused to show it.
        self.messages.take_if(|messages| messages.send(message).is_err());
    }
}
