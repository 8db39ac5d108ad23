//! The first run of a job, which everything later is compared with.

pub(crate) mod report_context;
pub(crate) mod set_up;

use std::time::Instant;

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Event, Failure, Location, Report, Scope, ScopeKind, Stage, Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};
use tracing::{debug, info};

use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::project::{Project, sandbox_failures};

/// What the first run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Just the tests asked for, just as the project runs them.
    Results,
    /// The whole suite with coverage, since passing tests are the contrast.
    Causes,
    /// As for causes, and with whatever else a proof checks.
    Proof,
}

/// What fails, as a sentence; `None` if nothing does.
pub(crate) fn failing(report: &Report) -> Option<String> {
    let tests = report.tests;
    match report.failures.as_slice() {
        [] => None,
        [only] => Some(format!("{} fails: {}", only.id, brief(&only.message, 120))),
        _ => Some(format!("{} of {} fail.", tests.failed, count(tests.failed + tests.passed, "test"))),
    }
}

pub(crate) fn all_pass(project: &Project, run: &Run) -> String {
    let asked = run.results.values().filter(|result| result.status == Status::Passed && is_asked(project, &result.id));
    match (asked.count(), run.cut_short) {
        (passed, true) => format!("{} passed before the time ran out; the rest did not run.", count(passed, "test")),
        (1, false) => "1 test passes.".to_owned(),
        (passed, false) => format!("{passed} tests pass."),
    }
}

/// Runs the tests of `tree` and notes the results in the report.
pub(crate) fn baseline(
    project: &Project,
    tree: &Tree,
    purpose: Purpose,
    report: &mut Report,
) -> Result<Run, EngineError> {
    project.job.events.stage(Stage::Observe);
    let run = first_run(project, tree, purpose)?;
    report.tests = run.counts();
    info!(
        passed = report.tests.passed,
        failed = report.tests.failed,
        skipped = report.tests.skipped,
        cut_short = run.cut_short,
        seconds = run.seconds,
        "the first run has ended"
    );
    report.failures = run.failures().map(failure).collect();
    if run.cut_short || !run.left_out.is_empty() {
        report.scope = Scope { kind: ScopeKind::Affected, not_run: run.unreached };
    }
    report.warnings.extend(warnings(project, &run));
    project.job.events.emit(Event::Observed { tests: report.tests, failures: report.failures.clone() });
    report_context::first_run(project, tree, &run, report);
    Ok(run)
}

fn first_run(project: &Project, tree: &Tree, purpose: Purpose) -> Result<Run, EngineError> {
    let job = project.job;
    let is_named = !job.tests.is_empty();
    info!(?purpose, named = job.tests.len(), "the first run starts");
    let mut request = RunRequest {
        patch: tree.patch.clone(),
        coverage: purpose != Purpose::Results,
        first: true,
        proof: purpose == Purpose::Proof,
        events: job.events.clone(),
        ..RunRequest::default()
    };
    let runs_more_than_named = is_named && purpose != Purpose::Results;
    if is_named && !runs_more_than_named {
        request.tests = Some(job.tests.clone());
    }
    // Without names, a search must see the whole suite to know what is red.
    if job.background || runs_more_than_named {
        request.deadline = Some(Instant::now() + project.settings.proof_budget);
    }
    let mut run = project.run(&request)?;
    if !run.cut_short || !runs_more_than_named {
        return Ok(run);
    }

    debug!("the suite was cut short, so the named tests run alone");
    request.tests = Some(job.tests.clone());
    request.deadline = if job.background { Some(Instant::now() + project.settings.proof_budget) } else { None };
    let named = project.run(&request)?;
    let newly_reached = named.results.keys().filter(|id| !run.results.contains_key(id)).count();
    run.unreached = run.unreached.saturating_sub(newly_reached);
    run.results.extend(named.results);
    run.load_coverage.merge(named.load_coverage);
    Ok(run)
}

