//! The servers that a project's tests need.
//!
//! Invariant: a service runs in the same sandbox as one run or one worker, so each has its own, and none outlives it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, hide_key_blocks};
use redgreen_sandbox::Command;

use crate::error::{RunnerError, last_lines};
use crate::pipe::{or_nothing, pipe};
use crate::runner::Launch;
use crate::settings::Service;

const FOLDER: &str = "services";
const RESET_LIMIT: Duration = Duration::from_secs(60);

/// The command that starts `services`, in order, and then becomes `runner`.
pub(crate) fn around(services: &[Service], launch: &Launch, runner: Command) -> io::Result<Command> {
    if services.is_empty() {
        return Ok(runner);
    }
    let folder = launch.channel.join(FOLDER);
    for (index, Service { name, start, ready, reset, timeout }) in services.iter().enumerate() {
        let dir = folder.join(format!("{index:03}"));
        fs::create_dir_all(dir.join("data"))?;
        let timeout = &timeout.to_string();
        for (file, text) in [("name", name), ("start", start), ("ready", ready), ("reset", reset), ("timeout", timeout)]
        {
            fs::write(dir.join(file), text.replace("\r\n", "\n"))?;
        }
    }
    if services.iter().any(|service| !service.reset.is_empty()) {
        fs::write(folder.join("resets"), "")?;
    }
    let script = Command { program: "/bin/sh".into(), args: Vec::new(), unprivileged: true, ..runner.clone() };
    let script = script.args([&launch.probes.join("services.sh"), &folder, &launch.paths.root]);
    Ok(script.arg(runner.program).args(runner.args))
}

/// Why a service did not get ready, if one did not.
pub(crate) fn failure(channel: &Path) -> Option<RunnerError> {
    let mut dirs = fs::read_dir(channel.join(FOLDER)).ok()?.flatten().map(|item| item.path());
    let dir = dirs.find(|dir| dir.join("failed").exists())?;
    let read = |name: &str| {
        let file = dir.join(name);
        // The run could have left a link here, which must not be followed on the host.
        let is_own = file.canonicalize().is_ok_and(|real| real == file) && file.is_file();
        let bytes = if is_own { fs::read(file).unwrap_or_default() } else { Vec::new() };
        last_lines(&hide_key_blocks(&String::from_utf8_lossy(&bytes)))
    };
    let what = if dir.join("ended").exists() { "failed to start" } else { "did not get ready in time" };
    Some(RunnerError::Setup(format!(
        "the service `{}` {what}; correct its `start`, `ready` or `timeout` in redgreen.toml. It said: {}",
        read("name"),
        read("log")
    )))
}

/// A worker's way to have its services reset.
pub(crate) struct Reset {
    ask: File,
    answer: File,
}

impl Reset {
    /// `None` if no service has a reset. To be called before the worker starts.
    pub fn open(channel: &Path) -> io::Result<Option<Reset>> {
        let folder = channel.join(FOLDER);
        if !folder.join("resets").exists() {
            return Ok(None);
        }
        Ok(Some(Reset { ask: pipe(&folder.join("reset"))?, answer: pipe(&folder.join("was-reset"))? }))
    }

    pub fn run(&mut self, cancel: &Cancel) -> Result<(), RunnerError> {
        self.ask.write_all(b"\n")?;
        let started = Instant::now();
        let mut status = [0; 2];
        while or_nothing(self.answer.read(&mut status))? == 0 && started.elapsed() < RESET_LIMIT {
            cancel.check()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        match &status {
            b"0\n" => Ok(()),
            _ => Err(RunnerError::Settings("the `reset` of a service failed; correct it in redgreen.toml".to_owned())),
        }
    }
}
