//! Tells the failures that are the sandbox's doing, so that no code is changed for them.
//!
//! Invariant: nothing is run or contacted to find out. A failure counts only if it names something that this machine
//! has and that the sandbox keeps from the tests.

mod links;
mod ports;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use redgreen_core::words::list;
use redgreen_core::{Coverage, Failure, TestError, TestId, TestResult};
use redgreen_runners::Run;
use redgreen_sandbox::{Host, Isolation, Mirror};
use tracing::info;

pub(crate) use self::links::check_links;
use crate::project::Project;

const NO_FILE: [&str; 6] = ["No such file", "NoSuchFile", "ENOENT", "Permission denied", "AccessDenied", "EACCES"];
const NO_NETWORK: [&str; 6] = [
    "failure in name resolution",
    "EAI_AGAIN",
    "ENOTFOUND",
    "UnknownHostException",
    "Network is unreachable",
    "ENETUNREACH",
];
const OTHER_DEVICE: [&str; 2] = ["cross-device link", "EXDEV"];

/// A warning for each thing that the sandbox keeps from failing tests.
pub(crate) fn warnings(project: &Project, run: &Run) -> Vec<String> {
    let mut by_cause: BTreeMap<String, Vec<&TestId>> = BTreeMap::new();
    for test in run.failures() {
        if let Some(cause) = of(project, test) {
            by_cause.entry(cause).or_default().push(&test.id);
        }
    }
    let mut warnings = Vec::new();
    for (cause, tests) in by_cause {
        info!(tests = tests.len(), "failures are put down to the sandbox, and get no fix");
        let tests = list(tests);
        warnings.push(format!(
            "The sandbox is the likely reason for the failure of {tests}, so no fix is looked for: {cause}."
        ));
    }
    warnings
}

/// What the sandbox keeps from this test, and the remedy.
pub(crate) fn of(project: &Project, test: &TestResult) -> Option<String> {
    cause(project, test.error.as_ref()?, &test.coverage)
}

/// Whether a failure in a report is the sandbox's doing.
pub(crate) fn explains(project: &Project, failure: &Failure) -> bool {
    let error = TestError { frames: failure.frames.clone(), ..TestError::new(&failure.kind, &failure.message) };
    cause(project, &error, &Coverage::default()).is_some()
}

fn cause(project: &Project, error: &TestError, coverage: &Coverage) -> Option<String> {
    if project.sandbox.isolation() == Isolation::None {
        return None;
    }
    if let Some(cause) = links::cause(project, error, coverage) {
        return Some(cause);
    }
    if error.kind.contains("Assertion") {
        return None;
    }
    if says(error, &NO_FILE)
        && let Some(path) = hidden_path(project, error)
    {
        return Some(format!(
            "it hides {}; {}",
            path.display(),
            folder_remedy(&project.job.host, &project.mirror, &[&path])
        ));
    }
    if let Some(cause) = ports::cause(project, error) {
        return Some(cause);
    }
    if says(error, &OTHER_DEVICE) {
        let remedy = "the project and the temporary folder are separate file systems in it; move files by copying";
        return Some(remedy.to_owned());
    }
    if says(error, &NO_NETWORK) {
        return Some("tests have no network; stand in for the server, or declare it under `services`".to_owned());
    }
    let name = dropped_variable(project, error)?;
    Some(format!("it leaves out the variable {name}; {}", allow(&project.mirror, "variables", toml::Value::from(name))))
}

fn says(error: &TestError, signs: &[&str]) -> bool {
    signs.iter().any(|sign| error.message.contains(sign) || error.kind.contains(sign))
}

/// `values` are TOML, without the brackets of their list.
fn allow(mirror: &Mirror, setting: &str, values: impl Display) -> String {
    format!("to allow it, put `{setting} = [{values}]` {}", where_to_allow(mirror))
}

/// That the sandbox hides these variables, and the remedy.
pub(crate) fn hidden_variables(mirror: &Mirror, names: impl IntoIterator<Item = impl Display>) -> String {
    format!("it leaves out {}; to allow a variable, list it in `variables` {}", list(names), where_to_allow(mirror))
}

fn where_to_allow(mirror: &Mirror) -> String {
    format!("under `[allow.{}]` in your own redgreen/config.toml", quoted(mirror.root()))
}

/// How to show these paths to the tests. A file comes with its folder, unless that is private.
fn folder_remedy(host: &Host, mirror: &Mirror, paths: &[&Path]) -> String {
    let mut folders: Vec<&Path> = Vec::new();
    for &path in paths {
        let folder = match path.parent() {
            Some(parent) if !path.is_dir() && !host.is_private(parent) => parent,
            _ => path,
        };
        if !host.is_private(folder) {
            folders.push(folder);
        }
    }
    if folders.is_empty() {
        return "no setting shows keys or the home folder to tests".to_owned();
    }
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    let folders: Vec<String> = folders.into_iter().map(quoted).collect();
    allow(mirror, "folders", folders.join(", "))
}

fn quoted(path: &Path) -> String {
    toml::Value::from(path.to_string_lossy().as_ref()).to_string()
}

fn hidden_path(project: &Project, error: &TestError) -> Option<PathBuf> {
    let on_host = |named: &str| match Path::new(named).strip_prefix(project.sandbox.cache().join("layers")) {
        // Below the layer's own name, its empty home folder stands for the user's.
        Ok(rest) => {
            let rest: PathBuf = rest.iter().skip(1).collect();
            Some(project.job.host.home().join(rest.strip_prefix("home").ok()?))
        }
        Err(_) => Some(PathBuf::from(named)),
    };
    let named = error.message.split(['\'', '"', '(', '\n']).map(str::trim).filter(|part| part.starts_with('/'));
    let allowed = &project.settings.exceptions.folders;
    let is_shown = |path: &Path| {
        redgreen_sandbox::is_system(path)
            || [project.mirror.root(), project.sandbox.cache()].iter().any(|dir| path.starts_with(dir))
            || allowed.iter().any(|dir| path.starts_with(dir))
    };
    named.filter_map(on_host).find(|path| path.exists() && !is_shown(path))
}

fn dropped_variable<'e>(project: &Project, error: &'e TestError) -> Option<&'e str> {
    let host = &project.job.host;
    let settings = &project.settings;
    let is_dropped = |name: &&str| {
        host.var(name).is_some()
            && !settings.runner.env.contains_key(*name)
            && host.inherited(&settings.exceptions.variables).all(|(passed, _)| passed != name)
    };
    let words = error.message.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.contains('_') && word.starts_with(char::is_uppercase)).find(is_dropped)
}
