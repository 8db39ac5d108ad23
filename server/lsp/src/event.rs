//! Everything that can happen to the server.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::task::{Wake, Waker};

use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::*;
use tracing::debug;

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
    /// The editor's answer to a request for the settings of these folders.
    SettingsAnswered {
        roots: Vec<PathBuf>,
        answers: Vec<Value>,
    },
    /// The editor's answer to an edit in this folder: an error says why it has refused.
    EditAnswered {
        root: PathBuf,
        answer: Result<(), String>,
    },
    /// The user's choice in a dialog of this folder. `None` if it was closed.
    Chosen {
        root: PathBuf,
        dialog: u64,
        option: Option<String>,
    },
    /// What a service has listed, for a dialog of this folder.
    ModelsListed {
        root: PathBuf,
        dialog: u64,
        models: Result<Vec<String>, String>,
    },
    /// Some workspace has something to take in from its own threads.
    WorkspaceReady,
    Disconnected,
}

/// The way to the thread that owns the state, from any other.
#[derive(Clone)]
pub struct EventSender(Sender<Event>);

impl EventSender {
    pub fn channel() -> (EventSender, Receiver<Event>) {
        let (sender, receiver) = mpsc::channel();
        (EventSender(sender), receiver)
    }

    pub fn send(&self, event: Event) {
        if self.0.send(event).is_err() {
            debug!("an event has come after the server's end");
        }
    }

    /// Sends [`Event::WorkspaceReady`] when it is woken.
    pub fn waker(&self) -> Waker {
        Waker::from(Arc::new(self.clone()))
    }
}

impl Wake for EventSender {
    fn wake(self: Arc<Self>) {
        self.send(Event::WorkspaceReady);
    }
}
