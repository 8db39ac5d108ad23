//! Tells the failures that are the sandbox's doing, so that no code is changed for them.
//!
//! Invariant: nothing is run or contacted to find out. A failure counts only if it names something that this machine
//! has and that the sandbox keeps from the tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use redgreen_core::words::list;
use redgreen_core::{TestError, TestResult};
use redgreen_runners::Run;
use redgreen_sandbox::Isolation;

use crate::session::Session;

const NO_FILE: [&str; 6] = ["No such file", "NoSuchFile", "ENOENT", "Permission denied", "AccessDenied", "EACCES"];
/// Landlock answers a connection with a lack of permission.
const NO_PORT: [&str; 4] = ["Connection refused", "ECONNREFUSED", "connect EACCES", "Permission denied"];
const NO_NETWORK: [&str; 6] = [
    "failure in name resolution",
    "EAI_AGAIN",
    "ENOTFOUND",
    "UnknownHostException",
    "Network is unreachable",
    "ENETUNREACH",
];

/// A warning for each thing that the sandbox keeps from failing tests.
pub(crate) fn warnings(session: &Session, run: &Run) -> Vec<String> {
    let denied: Vec<(String, &TestResult)> =
        run.failures().filter_map(|test| Some((of(session, test)?, test))).collect();
    let causes: BTreeSet<&String> = denied.iter().map(|(cause, _)| cause).collect();
    let warning = |cause: &String| {
        let tests = list(denied.iter().filter(|(own, _)| own == cause).map(|(_, test)| &test.id));
        format!("The sandbox is the likely reason for the failure of {tests}, so no fix is looked for: {cause}.")
    };
    causes.into_iter().map(warning).collect()
}

/// What the sandbox keeps from this test, and the remedy.
pub(crate) fn of(session: &Session, test: &TestResult) -> Option<String> {
    let error = test.error.as_ref().filter(|error| !error.kind.contains("Assertion"))?;
    if session.sandbox.isolation() == Isolation::None {
        return None;
    }
    let says = |signs: &[&str]| signs.iter().any(|sign| error.message.contains(sign) || error.kind.contains(sign));
    let allow = |setting: &str, value: String| {
        let table = toml::Value::from(session.mirror.root().to_string_lossy().as_ref());
        format!("to allow it, put `{setting} = [{value}]` under `[allow.{table}]` in your own redgreen/config.toml")
    };
    let text = |value: &str| toml::Value::from(value).to_string();
    if let Some(path) = says(&NO_FILE).then(|| hidden_path(session, error)).flatten() {
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let folder = if session.job.host.is_private(folder) { &path } else { folder };
        let remedy = match session.job.host.is_private(folder) {
            true => "no setting shows keys to tests".to_owned(),
            false => allow("folders", text(&folder.to_string_lossy())),
        };
        return Some(format!("it hides {}; {remedy}", path.display()));
    }
    if let Some(port) = says(&NO_PORT).then(|| host_port(session, error)).flatten() {
        return Some(match session.settings.exceptions.ports.contains(&port) {
            true => format!("unasked runs never use this machine's port {port}; start the tests with a command"),
            false => format!("it hides this machine's port {port}; {}", allow("ports", port.to_string())),
        });
    }
    if says(&NO_NETWORK) {
        return Some("tests have no network; stand in for the server, or declare it under `services`".to_owned());
    }
    let name = dropped_variable(session, error)?;
    Some(format!("it leaves out the variable {name}; {}", allow("variables", text(name))))
}

fn hidden_path(session: &Session, error: &TestError) -> Option<PathBuf> {
    let on_host = |named: &str| match Path::new(named).strip_prefix(session.sandbox.cache().join("layers")) {
        // Below the layer's own name, its empty home folder stands for the user's.
        Ok(rest) => {
            let rest: PathBuf = rest.iter().skip(1).collect();
            Some(session.job.host.home().join(rest.strip_prefix("home").ok()?))
        }
        Err(_) => Some(PathBuf::from(named)),
    };
    let named = error.message.split(['\'', '"', '(', '\n']).map(str::trim).filter(|part| part.starts_with('/'));
    let allowed = &session.settings.exceptions.folders;
    let is_shown = |path: &Path| {
        redgreen_sandbox::is_system(path)
            || [session.mirror.root(), session.sandbox.cache()].iter().any(|dir| path.starts_with(dir))
            || allowed.iter().any(|dir| path.starts_with(dir))
    };
    named.filter_map(on_host).find(|path| path.exists() && !is_shown(path))
}

/// Python does not say which port it was refused, so the code on the stack and the settings may name it too.
fn host_port(session: &Session, error: &TestError) -> Option<u16> {
    let tables = ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let listener = |row: &str| {
        let fields: Vec<&str> = row.split_whitespace().collect();
        u16::from_str_radix(fields.get(1).filter(|_| fields.get(3) == Some(&"0A"))?.rsplit(':').next()?, 16).ok()
    };
    let listening: BTreeSet<u16> = tables.iter().flat_map(|table| table.lines()).filter_map(listener).collect();
    let numbers = |text: &str| -> Vec<u16> {
        text.split(|c: char| !c.is_alphanumeric()).flat_map(str::parse).filter(|&port| port >= 1024).collect()
    };
    let mut named = numbers(&error.message);
    if named.is_empty() {
        let sources = error.frames.iter().filter_map(|frame| session.tree.source(&frame.file));
        named.extend(sources.flat_map(|source| numbers(source.text().as_str())));
        named.extend(session.settings.runner.env.values().flat_map(|value| numbers(value)));
    }
    let is_hidden = |port: &u16| session.job.unasked || !session.settings.exceptions.ports.contains(port);
    named.into_iter().find(|port| listening.contains(port) && is_hidden(port))
}

fn dropped_variable<'e>(session: &Session, error: &'e TestError) -> Option<&'e str> {
    let (host, settings) = (&session.job.host, &session.settings);
    let is_dropped = |name: &&str| {
        host.var(name).is_some()
            && !settings.runner.env.contains_key(*name)
            && host.inherited(&settings.exceptions.variables).all(|(passed, _)| passed != name)
    };
    let words = error.message.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.contains('_') && word.starts_with(char::is_uppercase)).find(is_dropped)
}
