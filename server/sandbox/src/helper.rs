//! What redgreen's own binary does between a job and a run: keep a process tree, confine it, or start it from
//! inside a sandbox.
//!
//! Invariant: a helper starts with no variables and reads its task from a file that the run cannot write, so nothing of
//! the project's reaches it. It ends with the exit code of its command.

use std::convert::Infallible;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::OnceLock;

use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, kill_process_group, setpriority_process, wait,
};
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::policy::Command;
use crate::{relay, usage};

const FLAG: &str = "--sandbox-helper";
/// As a shell says that it could not run a command.
const CANNOT_RUN: i32 = 126;

static OWN_BINARY: OnceLock<PathBuf> = OnceLock::new();

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    /// Nothing outlives the command, or the end of the helper's standard input.
    Keep { command: Command, background: bool },
    #[cfg(target_os = "linux")]
    Confine { command: Command, rules: crate::landlock::Rules },
    /// Becomes the command, with exactly its variables.
    Become { command: Command },
    /// Offers each of the host's `ports` on the run's own loopback, through its socket in `dir`.
    Relay { command: Command, dir: PathBuf, ports: Vec<u16> },
}

/// Lets this binary serve as the sandbox's helper. Call it first in `main`: in a helper it does not return.
pub fn serve_as_helper() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|arg| arg != FLAG) {
        if let Ok(path) = std::env::current_exe() {
            OWN_BINARY.get_or_init(|| path);
        }
        return;
    }
    let Err(error) = perform(Path::new(&args.next().unwrap_or_default()));
    eprintln!("redgreen's sandbox cannot start the command: {error}");
    std::process::exit(CANNOT_RUN);
}

/// This binary, if it serves as a helper and an upgrade has not removed it.
pub fn own_binary() -> Option<&'static Path> {
    OWN_BINARY.get().map(PathBuf::as_path).filter(|path| path.exists())
}

/// This binary if it serves as one, else the `redgreen` on PATH.
pub(crate) fn find(host: &Host) -> Option<PathBuf> {
    own_binary().map(Path::to_owned).or_else(|| host.which("redgreen"))
}

impl Task {
    /// The command that has `helper` perform this task, which is written into `dir`.
    pub fn command(&self, helper: &Path, dir: &Path) -> io::Result<Command> {
        let (mut file, path) = tempfile::NamedTempFile::new_in(dir)?.keep()?;
        file.write_all(&serde_json::to_vec(self)?)?;
        Ok(Command::new(helper, "/").arg(FLAG).arg(path))
    }
}

fn perform(task: &Path) -> io::Result<Infallible> {
    match serde_json::from_slice(&std::fs::read(task)?)? {
        Task::Keep { command, background } => std::process::exit(keep(&command, background)?),
        #[cfg(target_os = "linux")]
        Task::Confine { command, rules } => {
            rules.enforce().map_err(io::Error::other)?;
            Err(named(&command, command.direct().exec()))
        }
        Task::Become { command } => Err(named(&command, command.direct().exec())),
        Task::Relay { command, dir, ports } => {
            relay::offer(&dir, &ports)?;
            std::process::exit(wait_for(start(&command)?)?)
        }
    }
}

/// Runs the command, and then ends all that it has left. A helper has no log, and a signal fails only for a process that
/// has ended already.
fn keep(command: &Command, background: bool) -> io::Result<i32> {
    // A daemon that leaves its parent then stays a descendant.
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    if background {
        let _ = setpriority_process(None, usage::BACKGROUND_NICE);
    }
    let child = start(command)?;
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let _ = kill_process_group(child, Signal::KILL);
        let _ = kill_process(child, Signal::KILL);
    });
    let code = wait_for(child);
    let _ = kill_process_group(child, Signal::KILL);
    loop {
        for &pid in &usage::tree(getpid())[1..] {
            let _ = kill_process_group(pid, Signal::KILL);
            let _ = kill_process(pid, Signal::KILL);
        }
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {},
            Ok(None) => std::thread::sleep(std::time::Duration::from_millis(1)),
            Err(_) => return code,
        }
    }
}

fn start(command: &Command) -> io::Result<Pid> {
    let child = command.direct().stdin(Stdio::null()).process_group(0).spawn();
    child.map(|child| Pid::from_child(&child)).map_err(|error| named(command, error))
}

/// Reaps whatever else ends meanwhile.
fn wait_for(child: Pid) -> io::Result<i32> {
    let code = |status: WaitStatus| status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    loop {
        if let Some((_, status)) = wait(WaitOptions::empty())?.filter(|(pid, _)| *pid == child) {
            return Ok(code(status).unwrap_or(CANNOT_RUN));
        }
    }
}

fn named(command: &Command, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", command.program.display()))
}
