//! Runs one command of a package manager in a layer, with the network.

use std::path::{Path, PathBuf};

use redgreen_core::{Cancel, redact};
use redgreen_sandbox::{Access, Command, Exit, Host, Layer, Limits};
use tracing::info;

use super::failure::{InstallError, error_lines};
use crate::error::RunnerError;
use crate::launcher::STEP_LIMIT;

/// What every install of a job works with.
#[derive(Clone, Copy)]
pub struct Installer<'a> {
    pub host: &'a Host,
    pub limits: Limits,
    pub cancel: &'a Cancel,
}

impl Installer<'_> {
    /// `toolchains` are the installations of the programs that the command starts.
    pub(super) fn run(&self, layer: &Layer, command: &Command, toolchains: &[PathBuf]) -> Result<(), InstallError> {
        let access = Access { read: toolchains.to_vec(), network: true };
        let mut process = layer.spawn(command, &access, self.limits)?;
        let exit = process.finish(STEP_LIMIT, self.cancel)?;
        info!(program = %command.program.display(), "an installer {exit}");
        if exit == Exit::Code(0) {
            return Ok(());
        }
        let errors = error_lines(&redact(&process.output()));
        let has_said_why = matches!(exit, Exit::Code(_)) && !errors.is_empty();
        Err(InstallError::Failed(if has_said_why { errors } else { format!("it {exit}") }))
    }

    /// The real path of a program on PATH.
    pub(super) fn program(&self, name: &str) -> Result<PathBuf, RunnerError> {
        let found = self.host.which(name).and_then(|path| path.canonicalize().ok());
        found.ok_or_else(|| {
            RunnerError::Setup(format!("`{name}` is not on PATH; install it to have dependencies proven"))
        })
    }
}

/// The folders that these programs are installed in, each of which holds its program in a folder such as `bin`.
pub(super) fn installations(programs: &[&Path]) -> Vec<PathBuf> {
    programs.iter().filter_map(|program| program.ancestors().nth(2)).map(Path::to_owned).collect()
}
