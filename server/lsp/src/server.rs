//! The loop that takes one event at a time.
//!
//! Invariant: a panic while handling an event costs that event alone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Instant;

use tracing::debug;

use crate::commands::model_dialog;
use crate::event::{Event, Reply};
use crate::requests::{
    code_action, code_lens, configuration, documents, execute_command, folders, hover, initialize, inlay_hint,
};
use crate::session::Session;

pub struct Server {
    session: Session,
    is_shut_down: bool,
}

impl Server {
    pub fn new(session: Session) -> Server {
        Server { session, is_shut_down: false }
    }

    /// Returns, once every job has stopped, whether the editor asked for the shutdown.
    pub fn run(mut self, events: &Receiver<Event>) -> bool {
        loop {
            match self.next_event(events) {
                Ok(Event::Disconnected) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(event) => self.guarded(|server| server.handle(event)),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.stop();
        for folder in self.session.folders() {
            folder.workspace.join();
        }
        self.is_shut_down
    }

    fn next_event(&mut self, events: &Receiver<Event>) -> Result<Event, RecvTimeoutError> {
        // A burst of events is published once, at its end.
        if let Ok(event) = events.try_recv() {
            return Ok(event);
        }
        self.guarded(Server::settle);
        match self.session.folders().iter().filter_map(|folder| folder.workspace.due()).min() {
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())),
            None => Ok(events.recv()?),
        }
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Server)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            self.session
                .client()
                .log("redgreen met a bug of its own; please report it with the text on standard error");
        }
    }

    fn handle(&mut self, event: Event) {
        let session = &mut self.session;
        match event {
            Event::Initialize(params, reply) => answer(session, initialize::answer, *params, reply),
            Event::Initialized => initialize::initialized(session),
            Event::FoldersChanged(event) => folders::changed(session, &event),
            Event::SettingsChanged(settings) => configuration::changed(session, settings),
            Event::SettingsAnswered { roots, answers } => configuration::answered(session, &roots, &answers),
            Event::Opened(params) => documents::opened(session, params),
            Event::Changed(params) => documents::changed(session, &params),
            Event::Saved(params) => documents::saved(session, &params),
            Event::Closed(params) => documents::closed(session, &params),
            Event::Hover(params, reply) => answer(session, hover::answer, &params, reply),
            Event::CodeAction(params, reply) => answer(session, code_action::answer, &params, reply),
            Event::CodeLens(params, reply) => answer(session, code_lens::answer, &params, reply),
            Event::InlayHint(params, reply) => answer(session, inlay_hint::answer, &params, reply),
            Event::Command(params, reply) => answer(session, execute_command::answer, params, reply),
            Event::CancelProgress(token) => {
                for folder in session.folders() {
                    folder.cancel_progress(&token);
                }
            }
            Event::EditAnswered { root, answer } => {
                if let Some(folder) = session.folder(&root) {
                    folder.edit_answered(answer);
                }
            }
            Event::Chosen { root, dialog, option } => {
                if let Some(folder) = session.folder(&root) {
                    model_dialog::chosen(folder, dialog, option);
                }
            }
            Event::ModelsListed { root, dialog, models } => {
                if let Some(folder) = session.folder(&root) {
                    model_dialog::listed(folder, dialog, models);
                }
            }
            Event::WorkspaceReady => {
                for folder in session.folders() {
                    folder.workspace.poll();
                }
            }
            Event::Shutdown(reply) => {
                self.is_shut_down = true;
                self.stop();
                send_reply(reply, ());
            }
            Event::Disconnected => {}
        }
        forward_updates(&mut self.session);
    }

    fn settle(&mut self) {
        for folder in self.session.folders() {
            folder.settle();
        }
    }

    fn stop(&mut self) {
        for folder in self.session.folders() {
            folder.workspace.stop();
        }
    }
}

/// What the request has changed goes out before its answer.
fn answer<P, T>(session: &mut Session, handler: fn(&mut Session, P) -> T, params: P, reply: Reply<T>) {
    let result = handler(session, params);
    forward_updates(session);
    send_reply(reply, result);
}

fn send_reply<T>(reply: Reply<T>, result: T) {
    if reply.send(result).is_err() {
        debug!("the editor no longer waits for an answer");
    }
}

fn forward_updates(session: &mut Session) {
    for folder in session.folders() {
        folder.forward_updates();
    }
}
