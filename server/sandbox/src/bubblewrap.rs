//! The policy as a bubblewrap command line.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::backend::succeeds;
use crate::policy::{Mount, Policy, SYSTEM};
use crate::{Command, Host, Limits};

/// The user and the group that every system has, and that own nothing.
const NOBODY: &str = "65534";

#[derive(Debug)]
pub(crate) struct Bubblewrap {
    program: PathBuf,
    pub overlays: bool,
}

impl Bubblewrap {
    /// Tries the real flags: a version number says nothing about what the kernel or a security module allows.
    pub fn probe(host: &Host, scratch: &Path) -> Result<Bubblewrap, String> {
        let program = host.which("bwrap").ok_or("`bwrap` is not on PATH; install the bubblewrap package")?;
        let mut bubblewrap = Bubblewrap { program, overlays: true };
        if bubblewrap.run_true(&[Mount::Throwaway(scratch.to_owned())]).is_err() {
            bubblewrap.overlays = false;
            let remedy = "allow it to create user namespaces (on Ubuntu, with an AppArmor profile for bwrap)";
            bubblewrap.run_true(&[]).map_err(|error| format!("bubblewrap cannot start here ({error}); {remedy}"))?;
        }
        Ok(bubblewrap)
    }

    fn run_true(&self, mounts: &[Mount]) -> Result<String, String> {
        let policy = Policy { mounts, network: false, ports: &[], limits: Limits::default() };
        succeeds(self.command(&Command::new("/bin/sh", "/").args(["-c", ":"]), &policy).direct().stdin(Stdio::null()))
    }

    pub fn command(&self, command: &Command, policy: &Policy) -> Command {
        let mut outer = Command::new(&self.program, "/");
        outer = outer.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        if command.unprivileged && rustix::process::geteuid().is_root() {
            outer = outer.args(["--unshare-user", "--uid", NOBODY, "--gid", NOBODY]);
        }
        for path in SYSTEM {
            outer = match std::fs::read_link(path) {
                Ok(target) if target.starts_with("usr") => outer.arg("--symlink").arg(target).arg(path),
                _ => outer.args(["--ro-bind-try", path, path]),
            };
        }
        outer = outer.args(["--proc", "/proc", "--dev", "/dev", "--dir", "/var/tmp"]);
        if policy.network {
            outer = outer.arg("--share-net");
            if let Some(resolver) =
                std::fs::canonicalize("/etc/resolv.conf").ok().filter(|path| !path.starts_with("/etc"))
            {
                outer = outer.arg("--ro-bind").args([&resolver, &resolver]);
            }
        }
        for mount in policy.mounts {
            outer = match mount {
                Mount::Read { from, at } => outer.arg("--ro-bind-try").args([from, at]),
                Mount::Write { from, at } => outer.arg("--bind").args([from, at]),
                Mount::Hide(at) => outer.arg("--tmpfs").arg(at),
                Mount::Throwaway(at) => outer.arg("--overlay-src").arg(at).arg("--tmp-overlay").arg(at),
                Mount::Overlay { lower, upper, work, at } => {
                    outer.arg("--overlay-src").arg(lower).arg("--overlay").args([upper, work, at])
                }
            };
        }
        // The variables are set inside, so that a project's LD_PRELOAD cannot reach bubblewrap itself.
        outer = outer.args(command.env.iter().flat_map(|(name, value)| [OsStr::new("--setenv"), name.as_ref(), value]));
        outer.arg("--chdir").arg(&command.dir).arg("--").arg(&command.program).args(&command.args)
    }
}
