//! Opens a page in the user's browser, where there is one to look at.

use std::ffi::OsStr;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use redgreen_engine::Host;

/// Whether a browser was started: the one in `BROWSER`, or else the desktop's if a person is at the terminal.
pub fn open(host: &Host, page: &OsStr) -> bool {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| host.var(name).is_some());
    let desktop = (has_desktop && std::io::stderr().is_terminal()).then_some("xdg-open");
    let words = host.var("BROWSER").and_then(|all| all.split(':').next()).or(desktop).and_then(shlex::split);
    let Some((program, args)) = words.as_deref().and_then(<[String]>::split_first) else { return false };
    let mut command = Command::new(program);
    command.args(args.iter().filter(|arg| *arg != "%s")).arg(page);
    // In a group of its own, it outlives a Ctrl-C that is meant for the job.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().is_ok()
}
