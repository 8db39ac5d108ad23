//! All the projects of one workspace, run as one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redgreen_core::words::shell_line;
use redgreen_core::{Cancel, Patch, RelPath, RunnerInfo, TestId};
use redgreen_sandbox::{Host, Layer, Limits, Mirror, Sandbox};
use tracing::{debug, info};

use crate::cold::ColdRun;
use crate::error::RunnerError;
use crate::launcher::{Launcher, Start};
use crate::repeat::{self, Builds, KeptBuild};
use crate::run::{Run, RunRequest};
use crate::runner::{Context, Mode, Role, Runner};
use crate::settings::RunnerSettings;
use crate::worker::Worker;
use crate::{discover, logins, probes};

pub struct Suite {
    sandbox: Arc<Sandbox>,
    mirror: Arc<Mirror>,
    runners: Vec<Box<dyn Runner>>,
    left_out: Vec<String>,
    launcher: Launcher,
    /// Cleared once a test has tripped over an overlay.
    overlays: AtomicBool,
    /// The projects that the job's first run could not start.
    unrunnable: Mutex<BTreeSet<usize>>,
    builds: Builds,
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
            launcher: Launcher { settings, probes, limits, test_timeout },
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
        self.launcher.test_timeout
    }

    /// The most guarded role that any project gives the file.
    pub fn role(&self, file: &RelPath) -> Role {
        if file.as_str() == "redgreen.toml" {
            return Role::Settings;
        }
        self.runners.iter().map(|runner| runner.role(file)).max().unwrap_or(Role::Source)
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
        let dir = runner.info().dir;
        let command = runner.rerun_command(test);
        Some(if dir.is_root() { command } else { format!("cd {} && {command}", shell_line([dir.as_str()])) })
    }

    /// The launch configuration that runs one test under a debugger.
    pub fn debug_launch(&self, test: &TestId) -> Option<serde_json::Value> {
        let runner = &self.runners[self.runner_of(test)?];
        let mut launch = runner.debug_launch(test)?;
        launch["name"] = format!("redgreen: {}", test.short()).into();
        launch["request"] = "launch".into();
        launch["cwd"] = runner.info().dir.under(self.mirror.root()).to_string_lossy().into();
        // The editor would take that for a variable, and some of those run commands.
        (!launch.to_string().contains("${")).then_some(launch)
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
        let project = self.only_project(request.tests.as_deref().unwrap_or_default());
        self.builds.run(request, project, cancel, |build| self.start(request, build, cancel))
    }

    /// The project that all of these tests belong to, if there is one.
    fn only_project(&self, tests: &[TestId]) -> Option<usize> {
        let (first, rest) = tests.split_first()?;
        let project = self.runner_of(first)?;
        if rest.iter().all(|test| self.runner_of(test) == Some(project)) { Some(project) } else { None }
    }

    /// One run in a new layer, from `build` if there is one.
    fn start(&self, request: &RunRequest, build: Option<&KeptBuild>, cancel: &Cancel) -> Result<Run, RunnerError> {
        let started = Instant::now();
        let layer = self.layer(&request.patch, request.first)?;
        if let Some(build) = build {
            build.give(layer.paths())?;
        }
        let mut run = Run::default();
        let mut problems = self.run_projects(&layer, request, cancel, &mut run)?;
        // What has failed for want of space says nothing about the code.
        layer.check_space()?;
        // One project that is not set up must not keep the rest of a monorepo from being tested.
        if run.results.is_empty() && !problems.is_empty() {
            return Err(problems.swap_remove(0).1);
        }
        if request.first {
            self.note_unrunnable(&problems, &mut run);
        }
        if layer.is_overlay() && has_crossed_devices(&run) {
            info!("a test could not rename a folder in an overlay, so runs use a copy from here on");
            self.overlays.store(false, Ordering::SeqCst);
            return self.start(request, build, cancel);
        }
        for (index, runner) in self.runners.iter().enumerate() {
            self.builds.keep(index, &repeat::to_keep(layer.paths(), &runner.info().dir), &request.patch, &run);
        }
        run.rewritten = layer.written(&request.patch, &|file| {
            self.role(file) != Role::Source && !file.parts().any(|part| part == "__pycache__")
        });
        if request.writes_snapshots {
            run.written = run.rewritten.iter().filter_map(|file| Some((file.clone(), layer.read(file)?))).collect();
        }
        run.seconds = started.elapsed().as_secs_f64();
        info!(tests = ?run.counts(), seconds = run.seconds, cut_short = run.cut_short, "a cold run has ended");
        Ok(run)
    }

    /// Runs each project's share of the tests. In a job's first run, returns the projects that are not set up.
    fn run_projects(
        &self,
        layer: &Layer,
        request: &RunRequest,
        cancel: &Cancel,
        run: &mut Run,
    ) -> Result<Vec<(usize, RunnerError)>, RunnerError> {
        let skipped = if request.first { BTreeSet::new() } else { self.unrunnable.lock().clone() };
        let mut problems = Vec::new();
        for (index, runner) in self.runners.iter().enumerate() {
            if run.cut_short || skipped.contains(&index) {
                continue;
            }
            let tests = request.tests.as_deref().and_then(|tests| self.share_of(index, tests));
            if tests.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let cold = ColdRun { launcher: &self.launcher, runner: &**runner, layer, request, cancel };
            match cold.run(tests.as_deref(), run) {
                Err(problem @ (RunnerError::Setup(_) | RunnerError::MissingDependencies { .. })) if request.first => {
                    info!(dir = %runner.info().dir, "a project is not set up, so its tests are left out");
                    problems.push((index, problem));
                }
                ran => ran?,
            }
        }
        Ok(problems)
    }

    /// Has later runs pass over these projects, and says so in `run`.
    fn note_unrunnable(&self, problems: &[(usize, RunnerError)], run: &mut Run) {
        *self.unrunnable.lock() = problems.iter().map(|(index, _)| *index).collect();
        run.left_out = self.left_out.clone();
        for (index, problem) in problems {
            run.lacks_dependencies |= matches!(problem, RunnerError::MissingDependencies { .. });
            run.left_out.push(discover::not_run(&self.runners[*index].info().dir, problem));
        }
    }

    /// Starts a worker, on the tree with `patch`, that can be asked for those of `tests` that share the first one's project.
    pub fn worker(&self, patch: &Patch, tests: &[TestId], cancel: &Cancel) -> Result<Worker, RunnerError> {
        let no_project = || RunnerError::Setup("no project holds the tests to try".to_owned());
        let index = tests.first().and_then(|test| self.runner_of(test)).ok_or_else(no_project)?;
        let runner = &*self.runners[index];
        let layer = self.layer(patch, false)?;
        let tests = self.share_of(index, tests);
        let request = RunRequest { patch: patch.clone(), ..RunRequest::default() };
        let start = Start { mode: Mode::Worker, tests: tests.as_deref(), skip: &[], request: &request };
        let (channel, mut commands) = self.launcher.prepare(runner, &layer, &start)?;
        let last = commands.pop().ok_or_else(no_project)?;
        self.launcher.run_steps(runner, &layer, &commands, false, cancel)?;
        let worker = Worker::start(layer, &channel, |layer| self.launcher.spawn(runner, layer, &last, false), cancel)?;
        debug!(project = index, took = ?worker.start_time(), "a worker is ready");
        Ok(worker)
    }

    /// Installs missing dependencies, with the network, into the cache.
    pub fn install(&self, cancel: &Cancel) -> Result<(), RunnerError> {
        for runner in &self.runners {
            let layer = self.layer(&Patch::default(), true)?;
            let request = RunRequest::default();
            let start = Start { mode: Mode::Cold, tests: None, skip: &[], request: &request };
            let commands = runner.install(&self.launcher.launch(&layer, &layer.paths().scratch, &start))?;
            info!(dir = %runner.info().dir, steps = commands.len(), "installing dependencies");
            let installed = self.launcher.run_steps(&**runner, &layer, &commands, true, cancel);
            logins::forget_routes(&layer.paths().cache)?;
            installed?;
        }
        Ok(())
    }

    /// The ids that concern one project; `None` if one of them holds the whole project.
    fn share_of(&self, index: usize, tests: &[TestId]) -> Option<Vec<TestId>> {
        let dir = self.runners[index].info().dir;
        let is_folder = |test: &TestId| test.name().is_none() && !self.mirror.has(&test.file());
        if tests.iter().any(|test| is_folder(test) && dir.is_within(&test.file())) {
            return None;
        }
        let own =
            |test: &&TestId| self.runner_of(test) == Some(index) || (is_folder(test) && test.file().is_within(&dir));
        Some(tests.iter().filter(own).cloned().collect())
    }

    fn layer(&self, patch: &Patch, first: bool) -> Result<Layer, RunnerError> {
        Ok(Layer::new(&self.sandbox, &self.mirror, patch, first, self.overlays.load(Ordering::SeqCst))?)
    }
}

/// Whether a test has failed to rename a folder, which an overlay cannot do.
fn has_crossed_devices(run: &Run) -> bool {
    let mut errors = run.failures().flat_map(|result| &result.error);
    errors.any(|error| error.message.contains("cross-device link") || error.message.contains("EXDEV"))
}
