//! Runs a program to its end, within a time limit.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use rustix::process::{Pid, Signal, kill_process};

/// How long a program has to end by itself once it is asked to.
const GRACE: Duration = Duration::from_secs(10);

pub struct Ended {
    pub succeeded: bool,
    pub output: String,
    /// The last line on standard error.
    pub last_error: String,
}

/// The error says why the program has not started, or not ended.
pub fn run(command: &mut Command, limit: Duration) -> Result<Ended, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let ended = wait_for(command, limit).map_err(|error| format!("cannot run {program} ({error})"))?;
    ended.ok_or_else(|| format!("{program} did not end within {} s", limit.as_secs()))
}

/// `None` if the program has run past `limit`.
fn wait_for(command: &mut Command, limit: Duration) -> io::Result<Option<Ended>> {
    // Unlike a pipe, a file never keeps its writer waiting.
    let output = tempfile::tempfile()?;
    let errors = tempfile::tempfile()?;
    let mut child = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
    let started = Instant::now();
    while child.try_wait()?.is_none() {
        if let Some(overdue) = started.elapsed().checked_sub(limit) {
            kill_process(Pid::from_child(&child), if overdue > GRACE { Signal::KILL } else { Signal::TERM })?;
            std::thread::sleep(Duration::from_secs(1));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let last_error = brief(text_of(errors)?.trim().lines().last().unwrap_or_default(), 300);
    let ended = Ended { succeeded: child.wait()?.success(), output: text_of(output)?, last_error };
    Ok(if started.elapsed() < limit { Some(ended) } else { None })
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
