//! node:test, Jest, Vitest and Mocha. What holds for all is written once, and is run for each from its own module.

mod every_runner;
mod jest;
mod mocha;
mod node_test;
mod plain;
mod projects;
mod vitest;
mod workers;
mod workspaces;

use redgreen_core::{Cancel, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use crate::support::Project;
pub use crate::support::node::{equip, project};

/// How a runner's tests are written.
pub struct Dialect {
    /// As `equip` knows it.
    kit: &'static str,
    /// What the names of its fixtures start with.
    fixtures: &'static str,
    manifest: &'static str,
    /// One line that declares `test`, `describe`, `beforeAll`, `afterAll`, `assert` and `require`.
    header: &'static str,
}

impl Dialect {
    /// Each `.test.js` file gets the header as its first line.
    fn project(&self, files: &[(&str, &str)]) -> Project {
        let project = Project::new(&[("package.json", self.manifest)]);
        for (path, text) in files {
            project.write(
                path,
                if path.ends_with(".test.js") { format!("{}\n{text}", self.header) } else { (*text).into() },
            );
        }
        equip(project, self.kit)
    }

    fn fixture(&self, name: &str) -> Project {
        project(&format!("{}_{name}", self.fixtures))
    }
}

/// Declares the tests that every runner must pass.
macro_rules! shared_tests {
    ($dialect:expr) => {
        super::shared_tests!($dialect; every_runner: a_slip_is_explained_fixed_and_verified, no_outcome_is_lost_or_flattered,
            a_selection_runs_exactly_what_it_names, coverage_and_frames_name_source_lines, a_test_that_ends_its_process_costs_no_other,
            code_in_a_child_is_covered_and_tried);
        super::shared_tests!($dialect; workers: a_worker_survives_its_candidates,
            a_miss_spares_the_transformer_where_that_changes_nothing);
    };
    ($dialect:expr; $module:ident: $($name:ident),*) => {
        $(#[test]
        fn $name() {
            super::$module::$name(&$dialect);
        })*
    };
}
use shared_tests;

fn ids(names: &[&str]) -> Vec<TestId> {
    names.iter().map(|name| TestId::new(name)).collect()
}

/// A job's first run.
fn run_all(project: &Project) -> Run {
    project
        .suite()
        .run(&RunRequest { coverage: true, first: true, ..RunRequest::default() }, &Cancel::default())
        .unwrap()
}

#[track_caller]
fn result<'a>(run: &'a Run, id: &str) -> &'a TestResult {
    run.results.get(&TestId::new(id)).unwrap_or_else(|| panic!("no {id} in {:#?}", run.results))
}

/// Asserts every result: `passed`, `retried`, `skipped`, or the kind of its error.
#[track_caller]
fn check(run: &Run, want: &[(&str, &str)]) {
    let outcome = |result: &TestResult| match result.kind() {
        "" if result.retried => "retried".to_owned(),
        "" => format!("{:?}", result.status).to_lowercase(),
        kind => kind.to_owned(),
    };
    let got: Vec<(String, String)> = run.results.iter().map(|(id, result)| (id.to_string(), outcome(result))).collect();
    let mut want: Vec<(String, String)> = want.iter().map(|(id, outcome)| ((*id).into(), (*outcome).into())).collect();
    want.sort();
    assert_eq!(
        got,
        want,
        "{:#?}",
        Vec::from_iter(run.failures().map(|it| (&it.id, it.error.as_ref().map(|error| &error.message))))
    );
}
