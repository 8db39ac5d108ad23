//! Has a runner write its own snapshots anew, in the sandbox.

use redgreen_core::{FileChange, Patch, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::message;
use crate::error::EngineError;
use crate::observe::failure;
use crate::project::Project;

/// How the runners and their plugins call one.
const SIGNS: [&str; 3] = ["snapshot", "files differ", "_regression"];

pub(super) fn update(project: &Project, run: &Run, red: &[&TestResult]) -> Result<Patch, EngineError> {
    let mut tests: Vec<TestId> =
        red.iter().filter(|test| differs_from_snapshot(project, test)).map(|it| it.id.clone()).collect();
    if tests.is_empty() {
        return Ok(Patch::default());
    }
    // node:test keeps only the snapshots of the tests that ran.
    let is_whole = |test: &TestId| run.failures().all(|it| it.id.file() != test.file() || tests.contains(&it.id));
    tests = tests
        .iter()
        .map(|test| if is_whole(test) { TestId::new(test.file().as_str()) } else { test.clone() })
        .collect();
    tests.dedup();
    let written =
        project.run(&RunRequest { writes_snapshots: true, ..project.request(&project.tree, &tests) })?.written;
    let mut patch = Patch::default();
    for (file, bytes) in written {
        let before = project.tree.read(&file);
        let is_snapshot = before.is_some() && !run.rewritten.contains(&file) && !project.mirror.is_ignored(&file);
        if is_snapshot && project.mirror.can_write(&file) {
            patch.push(file, FileChange::new(before, Some(bytes)));
        }
    }
    Ok(patch)
}

/// The snapshot of an error is left, as it would take any crash.
fn differs_from_snapshot(project: &Project, test: &TestResult) -> bool {
    let failed = failure(test);
    let source = project.tree.source(&failed.file);
    let statement = source.as_ref().and_then(|source| source.statement_node(failed.line));
    let text = format!("{} {}", failed.message, statement.map_or("", |it| it.text())).to_lowercase();
    let has_compared = test
        .error
        .as_ref()
        .is_some_and(|error| error.is_assertion() || error.message.to_lowercase().contains(SIGNS[0]));
    has_compared && SIGNS.iter().any(|sign| text.contains(sign)) && !statement.is_some_and(message::expects_error)
}
