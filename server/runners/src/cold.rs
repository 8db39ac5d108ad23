//! Runs one project's tests in fresh processes, and carries on past a test that hangs or crashes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Cancel, Event, RunnerInfo, TestError, TestId, TestResult, hide_key_blocks};
use redgreen_sandbox::{Command, Exit, Layer, Process};
use tracing::{debug, info};

use crate::channel::{ChannelReader, Message};
use crate::error::{RunnerError, last_lines};
use crate::launcher::{Launcher, Start};
use crate::run::{Run, RunRequest};
use crate::runner::{Diagnosis, Mode, Runner};
use crate::services;
use crate::tally::Tally;
use crate::waits::Waits;

const POLL: Duration = Duration::from_millis(50);
/// Whoever has stopped a run is waiting for its end, so that is looked for this often in each poll.
const LOOKS_PER_POLL: u32 = 5;
/// How long past a test's limit its probe has to stop it, and to say where it was.
const GRACE: Duration = Duration::from_secs(2);
/// How long a runner may be silent outside any test, as in a build.
const SILENCE: Duration = Duration::from_secs(900);
/// How long a runner may linger after its last probe has ended, as when a test left a thread running.
const LINGER: Duration = Duration::from_secs(120);
const MAX_RESUMES: usize = 25;
const MAX_TESTS: usize = 200_000;
const MAX_VERSIONS: usize = 16;
/// The kind of a project whose runner and probe disagree.
const RUNNER_ERROR: &str = "RunnerError";

enum End {
    Exited(Exit),
    /// This test stayed silent past its limit.
    Hung(TestId),
    Silent,
    Deadline,
}

/// What the probes of one start have said, beyond results.
#[derive(Default)]
struct Progress {
    begun: usize,
    ended: usize,
    /// Each with its start, by the process's own time.
    running: BTreeMap<TestId, Duration>,
    /// The runner's own count, and the probes'.
    counted: Tally,
    seen: Tally,
    collected: BTreeSet<TestId>,
    problem: Option<String>,
}

/// The end of one start, with what the process that ended it had printed.
struct Stopped {
    end: End,
    output: String,
    /// That process was a build, and not the one that runs the tests.
    is_build: bool,
}

/// What a project's tests have reported so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reported {
    Nothing,
    NoFailure,
    SomeFailure,
}

impl Reported {
    fn of(tests: &[TestId], run: &Run) -> Reported {
        if tests.is_empty() {
            Reported::Nothing
        } else if tests.iter().any(|id| run.failure(id).is_some()) {
            Reported::SomeFailure
        } else {
            Reported::NoFailure
        }
    }
}

/// One project's part of a cold run.
pub(crate) struct ColdRun<'a> {
    pub launcher: &'a Launcher,
    pub runner: &'a dyn Runner,
    pub layer: &'a Layer,
    pub request: &'a RunRequest,
    pub cancel: &'a Cancel,
}

