//! Installs Python packages into a new virtual environment.

use std::path::{Path, PathBuf};

use redgreen_sandbox::{Command, Host, Layer};

use super::failure::InstallError;
use super::installer::Installer;
use crate::error::RunnerError;

const INSTALL: [&str; 7] =
    ["-I", "-m", "pip", "install", "--no-input", "--no-cache-dir", "--disable-pip-version-check"];

/// Makes a virtual environment in the cache, has pip install pytest there with these further arguments, and returns it.
pub(super) fn install(
    installer: &Installer,
    layer: &Layer,
    python: &Path,
    toolchains: &[PathBuf],
    arguments: &[String],
) -> Result<PathBuf, InstallError> {
    let root = &layer.paths().root;
    let venv = layer.paths().cache.join("venv");
    let create = Command::new(python, root).args(["-I", "-m", "venv"]).arg(&venv);
    match installer.run(layer, &create, toolchains) {
        Err(InstallError::Failed(why)) => {
            let text = format!("cannot make a virtual environment ({why}); install Python's venv module");
            return Err(RunnerError::Setup(text).into());
        }
        created => created?,
    }
    let pip = Command::new(venv.join("bin/python"), root).args(INSTALL).arg("pytest").args(arguments);
    installer.run(layer, &pip, toolchains)?;
    Ok(venv)
}

/// The user's environment, with `venv` as the one that the pytest adapter finds.
pub(super) fn activated(host: &Host, venv: &Path) -> Host {
    let mut host = host.clone();
    host.env.remove("UV_PROJECT_ENVIRONMENT");
    host.env.insert("VIRTUAL_ENV".to_owned(), venv.to_string_lossy().into_owned());
    host
}
