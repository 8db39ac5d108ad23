//! The policy as a bubblewrap command line.
//!
//! Invariant: variables go through a private file, since every user of the machine can read a command line.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::host::Host;
use crate::host_command::succeeds;
use crate::policy::{Command, Limits, Mount, Policy, SYSTEM};

/// The user and the group that every system has, and that own nothing.
const NOBODY: &str = "65534";
/// Becomes the rest of its arguments, with the file that is the first one open as descriptor 3.
const WITH_FILE: &str = r#"file=$1; shift; exec "$@" 3<"$file""#;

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
        if !bubblewrap.can_overlay([scratch.to_owned()]) {
            bubblewrap.overlays = false;
            bubblewrap
                .run_true(&[])
                .map_err(|error| format!("bubblewrap cannot start here ({error}); {}", bubblewrap.remedy()))?;
        }
        Ok(bubblewrap)
    }

    fn remedy(&self) -> String {
        let program = self.program.canonicalize().unwrap_or_else(|_| self.program.clone());
        let profile = format!("abi <abi/4.0>, profile redgreen-bwrap {program:?} flags=(unconfined) {{ userns, }}");
        format!(
            "allow it to create user namespaces. On Ubuntu that takes an AppArmor profile: \
             `echo '{profile}' | sudo tee /etc/apparmor.d/redgreen-bwrap | sudo apparmor_parser --replace`"
        )
    }

    pub fn can_overlay(&self, folders: impl IntoIterator<Item = PathBuf>) -> bool {
        let mounts: Vec<Mount> = folders.into_iter().map(Mount::Throwaway).collect();
        self.run_true(&mounts).is_ok()
    }

    fn run_true(&self, mounts: &[Mount]) -> Result<String, String> {
        let policy = Policy { mounts, network: false, ports: &[], limits: Limits::default() };
        succeeds(self.enforcing(&policy, false).args(["--", "/bin/sh", "-c", ":"]).direct().stdin(Stdio::null()))
    }

    /// The variables of `command` are written into the folder `tasks`.
    pub fn command(&self, command: &Command, policy: &Policy, tasks: &Path) -> io::Result<Command> {
        let (mut file, variables) = tempfile::NamedTempFile::new_in(tasks)?.keep()?;
        file.write_all(&setenv_arguments(command)?)?;
        let bubblewrap = self.enforcing(policy, command.unprivileged);
        Ok(Command::new("/bin/sh", "/")
            .args(["-c", WITH_FILE, "sh"])
            .args([variables, bubblewrap.program])
            .args(bubblewrap.args)
            .args(["--args", "3", "--chdir"])
            .arg(&command.dir)
            .arg("--")
            .arg(&command.program)
            .args(&command.args))
    }

    /// Bubblewrap with the options that enforce `policy`.
    fn enforcing(&self, policy: &Policy, unprivileged: bool) -> Command {
        let mut outer = Command::new(&self.program, "/");
        outer = outer.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        if unprivileged && rustix::process::geteuid().is_root() {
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
        outer
    }
}

/// What `--args` reads: arguments that each end in a NUL. The variables are not bubblewrap's own, so that a project's
/// LD_PRELOAD cannot reach it.
fn setenv_arguments(command: &Command) -> io::Result<Vec<u8>> {
    let mut arguments = Vec::new();
    for (name, value) in &command.env {
        for argument in [b"--setenv", name.as_bytes(), value.as_bytes()] {
            // What follows a NUL would be taken for an option.
            if argument.contains(&0) {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, format!("the variable {name:?} holds a NUL")));
            }
            arguments.extend_from_slice(argument);
            arguments.push(0);
        }
    }
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_three_arguments_or_is_refused() {
        let with = |name: &str, value: &str| setenv_arguments(&Command::default().env(name, value)).ok();
        assert_eq!(with("A", "two\nlines").unwrap(), b"--setenv\0A\0two\nlines\0");
        assert_eq!(with("A", "").unwrap(), b"--setenv\0A\0\0");
        assert_eq!([with("A", "x\0y"), with("A\0B", "x")], [None, None]);
    }
}
