//! A warm worker: a runtime that has loaded the project once and tries one change after another.
//!
//! Invariant: a reply is a filter for the search, never a proof.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, RelPath, TestError, TestId, Visit, hide_key_blocks};
use redgreen_sandbox::{Layer, Process};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use crate::RunnerError;
use crate::channel::Lines;
use crate::error::last_lines;
use crate::pipe::{or_nothing, pipe};
use crate::replay::{Change, Replay, Replayed};
use crate::services::Reset;
use crate::waits::Waits;

const START_LIMIT: Duration = Duration::from_secs(600);
/// What a trial may take beyond its tests' limits, to compile, load or fork.
const OVERHEAD: Duration = Duration::from_secs(5);
/// Well above the seeds of a proof's cold runs, so that no draw is made twice.
const FIRST_REPEAT_SEED: u32 = 1000;
const POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 25_000_000 };

/// How much of the runtime a trial starts afresh. Higher is slower and closer to a cold run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Swap,
    Fresh,
    Reload,
}

/// Asks for the values of `names` whenever a line is about to run.
#[derive(Clone, Debug, Serialize)]
pub struct Watch {
    pub file: RelPath,
    pub line: u32,
    pub names: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Trial<'a> {
    pub changes: &'a [Change],
    pub tests: &'a [TestId],
    pub level: Level,
    /// The limit for each test.
    pub timeout_ms: u64,
    pub watch: &'a [Watch],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialOutcome {
    Passed,
    Failed,
    /// The change does not compile, and no test ran.
    Invalid,
    /// Only a cold run can try this.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct TrialReply {
    pub outcome: TrialOutcome,
    /// The test that did not pass.
    #[serde(default)]
    pub test: Option<TestId>,
    #[serde(default)]
    pub kind: Option<String>,
    #[serde(default)]
    pub message: Option<String>,
    #[serde(default)]
    pub visits: Vec<Visit>,
}

/// A reply with its error in full, as a cold run gives it, where the worker has one.
#[derive(Clone, Debug, Deserialize)]
pub struct Examined {
    #[serde(flatten)]
    pub reply: TrialReply,
    #[serde(default)]
    pub error: Option<TestError>,
    #[serde(default)]
    pub replay: Option<Replayed>,
}

#[derive(Serialize)]
struct Request<'a> {
    #[serde(flatten)]
    trial: &'a Trial<'a>,
    detail: bool,
    seed: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<&'a Replay>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Reply {
    Ready,
    Trial(Box<Examined>),
}

pub struct Worker {
    // The process must end before its layer is removed, so it comes first.
    process: Process,
    _layer: Layer,
    requests: File,
    replies: File,
    lines: Lines,
    reset: Option<Reset>,
    waits: Waits,
    repeats: u32,
    /// How long it took to get ready, which is about what a reload takes.
    start_time: Duration,
}

impl Worker {
    pub(crate) fn start(
        layer: Layer,
        channel: &Path,
        spawn: impl FnOnce(&Layer) -> Result<Process, RunnerError>,
        cancel: &Cancel,
    ) -> Result<Worker, RunnerError> {
        let requests = pipe(&channel.join("requests"))?;
        let replies = pipe(&channel.join("replies"))?;
        let reset = Reset::open(channel)?;
        let waits = Waits::create(channel)?;
        let process = spawn(&layer)?;
        let started = Instant::now();
        let mut worker = Worker {
            process,
            _layer: layer,
            requests,
            replies,
            lines: Lines::default(),
            reset,
            waits,
            repeats: 0,
            start_time: Duration::ZERO,
        };
        worker.exchange(&[], START_LIMIT, cancel)?;
        // A reset that does not work would fail every trial.
        worker.reset(cancel)?;
        worker.start_time = started.elapsed();
        Ok(worker)
    }

    /// After an error the worker is of no further use.
    pub fn trial(&mut self, trial: &Trial, cancel: &Cancel) -> Result<TrialReply, RunnerError> {
        Ok(self.ask(Request { trial, detail: false, seed: None, replay: None }, cancel)?.reply)
    }