impl ColdRun<'_> {
    /// Adds the results of `tests` to `run`.
    pub fn run(&self, tests: Option<&[TestId]>, run: &mut Run) -> Result<(), RunnerError> {
        let others: BTreeSet<TestId> = run.results.keys().cloned().collect();
        let own = |run: &Run| run.results.keys().filter(|id| !others.contains(id)).cloned().collect::<Vec<_>>();
        let mut skip = self.request.skip.clone();
        for _ in 0..=MAX_RESUMES {
            let start = Start { mode: Mode::Cold, tests, skip: &skip, request: self.request };
            let (channel, commands) = self.launcher.prepare(self.runner, self.layer, &start)?;
            // By the file system's clock, which lags behind the system's.
            let started = channel.metadata()?.modified()?;
            let mut progress = Progress::default();
            let stopped = self.run_commands(&commands, &channel, &mut progress, run)?;
            if self.request.first && skip.is_empty() {
                run.output += &stopped.output;
            }
            if let Some(failure) = services::failure(&channel) {
                info!("a service did not get ready");
                return Err(failure);
            }
            if let Some(problem) = progress.problem.take() {
                info!("the probe has reported a problem");
                // A runner that has worked in the job's first run is kept from starting by the patch.
                if own(run).is_empty() && (self.request.first || self.request.patch.is_empty()) {
                    return Err(RunnerError::Setup(problem));
                }
                // The results so far are not the whole project's, and must not pass for that.
                self.fail_project(run, TestError::new(RUNNER_ERROR, problem));
                return Ok(());
            }
            let exit = match &stopped.end {
                End::Deadline => {
                    run.cut_short = true;
                    run.unreached = progress.collected.iter().filter(|id| !run.results.contains_key(id)).count();
                    info!(unreached = run.unreached, "the run is stopped at its deadline");
                    return Ok(());
                }
                End::Silent => Exit::Limit("time without any progress".to_owned()),
                End::Hung(id) => {
                    let seconds = self.launcher.timeout_of(self.request).as_secs_f64();
                    info!(file = %id.file(), seconds, "a test hangs, so the runner starts again without it");
                    let message = format!("did not end within {seconds} s");
                    run.record(TestResult::failed(id.clone(), TestError::new(TestError::TIMEOUT, message)));
                    skip = [self.request.skip.clone(), own(run)].concat();
                    continue;
                }
                End::Exited(exit) => exit.clone(),
            };
            debug!(results = run.results.len(), "the runner {exit}");
            if progress.running.is_empty() {
                progress.counted.add(self.runner.tally(&self.layer.tree(), started, &stopped.output));
                if let Some(error) =
                    self.project_error(&exit, &stopped, &progress, Reported::of(&own(run), run), run)?
                {
                    self.fail_project(run, error);
                }
                return Ok(());
            }
            info!(tests = progress.running.len(), "the runner {exit} within a test, so it starts again");
            for id in progress.running.into_keys() {
                let message = format!("the test process {exit} before this had a result");
                run.record(TestResult::failed(id, TestError::new(TestError::CRASH, message)));
            }
            skip = [self.request.skip.clone(), own(run)].concat();
        }
        let message = format!("more than {MAX_RESUMES} tests crashed or hung, so the rest did not run");
        self.fail_project(run, TestError::new(TestError::CRASH, message));
        Ok(())
    }

    /// Runs the commands of one start in turn, until one does not succeed.
    fn run_commands(
        &self,
        commands: &[Command],
        channel: &Path,
        progress: &mut Progress,
        run: &mut Run,
    ) -> Result<Stopped, RunnerError> {
        let mut waits = Waits::create(channel)?;
        let mut reader = ChannelReader::new(channel);
        let mut stopped = Stopped { end: End::Exited(Exit::Code(0)), output: String::new(), is_build: false };
        for (step, command) in commands.iter().enumerate() {
            let mut process = self.launcher.spawn(self.runner, self.layer, command, false)?;
            let end = self.watch(&mut process, &mut reader, &mut waits, progress, run)?;
            run.waited += process.waited();
            process.kill();
            stopped = Stopped { end, output: hide_key_blocks(&process.output()), is_build: step + 1 < commands.len() };
            if !matches!(stopped.end, End::Exited(Exit::Code(0))) {
                break;
            }
        }
        Ok(stopped)
    }

    /// Takes in the probes' messages until the process ends, or has to be ended.
    fn watch(
        &self,
        process: &mut Process,
        reader: &mut ChannelReader,
        waits: &mut Waits,
        progress: &mut Progress,
        run: &mut Run,
    ) -> Result<End, RunnerError> {
        let mut heard = Duration::ZERO;
        loop {
            let mut exit = None;
            for _ in 0..LOOKS_PER_POLL {
                exit = process.wait(POLL / LOOKS_PER_POLL);
                if exit.is_some() || self.request.stop.is_cancelled() {
                    break;
                }
            }
            waits.tell(process.waited())?;
            let now = process.own_time();
            let known = run.results.len();
            reader.poll(&mut |message| {
                heard = now;
                progress.take(message, now, run);
            });
            if run.results.len() > known {
                self.request.events.emit(Event::Progress { tests: run.counts() });
            }
            self.cancel.check()?;
            if progress.collected.len().max(run.results.len()) > MAX_TESTS {
                let remedy = "choose some with `command` or `folders` in redgreen.toml";
                return Err(RunnerError::Settings(format!("there are more than {MAX_TESTS} tests; {remedy}")));
            }
            if let Some(exit) = exit {
                return Ok(End::Exited(exit));
            }
            let overdue = progress.running.iter().find(|(id, since)| now.saturating_sub(**since) > self.limit_of(id));
            if let Some((id, _)) = overdue {
                return Ok(End::Hung(id.clone()));
            }
            if self.is_past_deadline(run.waited + process.waited()) {
                return Ok(End::Deadline);
            }
            let longest_silence = if progress.is_finished() { LINGER } else { SILENCE };
            if progress.running.is_empty() && now.saturating_sub(heard) > longest_silence {
                return Ok(End::Silent);
            }
        }
    }

    /// How long a test, or the loading of a file, may go on.
    fn limit_of(&self, id: &TestId) -> Duration {
        let limit = self.launcher.timeout_of(self.request);
        if id.name().is_some() {
            return limit + GRACE;
        }
        // Loading a file can take long on a cold cache, however quick its tests are.
        limit.max(self.launcher.test_timeout) + GRACE
    }

    /// `waited` is how long the run has only waited for a processor.
    fn is_past_deadline(&self, waited: Duration) -> bool {
        let delay = if self.launcher.limits.background { waited } else { Duration::ZERO };
        self.request.stop.is_cancelled() || self.request.deadline.is_some_and(|end| Instant::now() > end + delay)
    }

    /// The failure of the project as a whole, if the probes' report and the runner's own count and exit code disagree.
    fn project_error(
        &self,
        exit: &Exit,
        stopped: &Stopped,
        progress: &Progress,
        reported: Reported,
        run: &Run,
    ) -> Result<Option<TestError>, RunnerError> {
        let RunnerInfo { name, command, .. } = self.runner.info();
        let has_failed = *exit != Exit::Code(0);
        if has_failed {
            match self.runner.diagnose(&stopped.output, self.layer.paths()) {
                Some(Diagnosis::Setup(error)) if reported == Reported::Nothing => return Err(error),
                Some(Diagnosis::Build(error)) => return Ok(Some(error)),
                _ => {}
            }
        }
        let output = last_lines(&stopped.output);
        // A runner that has worked in the job's first run was broken by what has changed since.
        if !stopped.is_build && !progress.is_finished() && reported == Reported::Nothing && self.request.first {
            let what =
                format!("{name} {exit} without reporting any test; see its output, and try `{command}` yourself");
            return Err(RunnerError::Broken { what, output });
        }
        let unreported: Vec<&TestId> = progress.collected.iter().filter(|id| !run.results.contains_key(id)).collect();
        let error = if stopped.is_build {
            TestError::new(TestError::BUILD, format!("the build {exit}\n{output}"))
        } else if !progress.is_finished() {
            TestError::new(TestError::CRASH, format!("{name} {exit} before the end of the run\n{output}"))
        } else if !unreported.is_empty() {
            let tests = count(unreported.len(), "test");
            TestError::new(TestError::CRASH, format!("{name} ended without running {tests}: {}", list(unreported)))
        } else if progress.counted.exceeds(progress.seen) {
            let Progress { counted, seen, .. } = progress;
            let message = format!("{name} counts {counted}, but redgreen saw {seen}; run `{command}` to see the rest");
            TestError::new(RUNNER_ERROR, format!("{message}\n{output}"))
        } else if has_failed && reported != Reported::SomeFailure {
            TestError::new(RUNNER_ERROR, format!("{name} {exit}, though no test failed\n{output}"))
        } else {
            return Ok(None);
        };
        Ok(Some(error))
    }

    fn fail_project(&self, run: &mut Run, error: TestError) {
        info!(dir = %self.runner.info().dir, kind = error.kind, "the project fails as a whole");
        run.record(TestResult::failed(TestId::new(&self.runner.info().dir.to_string()), error));
    }
}

