//! Finds the workspace for a call: that of an editor or of another server, and else one of this process's own.
//!
//! Invariant: a call whose workspace ends is made again in another. That is safe, as no tool writes.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgreen_core::Cancel;
use redgreen_engine::track::WorkerPool;
use redgreen_engine::{Call, Host, Job, Overrides};
use redgreen_report::agent::Answer;
use redgreen_workspace::{Configuration, Connection, Entrance, Workspace};
use tracing::info;

const MAX_TRIES: usize = 4;
/// How soon a cancelled call hangs up.
const CANCEL_POLL: Duration = Duration::from_millis(50);
/// How soon a call leaves a workspace whose process has been suspended.
const SUSPENSION_POLL: Duration = Duration::from_secs(5);
/// How soon a workspace sees that it is to end.
const END_POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Workspaces {
    own: Mutex<BTreeMap<PathBuf, Own>>,
    workers: WorkerPool,
    closing: Cancel,
}

struct Own {
    entrance: Entrance,
    /// Set once it takes no more calls.
    ended: Cancel,
    thread: JoinHandle<()>,
}

impl Workspaces {
    /// `root` is canonical.
    pub fn call(&self, root: &Path, call: &Call, cancel: &Cancel) -> Answer {
        // No workspace is to watch a folder that cannot be a project.
        if let Err(error) = Job::new(root).canonical_root() {
            return Answer::refusal(&format!("{error}, or name that as `folder`"));
        }
        let mut last_error = String::new();
        for _ in 0..MAX_TRIES {
            match self.connect(root).and_then(|connection| wait_for(root, &connection, call, cancel)) {
                Ok(answer) => return answer,
                Err(_) if cancel.is_cancelled() || self.closing.is_cancelled() => break,
                Err(error) => last_error = error.to_string(),
            }
            info!("a workspace has ended during a call, so another takes it");
        }
        Answer::refusal(&format!("the project's workspace gives no answer ({last_error}); call again"))
    }

    /// Waits until their jobs have ended and removed their files.
    pub fn close(&self) {
        self.closing.cancel();
        for own in std::mem::take(&mut *self.own.lock()).into_values() {
            if own.thread.join().is_err() {
                info!("a workspace has ended in a panic");
            }
        }
    }

    fn connect(&self, root: &Path) -> io::Result<Connection> {
        let mut own = self.own.lock();
        if let Ok(connection) = Connection::to(root, &Host::current()) {
            return Ok(connection);
        }
        self.closing.check().map_err(io::Error::other)?;
        own.retain(|_, own| !own.ended.is_cancelled() && !own.thread.is_finished());
        own.entry(root.to_owned()).or_insert_with(|| self.start(root)).entrance.connect()
    }

    fn start(&self, root: &Path) -> Own {
        let mut workspace = Workspace::new(root, Host::current(), &self.workers, Waker::noop().clone());
        workspace.configure(Some(Configuration {
            overrides: Overrides::default(),
            searches_in_background: false,
            reviews_in_background: false,
            asks_models: false,
            editor_models: Vec::new(),
            editor_chat: None,
        }));
        workspace.share();
        let (entrance, ended) = (workspace.entrance(), self.closing.child());
        let is_over = ended.clone();
        let thread = thread::spawn(move || {
            while !is_over.is_cancelled() && !workspace.is_superseded() {
                workspace.wait(END_POLL);
            }
            is_over.cancel();
            workspace.stop();
            workspace.join();
        });
        Own { entrance, ended, thread }
    }
}

fn wait_for(root: &Path, connection: &Connection, call: &Call, cancel: &Cancel) -> io::Result<Answer> {
    thread::scope(|scope| {
        let (_ends_watch, watch) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut looked = Instant::now();
            while watch.recv_timeout(CANCEL_POLL) == Err(RecvTimeoutError::Timeout) {
                let mut is_suspended = false;
                if looked.elapsed() > SUSPENSION_POLL {
                    let greeted = Connection::to(root, &Host::current());
                    is_suspended = greeted.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
                    looked = Instant::now();
                }
                if cancel.is_cancelled() || is_suspended {
                    return connection.cancel();
                }
            }
        });
        connection.call(call)
    })
}
