//! The language server: a translation between the protocol and `redgreen_workspace`. No other crate knows protocol types.
//!
//! ```text
//! stdin ─► transport ─► handlers ─► Event ─► server ─► requests, commands ─► Workspace
//! stdout ◄─ client ◄─ publish, edits ◄─ folder ◄─ Update ◄───────────────────────┘
//! ```
//!
//! Invariant: one thread owns all state and takes one event at a time. It never waits for a job or for the editor, so
//! hover and code actions are answered from memory whatever is running.

mod client;
mod commands;
mod dialogs;
mod edits;
mod event;
mod files;
mod folder;
mod handlers;
mod protocol;
mod publish;
mod requests;
mod server;
mod session;
mod settings;
mod show_document;

use std::process::ExitCode;
use std::time::Duration;
use std::{io, thread};

use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};
use tower_lsp_server::LspService;

use crate::client::Client;
use crate::event::{Event, EventSender};
use crate::handlers::Handlers;
use crate::protocol::transport;
use crate::server::Server;
use crate::session::Session;

/// How long cancelled jobs get to remove their files. Their processes end with this one in any case.
const LAST_WAIT: Duration = Duration::from_secs(5);
const INPUT_BUFFER_BYTES: usize = 64 << 10;

/// Serves one editor on standard input and output. Succeeds if the editor asked for the shutdown, as the protocol says.
pub fn serve() -> ExitCode {
    match run_in_runtime() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: cannot start the language server: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_in_runtime() -> io::Result<bool> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(run());
    // A write to an editor that has stopped reading must not keep the process alive.
    runtime.shutdown_background();
    served
}

async fn run() -> io::Result<bool> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let input = read_input()?;

    let (events, received) = EventSender::channel();
    let (service, socket) = LspService::build(|connection| Handlers { connection, events: events.clone() })
        .custom_method("window/workDoneProgress/cancel", Handlers::cancel_progress)
        .custom_method(transport::MALFORMED, Handlers::malformed)
        .finish();
    let client = Client::new(service.inner().connection.clone(), events.clone());
    let server = Server::new(Session::new(client, events.waker()));
    let (ended, end) = tokio::sync::oneshot::channel();
    thread::Builder::new().name("server".to_owned()).spawn(move || ended.send(server.run(&received)))?;

    tokio::select! {
        () = tower_lsp_server::Server::new(input, tokio::io::stdout(), socket).serve(service) => {}
        _ = terminate.recv() => {}
        _ = hangup.recv() => {}
        _ = interrupt.recv() => {}
    }
    events.send(Event::Disconnected);
    Ok(matches!(tokio::time::timeout(LAST_WAIT, end).await, Ok(Ok(true))))
}

/// Standard input, with each message mended.
fn read_input() -> io::Result<DuplexStream> {
    let (input, mut feed) = tokio::io::duplex(INPUT_BUFFER_BYTES);
    let runtime = Handle::current();
    thread::Builder::new().name("transport".to_owned()).spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Some(message) = transport::next(&mut stdin) {
            if runtime.block_on(feed.write_all(&message)).is_err() {
                break;
            }
        }
    })?;
    Ok(input)
}
