//! The language server: the only crate that knows protocol types.
//!
//! ```text
//! stdin ─► inbox ─► handlers ─┐
//! jobs, watcher, answers ─────┴─► Event ─► Session ─► Workspace ─► editor ─► stdout
//! ```
//!
//! Invariant: one thread owns all state and takes one event at a time. It never waits for a job or for the editor, so
//! hover and code actions are answered from memory whatever is running.

mod account;
mod beacon;
mod chores;
mod commands;
mod diagnostics;
mod editor;
mod edits;
mod files;
mod findings;
mod follow;
mod handlers;
mod hints;
mod inbox;
mod jobs;
mod landing;
mod memory;
mod new_tests;
mod outcomes;
mod pacing;
mod position;
mod requests;
mod schedule;
mod session;
mod showing;
mod standing;
mod tracking;
mod uri;
mod view;
mod watcher;
mod watches;
mod workspace;

use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use tokio::io::AsyncWriteExt;
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};
use tower_lsp_server::{LspService, Server};

use crate::editor::Editor;
use crate::handlers::Handlers;
use crate::session::{Event, Session};

/// How long cancelled jobs get to remove their files. Their processes end with this one in any case.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// Serves one editor on standard input and output. Succeeds if the editor asked for the shutdown, as the protocol says.
pub fn serve() -> ExitCode {
    let served = Builder::new_current_thread().enable_all().build().and_then(|runtime| {
        let served = runtime.block_on(run());
        // A write to an editor that has stopped reading must not keep the process alive.
        runtime.shutdown_background();
        served
    });
    match served {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: cannot start the language server: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> io::Result<bool> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    let (input, mut feed) = tokio::io::duplex(64 << 10);
    let runtime = Handle::current();
    thread::Builder::new().name("inbox".to_owned()).spawn(move || {
        let mut stdin = io::stdin().lock();
        while inbox::next(&mut stdin).is_some_and(|message| runtime.block_on(feed.write_all(&message)).is_ok()) {}
    })?;

    let (events, received) = mpsc::channel();
    let (service, socket) = LspService::build(|client| Handlers { client, events: events.clone() })
        .custom_method("window/workDoneProgress/cancel", Handlers::cancel_progress)
        .custom_method(inbox::MALFORMED, Handlers::malformed)
        .finish();
    let editor = Editor::new(service.inner().client.clone(), events.clone());
    let (ended, end) = tokio::sync::oneshot::channel();
    thread::Builder::new().name("session".to_owned()).spawn(move || ended.send(Session::new(editor).run(&received)))?;

    tokio::select! {
        () = Server::new(input, tokio::io::stdout(), socket).serve(service) => {}
        _ = terminate.recv() => {}
        _ = hangup.recv() => {}
        _ = interrupt.recv() => {}
    }
    let _ = events.send(Event::Gone);
    Ok(matches!(tokio::time::timeout(LAST_WAIT, end).await, Ok(Ok(true))))
}
