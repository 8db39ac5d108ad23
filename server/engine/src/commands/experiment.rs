//! Has one tool answer outside any search: on a waiting worker if it can, and else after a run of its own.

use std::sync::Arc;

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Outcome, Stage, Status, TestId};
use redgreen_runners::RunRequest;

use super::{Call, Finished};
use crate::error::EngineError;
use crate::observe::require_tests;
use crate::project::Project;
use crate::tools::{ERROR_WIDTH, EditsToTry, Evaluation, RedactedProject, Toolbox, Tried};
use crate::track::{Tracker, WarmRun};
use crate::trial::WorkerPool;

pub(super) fn run(
    project: &Project,
    tracker: Option<&Arc<Tracker>>,
    call: &Call,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let redacted = RedactedProject::new(project, &project.mask);
    let answer = match answer_warm(&redacted, tracker, call).map_err(EngineError::BadInput)? {
        Some(answer) => Ok(project.mask.apply(&answer)),
        None => answer_cold(&redacted, tracker, call)?,
    };
    match answer {
        Ok(answer) => finished.end(Outcome::Explained, answer),
        Err(refusal) => finished.end(Outcome::BadInput, refusal),
    }
    Ok(())
}

/// It also refuses bad arguments before any run.
fn answer_warm(
    redacted: &RedactedProject,
    tracker: Option<&Arc<Tracker>>,
    call: &Call,
) -> Result<Option<String>, String> {
    let project = redacted.project;
    match call.name.as_str() {
        "evaluate" => {
            let evaluation = Evaluation::read(redacted, &call.arguments)?;
            let test = evaluation.test.as_deref().filter(|name| !name.is_empty());
            let visits =
                tracker.and_then(|tracker| tracker.watch_warm(project, &evaluation.patch, test, &evaluation.watch));
            Ok(visits.and_then(|visits| evaluation.in_words(&visits, redacted.mask)))
        }
        "try_edits" => {
            let EditsToTry { patch, names } = EditsToTry::read(redacted, &call.arguments)?;
            let run = tracker.and_then(|tracker| tracker.run_warm(project, &patch, &names));
            Ok(run.map(|run| tried(project, run).in_words()))
        }
        _ => Ok(None),
    }
}

fn tried(project: &Project, run: WarmRun) -> Tried {
    let mut tried = Tried::default();
    for id in run.passed {
        if run.failed_before.contains(&id) {
            tried.mended.push(id);
        } else {
            tried.still_passing += 1;
        }
    }
    for failure in run.failures {
        let error = brief(&one_line(&project.mask.apply(&failure.message)), ERROR_WIDTH);
        let group = if run.failed_before.contains(&failure.id) { &mut tried.still_failing } else { &mut tried.broken };
        group.push((failure.id, error));
    }
    tried
}

/// The inner error says what to send instead.
fn answer_cold(
    redacted: &RedactedProject,
    tracker: Option<&Arc<Tracker>>,
    call: &Call,
) -> Result<Result<String, String>, EngineError> {
    let project = redacted.project;
    project.job.events.stage(Stage::Observe);
    let request = RunRequest {
        patch: project.tree.patch.clone(),
        tests: only_test_needed(project, tracker, call).map(|test| vec![test]),
        coverage: true,
        first: true,
        ..RunRequest::default()
    };
    let baseline = &project.run(&request)?;
    if request.tests.is_none() {
        require_tests(project, baseline)?;
    }
    let failing: Vec<TestId> = baseline.failures().map(|test| test.id.clone()).collect();
    let workers = &WorkerPool::default();
    Toolbox { redacted, baseline, since_baseline: None, failing: &failing, workers }.call(&call.name, &call.arguments)
}

/// `None` if it takes the whole suite to know which tests are meant.
fn only_test_needed(project: &Project, tracker: Option<&Arc<Tracker>>, call: &Call) -> Option<TestId> {
    if call.name == "try_edits" {
        return None;
    }
    let Some(name) = call.arguments["test"].as_str().filter(|name| !name.is_empty()).map(TestId::new) else {
        let known = tracker?.overview(project.job).tests;
        return known.into_iter().find(|(_, test)| test.status == Status::Failed && test.is_current).map(|(id, _)| id);
    };
    if project.mirror.has(&name.file()) {
        return Some(name);
    }
    let [only] = tracker?.tests_called(project, &name).try_into().ok()?;
    Some(only)
}
