//! Supervises one process tree.
//!
//! Invariant: when a `Process` is dropped, nothing that it started is left.

use std::collections::VecDeque;
use std::io::{PipeWriter, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgreen_core::{Cancel, Cancelled};
use rustix::process::{Pid, Signal, kill_process, kill_process_group, setpriority_pgrp};
use tracing::{debug, info};

use crate::backend::Translated;
use crate::error::SandboxError;
use crate::policy::Limits;
use crate::waiting::Waiting;
use crate::{files, usage};

/// How much of the end of the console output is kept. The rest is read and dropped, so that no writer blocks.
const OUTPUT_BYTES: usize = 64 << 10;
const CHECK_EVERY: Duration = Duration::from_millis(200);
/// How long a tree that has been told to end is waited for.
const KILL_LIMIT: Duration = Duration::from_secs(10);
const DISK_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A signal counts as 128 plus its number.
    Code(i32),
    /// The tree was ended for passing a limit, named as in "the limit of 512 processes".
    Limit(String),
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "exited with code {code}"),
            Exit::Limit(limit) => write!(f, "was stopped at the limit of {limit}"),
        }
    }
}

pub struct Process {
    pid: Pid,
    status: Receiver<ExitStatus>,
    exit: Option<Exit>,
    /// Closing this, as the kernel does when redgreen dies, has the back end end the tree.
    input: Option<PipeWriter>,
    output: Arc<Mutex<VecDeque<u8>>>,
    drained: Receiver<()>,
    limits: Limits,
    disk: PathBuf,
    checked: Instant,
    disk_checked: Instant,
    started: Instant,
    waiting: Waiting,
}

