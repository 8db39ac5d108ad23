//! Runs one project's tests in fresh processes, and carries on past a test that hangs or crashes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Cancel, TestError, TestId, TestResult, hide_key_blocks};
use redgreen_sandbox::{Exit, Layer, Process};

use crate::channel::{Inbox, Message};
use crate::error::last_lines;
use crate::suite::Start;
use crate::tally::Tally;
use crate::waits::Waits;
use crate::{Diagnosis, Mode, Run, RunRequest, Runner, RunnerError, Suite, services};

const POLL: Duration = Duration::from_millis(50);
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

pub(crate) struct Cold<'a> {
    pub suite: &'a Suite,
    pub runner: &'a dyn Runner,
    pub layer: &'a Layer,
    pub request: &'a RunRequest,
    pub cancel: &'a Cancel,
}

impl Cold<'_> {
    /// Adds the results of `tests` to `run`.
    pub fn run(&self, tests: Option<&[TestId]>, run: &mut Run) -> Result<(), RunnerError> {
        let others: BTreeSet<TestId> = run.results.keys().cloned().collect();
        let own = |run: &Run| run.results.keys().filter(|id| !others.contains(id)).cloned().collect::<Vec<_>>();
        let mut skip = self.request.skip.clone();
        for _ in 0..=MAX_RESUMES {
            let start = Start { mode: Mode::Cold, tests, skip: &skip, request: self.request };
            let (channel, commands) = self.suite.prepare(self.runner, self.layer, &start)?;
            // By the file system's clock, which lags behind the system's.
            let started = channel.metadata()?.modified()?;
            let mut waits = Waits::create(&channel)?;
            let (mut inbox, mut progress) = (Inbox::new(&channel), Progress::default());
            let (mut end, mut output, mut building) = (End::Exited(Exit::Code(0)), String::new(), false);
            for (step, command) in commands.iter().enumerate() {
                let mut process = self.suite.spawn(self.runner, self.layer, command, false)?;
                end = self.watch(&mut process, &mut inbox, &mut waits, &mut progress, run)?;
                run.waited += process.waited();
                process.kill();
                (output, building) = (hide_key_blocks(&process.output()), step + 1 < commands.len());
                if !matches!(end, End::Exited(Exit::Code(0))) {
                    break;
                }
            }
            if self.request.first && skip.is_empty() {
                run.output += &output;
            }
            if let Some(failure) = services::failure(&channel) {
                return Err(failure);
            }
            if let Some(problem) = progress.problem.take() {
                if own(run).is_empty() {
                    return Err(RunnerError::Setup(problem));
                }
                // The results so far are not the whole project's, and must not pass for that.
                self.fail_project(run, TestError::new(RUNNER_ERROR, problem));
                return Ok(());
            }
            let exit = match end {
                End::Deadline => {
                    run.cut_short = true;
                    run.unreached = progress.collected.iter().filter(|id| !run.results.contains_key(id)).count();
                    return Ok(());
                }
                End::Silent => Exit::Limit("time without any progress".to_owned()),
                End::Hung(id) => {
                    let message = format!("did not end within {} s", self.suite.timeout_of(self.request).as_secs_f64());
                    run.record(TestResult::failed(id, TestError::new(TestError::TIMEOUT, message)));
                    skip = [self.request.skip.clone(), own(run)].concat();
                    continue;
                }
                End::Exited(exit) => exit,
            };
            if progress.running.is_empty() {
                progress.counted.add(self.runner.tally(&self.layer.tree(), started, &output));
                let any_failed = own(run).iter().map(|id| run.failure(id).is_some()).max();
                return self.conclude(&exit, &output, building, &progress, any_failed, run);
            }
            for id in progress.running.into_keys() {
                let message = format!("the test process {exit} before this had a result");
                run.record(TestResult::failed(id, TestError::new(TestError::CRASH, message)));
            }
            skip = [self.request.skip.clone(), own(run)].concat();
        }
        self.fail_project(
            run,
            TestError::new(
                TestError::CRASH,
                format!("more than {MAX_RESUMES} tests crashed or hung, so the rest did not run"),
            ),
        );
        Ok(())
    }

    fn watch(
        &self,
        process: &mut Process,
        inbox: &mut Inbox,
        waits: &mut Waits,
        progress: &mut Progress,
        run: &mut Run,
    ) -> Result<End, RunnerError> {
        let limit = self.suite.timeout_of(self.request) + GRACE;
        let mut heard = Duration::ZERO;
        loop {
            let exit = process.wait(POLL);
            waits.tell(process.waited())?;
            let now = process.own_time();
            let known = run.results.len();
            inbox.poll(&mut |message| {
                heard = now;
                progress.take(message, now, run);
            });
            if run.results.len() > known {
                self.request.events.emit(redgreen_core::Event::Progress { tests: run.counts() });
            }
            self.cancel.check()?;
            if progress.collected.len().max(run.results.len()) > MAX_TESTS {
                let remedy = "choose some with `command` or `folders` in redgreen.toml";
                return Err(RunnerError::Settings(format!("there are more than {MAX_TESTS} tests; {remedy}")));
            }
            // Loading a file can take long on a cold cache, however quick its tests are.
            let allowed =
                |id: &TestId| if id.name().is_some() { limit } else { limit.max(self.suite.test_timeout() + GRACE) };
            let overdue = progress.running.iter().find(|(id, since)| now.saturating_sub(**since) > allowed(id));
            let all_ended = progress.begun > 0 && progress.ended >= progress.begun;
            let silence = now.saturating_sub(heard);
            let delay = if self.suite.is_in_background() { run.waited + process.waited() } else { Duration::ZERO };
            return Ok(match (exit, overdue) {
                (Some(exit), _) => End::Exited(exit),
                (None, Some((id, _))) => End::Hung(id.clone()),
                _ if self.request.stop.is_cancelled() => End::Deadline,
                _ if self.request.deadline.is_some_and(|deadline| Instant::now() > deadline + delay) => End::Deadline,
                _ if progress.running.is_empty() && silence > if all_ended { LINGER } else { SILENCE } => End::Silent,
                _ => continue,
            });
        }
    }

    /// The probes' report must agree with the runner's own count and exit code. `any_failed` is `None` if no test has reported.
    fn conclude(
        &self,
        exit: &Exit,
        output: &str,
        building: bool,
        progress: &Progress,
        any_failed: Option<bool>,
        run: &mut Run,
    ) -> Result<(), RunnerError> {
        let name = self.runner.info().name;
        let clean = *exit == Exit::Code(0);
        let finished = progress.begun > 0 && progress.ended >= progress.begun;
        let unreported: Vec<&TestId> = progress.collected.iter().filter(|id| !run.results.contains_key(id)).collect();
        let error = match (!clean).then(|| self.runner.diagnose(output, self.layer.paths())).flatten() {
            Some(Diagnosis::Setup(error)) if any_failed.is_none() => return Err(error),
            Some(Diagnosis::Build(error)) => error,
            _ if building => TestError::new(TestError::BUILD, format!("the build {exit}\n{}", last_lines(output))),
            // A runner that has worked in the job's first run was broken by what has changed since.
            _ if !finished && any_failed.is_none() && self.request.first => {
                let what = format!(
                    "{name} {exit} without reporting any test; see its output, and try `{}` yourself",
                    self.runner.info().command
                );
                return Err(RunnerError::Broken { what, output: last_lines(output) });
            }
            _ if !finished => TestError::new(
                TestError::CRASH,
                format!("{name} {exit} before the end of the run\n{}", last_lines(output)),
            ),
            _ if !unreported.is_empty() => TestError::new(
                TestError::CRASH,
                format!("{name} ended without running {}: {}", count(unreported.len(), "test"), list(unreported)),
            ),
            _ if progress.counted.exceeds(progress.seen) => {
                let Progress { counted, seen, .. } = progress;
                let remedy = format!("run `{}` to see the rest", self.runner.info().command);
                let message = format!("{name} counts {counted}, but redgreen saw {seen}; {remedy}");
                TestError::new(RUNNER_ERROR, format!("{message}\n{}", last_lines(output)))
            }
            _ if !clean && any_failed != Some(true) => {
                TestError::new(RUNNER_ERROR, format!("{name} {exit}, though no test failed\n{}", last_lines(output)))
            }
            _ => return Ok(()),
        };
        self.fail_project(run, error);
        Ok(())
    }

    fn fail_project(&self, run: &mut Run, error: TestError) {
        run.record(TestResult::failed(TestId::new(&self.runner.info().dir.to_string()), error));
    }
}

impl Progress {
    fn take(&mut self, message: Message, now: Duration, run: &mut Run) {
        match message {
            Message::Hello => self.begun += 1,
            Message::Version { name, version } if run.versions.len() < MAX_VERSIONS => {
                run.versions.insert(brief(&name, 40), brief(&version, 40));
            }
            Message::Version { .. } => {}
            Message::End => self.ended += 1,
            Message::Collected { ids } => self.collected.extend(ids),
            Message::Start { id } => drop(self.running.insert(id, now)),
            Message::Leave { id } => drop(self.running.remove(&id)),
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
            Message::Tampered { text } => drop(run.tampered.insert(text)),
            Message::Problem { text } => self.problem = Some(text),
        }
    }
}
