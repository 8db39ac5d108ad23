//! The policy as a bubblewrap command line.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::SandboxError;
use crate::error::At;
use crate::policy::Mount;

/// Everything else, `/home`, `/run` and `/var` with their sockets among it, does not exist inside.
const SYSTEM: [&str; 10] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/sys"];

#[derive(Debug)]
pub(crate) struct Bubblewrap {
    program: PathBuf,
    pub overlays: bool,
}

impl Bubblewrap {
    /// Tries the real flags: a version number says nothing about what the kernel or a security module allows.
    pub fn probe(program: PathBuf, cache: &Path) -> Result<Bubblewrap, SandboxError> {
        let scratch = tempfile::tempdir_in(cache).at(cache)?;
        let mut bubblewrap = Bubblewrap { program, overlays: true };
        if bubblewrap.run_true(&[Mount::Throwaway(scratch.path().to_owned())]).is_err() {
            bubblewrap.overlays = false;
            bubblewrap.run_true(&[]).map_err(SandboxError::BubblewrapBlocked)?;
        }
        Ok(bubblewrap)
    }

    fn run_true(&self, mounts: &[Mount]) -> Result<(), String> {
        let mut command = self.command(mounts, false, Path::new("/"), &BTreeMap::new());
        let output =
            command.args(["/bin/sh", "-c", ":"]).stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()) }
    }

    /// The command up to the program to run.
    pub fn command(&self, mounts: &[Mount], network: bool, dir: &Path, env: &BTreeMap<String, OsString>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        for path in SYSTEM {
            match std::fs::read_link(path) {
                Ok(target) if target.starts_with("usr") => command.arg("--symlink").arg(target).arg(path),
                _ => command.args(["--ro-bind-try", path, path]),
            };
        }
        command.args(["--proc", "/proc", "--dev", "/dev", "--dir", "/var/tmp"]);
        if network {
            command.arg("--share-net");
            if let Some(resolver) =
                std::fs::canonicalize("/etc/resolv.conf").ok().filter(|path| !path.starts_with("/etc"))
            {
                command.arg("--ro-bind").args([&resolver, &resolver]);
            }
        }
        for mount in mounts {
            match mount {
                Mount::Read { from, at } => command.arg("--ro-bind-try").args([from, at]),
                Mount::Write { from, at } => command.arg("--bind").args([from, at]),
                Mount::Hide(at) => command.arg("--tmpfs").arg(at),
                Mount::Throwaway(at) => command.arg("--overlay-src").arg(at).arg("--tmp-overlay").arg(at),
                Mount::Overlay { lower, upper, work, at } => {
                    command.arg("--overlay-src").arg(lower).arg("--overlay").args([upper, work, at])
                }
            };
        }
        for (name, value) in env {
            command.arg("--setenv").arg(name).arg(value);
        }
        command.arg("--chdir").arg(dir).arg("--");
        command
    }
}

/// Whether every run sees `path` anyway.
pub(crate) fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|dir| path.starts_with(dir))
}
