//! Installs Python packages into a new virtual environment.

use std::path::{Path, PathBuf};

use redgreen_sandbox::{Command, Host, Layer};

use super::failure::InstallError;
use super::installer::Installer;
use crate::error::RunnerError;

const INSTALL: [&str; 7] =
    ["-I", "-m", "pip", "install", "--no-input", "--no-cache-dir", "--disable-pip-version-check"];

/// Has pip install pytest, with these further arguments, into the layer's virtual environment, and returns that.
pub(super) fn install(
    installer: &Installer,
    layer: &Layer,
    python: &Path,
    toolchains: &[PathBuf],
    arguments: &[String],
) -> Result<PathBuf, InstallError> {
    let venv = environment(installer, layer, python, toolchains)?;
    let pip = Command::new(venv.join("bin/python"), &layer.paths().root).args(INSTALL).arg("pytest").args(arguments);
    installer.run(layer, &pip, toolchains)?;
    Ok(venv)
}

/// Makes the virtual environment in the cache. What is installed there stays.
pub(super) fn environment(
    installer: &Installer,
    layer: &Layer,
    python: &Path,
    toolchains: &[PathBuf],
) -> Result<PathBuf, InstallError> {
    let venv = layer.paths().cache.join("venv");
    let create = Command::new(python, &layer.paths().root).args(["-I", "-m", "venv"]).arg(&venv);
    match installer.run(layer, &create, toolchains) {
        Err(InstallError::Failed(why)) => {
            let text = format!("cannot make a virtual environment ({why}); install Python's venv module");
            return Err(RunnerError::Setup(text).into());
        }
        created => created?,
    }
    Ok(venv)
}

/// The user's environment, with `venv` as the one that the adapter for Python finds.
pub(super) fn activated(host: &Host, venv: &Path) -> Host {
    let mut host = host.clone();
    host.env.remove("UV_PROJECT_ENVIRONMENT");
    host.env.insert("VIRTUAL_ENV".to_owned(), venv.to_string_lossy().into_owned());
    host
}
