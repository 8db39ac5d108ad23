//! Installs what a tree's manifests declare, and nothing else, as CI would.
//!
//! Invariant: no install script runs where the manager allows that, and the tests never have the network.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redgreen_core::{Bytes, Patch};
use redgreen_sandbox::{Command, Host, Layer, Mirror, Sandbox, SandboxError};
use redgreen_syntax::Ecosystem;
use tracing::debug;

use super::failure::{InstallError, InstallFailure, error_lines};
use super::installer::{Installer, installations};
use super::lock::{Locker, Task};
use super::pip;
use crate::error::RunnerError;
use crate::manifests::Manifest;
use crate::suite::Suite;

/// A copy of the workspace without its dependencies, as a workspace of its own. It is removed when it is dropped.
pub struct CleanCopy {
    sandbox: Arc<Sandbox>,
    layer: Layer,
}

impl CleanCopy {
    /// `layer` is a copy of the tree, not an overlay. `sandbox` has that layer's scratch folder as its cache.
    pub fn new(layer: Layer, sandbox: Arc<Sandbox>) -> CleanCopy {
        // Some layouts link the user's own packages in.
        for borrowed in ["node_modules", ".venv", "venv"] {
            if fs::remove_dir_all(layer.tree().join(borrowed)).is_ok() {
                debug!(borrowed, "a clean copy goes without this folder");
            }
        }
        CleanCopy { sandbox, layer }
    }

    /// Installs what the tree's `manifests` declare. Returns the suite that `discover` then finds in the copy, which
    /// must be dropped before the copy is.
    pub fn install(
        &self,
        installer: &Installer,
        ecosystem: Ecosystem,
        manifests: &[Manifest],
        discover: impl FnOnce(Arc<Sandbox>, Arc<Mirror>, &Host) -> Result<Suite, RunnerError>,
    ) -> Result<Suite, InstallError> {
        let locker = Locker::of(ecosystem, |file| file.under(&self.layer.tree()).exists());
        let host = match ecosystem {
            Ecosystem::Node => {
                self.install_for_node(installer, locker.unwrap_or(Locker::Npm))?;
                installer.host.clone()
            }
            Ecosystem::Python => self.install_for_python(installer, locker, manifests)?,
            Ecosystem::Java => installer.host.clone(),
        };
        let suite = discover(self.sandbox.clone(), self.mirror(installer)?, &host).map_err(as_failure)?;
        // A build tool fetches for itself.
        if ecosystem == Ecosystem::Java {
            suite.install(installer.cancel).map_err(as_failure)?;
        }
        Ok(suite)
    }

