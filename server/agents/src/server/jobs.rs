//! Keeps what one answer could not hold: a job that is still running, or the rest of a long text. `more` gives either.
//!
//! Invariant: no answer takes longer or is larger than the least patient client allows.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgreen_core::{Cancel, Tool};
use redgreen_engine::Call;
use redgreen_report::agent::Answer;
use serde_json::{Value, json};

use super::workspaces::Workspaces;

pub(super) const MORE: &str = "more";
/// Codex waits 60 s for a call, and has cut answers at 10 KiB.
const PATIENCE: Duration = Duration::from_secs(45);
const EVIDENCE_BYTES: usize = 8000;
/// The oldest beyond these is dropped, which cancels it.
const MAX_KEPT: usize = 32;
const CANCEL_POLL: Duration = Duration::from_millis(50);

pub(super) struct Jobs {
    workspaces: Arc<Workspaces>,
    kept: Mutex<BTreeMap<u64, Job>>,
    last_id: AtomicU64,
}

enum Job {
    Running(Running),
    Answered(Answer),
}

/// Dropping it ends the work.
struct Running {
    answer: Receiver<Answer>,
    cancel: Cancel,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

pub(super) fn tool() -> Tool {
    let id = json!({"type": "integer", "description": "The job id that an answer has named."});
    let cancel = json!({"type": "boolean", "description": "Stop the job instead."});
    Tool {
        name: MORE,
        description: "Wait for a job that is still running, or get the rest of a long answer.",
        parameters: json!({"type": "object", "properties": {"id": id, "cancel": cancel}, "required": ["id"]}),
    }
}

impl Jobs {
    pub fn new(workspaces: Arc<Workspaces>) -> Jobs {
        Jobs { workspaces, kept: Mutex::default(), last_id: AtomicU64::new(0) }
    }

    /// `waiting` is set when the client cancels the call.
    pub fn start(&self, root: PathBuf, call: Call, waiting: &Cancel) -> Result<String, String> {
        let (sender, answer) = mpsc::channel();
        let running = Running { answer, cancel: Cancel::default() };
        let (workspaces, cancel) = (self.workspaces.clone(), running.cancel.clone());
        thread::spawn(move || sender.send(workspaces.call(&root, &call, &cancel)));
        self.go_on(self.last_id.fetch_add(1, Ordering::Relaxed) + 1, Job::Running(running), waiting)
    }

    pub fn more(&self, arguments: &Value, waiting: &Cancel) -> Result<String, String> {
        let id = arguments["id"].as_u64().ok_or("Give `id`, the number of a job that an answer has named.")?;
        let job = self.kept.lock().remove(&id);
        match job {
            None => Err(format!("Nothing is left of job {id}; call its tool again.")),
            Some(_) if arguments["cancel"] == true => Ok(format!("Job {id} is cancelled.")),
            Some(job) => self.go_on(id, job, waiting),
        }
    }

    fn go_on(&self, id: u64, job: Job, waiting: &Cancel) -> Result<String, String> {
        let mut answer = match job {
            Job::Answered(answer) => answer,
            Job::Running(running) => match running.wait(waiting)? {
                Some(answer) => answer,
                None => {
                    self.keep(id, Job::Running(running));
                    return Ok(format!(
                        "Job {id} is still running. Call `more` with id {id} to wait for it, or with `cancel` too to \
                         stop it. Other calls wait behind it."
                    ));
                }
            },
        };
        let mut page = answer.take_page(EVIDENCE_BYTES);
        let is_error = answer.is_error;
        if !answer.evidence.trim().is_empty() {
            page += &format!("\n{} KB more: call `more` with id {id}.", answer.evidence.len().div_ceil(1000));
            self.keep(id, Job::Answered(answer));
        }
        if is_error { Err(page) } else { Ok(page) }
    }

    fn keep(&self, id: u64, job: Job) {
        let mut kept = self.kept.lock();
        kept.insert(id, job);
        if kept.len() > MAX_KEPT {
            kept.pop_first();
        }
    }
}

impl Running {
    /// `None` if the client's patience is up.
    fn wait(&self, waiting: &Cancel) -> Result<Option<Answer>, String> {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            waiting.check().map_err(|cancelled| cancelled.to_string())?;
            match self.answer.recv_timeout(CANCEL_POLL) {
                Ok(answer) => return Ok(Some(answer)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err("redgreen met a bug of its own.".to_owned()),
            }
        }
        Ok(None)
    }
}
