//! Starts `git` so that it writes nothing and starts nothing, and splits what it prints.

use std::collections::BTreeSet;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use redgreen_core::RelPath;
use redgreen_core::words::brief;
use redgreen_sandbox::Host;
use tracing::debug;

use crate::error::EngineError;
use crate::project::Project;

pub(super) fn git(project: &Project, args: &[&str]) -> Result<Vec<u8>, EngineError> {
    git_with_input(project, args, "")
}

pub(super) fn git_with_input(project: &Project, args: &[&str], input: &str) -> Result<Vec<u8>, EngineError> {
    project.job.cancel.check()?;
    run(&project.job.host, project.mirror.root(), args, input)
}

pub(super) fn run(host: &Host, folder: &Path, args: &[&str], input: &str) -> Result<Vec<u8>, EngineError> {
    let stdin =
        stdin_with(input).map_err(|error| EngineError::Tool(format!("cannot write a temporary file: {error}")))?;
    let program = host.which("git").ok_or_else(|| EngineError::Setup("git is not on PATH; install it".to_owned()))?;
    // Inside a hook, git's location variables would point at another repository.
    let env = host.env.iter().filter(|(name, _)| !name.starts_with("GIT_") || name.starts_with("GIT_CONFIG"));
    let output = Command::new(program)
        .current_dir(folder)
        .env_clear()
        .envs(env)
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")])
        .args(["--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
        .args(args)
        .stdin(stdin)
        .output()
        .map_err(|error| EngineError::Setup(format!("cannot start git: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    debug!(command = args.first(), status = output.status.code(), "git gave no answer");
    Err(EngineError::Tool(format!("git said: {}", brief(&String::from_utf8_lossy(&output.stderr), 200))))
}

/// A file, since through a pipe git's answers would have to be read while it is still being asked.
fn stdin_with(input: &str) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}

/// The entries of a listing that was asked for with `-z`.
pub(super) fn records(listing: &[u8]) -> impl Iterator<Item = &str> {
    listing
        .split(|&byte| byte == 0)
        .filter_map(|record| str::from_utf8(record).ok())
        .filter(|record| !record.is_empty())
}

pub(super) fn paths(listing: &[u8]) -> BTreeSet<RelPath> {
    records(listing).filter_map(|path| RelPath::new(path).ok()).collect()
}
