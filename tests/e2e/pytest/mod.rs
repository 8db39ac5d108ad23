//! Python projects: finding them, running them cold, and trying changes on a worker.

mod children;
mod commands;
mod coverage;
mod discovery;
mod environments;
mod imports;
mod options;
mod outcomes;
mod plain;
mod unittest;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_core::{Cancel, Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest, RunnerError, RunnerSettings, Suite};
use redgreen_sandbox::Limits;

use crate::support::Project;

const PASSING: &str = "def test_it():\n    pass\n";

/// The project with the environment that also has pytest-cov, xdist, rerunfailures, randomly, asyncio and Hypothesis.
#[track_caller]
fn with_plugins(project: Project) -> Project {
    let name = Path::new(&project.env["VIRTUAL_ENV"]).file_name().unwrap().to_str().unwrap().to_owned();
    project.with("VIRTUAL_ENV", crate::support::tool(&format!("{name}-plugins")))
}

/// Makes a real, empty virtual environment, and returns its `site-packages`.
fn empty_environment(project: &Project, prefix: &Path) -> PathBuf {
    let mut python = project.command(Path::new(&project.env["VIRTUAL_ENV"]).join("bin/python"));
    assert!(python.args(["-m", "venv", "--without-pip"]).arg(prefix).status().unwrap().success());
    site_packages(prefix)
}

/// The same with pytest in it.
fn environment(project: &Project, prefix: &Path) -> PathBuf {
    let packages = empty_environment(project, prefix);
    let source = site_packages(Path::new(&project.env["VIRTUAL_ENV"]));
    let is_wanted = |name: &str| {
        ["py", "_pytest", "pluggy", "ini", "packaging", "attr", "tomli"].iter().any(|start| name.starts_with(start))
    };
    let found = std::fs::read_dir(source).unwrap().map(Result::unwrap);
    let found = found.filter(|item| is_wanted(&item.file_name().to_string_lossy())).map(|item| item.path());
    assert!(project.command("cp").arg("-Rp").args(found).arg(&packages).status().unwrap().success());
    packages
}

fn site_packages(prefix: &Path) -> PathBuf {
    let libraries = std::fs::read_dir(prefix.join("lib")).unwrap().map(|item| item.unwrap().path());
    libraries.map(|dir| dir.join("site-packages")).find(|dir| dir.is_dir()).unwrap()
}

fn discover(project: &Project, command: &[&str]) -> Result<Suite, RunnerError> {
    let (sandbox, mirror) = project.sandbox();
    let command = (!command.is_empty()).then(|| command.iter().map(|word| word.to_string()).collect());
    let settings = RunnerSettings { command, ..RunnerSettings::default() };
    Suite::discover(sandbox, mirror, &project.host(), settings, Limits::default(), Duration::from_secs(30))
}

fn first_run() -> RunRequest {
    RunRequest { first: true, coverage: true, ..RunRequest::default() }
}

fn only(tests: &[&str]) -> RunRequest {
    RunRequest { tests: Some(ids(tests)), ..RunRequest::default() }
}

fn ids(tests: &[&str]) -> Vec<TestId> {
    tests.iter().map(|test| TestId::new(test)).collect()
}

#[track_caller]
fn run(suite: &Suite, request: &RunRequest) -> Run {
    suite.run(request, &Cancel::default()).unwrap_or_else(|error| panic!("{error:?}"))
}

#[track_caller]
fn result<'a>(run: &'a Run, id: &str) -> &'a TestResult {
    run.results.get(&TestId::new(id)).unwrap_or_else(|| panic!("no {id} in {:#?}", run.results))
}

/// Asserts every result: `passed`, `retried`, `skipped`, or the kind of the failure.
#[track_caller]
fn check(run: &Run, want: &[(&str, &str)]) {
    let word = |result: &TestResult| match result.status {
        Status::Passed => if result.retried { "retried" } else { "passed" }.to_owned(),
        Status::Skipped => "skipped".to_owned(),
        Status::Failed => result.kind().to_owned(),
    };
    let got: Vec<(String, String)> = run.results.values().map(|result| (result.id.to_string(), word(result))).collect();
    let mut want: Vec<(String, String)> = want.iter().map(|(id, word)| (id.to_string(), word.to_string())).collect();
    want.sort();
    assert_eq!(got, want, "{:#?}", run.failures().map(|result| &result.error).collect::<Vec<_>>());
}
