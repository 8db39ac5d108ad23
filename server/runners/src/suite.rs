//! All the projects of one workspace, run as one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use redgreen_core::words::shell_line;
use redgreen_core::{Cancel, Patch, RelPath, RunnerInfo, TestId, hide_key_blocks};
use redgreen_sandbox::{Command, Exit, Host, Layer, Limits, Mirror, Process, Sandbox};

use crate::cold::Cold;
use crate::error::last_lines;
use crate::repeat::{self, Build, Builds};
use crate::{
    Context, Launch, Mode, Role, Run, RunRequest, Runner, RunnerError, RunnerSettings, Worker, discover, logins,
    probes, services,
};

/// How long a build before a worker, or an install, may take.
pub const STEP_LIMIT: Duration = Duration::from_secs(1800);

pub struct Suite {
    sandbox: Arc<Sandbox>,
    mirror: Arc<Mirror>,
    runners: Vec<Box<dyn Runner>>,
    left_out: Vec<String>,
    settings: RunnerSettings,
    probes: PathBuf,
    limits: Limits,
    test_timeout: Duration,
    /// Cleared once a test has tripped over an overlay.
    overlays: AtomicBool,
    /// The projects that the job's first run could not start.
    unrunnable: Mutex<BTreeSet<usize>>,
    builds: Builds,
}

/// What one start of a runner is for.
pub(crate) struct Start<'a> {
    pub mode: Mode,
    pub tests: Option<&'a [TestId]>,
    pub skip: &'a [TestId],
    pub request: &'a RunRequest,
}

impl Start<'_> {
    /// A start that resumes a run has only a part of the tests.
    fn makes_all_checks(&self) -> bool {
        self.request.makes_all_checks() && self.skip.is_empty()
    }
}

impl Suite {
    pub fn discover(
        sandbox: Arc<Sandbox>,
        mirror: Arc<Mirror>,
        host: &Host,
        settings: RunnerSettings,
        limits: Limits,
        test_timeout: Duration,
    ) -> Result<Suite, RunnerError> {
        if !settings.services.is_empty() && !sandbox.has_namespaces() {
            let remedy = "install bubblewrap, or use `--isolation container`";
            return Err(RunnerError::Setup(format!("the project's services need a loopback for each run; {remedy}")));
        }
        let discover::Projects { runners, left_out } =
            discover::discover(&Context { mirror: &mirror, host, settings: &settings, cache: sandbox.cache() })?;
        let probes = probes::unpack(sandbox.cache())?;
        Ok(Suite {
            sandbox,
            mirror,
            runners,
            left_out,
            settings,
            probes,
            limits,
            test_timeout,
            overlays: AtomicBool::new(true),
            unrunnable: Mutex::default(),
            builds: Builds::default(),
        })
    }

    pub fn infos(&self) -> Vec<RunnerInfo> {
        self.runners.iter().map(|runner| runner.info()).collect()
    }

    /// The folders that hold the projects' installed dependencies.
    pub fn package_folders(&self) -> BTreeSet<PathBuf> {
        self.runners.iter().flat_map(|runner| runner.package_folders()).collect()
    }

    pub fn test_timeout(&self) -> Duration {
        self.test_timeout
    }

    /// The most guarded role that any project gives the file.
    pub fn role(&self, file: &RelPath) -> Role {
        let own = (file.as_str() == "redgreen.toml").then_some(Role::Settings);
        self.runners.iter().map(|runner| runner.role(file)).chain(own).max().unwrap_or(Role::Source)
    }

    /// Whether some runner would look for tests in this file.
    pub fn is_test_file(&self, file: &RelPath) -> bool {
        self.runners.iter().any(|runner| runner.owns(file) && runner.role(file) == Role::Test)
    }

    /// Notes, in a sentence, some tests that no run will reach.
    pub fn leave_out(&mut self, why: String) {
        self.left_out.push(why);
    }

    /// The places outside the workspace that the runners have the sandbox show.
    pub fn toolchains(&self) -> Vec<PathBuf> {
        self.runners.iter().flat_map(|runner| runner.access().read).collect()
    }

    /// The keys of a manifest that decide how tests run, for comparing two versions of it.
    pub fn test_settings(&self, file: &RelPath, text: &str) -> Vec<String> {
        self.runners.iter().filter_map(|runner| runner.test_settings(file, text)).collect()
    }

    /// The command that runs one test in a terminal, from the workspace's root.
    pub fn rerun_command(&self, test: &TestId) -> Option<String> {
        let runner = &self.runners[self.runner_of(test)?];
        let (dir, command) = (runner.info().dir, runner.rerun_command(test));
        Some(if dir.is_root() { command } else { format!("cd {} && {command}", shell_line([dir.as_str()])) })
    }