    /// The lock file for the copy's manifest; `None` if its versions cannot be resolved.
    pub fn lock(&self, installer: &Installer, locker: Locker) -> Result<Option<Bytes>, RunnerError> {
        let layer = self.install_layer(installer)?;
        match self.run(installer, &layer, locker, Task::Lock) {
            Ok(()) => {}
            Err(InstallError::Failed(_)) => return Ok(None),
            Err(InstallError::Runner(error)) => return Err(error),
        }
        let lock = locker.file().under(&layer.tree());
        if !lock.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
            return Ok(None);
        }
        Ok(fs::read(lock).ok().map(Bytes::from))
    }

    fn install_for_node(&self, installer: &Installer, locker: Locker) -> Result<(), InstallError> {
        let root = self.layer.tree();
        let layer = self.install_layer(installer)?;
        self.install_locked(installer, &layer, locker)?;
        // A project without dependencies gets no such folder.
        if let Err(error) = fs::rename(layer.tree().join("node_modules"), root.join("node_modules")) {
            debug!(%error, "the install has left no packages");
        }
        Ok(())
    }

    /// A lock file that is out of date may only hide that the manifest cannot be resolved, which is then the failure.
    fn install_locked(&self, installer: &Installer, layer: &Layer, locker: Locker) -> Result<(), InstallError> {
        let installed = self.run(installer, layer, locker, Task::Install);
        if let Err(InstallError::Failed(why)) = &installed
            && why.lines().any(|line| matches!(InstallFailure::read(line), Some(InstallFailure::OutdatedLock(_))))
        {
            self.run(installer, layer, locker, Task::Lock)?;
        }
        installed
    }

    /// Runs one of a manager's own commands in `layer`. Those for Python work on the new virtual environment.
    fn run(&self, installer: &Installer, layer: &Layer, locker: Locker, task: Task) -> Result<(), InstallError> {
        let program = installer.program(locker.program())?;
        let root = &layer.paths().root;
        let (mut command, toolchains) = if matches!(locker, Locker::Uv | Locker::Poetry) {
            let python = python_of(installer)?;
            let venv = pip::environment(installer, layer, &python, &installations(&[&python]))?;
            // Poetry lives in an environment of its own, which leads to another Python.
            let own_python = program.with_file_name("python").canonicalize().unwrap_or(python.clone());
            let mut toolchains = installations(&[&python, &own_python]);
            toolchains.extend(if locker == Locker::Uv { vec![program.clone()] } else { installations(&[&program]) });
            let command = Command::new(&program, root).env("VIRTUAL_ENV", &venv).env("UV_PROJECT_ENVIRONMENT", &venv);
            (command.env("UV_PYTHON", &python), toolchains)
        } else {
            let node = installer.program("node")?;
            let is_script = fs::read(&program).is_ok_and(|bytes| !bytes.starts_with(b"\x7fELF"));
            let command =
                if is_script { Command::new(&node, root).arg(&program) } else { Command::new(&program, root) };
            (command, installations(&[&node, &program]))
        };
        for (name, value) in locker.variables() {
            command = command.env(name, value);
        }
        let lock = fs::read_to_string(locker.file().under(&self.layer.tree())).ok();
        installer.run(layer, &command.args(locker.arguments(task, lock.as_deref())), &toolchains)
    }

    /// Returns the user's environment, with the new virtual one active.
    fn install_for_python(
        &self,
        installer: &Installer,
        locker: Option<Locker>,
        manifests: &[Manifest],
    ) -> Result<Host, InstallError> {
        // A package without a wheel would have its setup.py run.
        let mut arguments = vec!["--only-binary=:all:".to_owned(), "--no-compile".to_owned()];
        let layer = self.install_layer(installer)?;
        match locker {
            Some(locker) => self.install_locked(installer, &layer, locker)?,
            None => {
                for manifest in manifests {
                    let unreadable = || InstallError::Failed(format!("{} cannot be read", manifest.file));
                    arguments.extend(manifest.pip_arguments().ok_or_else(unreadable)?);
                }
            }
        }
        let python = python_of(installer)?;
        let venv = pip::install(installer, &layer, &python, &installations(&[&python]), &arguments)?;
        let mut host = pip::activated(installer.host, &venv);
        // Installing the project itself would run its build script.
        host.env.insert("PYTHONPATH".to_owned(), self.layer.tree().join("src").display().to_string());
        Ok(host)
    }

    /// A layer on the copy, which may write the cache.
    fn install_layer(&self, installer: &Installer) -> Result<Layer, SandboxError> {
        Layer::new(&self.sandbox, &self.mirror(installer)?, &Patch::default(), true, false)
    }

    fn mirror(&self, installer: &Installer) -> Result<Arc<Mirror>, SandboxError> {
        let root = self.layer.tree();
        Ok(Arc::new(Mirror::open(&self.sandbox, &root.canonicalize().unwrap_or(root), installer.cancel)?))
    }
}

/// The one behind the active environment, or else the first on PATH.
fn python_of(installer: &Installer) -> Result<PathBuf, RunnerError> {
    match installer.host.var("VIRTUAL_ENV").map(|dir| Path::new(dir).join("bin/python").canonicalize()) {
        Some(Ok(python)) => Ok(python),
        _ => installer.program("python3"),
    }
}

/// In a copy that differs only in its dependencies, a runner that cannot be set up is a failure of the install.
fn as_failure(error: RunnerError) -> InstallError {
    match error {
        RunnerError::Broken { output, .. } | RunnerError::Setup(output) => InstallError::Failed(error_lines(&output)),
        error => InstallError::Runner(error),
    }
}
