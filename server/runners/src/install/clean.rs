//! Installs what a tree's manifests declare, and nothing else, as CI would.
//!
//! Invariant: no install script runs where the manager allows that, and the tests never have the network.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use redgreen_core::{Bytes, Patch};
use redgreen_sandbox::{Command, Host, Layer, Mirror, Sandbox, SandboxError};
use redgreen_syntax::Ecosystem;
use tracing::debug;

use super::failure::{InstallError, error_lines};
use super::installer::{Installer, installations};
use super::npm::LOCK_FILE;
use super::pip;
use crate::error::RunnerError;
use crate::manifests::Manifest;
use crate::node::NPM_INSTALL_FLAGS;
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
        let host = match ecosystem {
            Ecosystem::Node => {
                self.install_with_npm(installer)?;
                installer.host.clone()
            }
            Ecosystem::Python => self.install_with_pip(installer, manifests)?,
            Ecosystem::Java => installer.host.clone(),
        };
        let suite = discover(self.sandbox.clone(), self.mirror(installer)?, &host).map_err(as_failure)?;
        // A build tool fetches for itself.
        if ecosystem == Ecosystem::Java {
            suite.install(installer.cancel).map_err(as_failure)?;
        }
        Ok(suite)
    }

    /// The [lock file](super::lock_file) for the copy's manifest; `None` if its versions cannot be resolved.
    pub fn lock(&self, installer: &Installer) -> Result<Option<Bytes>, RunnerError> {
        let layer = match self.npm(installer, &["install", "--package-lock-only"]) {
            Ok(layer) => layer,
            Err(InstallError::Failed(_)) => return Ok(None),
            Err(InstallError::Runner(error)) => return Err(error),
        };
        let lock = layer.tree().join(LOCK_FILE);
        if !lock.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
            return Ok(None);
        }
        Ok(fs::read(lock).ok().map(Bytes::from))
    }

    fn install_with_npm(&self, installer: &Installer) -> Result<(), InstallError> {
        let root = self.layer.tree();
        let verb = if root.join(LOCK_FILE).exists() { "ci" } else { "install" };
        let layer = self.npm(installer, &[verb])?;
        // A project without dependencies gets no such folder.
        if let Err(error) = fs::rename(layer.tree().join("node_modules"), root.join("node_modules")) {
            debug!(%error, "npm has left no packages");
        }
        Ok(())
    }

    /// Returns the layer in which npm has run.
    fn npm(&self, installer: &Installer, arguments: &[&str]) -> Result<Layer, InstallError> {
        let node = installer.program("node")?;
        let npm = installer.program("npm")?;
        let layer = self.install_layer(installer)?;
        let command = Command::new(&node, &layer.paths().root).arg(&npm).args(arguments).args(NPM_INSTALL_FLAGS);
        installer.run(&layer, &command, &installations(&[&node, &npm]))?;
        Ok(layer)
    }

    /// Returns the user's environment, with the new virtual one active.
    fn install_with_pip(&self, installer: &Installer, manifests: &[Manifest]) -> Result<Host, InstallError> {
        // A package without a wheel would have its setup.py run.
        let mut arguments = vec!["--only-binary=:all:".to_owned(), "--no-compile".to_owned()];
        for manifest in manifests {
            let unreadable = || InstallError::Failed(format!("{} cannot be read", manifest.file));
            arguments.extend(manifest.pip_arguments().ok_or_else(unreadable)?);
        }
        let active = installer.host.var("VIRTUAL_ENV").map(|dir| Path::new(dir).join("bin/python").canonicalize());
        let python = match active {
            Some(Ok(python)) => python,
            _ => installer.program("python3")?,
        };
        let layer = self.install_layer(installer)?;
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

/// In a copy that differs only in its dependencies, a runner that cannot be set up is a failure of the install.
fn as_failure(error: RunnerError) -> InstallError {
    match error {
        RunnerError::Broken { output, .. } | RunnerError::Setup(output) => InstallError::Failed(error_lines(&output)),
        error => InstallError::Runner(error),
    }
}
