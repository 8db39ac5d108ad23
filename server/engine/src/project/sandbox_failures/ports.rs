//! Connections that fail because the sandbox hides a port of this machine, or denies a test its own.

use std::collections::BTreeSet;
use std::fs;

use redgreen_core::TestError;
use redgreen_sandbox::Isolation;

use super::{allow, says};
use crate::project::Project;

/// Landlock answers a connection with a lack of permission.
const NO_PORT: [&str; 4] = ["Connection refused", "ECONNREFUSED", "connect EACCES", "Permission denied"];
const FIRST_UNPRIVILEGED_PORT: u16 = 1024;
/// The state of a listening socket in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// The port that the sandbox keeps from a failure, and the remedy.
pub(super) fn cause(project: &Project, error: &TestError) -> Option<String> {
    if !says(error, &NO_PORT) {
        return None;
    }
    let allowed = &project.settings.exceptions.ports;
    let named = named_ports(project, error);
    let listening = listening_ports();
    let is_hidden = |port: &&u16| listening.contains(port) && (project.job.background || !allowed.contains(port));
    if let Some(port) = named.iter().find(is_hidden) {
        if allowed.contains(port) {
            return Some(format!("unasked runs never use this machine's port {port}; start the tests with a command"));
        }
        return Some(format!("it hides this machine's port {port}; {}", allow(&project.mirror, "ports", port)));
    }
    if project.sandbox.isolation() != Isolation::Landlock || !is_denied_connection(error) {
        return None;
    }
    let fixed: BTreeSet<u16> = named.into_iter().filter(|&port| project.sandbox.denies_own_port(port)).collect();
    let port = match Vec::from_iter(fixed)[..] {
        [only] => only.to_string(),
        _ => "PORT".to_owned(),
    };
    Some(format!(
        "Landlock denies a fixed port even where the server is the test's own; listen on port 0, use bubblewrap, or, {}",
        allow(&project.mirror, "ports", port)
    ))
}

/// Tells a socket's lack of permission from a file's, which comes with a path.
fn is_denied_connection(error: &TestError) -> bool {
    let TestError { kind, message, .. } = error;
    let in_python = message.split("[Errno 13] Permission denied").skip(1).any(|rest| !rest.starts_with(':'));
    let in_java = ["SocketException", "BindException", "ConnectException"].iter().any(|name| kind.ends_with(name));
    in_python || message.contains("connect EACCES") || (in_java && message.contains("Permission denied"))
}

/// Python and Java do not say which port they were refused, so the code on the stack and the settings may name it too.
fn named_ports(project: &Project, error: &TestError) -> Vec<u16> {
    let mut named = numbers(&error.message);
    if named.is_empty() {
        for source in error.frames.iter().filter_map(|frame| project.tree.source(&frame.file)) {
            named.extend(numbers(source.text().as_str()));
        }
        named.extend(project.settings.runner.env.values().flat_map(|value| numbers(value)));
    }
    named
}

fn numbers(text: &str) -> Vec<u16> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.flat_map(str::parse).filter(|&port| port >= FIRST_UNPRIVILEGED_PORT).collect()
}

fn listening_ports() -> BTreeSet<u16> {
    let mut ports = BTreeSet::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        for row in fs::read_to_string(table).unwrap_or_default().lines() {
            if let [_, local, _, LISTENING, ..] = row.split_whitespace().collect::<Vec<_>>()[..] {
                ports.extend(local.rsplit(':').next().and_then(|port| u16::from_str_radix(port, 16).ok()));
            }
        }
    }
    ports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denied_connection_is_told_from_a_denied_file_or_user() {
        for (kind, message, want) in [
            ("PermissionError", "[Errno 13] Permission denied", true),
            ("URLError", "<urlopen error [Errno 13] Permission denied>", true),
            ("Error", "connect EACCES 127.0.0.1:8123 - Local (0.0.0.0:0)", true),
            ("java.net.BindException", "Permission denied", true),
            ("PermissionError", "[Errno 13] Permission denied: '/srv/rates.txt'", false),
            ("PermissionError", "Permission denied", false),
            ("Error", "EACCES: permission denied, open '/srv/rates.txt'", false),
            ("java.io.FileNotFoundException", "/srv/rates.txt (Permission denied)", false),
        ] {
            assert_eq!(is_denied_connection(&TestError::new(kind, message)), want, "{message}");
        }
    }
}