    /// A number for the project that a test belongs to. One worker serves one project.
    pub fn runner_of(&self, test: &TestId) -> Option<usize> {
        let file = test.file();
        let projects =
            self.runners.iter().enumerate().map(|(index, runner)| (index, runner.owns(&file), runner.info().dir));
        projects
            .filter(|(_, _, dir)| file.is_within(dir))
            .max_by_key(|(_, owns, dir)| (*owns, dir.as_str().len()))
            .map(|(index, ..)| index)
    }

    pub fn run(&self, request: &RunRequest, cancel: &Cancel) -> Result<Run, RunnerError> {
        let mut projects = request.tests.iter().flatten().map(|test| self.runner_of(test));
        let only = projects.next().filter(|first| projects.all(|project| project == *first)).flatten();
        self.builds.run(request, only, cancel, |build| self.start(request, build, cancel))
    }

    /// One run in a new layer, from `build` if there is one.
    fn start(&self, request: &RunRequest, build: Option<&Build>, cancel: &Cancel) -> Result<Run, RunnerError> {
        let (started, mut run) = (Instant::now(), Run::default());
        let layer = self.layer(&request.patch, request.first)?;
        build.map(|build| build.give(layer.paths())).transpose()?;
        let skipped = if request.first { BTreeSet::new() } else { self.unrunnable().clone() };
        let mut problems = Vec::new();
        for (index, runner) in self.runners.iter().enumerate().filter(|(index, _)| !skipped.contains(index)) {
            let tests = request.tests.as_deref().and_then(|tests| self.share_of(index, tests));
            if !run.cut_short && tests.as_ref().is_none_or(|tests| !tests.is_empty()) {
                match (Cold { suite: self, runner: &**runner, layer: &layer, request, cancel })
                    .run(tests.as_deref(), &mut run)
                {
                    Err(problem @ (RunnerError::Setup(_) | RunnerError::MissingDependencies { .. }))
                        if request.first =>
                    {
                        problems.push((index, problem));
                    }
                    ran => ran?,
                }
            }
        }
        // What has failed for want of space says nothing about the code.
        layer.check_space()?;
        // One project that is not set up must not keep the rest of a monorepo from being tested.
        if run.results.is_empty() && !problems.is_empty() {
            return Err(problems.swap_remove(0).1);
        }
        if request.first {
            *self.unrunnable() = problems.iter().map(|(index, _)| *index).collect();
            run.lacks_dependencies =
                problems.iter().any(|(_, problem)| matches!(problem, RunnerError::MissingDependencies { .. }));
            let late =
                problems.iter().map(|(index, problem)| discover::not_run(&self.runners[*index].info().dir, problem));
            run.left_out = self.left_out.iter().cloned().chain(late).collect();
        }
        let crossed_devices = |message: &str| message.contains("cross-device link") || message.contains("EXDEV");
        if layer.is_overlay()
            && run.failures().flat_map(|result| &result.error).any(|error| crossed_devices(&error.message))
        {
            self.overlays.store(false, Ordering::SeqCst);
            return self.start(request, build, cancel);
        }
        for (index, runner) in self.runners.iter().enumerate() {
            self.builds.keep(index, &repeat::to_keep(layer.paths(), &runner.info().dir), &request.patch, &run);
        }
        run.rewritten = layer.written(&request.patch, &|file| {
            self.role(file) != Role::Source && !file.parts().any(|part| part == "__pycache__")
        });
        run.seconds = started.elapsed().as_secs_f64();
        Ok(run)
    }

    /// Starts a worker, on the tree with `patch`, that can be asked for those of `tests` that share the first one's project.
    pub fn worker(&self, patch: &Patch, tests: &[TestId], cancel: &Cancel) -> Result<Worker, RunnerError> {
        let no_project = || RunnerError::Setup("no project holds the tests to try".to_owned());
        let index = tests.first().and_then(|test| self.runner_of(test)).ok_or_else(no_project)?;
        let (runner, layer) = (&*self.runners[index], self.layer(patch, false)?);
        let (tests, request) =
            (self.share_of(index, tests), RunRequest { patch: patch.clone(), ..RunRequest::default() });
        let start = Start { mode: Mode::Worker, tests: tests.as_deref(), skip: &[], request: &request };
        let (channel, mut commands) = self.prepare(runner, &layer, &start)?;
        let last = commands.pop().ok_or_else(no_project)?;
        self.run_steps(runner, &layer, &commands, false, cancel)?;
        Worker::start(layer, &channel, |layer| self.spawn(runner, layer, &last, false), cancel)
    }

    /// Installs missing dependencies, with the network, into the cache.
    pub fn install(&self, cancel: &Cancel) -> Result<(), RunnerError> {
        for runner in &self.runners {
            let (layer, request) = (self.layer(&Patch::default(), true)?, RunRequest::default());
            let start = Start { mode: Mode::Cold, tests: None, skip: &[], request: &request };
            let commands = runner.install(&self.launch(&layer, &layer.paths().scratch, &start))?;
            let installed = self.run_steps(&**runner, &layer, &commands, true, cancel);
            logins::forget_routes(&layer.paths().cache)?;
            installed?;
        }
        Ok(())
    }

