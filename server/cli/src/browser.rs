//! Opens a page in the user's browser, where there is one to look at.

use std::ffi::OsStr;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use redgreen_engine::Host;

pub fn open(host: &Host, page: &OsStr) {
    let words = browser_command(host).and_then(shlex::split).unwrap_or_default();
    let Some((program, args)) = words.split_first() else {
        tracing::debug!("no browser is set, and there is no desktop to ask");
        return;
    };
    let mut command = Command::new(program);
    command.args(args.iter().filter(|arg| *arg != "%s")).arg(page);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it outlives a Ctrl-C that is meant for the job.
    command.process_group(0);
    if let Err(error) = command.spawn() {
        tracing::warn!(%program, %error, "cannot start the browser");
    }
}

/// The first one in `BROWSER`, or else the desktop's if a person is at the terminal.
fn browser_command(host: &Host) -> Option<&str> {
    if let Some(browsers) = host.var("BROWSER") {
        return browsers.split(':').next();
    }
    let has_desktop = host.var("DISPLAY").is_some() || host.var("WAYLAND_DISPLAY").is_some();
    if has_desktop && std::io::stderr().is_terminal() { Some("xdg-open") } else { None }
}
