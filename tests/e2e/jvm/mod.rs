//! Maven and Gradle, for real. A build costs seconds, so a test asks much of each run.
//!
//! REDGREEN_TEST_JDK, REDGREEN_TEST_MAVEN and REDGREEN_TEST_GRADLE name other installations below `.tools`, and
//! REDGREEN_TEST_FULL widens the tests to every tool and layout.

mod cold;
mod commands;
mod setup;
mod warm;

use std::fs;

use redgreen_core::{Cancel, TestId};
use redgreen_runners::{Run, RunRequest, Suite};

use crate::support::Project;
pub use crate::support::jvm::project;

/// A fixture that has scripts for both tools. Where both could build, Maven does.
fn under(build_tool: &str, fixture: &str) -> Project {
    let project = project(fixture);
    if build_tool == "gradle" {
        let poms = project.tree().into_keys().filter(|path| path.ends_with("pom.xml"));
        poms.for_each(|pom| fs::remove_file(pom).unwrap());
    }
    project
}

fn is_full() -> bool {
    std::env::var_os("REDGREEN_TEST_FULL").is_some()
}

/// Gradle takes several times as long to start, so what the two tools share is shown with Maven.
fn build_tools() -> impl Iterator<Item = &'static str> {
    ["maven", "gradle"].into_iter().take(if is_full() { 2 } else { 1 })
}

fn edit(project: &Project, file: &str, from: &str, to: &str) -> String {
    let text = project.read(file);
    assert!(text.contains(from), "no `{from}` in {file}");
    text.replace(from, to)
}

#[track_caller]
fn run(suite: &Suite, request: RunRequest) -> Run {
    suite.run(&request, &Cancel::default()).unwrap_or_else(|error| panic!("{error:#?}"))
}

#[track_caller]
fn first_run(suite: &Suite) -> Run {
    run(suite, RunRequest { first: true, coverage: true, ..RunRequest::default() })
}

/// `CartTest::total` in the package `shop`.
fn id(package: &str, short: &str) -> TestId {
    let (class, name) =
        short.split_once("::").map_or((short, String::new()), |(class, name)| (class, format!("::{name}")));
    TestId::new(&format!("src/test/java/{package}/{class}.java{name}"))
}

/// Each result as its short id and how it ended.
fn summary(run: &Run) -> Vec<String> {
    let line = |result: &redgreen_core::TestResult| {
        let short = result.id.as_str().rsplit('/').next().unwrap().replace(".java", "");
        let end = if result.kind().is_empty() { format!("{:?}", result.status) } else { result.kind().to_owned() };
        format!("{short} {end}")
    };
    run.results.values().map(line).collect()
}
