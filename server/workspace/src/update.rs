//! What a workspace tells its subscribers.
//!
//! Invariant: every subscriber gets every update from the time that it subscribed, in one order.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use redgreen_core::{Patch, RelPath};
use redgreen_engine::Finished;

use crate::request::RequestId;

/// No two jobs of one process have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId(u64);

impl JobId {
    pub(crate) fn next() -> JobId {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        JobId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Information,
    Warning,
}

#[derive(Clone)]
pub enum Update {
    /// The [view](crate::Workspace::view) may have changed. `tests_changed` is for the list of tests and their verdicts.
    ViewChanged {
        tests_changed: bool,
    },
    /// A sentence for the user.
    Message(Severity, String),
    /// A sentence that is no reason to disturb the user. It holds no secret.
    Log(String),
    /// Each of these three has a line that says where the job stands.
    JobStarted(JobId, String),
    JobProgress(JobId, String),
    JobEnded(JobId, String),
    /// Comes once for each request that was accepted. It has no result if it ran no job, or if that was cancelled.
    RequestEnded(RequestId, Option<Arc<Finished>>),
    /// Asks the front end that holds the documents to make this patch in them. It fits their present texts.
    Edit {
        label: String,
        patch: Patch,
    },
    /// The last edit was made in only some of its files. `take_back` undoes that, if a patch still can.
    PartialEdit {
        made_in: Vec<RelPath>,
        take_back: Option<Patch>,
    },
}

#[derive(Default)]
pub(crate) struct Subscribers(Vec<Sender<Update>>);

impl Subscribers {
    pub fn subscribe(&mut self) -> Receiver<Update> {
        let (sender, receiver) = mpsc::channel();
        self.0.push(sender);
        receiver
    }

    /// Whoever has dropped their receiver is forgotten.
    pub fn send(&mut self, update: Update) {
        self.0.retain(|subscriber| subscriber.send(update.clone()).is_ok());
    }
}
