//! Runs the redgreen under test.
//!
//! Invariant: each run has the default settings and an empty memory, so no result depends on an earlier one. Only a run
//! that answers a question shares the memory of the run that asked it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use redgreen_core::{Outcome, Report, TestId, digest};
use serde_json::Value;

use crate::process;
use crate::record::Blocker;
use crate::trees::Revision;

/// What a run may take beyond its search.
const RUN_LIMIT: Duration = Duration::from_secs(1800);

pub struct Driver {
    binary: PathBuf,
    cache: PathBuf,
    pub budget: Option<f64>,
    /// Its version, and a digest of the binary.
    pub name: String,
}

impl Driver {
    pub fn new(binary: &Path, work: &Path, budget: Option<f64>) -> Result<Driver, String> {
        if budget.is_some_and(|seconds| !(seconds > 0.0 && seconds <= 1e6)) {
            return Err("give --budget a number of seconds above 0 and up to 1000000".to_owned());
        }
        let missing = |error| format!("cannot read {} ({error}); build it, or give --redgreen", binary.display());
        let bytes = std::fs::read(binary).map_err(missing)?;
        let binary = binary.canonicalize().map_err(missing)?;
        let version = process::run(Command::new(&binary).arg("--version"), RUN_LIMIT)?.output;
        Ok(Driver {
            name: format!("{} ({})", version.trim(), digest(bytes)),
            binary,
            cache: work.join("cache"),
            budget,
        })
    }

    /// An outcome that is no answer is the error. The report's patch is read against `revision`.
    pub fn run(&self, revision: &Revision, args: &[&str]) -> Result<Report, Blocker> {
        self.run_with_state(revision, args, tempfile::tempdir()?.path())
    }

    /// `state` is the folder for redgreen's memory.
    pub fn run_with_state(&self, revision: &Revision, args: &[&str], state: &Path) -> Result<Report, Blocker> {
        let empty = tempfile::tempdir()?;
        let mut command = Command::new(&self.binary);
        command.args(args).arg("--json").args(self.budget.map(|seconds| format!("--budget={seconds}")));
        command.current_dir(&revision.dir).env("XDG_CACHE_HOME", &self.cache);
        command.env("XDG_STATE_HOME", state).env("XDG_CONFIG_HOME", empty.path());
        // Git must not take the checkout around the lab's folder for the target's history.
        command.env("GIT_CEILING_DIRECTORIES", revision.dir.parent().unwrap_or(&revision.dir));
        let limit = RUN_LIMIT + Duration::from_secs_f64(2.0 * self.budget.unwrap_or_default());
        let ended = revision.on_disk(|| process::run(&mut command, limit))?.map_err(Blocker::tool)?;
        let unreadable = |_| Blocker::tool(format!("`{}` gave no result: {}", args[0], ended.last_error));
        let json: Value = serde_json::from_str(&ended.output).map_err(unreadable)?;
        let patch = json["patch"].as_str().map(|diff| revision.parse(diff)).transpose()?;
        let report = Report { patch, ..serde_json::from_value(json).map_err(unreadable)? };
        match report.outcome {
            Outcome::SetupFailure => Err(Blocker::setup(report.reason)),
            outcome if outcome.exit_code() > 1 => Err(Blocker::tool(report.reason)),
            _ => Ok(report),
        }
    }

    /// Runs these tests, or all.
    pub fn test<'a>(
        &self,
        revision: &Revision,
        tests: impl IntoIterator<Item = &'a TestId>,
    ) -> Result<Report, Blocker> {
        self.test_with(revision, tests, &[])
    }

    /// For code that may never end, and whose tests are quick otherwise.
    pub fn test_briefly<'a>(
        &self,
        revision: &Revision,
        tests: impl IntoIterator<Item = &'a TestId>,
    ) -> Result<Report, Blocker> {
        self.test_with(revision, tests, &["--test-timeout=3"])
    }

    fn test_with<'a>(
        &self,
        revision: &Revision,
        tests: impl IntoIterator<Item = &'a TestId>,
        flags: &[&str],
    ) -> Result<Report, Blocker> {
        let named: Vec<String> = tests.into_iter().map(|id| format!("--test={id}")).collect();
        let mut args = vec!["test"];
        args.extend(flags);
        args.extend(named.iter().map(String::as_str));
        self.run(revision, &args)
    }
}