fn warnings(project: &Project, run: &Run) -> Vec<String> {
    let mut warnings = run.left_out.clone();
    warnings.extend(sandbox_failures::warnings(project, run));
    let retried: Vec<&TestId> = run.results.values().filter(|result| result.retried).map(|result| &result.id).collect();
    if !retried.is_empty() {
        warnings.push(format!("Flaky, as passed only on a retry: {}.", list(retried)));
    }
    warnings.extend(run.tampered.iter().map(|what| format!("The project changes its test runner: {what}.")));
    warnings
}

/// Zero tests is not a pass, and neither is a name that selects nothing.
pub(crate) fn require_tests(project: &Project, run: &Run) -> Result<(), EngineError> {
    let selects_a_test = |name: &TestId| run.results.values().any(|result| name.overlaps(&result.id));
    if !run.cut_short
        && let Some(name) = project.job.tests.iter().find(|name| !selects_a_test(name))
    {
        let hint = "`redgreen test --json` shows the ids of failing tests, which start with the file's path";
        return Err(EngineError::BadInput(format!("no test has the id `{name}`; {hint}")));
    }
    let asked: Vec<&TestResult> = run.results.values().filter(|result| is_asked(project, &result.id)).collect();
    if asked.iter().any(|result| result.status != Status::Skipped) {
        return Ok(());
    }
    let commands = list(project.suite.infos().iter().map(|info| format!("`{}`", info.command)));
    Err(EngineError::Setup(match asked.len() {
        0 if run.cut_short => {
            "no test ended in the time allowed; start the tests with a command, or raise `proof_budget`".to_owned()
        }
        0 => format!("no tests were found by {commands}; add one, or set `command` in redgreen.toml"),
        1 => format!("no test ran, as 1 test was skipped; run {commands} to see why"),
        skipped => format!("no test ran, as {skipped} tests were skipped; run {commands} to see why"),
    }))
}

/// Whether the job is about this test, or about one in this file or project.
pub(crate) fn is_asked(project: &Project, id: &TestId) -> bool {
    let named = &project.job.tests;
    named.is_empty() || named.iter().any(|name| name.overlaps(id))
}

/// The failures to find a cause for.
pub(crate) fn open_failures<'r>(project: &Project, run: &'r Run) -> Vec<&'r TestResult> {
    asked_failures(project, run).into_iter().filter(|result| sandbox_failures::of(project, result).is_none()).collect()
}

/// Those, and the ones that are the sandbox's doing.
pub(crate) fn asked_failures<'r>(project: &Project, run: &'r Run) -> Vec<&'r TestResult> {
    run.failures()
        .filter(|result| is_asked(project, &result.id) && !project.job.expected_failures.contains(&result.id))
        .collect()
}

/// A failed test as a report shows it.
pub(crate) fn failure(result: &TestResult) -> Failure {
    let error = result.error.clone().unwrap_or_default();
    let Location { file, line } = failure_location(result);
    let names_its_kind =
        error.kind.is_empty() || error.kind.contains("Assertion") || error.message.starts_with(&error.kind);
    let message = match error.message.trim() {
        "" => error.kind.clone(),
        message if names_its_kind => message.to_owned(),
        message => format!("{}: {message}", error.kind),
    };
    Failure {
        id: result.id.clone(),
        file,
        line,
        message,
        fingerprint: result.fingerprint(),
        kind: error.kind,
        expected: error.expected,
        actual: error.actual,
        frames: error.frames,
        group: None,
    }
}

fn failure_location(result: &TestResult) -> Location {
    let file = result.id.file();
    // The outermost frame in the test's file is the test itself; the ones below it are helpers.
    if let Some(frame) = result.frames().iter().find(|frame| frame.file == file) {
        return frame.location();
    }
    match (result.line, result.frames().last()) {
        (Some(line), _) => Location { file, line },
        (None, Some(frame)) => frame.location(),
        (None, None) => Location { file, line: 1 },
    }
}