impl Process {
    pub(crate) fn spawn(translated: Translated, limits: Limits, disk: PathBuf) -> Result<Process, SandboxError> {
        let mut command = translated.command.direct();
        let failed = |source| SandboxError::Spawn { program: translated.command.program.clone(), source };
        let input = if translated.ends_with_input {
            let (reader, writer) = std::io::pipe().map_err(failed)?;
            command.stdin(reader);
            Some(writer)
        } else {
            command.stdin(Stdio::null());
            None
        };
        let (mut reader, writer) = std::io::pipe().map_err(failed)?;
        // A group of its own keeps the terminal's Ctrl-C away from it: cancelling is our job.
        command.stderr(writer.try_clone().map_err(failed)?).stdout(writer).process_group(0);

        // The kernel kills the child when the *thread* that spawned it ends, so that thread is the one that reaps it.
        let (started, start) = mpsc::channel();
        let (ended, status) = mpsc::channel();
        // A send fails only if the `Process` is gone, and then nobody asks.
        thread::spawn(move || {
            let spawned = command.spawn();
            // It holds the writing end of the output's pipe, which would then never end.
            drop(command);
            match spawned {
                Err(error) => {
                    let _ = started.send(Err(error));
                }
                Ok(mut child) => {
                    let _ = started.send(Ok(Pid::from_child(&child)));
                    if let Ok(status) = child.wait() {
                        let _ = ended.send(status);
                    }
                }
            }
        });
        let pid = start.recv().unwrap_or_else(|error| Err(std::io::Error::other(error))).map_err(failed)?;
        debug!(?pid, background = limits.background, "a process has started");
        if limits.background
            && let Err(error) = setpriority_pgrp(Some(pid), usage::BACKGROUND_NICE)
        {
            debug!(?pid, %error, "cannot lower its priority");
        }

        let output = Arc::new(Mutex::new(VecDeque::new()));
        let tail = output.clone();
        let (done, drained) = mpsc::channel();
        thread::spawn(move || {
            let _done = done;
            let mut chunk = vec![0; 16 << 10];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let mut tail = tail.lock();
                tail.extend(&chunk[..length]);
                let excess = tail.len().saturating_sub(OUTPUT_BYTES);
                tail.drain(..excess);
            }
        });
        let now = Instant::now();
        Ok(Process {
            pid,
            status,
            exit: None,
            input,
            output,
            drained,
            limits,
            disk,
            checked: now,
            disk_checked: now,
            started: now,
            waiting: Waiting::new(),
        })
    }

    /// Waits up to `time` for the end, and enforces the limits. Call it at least a few times a second.
    pub fn wait(&mut self, time: Duration) -> Option<Exit> {
        if self.exit.is_none() {
            self.exit = match self.status.recv_timeout(time) {
                Ok(status) => {
                    // Without a namespace of its own, what the leader left behind lives on in its group.
                    self.kill_group();
                    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
                    debug!(pid = ?self.pid, code, took = ?self.started.elapsed(), "a process has exited");
                    Some(Exit::Code(code))
                }
                Err(RecvTimeoutError::Disconnected) => Some(Exit::Code(-1)),
                Err(RecvTimeoutError::Timeout) => self.broken_limit().map(|limit| {
                    info!(pid = ?self.pid, "a process tree has passed the limit of {limit}");
                    self.kill();
                    Exit::Limit(limit)
                }),
            };
            self.waiting.sample(self.pid);
        }
        self.exit.clone()
    }

    /// How long the tree has only waited for a processor, as far as [`Process::wait`] has seen.
    pub fn waited(&self) -> Duration {
        self.waiting.total
    }

    /// The time since the start, less that wait. It is the clock of every time limit.
    pub fn own_time(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.waited())
    }

    /// To be called before a tree that has been left alone is waited for again.
    pub fn resume_watch(&mut self) {
        self.waiting.resume();
    }

    /// Waits for the end, and brings it about once `limit` has passed.
    pub fn finish(&mut self, limit: Duration, cancel: &Cancel) -> Result<Exit, Cancelled> {
        let end = self.own_time() + limit;
        while self.own_time() < end {
            cancel.check()?;
            if let Some(exit) = self.wait(Duration::from_millis(50)) {
                return Ok(exit);
            }
        }
        info!(pid = ?self.pid, ?limit, "a process tree has run out of time");
        self.kill();
        Ok(Exit::Limit(format!("{} s", limit.as_secs())))
    }

    /// Ends the whole tree at once. Nothing in a layer is worth a grace period.
    pub fn kill(&mut self) {
        if self.exit.is_some() {
            return;
        }
        debug!(pid = ?self.pid, took = ?self.started.elapsed(), "ending a process tree");
        let ends_with_input = self.input.is_some();
        self.input = None;
        if !(ends_with_input && self.has_ended_in_time()) {
            let tree = usage::tree(self.pid);
            self.kill_group();
            for pid in tree {
                send(pid, Signal::KILL);
            }
            if !self.has_ended_in_time() {
                info!(pid = ?self.pid, "a process that was killed has not ended");
            }
        }
        self.exit = Some(Exit::Code(128 + Signal::KILL.as_raw()));
    }

    fn has_ended_in_time(&self) -> bool {
        self.status.recv_timeout(KILL_LIMIT).is_ok()
    }

    fn kill_group(&self) {
        // It fails if the group is empty, as it mostly is.
        let _ = kill_process_group(self.pid, Signal::KILL);
    }

    /// The bytes of memory that the tree holds.
    pub fn memory(&self) -> u64 {
        usage::tree(self.pid).into_iter().map(usage::memory).sum()
    }

    /// Stops the whole tree where it is, or lets it go on. Limits are enforced only by waiting, so a tree that nobody
    /// waits for must be frozen.
    pub fn freeze(&self, frozen: bool) {
        if self.exit.is_some() {
            return;
        }
        // The process that reads the standard input must stay awake to notice its end.
        let awake = if self.input.is_some() { 1 } else { 0 };
        for pid in usage::tree(self.pid).into_iter().skip(awake) {
            send(pid, if frozen { Signal::STOP } else { Signal::CONT });
        }
    }

    /// The end of what the tree wrote to standard output and standard error.
    pub fn output(&self) -> String {
        if self.exit.is_some() {
            // Bounded, because a process that left the group may still hold the pipe.
            let _ = self.drained.recv_timeout(Duration::from_millis(200));
        }
        String::from_utf8_lossy(self.output.lock().make_contiguous()).into_owned()
    }

    fn broken_limit(&mut self) -> Option<String> {
        if self.checked.elapsed() < CHECK_EVERY {
            return None;
        }
        self.checked = Instant::now();
        let tree = usage::tree(self.pid);
        if self.limits.background {
            for &pid in &tree {
                usage::lower_session(pid);
            }
        }
        if tree.len() > self.limits.processes {
            return Some(format!("{} processes", self.limits.processes));
        }
        if tree.iter().map(|&pid| usage::memory(pid)).sum::<u64>() > self.limits.memory_bytes {
            return Some(format!("{} MB of memory", self.limits.memory_bytes >> 20));
        }
        if self.disk_checked.elapsed() < DISK_EVERY {
            return None;
        }
        self.disk_checked = Instant::now();
        if files::size(&self.disk) > self.limits.disk_bytes {
            return Some(format!("{} MB on disk", self.limits.disk_bytes >> 20));
        }
        None
    }
}

fn send(pid: Pid, signal: Signal) {
    // It fails if the process has ended since it was listed.
    let _ = kill_process(pid, signal);
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
