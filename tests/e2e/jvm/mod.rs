//! Maven and Gradle, for real. A build costs seconds, so a test asks much of each run.
//!
//! REDGREEN_TEST_JDK, REDGREEN_TEST_MAVEN and REDGREEN_TEST_GRADLE name other installations below `.tools`.

mod cold;
mod commands;
mod parallel;
mod repeats;
mod setup;
mod warm;

use redgreen_core::{Cancel, TestId};
use redgreen_runners::{Run, RunRequest, Suite};

use crate::support::Project;
pub use crate::support::jvm::project;

/// Gradle takes several times as long to start, so what the two tools share is shown with Maven, unless
/// REDGREEN_TEST_BUILD says `gradle`.
fn build_tool() -> String {
    std::env::var("REDGREEN_TEST_BUILD").unwrap_or_else(|_| "maven".to_owned())
}

pub fn either(fixture: &str) -> Project {
    project(&format!("{}_{fixture}", build_tool()))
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
