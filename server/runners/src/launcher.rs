//! Starts a runner's commands in a layer, with the channel, the services and the variables that every adapter needs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_core::{Cancel, TestId, hide_key_blocks};
use redgreen_sandbox::{Command, Exit, Layer, Limits, Process};
use tracing::{debug, info};

use crate::error::{RunnerError, last_lines};
use crate::run::RunRequest;
use crate::runner::{Launch, Mode, Runner};
use crate::settings::RunnerSettings;
use crate::{logins, services};

/// How long a build before a worker, or an install, may take.
pub(crate) const STEP_LIMIT: Duration = Duration::from_secs(1800);

pub(crate) struct Launcher {
    pub settings: RunnerSettings,
    /// The unpacked `probes` folder.
    pub probes: PathBuf,
    pub limits: Limits,
    /// The limit for one test, unless a request has its own.
    pub test_timeout: Duration,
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

impl Launcher {
    pub fn timeout_of(&self, request: &RunRequest) -> Duration {
        request.test_timeout.unwrap_or(self.test_timeout)
    }

    /// What an adapter is told about a start.
    pub fn launch<'a>(&'a self, layer: &'a Layer, channel: &'a Path, start: &Start<'a>) -> Launch<'a> {
        let request = start.request;
        Launch {
            mode: start.mode,
            paths: layer.paths(),
            tree: layer.tree(),
            probes: &self.probes,
            channel,
            tests: start.tests,
            resumed: start.skip.len() > request.skip.len(),
            coverage: request.coverage,
            all_checks: start.makes_all_checks(),
            patch: &request.patch,
            proof: request.proof,
            seed: request.seed,
        }
    }

    /// Opens a channel with the request in it, and asks the adapter for its commands.
    pub fn prepare(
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
            "conditions": start.request.conditions,
            "writes_snapshots": start.request.writes_snapshots,
            "notes_leftovers": start.request.notes_leftovers,
            "timeout_ms": self.timeout_of(start.request).as_millis() as u64,
        });
        std::fs::write(channel.join("request.json"), request.to_string())?;
        let launch = self.launch(layer, &channel, start);
        let mut commands = runner.launch(&launch)?;
        if let Some(mut last) = commands.pop() {
            last.env.extend(start.request.conditions.zone.map(|zone| ("TZ".to_owned(), zone.into())));
            commands.push(services::around(&self.settings.services, &launch, last)?);
        }
        debug!(mode = ?start.mode, tests = start.tests.map(<[TestId]>::len), steps = commands.len(), "starting a runner");
        let commands = commands.into_iter().map(|command| command.env("REDGREEN_CHANNEL", &channel)).collect();
        Ok((channel, commands))
    }

    /// The project's variables lie under the adapter's, which builds on them where it must add to one.
    pub fn spawn(
        &self,
        runner: &dyn Runner,
        layer: &Layer,
        command: &Command,
        network: bool,
    ) -> Result<Process, RunnerError> {
        let mut command = command.clone();
        let mut access = runner.access();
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

    /// Runs commands that must all succeed.
    pub fn run_steps(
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
                info!(program = %step.program.display(), "a step {exit}");
                let what = format!("{} {exit}; see its output", step.program.display());
                return Err(RunnerError::Broken { what, output: last_lines(&hide_key_blocks(&process.output())) });
            }
        }
        Ok(())
    }
}
