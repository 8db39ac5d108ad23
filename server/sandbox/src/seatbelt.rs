//! The policy as a Seatbelt profile, for macOS.
//!
//! Invariant: a path is a parameter of the profile, never a part of its text.

use std::ffi::OsString;
use std::path::Path;

use crate::policy::{Command, DEVICES, Policy, SYSTEM};

pub(crate) const PROGRAM: &str = "/usr/bin/sandbox-exec";
pub(crate) const UNENFORCED: &str = "The tests ran under Seatbelt: they could reach this machine's loopback, their \
    memory was not limited, and a daemon could outlive them.";

const MACOS: [&str; 6] =
    ["/System", "/Library", "/private/etc", "/private/var/db", "/private/var/select", "/Applications/Xcode.app"];

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-read* file-write* (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow network* system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
"#;

/// A later rule wins over an earlier one.
pub(crate) fn command(command: &Command, policy: &Policy) -> Command {
    let mut profile = BASE.to_owned();
    let mut parameters = Vec::new();
    let mut rule = |verb: &str, paths: &mut dyn Iterator<Item = &Path>| {
        for path in paths {
            profile += &format!("({verb} (subpath (param \"P{}\")))\n", parameters.len());
            let mut parameter = OsString::from(format!("-DP{}=", parameters.len()));
            // Seatbelt sees a file by its real path.
            parameter.push(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
            parameters.push(parameter);
        }
    };
    rule("allow file-read*", &mut SYSTEM.iter().chain(&MACOS).map(Path::new));
    rule("deny file-read-data", &mut policy.hidden());
    rule("allow file-read*", &mut policy.readable());
    rule("allow file-read* file-write* file-ioctl", &mut DEVICES.iter().map(Path::new));
    rule("allow file-read* file-write* network-bind network-inbound network-outbound", &mut policy.writable());
    if policy.network {
        profile += NETWORK;
    }
    let outer = Command { program: PROGRAM.into(), args: Vec::new(), ..command.clone() };
    outer.args(["-p", &profile]).args(parameters).arg("--").arg(&command.program).args(&command.args)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::policy::Mount;

    /// The verbs that name `path`, in order.
    fn verbs(command: &Command, path: &str) -> Vec<String> {
        let args: Vec<_> = command.args.iter().map(|arg| arg.to_string_lossy()).collect();
        let names = args.iter().filter_map(|arg| arg.strip_prefix("-D")?.strip_suffix(path)?.strip_suffix('='));
        let verb = |name: &str| {
            let tail = format!(" (subpath (param \"{name}\")))");
            args[1].lines().find_map(|line| line.strip_suffix(&tail)).unwrap()[1..].to_owned()
        };
        names.map(verb).collect()
    }

    #[test]
    fn the_profile_allows_what_the_policy_does_and_no_more() {
        let odd = "/w/a \") (allow default) (\"";
        let mounts =
            [Mount::Hide("/opt/home".into()), Mount::read(Path::new(odd)), Mount::write(Path::new("/w/layer"))];
        let mut policy = Policy { mounts: &mounts, network: false, ports: &[], limits: Limits::default() };
        let inner = Command::new("/bin/echo", "/w/layer").arg("-p");
        let closed = command(&inner, &policy);
        let profile = closed.args[1].to_string_lossy();
        assert!(profile.starts_with("(version 1)\n(deny default)\n") && !profile.contains("allow default"));
        assert!(profile.lines().all(|line| line.matches('(').count() == line.matches(')').count()));
        assert_eq!(verbs(&closed, odd), ["allow file-read*"]);
        assert_eq!(verbs(&closed, "/opt/home"), ["deny file-read-data"]);
        assert!(verbs(&closed, "/w/layer")[0].contains("file-write*"));
        assert!(closed.args.ends_with(&["--".into(), "/bin/echo".into(), "-p".into()]));

        assert!(!profile.contains("(allow network*"));
        policy.network = true;
        assert!(command(&inner, &policy).args[1].to_string_lossy().contains("(allow network*"));
    }
}
