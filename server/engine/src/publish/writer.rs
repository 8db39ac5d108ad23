//! The process that writes a patch to the user's files.
//!
//! Invariant: it starts to write only once it has the whole patch, so killing redgreen cannot stop it halfway.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use redgreen_core::{Outcome, Patch};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tracing::debug;

use super::files;
use crate::error::EngineError;

const FLAG: &str = "--write-patch";

/// Lets this binary serve as the writer. In a writer it does not return.
pub(crate) fn serve() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|arg| arg != FLAG) {
        return;
    }
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        if let Err(error) = signal_hook::flag::register(signal, Arc::default()) {
            debug!(signal, %error, "a signal can end the writer");
        }
    }
    let root = PathBuf::from(args.next().unwrap_or_default());
    let written = match read_patch() {
        Some(patch) => files::write(&root, &patch),
        None => Err(EngineError::Tool("the patch was cut off".to_owned())),
    };
    let Err(error) = written else { std::process::exit(0) };
    if write!(io::stdout(), "{error}").is_err() {
        debug!(%error, "nobody hears of the writer's error");
    }
    std::process::exit(error.outcome().exit_code().into());
}

fn read_patch() -> Option<Patch> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).ok()?;
    serde_json::from_slice(&input).ok()
}

/// Has a writer do it, or does it here if this binary cannot serve as one. Refuses as [`files::write`] does.
pub(super) fn write(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let Some(binary) = redgreen_sandbox::own_binary() else { return files::write(root, patch) };
    let output = run_writer(Command::new(binary), root, patch)
        .map_err(|error| EngineError::Tool(format!("cannot start the writer ({error})")))?;
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    match output.status.code() {
        Some(0) => Ok(()),
        Some(code) if code == i32::from(Outcome::BadInput.exit_code()) => Err(EngineError::BadInput(said)),
        _ if !said.is_empty() => Err(EngineError::Tool(said)),
        _ => Err(EngineError::Tool("the writer was killed; `redgreen undo` takes back what it wrote".to_owned())),
    }
}

fn run_writer(mut command: Command, root: &Path, patch: &Patch) -> io::Result<Output> {
    command.arg(FLAG).arg(root).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut writer = command.spawn()?;
    if let Some(mut input) = writer.stdin.take() {
        input.write_all(&serde_json::to_vec(patch)?)?;
    }
    writer.wait_with_output()
}
