//! Runs an installer that is no runner's own.
//!
//! Invariant: it runs in the sandbox, with the network and none of the user's passwords.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use redgreen_core::redact;
use redgreen_runners::STEP_LIMIT;
use redgreen_sandbox::{Access, Command, Exit, Host, Layer, Limits};
use regex::Regex;

use crate::error::EngineError;
use crate::request::Job;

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
    static TELLING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\berr!|(?:^|[ \[.])\w*error[: \]]|could not").expect("the pattern is valid")
    });
    // A retry may quote an error, and pip only announces one with the last of these.
    let is_aside =
        |line: &str| ["WARNING", "npm warn", "npm WARN", "subprocess-exited"].iter().any(|it| line.contains(it));
    let errors: Vec<&str> = output.lines().filter(|line| TELLING.is_match(line) && !is_aside(line)).take(20).collect();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_starts_with_its_cause() {
        let noise = "Collecting cherrypy\nCollecting error-codes\nWARNING: Retrying after an error \n".repeat(30);
        for cause in [
            "ERROR: Could not find a version that satisfies the requirement a",
            "  ModuleNotFoundError: No module named 'Cython'",
            "npm error notarget No matching version found for a@9.",
            "npm ERR! 404 'a@*' is not in this registry.",
            "[ERROR] Failed to execute goal",
            "> Could not find a:b:1.",
        ] {
            assert_eq!(refusal(&format!("{noise}  error: subprocess-exited-with-error\n{cause}\nDone")), cause);
        }
        assert_eq!(refusal("one\ntwo\n"), "two");
    }
}
