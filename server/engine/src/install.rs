//! Runs an installer that is no runner's own.
//!
//! Invariant: it runs in the sandbox, with the network and none of the user's passwords.

use std::path::{Path, PathBuf};

use redgreen_core::redact;
use redgreen_runners::STEP_LIMIT;
use redgreen_sandbox::{Access, Command, Exit, Host, Layer, Limits};

use crate::{EngineError, Job};

pub(crate) struct Installer<'a> {
    pub job: &'a Job,
    pub layer: &'a Layer,
    pub limits: Limits,
    /// The installations of the programs that it starts.
    pub toolchains: Vec<PathBuf>,
}

/// The lines in which a failed installer says why.
pub(crate) type Refusal = String;

pub(crate) fn refusal(output: &str) -> Refusal {
    let is_telling = |line: &&str| ["err", "could not"].iter().any(|word| line.to_lowercase().contains(word));
    let errors: Vec<&str> = output.lines().filter(is_telling).take(20).collect();
    if errors.is_empty() { output.trim().lines().last().unwrap_or_default().to_owned() } else { errors.join("\n") }
}

impl Installer<'_> {
    pub fn run(&self, command: &Command) -> Result<Result<(), Refusal>, EngineError> {
        let access = Access { read: self.toolchains.clone(), network: true };
        let mut process = self.layer.spawn(command, &access, self.limits)?;
        let exit = process.finish(STEP_LIMIT, &self.job.cancel)?;
        Ok(match (exit, refusal(&redact(&process.output()))) {
            (Exit::Code(0), _) => Ok(()),
            (Exit::Code(_), refusal) if !refusal.is_empty() => Err(refusal),
            (exit, _) => Err(format!("it {exit}")),
        })
    }

    /// Makes a virtual environment in the cache, and has pip install pytest there, with these further arguments.
    pub fn pip(&self, python: &Path, args: &[String]) -> Result<Result<PathBuf, Refusal>, EngineError> {
        let (root, venv) = (&self.layer.paths().root, self.layer.paths().cache.join("venv"));
        self.run(&Command::new(python, root).args(["-I", "-m", "venv"]).arg(&venv))?.map_err(|refusal| {
            EngineError::Setup(format!("cannot make a virtual environment ({refusal}); install Python's venv module"))
        })?;
        let pip = ["-I", "-m", "pip", "install", "--no-input", "--no-cache-dir", "--disable-pip-version-check"];
        Ok(self.run(&Command::new(venv.join("bin/python"), root).args(pip).arg("pytest").args(args))?.map(|()| venv))
    }
}

/// Makes `venv` the environment that the pytest adapter finds.
pub(crate) fn activate(host: &mut Host, venv: &Path) {
    host.env.remove("UV_PROJECT_ENVIRONMENT");
    host.env.insert("VIRTUAL_ENV".to_owned(), venv.to_string_lossy().into_owned());
}
