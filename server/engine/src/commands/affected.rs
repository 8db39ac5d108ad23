//! Runs the tests that a caller waits for, by the quickest way that can be trusted, and says which did not run.

use std::sync::Arc;

use redgreen_core::words::count;
use redgreen_core::{Outcome, Patch, Scope, ScopeKind, Status, TestCounts};

use super::{Finished, test};
use crate::error::EngineError;
use crate::project::Project;
use crate::request::Job;
use crate::track::{Focus, Step, Tracker, WarmRun, track};

pub(super) fn run(
    project: &Project,
    tracker: Option<&Arc<Tracker>>,
    afresh: bool,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let Some(tracker) = tracker else { return test::test(project, finished) };
    let job = project.job;
    let names: Vec<String> = job.tests.iter().map(ToString::to_string).collect();
    if !afresh && let Some(run) = tracker.run_warm(project, &Patch::default(), &names) {
        conclude_warm(run, finished);
        return Ok(());
    }
    job.cancel.check()?;
    if !names.is_empty() {
        let mut tests = Vec::new();
        for name in &job.tests {
            let called = tracker.tests_called(project, name);
            tests.extend(if called.is_empty() { vec![name.clone()] } else { called });
        }
        return test::test(&project.on(&Job { tests, ..job.clone() }, project.tree.with(&Patch::default())), finished);
    }
    let focus = Focus { step: Step::Due, afresh, failing_too: true, near: None };
    let run = track(tracker, project, &focus, &mut finished.report)?;
    finished.note_results(&run);
    if run.cut_short && run.failures().next().is_none() {
        finished.end(Outcome::Inconclusive, "The time of `proof_budget` ran out before the end; call again to go on.");
    } else if run.results.is_empty() {
        let passed = tracker.overview(job).tests.values().filter(|test| test.status == Status::Passed).count();
        finished.report.tests.passed = passed;
        finished.end(Outcome::Passing, "Nothing that a test uses has changed since they all ran.");
    }
    Ok(())
}

fn conclude_warm(run: WarmRun, finished: &mut Finished) {
    let WarmRun { passed, failures, not_run, .. } = run;
    let report = &mut finished.report;
    report.tests = TestCounts { passed: passed.len(), failed: failures.len(), skipped: 0 };
    report.scope = Scope { kind: ScopeKind::Affected, not_run };
    let outcome = if failures.is_empty() { Outcome::Passing } else { Outcome::Failing };
    report.end(outcome, format!("{} ran on a warm worker.", count(passed.len() + failures.len(), "test")));
    finished.results.extend(passed.into_iter().map(|id| (id, Status::Passed)));
    finished.results.extend(failures.iter().map(|failure| (failure.id.clone(), Status::Failed)));
    report.failures = failures;
}