    /// As [`Worker::trial`], but what the tests draw at random is drawn anew each time, whatever seed is set.
    pub fn repeat(&mut self, trial: &Trial, cancel: &Cancel) -> Result<TrialReply, RunnerError> {
        self.repeats += 1;
        let seed = Some(FIRST_REPEAT_SEED + self.repeats);
        Ok(self.ask(Request { trial, detail: false, seed, replay: None }, cancel)?.reply)
    }

    /// As [`Worker::trial`], for a failure that a person will read.
    pub fn examine(&mut self, trial: &Trial, cancel: &Cancel) -> Result<Examined, RunnerError> {
        self.ask(Request { trial, detail: true, seed: None, replay: None }, cancel)
    }

    /// Runs a trial's tests to record calls. `None` if the probe cannot replay them.
    pub fn replay(&mut self, trial: &Trial, replay: &Replay, cancel: &Cancel) -> Result<Option<Replayed>, RunnerError> {
        Ok(self.ask(Request { trial, detail: false, seed: None, replay: Some(replay) }, cancel)?.replay)
    }

    /// Its processes, which a caller that keeps it between trials weighs and freezes.
    pub fn process(&self) -> &Process {
        &self.process
    }

    pub fn start_time(&self) -> Duration {
        self.start_time
    }

    fn ask(&mut self, request: Request, cancel: &Cancel) -> Result<Examined, RunnerError> {
        self.reset(cancel)?;
        let trial = request.trial;
        let replay_limit = request.replay.map_or(Duration::ZERO, |replay| self.replay_limit(replay));
        let mut request = serde_json::to_vec(&request).map_err(std::io::Error::other)?;
        request.push(b'\n');
        let tests = Duration::from_millis(trial.timeout_ms) * trial.tests.len().clamp(2, 50) as u32;
        match self.exchange(&request, tests + replay_limit + OVERHEAD + 2 * self.start_time, cancel)? {
            Reply::Ready => Err(self.broken("the worker answered out of turn")),
            Reply::Trial(examined) => Ok(*examined),
        }
    }

    /// Each version is compiled, and may hang on the last input.
    fn replay_limit(&self, replay: &Replay) -> Duration {
        let each = Duration::from_millis(replay.call_ms) + self.start_time / 4;
        Duration::from_millis(replay.time_ms) + each * replay.versions.len() as u32
    }

    fn reset(&mut self, cancel: &Cancel) -> Result<(), RunnerError> {
        self.reset.as_mut().map_or(Ok(()), |reset| reset.run(cancel))
    }

    fn exchange(&mut self, mut request: &[u8], limit: Duration, cancel: &Cancel) -> Result<Reply, RunnerError> {
        self.process.resume_watch();
        let deadline = self.process.own_time() + limit;
        let mut chunk = [0; 8192];
        loop {
            if !request.is_empty() {
                request = &request[or_nothing(self.requests.write(request))?..];
            }
            let writable = if request.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
            let _ = poll(
                &mut [PollFd::new(&self.replies, PollFlags::IN), PollFd::new(&self.requests, writable)],
                Some(&POLL),
            );
            let length = or_nothing(self.replies.read(&mut chunk))?;
            if let Some(line) = self.lines.push(&chunk[..length]).pop() {
                return serde_json::from_str(&line)
                    .map_err(|error| self.broken(&format!("the worker's reply cannot be read ({error})")));
            }
            cancel.check()?;
            if let Some(exit) = self.process.wait(Duration::ZERO)
                && length == 0
            {
                return Err(self.broken(&format!("the worker {exit}")));
            }
            self.waits.tell(self.process.waited())?;
            if self.process.own_time() > deadline {
                return Err(self.broken("the worker did not answer in time"));
            }
        }
    }

    fn broken(&self, what: &str) -> RunnerError {
        RunnerError::Broken { what: what.to_owned(), output: last_lines(&hide_key_blocks(&self.process.output())) }
    }
}
