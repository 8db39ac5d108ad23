//! The first run of a job, which everything later is compared with.

pub(crate) mod report_context;

use std::time::Instant;

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Event, Failure, Report, Scope, ScopeKind, Stage, Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::project::{Project, sandbox_failures};

/// What the first run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Just the tests asked for, just as the project runs them.
    Results,
    /// The whole suite with coverage, since passing tests are the contrast.
    Causes,
    /// As for causes, and with whatever else a proof checks.
    Proof,
}

/// What fails, as a sentence; `None` if nothing does.
pub(crate) fn failing(Report { failures, tests, .. }: &Report) -> Option<String> {
    match failures.as_slice() {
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
    let job = project.job;
    job.events.stage(Stage::Observe);
    let named = !job.tests.is_empty();
    // Without names, a search must see the whole suite to know what is red.
    let bounded = job.background || (named && purpose != Purpose::Results);
    let request = RunRequest {
        patch: tree.patch.clone(),
        tests: (named && purpose == Purpose::Results).then(|| job.tests.clone()),
        coverage: purpose != Purpose::Results,
        first: true,
        proof: purpose == Purpose::Proof,
        deadline: bounded.then(|| Instant::now() + project.settings.proof_budget),
        events: job.events.clone(),
        ..RunRequest::default()
    };
    let mut run = project.run(&request)?;
    if run.cut_short && named && request.tests.is_none() {
        let deadline = job.background.then(|| Instant::now() + project.settings.proof_budget);
        let asked = project.run(&RunRequest { tests: Some(job.tests.clone()), deadline, ..request })?;
        run.unreached =
            run.unreached.saturating_sub(asked.results.keys().filter(|id| !run.results.contains_key(id)).count());
        run.results.extend(asked.results);
        run.load_coverage.merge(asked.load_coverage);
    }

    report.tests = run.counts();
    report.failures = run.failures().map(failure).collect();
    report.warnings.extend(run.left_out.iter().cloned().chain(sandbox_failures::warnings(project, &run)));
    if run.cut_short || !run.left_out.is_empty() {
        report.scope = Scope { kind: ScopeKind::Affected, not_run: run.unreached };
    }
    let retried: Vec<&TestId> = run.results.values().filter(|result| result.retried).map(|result| &result.id).collect();
    if !retried.is_empty() {
        report.warnings.push(format!("Flaky, as passed only on a retry: {}.", list(retried)));
    }
    report.warnings.extend(run.tampered.iter().map(|what| format!("The project changes its test runner: {what}.")));
    job.events.emit(Event::Observed { tests: report.tests, failures: report.failures.clone() });
    report_context::first_run(project, tree, &run, report);
    Ok(run)
}

/// Zero tests is not a pass, and neither is a name that selects nothing.
pub(crate) fn require_tests(project: &Project, run: &Run) -> Result<(), EngineError> {
    let selects =
        |name: &TestId| run.results.values().any(|result| name.includes(&result.id) || result.id.includes(name));
    if let Some(name) = project.job.tests.iter().find(|name| !selects(name) && !run.cut_short) {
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
        skipped => format!(
            "no test ran, as {} skipped; run {commands} to see why",
            count(skipped, "test") + if skipped == 1 { " was" } else { " were" }
        ),
    }))
}

/// Whether the job is about this test, or about one in this file or project.
pub(crate) fn is_asked(project: &Project, id: &TestId) -> bool {
    let named = &project.job.tests;
    named.is_empty() || named.iter().any(|name| name.includes(id) || id.includes(name))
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

pub(crate) fn failure(result: &TestResult) -> Failure {
    let error = result.error.clone().unwrap_or_default();
    let own_file = result.id.file();
    // The outermost frame in the test's file is the test itself; the ones below it are helpers.
    let at = error
        .frames
        .iter()
        .find(|frame| frame.file == own_file)
        .or(error.frames.last().filter(|_| result.line.is_none()));
    let (file, line) = at.map_or((own_file, result.line.unwrap_or(1)), |frame| (frame.file.clone(), frame.line));
    let speaks_for_itself =
        error.kind.is_empty() || error.kind.contains("Assertion") || error.message.starts_with(&error.kind);
    let message = match error.message.trim() {
        "" => error.kind.clone(),
        message if speaks_for_itself => message.to_owned(),
        message => format!("{}: {message}", error.kind),
    };
    let (id, fingerprint) = (result.id.clone(), result.fingerprint());
    Failure {
        id,
        file,
        line,
        message,
        fingerprint,
        kind: error.kind,
        expected: error.expected,
        actual: error.actual,
        frames: error.frames,
        group: None,
    }
}