impl Progress {
    /// Whether some probe has begun, and each that has begun has ended.
    fn is_finished(&self) -> bool {
        self.begun > 0 && self.ended >= self.begun
    }

    fn take(&mut self, message: Message, now: Duration, run: &mut Run) {
        match message {
            Message::Hello => self.begun += 1,
            Message::Version { name, version } if run.versions.len() < MAX_VERSIONS => {
                run.versions.insert(brief(&name, 40), brief(&version, 40));
            }
            Message::Version { .. } => {}
            Message::End => self.ended += 1,
            Message::Collected { ids } => self.collected.extend(ids),
            Message::Start { id } => {
                self.running.insert(id, now);
            }
            Message::Leave { id } => {
                self.running.remove(&id);
            }
            Message::Result(result) => {
                self.running.remove(&result.id);
                self.seen.count(result.status);
                run.record(*result);
            }
            Message::Aside { status } => self.seen.count(status),
            Message::Tally(tally) => self.counted.add(tally),
            Message::LoadCoverage { coverage } => run.load_coverage.merge(coverage),
            Message::Loaded { files, foreign } => {
                run.loaded.extend(files);
                run.foreign.extend(foreign);
            }
            Message::Tampered { text } => {
                run.tampered.insert(text);
            }
            Message::Leftovers { names } => run.leftovers.extend(names.iter().map(|name| brief(name, 80))),
            Message::Problem { text } => self.problem = Some(text),
        }
    }
}
