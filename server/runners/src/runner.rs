//! What an adapter tells the shared machinery about one project.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use redgreen_core::{Patch, RelPath, RunnerInfo, SourceText, TestError, TestId};
use redgreen_sandbox::{Access, Command, Host, Mirror, Paths};
use serde::Serialize;

use crate::error::RunnerError;
use crate::settings::RunnerSettings;
use crate::tally::Tally;

/// The part that a file plays in a project's tests. Ordered by how closely the proof guards it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source,
    /// Tests, their helpers, fixtures, data and snapshots.
    Test,
    /// A file that, as a whole, decides how tests are selected, run or judged.
    Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Cold,
    Worker,
}

/// A project with its folder: its runner, or why its tests cannot be run here.
pub(crate) type Found = (RelPath, Result<Box<dyn Runner>, RunnerError>);

/// What an adapter may look at to find its projects. It reads files and starts nothing.
pub(crate) struct Context<'a> {
    pub mirror: &'a Mirror,
    pub host: &'a Host,
    pub settings: &'a RunnerSettings,
    /// redgreen's cache folder, which no run can write.
    pub cache: &'a Path,
}

impl Context<'_> {
    pub fn text(&self, path: &RelPath) -> Option<String> {
        self.mirror.read(path).map(|bytes| SourceText::decode(&bytes).as_str().to_owned())
    }
}

/// One start of a runner. The request is in the channel, where the probe reads it.
pub struct Launch<'a> {
    pub mode: Mode,
    pub paths: &'a Paths,
    /// On the host, the folder whose new files appear in the tree under test.
    pub tree: PathBuf,
    /// The unpacked `probes` folder.
    pub probes: &'a Path,
    /// Writable, and at the same path on the host, so an adapter may put generated files there.
    pub channel: &'a Path,
    /// `None` for all.
    pub tests: Option<&'a [TestId]>,
    /// An earlier start has run in this layer, and has left its build there.
    pub resumed: bool,
    pub coverage: bool,
    /// The project's own coverage tool and type tests stay on, as they can fail its run.
    pub all_checks: bool,
    /// How the tree differs from the files on disk.
    pub patch: &'a Patch,
    /// The run is part of a proof, so checks beyond the tests, such as types, are worth their time.
    pub proof: bool,
    /// See [`RunRequest::seed`](crate::RunRequest::seed).
    pub seed: u32,
}

/// What a non-zero exit means, beyond the failed tests.
pub(crate) enum Diagnosis {
    /// The tests cannot be run here. Believed only if no test has reported.
    Setup(RunnerError),
    /// The project does not build: a failure of the project as a whole.
    Build(TestError),
}

pub(crate) trait Runner: Send + Sync {
    fn info(&self) -> RunnerInfo;

    /// Whether it runs what `command` in the settings says.
    fn follows_command(&self) -> bool;

    /// The toolchains and package caches that its commands need.
    fn access(&self) -> Access;

    /// The folders that hold its installed dependencies, as far as those can change while the project does not.
    fn package_folders(&self) -> Vec<PathBuf>;

    /// The commands to run, in order, in one layer. The last one runs the tests or is the worker; the others build.
    fn launch(&self, launch: &Launch) -> Result<Vec<Command>, RunnerError>;

    /// Whether a test in this file, which lies in the project's folder, would be this runner's.
    fn owns(&self, file: &RelPath) -> bool;

    /// The role of any file of the workspace, also of one that does not exist yet.
    fn role(&self, file: &RelPath) -> Role;

    /// For a manifest, a canonical text of just the keys that decide how tests are selected, run or judged.
    fn test_settings(&self, file: &RelPath, text: &str) -> Option<String>;

    /// The command that runs this one test in a terminal, in the project's folder.
    fn rerun_command(&self, test: &TestId) -> String;

    /// What a debugger's launch configuration needs to run this one test, as VS Code spells it, but for its folder.
    fn debug_launch(&self, _test: &TestId) -> Option<serde_json::Value> {
        None
    }

    /// Explains a non-zero exit from the console text. It cannot turn a failure into a pass.
    fn diagnose(&self, _output: &str, _paths: &Paths) -> Option<Diagnosis> {
        None
    }

    /// The runner's own count of a start that has ended, where it leaves that in files and not on the channel.
    fn tally(&self, _tree: &Path, _start: SystemTime, _output: &str) -> Tally {
        Tally::default()
    }

    /// The commands that install what [`RunnerError::MissingDependencies`] asked for.
    ///
    /// They run with the network, in a layer of their own, and must leave their result in the cache.
    fn install(&self, _launch: &Launch) -> Result<Vec<Command>, RunnerError> {
        Ok(Vec::new())
    }
}