    /// The ids that concern one project; `None` if one of them holds the whole project.
    fn share_of(&self, index: usize, tests: &[TestId]) -> Option<Vec<TestId>> {
        let dir = self.runners[index].info().dir;
        let is_folder = |test: &TestId| test.name().is_none() && !self.mirror.has(&test.file());
        let holds_all = tests.iter().any(|test| is_folder(test) && dir.is_within(&test.file()));
        let own =
            |test: &&TestId| self.runner_of(test) == Some(index) || (is_folder(test) && test.file().is_within(&dir));
        (!holds_all).then(|| tests.iter().filter(own).cloned().collect())
    }

    fn unrunnable(&self) -> MutexGuard<'_, BTreeSet<usize>> {
        self.unrunnable.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn layer(&self, patch: &Patch, first: bool) -> Result<Layer, RunnerError> {
        Ok(Layer::new(&self.sandbox, &self.mirror, patch, first, self.overlays.load(Ordering::SeqCst))?)
    }

    pub(crate) fn timeout_of(&self, request: &RunRequest) -> Duration {
        request.test_timeout.unwrap_or(self.test_timeout)
    }

    pub(crate) fn is_in_background(&self) -> bool {
        self.limits.background
    }

    fn launch<'a>(&'a self, layer: &'a Layer, channel: &'a std::path::Path, start: &Start<'a>) -> Launch<'a> {
        let Start { mode, tests, skip, request } = *start;
        let (coverage, proof, patch) = (request.coverage, request.proof, &request.patch);
        Launch {
            mode,
            paths: layer.paths(),
            tree: layer.tree(),
            probes: &self.probes,
            channel,
            tests,
            resumed: skip.len() > request.skip.len(),
            coverage,
            all_checks: start.makes_all_checks(),
            patch,
            proof,
            seed: request.seed,
        }
    }

    /// Opens a channel with the request in it, and asks the adapter for its commands.
    pub(crate) fn prepare(
        &self,
        runner: &dyn Runner,
        layer: &Layer,
        start: &Start,
    ) -> Result<(PathBuf, Vec<Command>), RunnerError> {
        let paths = layer.paths();
        let channel = tempfile::Builder::new().prefix("channel").tempdir_in(&paths.scratch)?.keep();
        let request = serde_json::json!({
            "mode": start.mode,
            "root": paths.root.to_string_lossy(),
            "workspace": paths.workspace.to_string_lossy(),
            "cache": paths.cache.to_string_lossy(),
            "cache_is_writable": paths.cache_is_writable,
            "tests": start.tests,
            "skip": start.skip,
            "coverage": start.request.coverage,
            "all_checks": start.makes_all_checks(),
            "seed": start.request.seed,
            "timeout_ms": self.timeout_of(start.request).as_millis() as u64,
        });
        std::fs::write(channel.join("request.json"), request.to_string())?;
        let launch = self.launch(layer, &channel, start);
        let mut commands = runner.launch(&launch)?;
        let last = commands.pop().map(|last| services::around(&self.settings.services, &launch, last));
        commands.extend(last.transpose()?);
        let commands = commands.into_iter().map(|command| command.env("REDGREEN_CHANNEL", &channel)).collect();
        Ok((channel, commands))
    }

    /// The project's variables lie under the adapter's, which builds on them where it must add to one.
    pub(crate) fn spawn(
        &self,
        runner: &dyn Runner,
        layer: &Layer,
        command: &Command,
        network: bool,
    ) -> Result<Process, RunnerError> {
        let (mut command, mut access) = (command.clone(), runner.access());
        for (name, value) in &self.settings.env {
            command.env.entry(name.clone()).or_insert_with(|| value.into());
        }
        if !network {
            command.covered = logins::covers(&access.read);
        }
        access.read.push(self.probes.clone());
        access.network = network;
        Ok(layer.spawn(&command, &access, self.limits)?)
    }

    fn run_steps(
        &self,
        runner: &dyn Runner,
        layer: &Layer,
        steps: &[Command],
        network: bool,
        cancel: &Cancel,
    ) -> Result<(), RunnerError> {
        for step in steps {
            let mut process = self.spawn(runner, layer, step, network)?;
            let exit = process.finish(STEP_LIMIT, cancel)?;
            if exit != Exit::Code(0) {
                let what = format!("{} {exit}; see its output", step.program.display());
                return Err(RunnerError::Broken { what, output: last_lines(&hide_key_blocks(&process.output())) });
            }
        }
        Ok(())
    }
}
