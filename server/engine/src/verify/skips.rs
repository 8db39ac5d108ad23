//! Skipped tests guard nothing. This finds those that only the sandbox skips, and that the user's own run would make.
//!
//! Invariant: no value of the user's reaches a test. A variable that the sandbox hides is tried with a stand-in.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use redgreen_core::words::{brief, list};
use redgreen_core::{Patch, RelPath, SourceText, Status, TestError, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};
use tracing::debug;

use super::claim::ProofRequest;
use super::suite_runs::SuiteRun;
use crate::error::EngineError;
use crate::project::{Project, sandbox_failures};

/// These say only that a variable is on, so they stand for themselves.
const SWITCHES: [&str; 5] = ["1", "true", "yes", "on", "y"];
/// The sandbox or an adapter gives these values of its own.
const REPLACED: [&str; 7] = ["HOME", "TMPDIR", "PWD", "VIRTUAL_ENV", "PYTHONPATH", "JAVA_HOME", "NODE_OPTIONS"];
const REASON_WIDTH: usize = 80;

#[derive(Default)]
pub(super) struct Skips {
    /// Each test that is skipped with the patch and without it, with its reason.
    pub all: Vec<String>,
    /// Those that the sandbox keeps from running.
    pub by_sandbox: BTreeSet<TestId>,
    pub warnings: Vec<String>,
    /// With the stand-ins it passes without the patch, and fails with it.
    pub broken: Vec<TestResult>,
}

pub(super) fn examine(project: &Project, request: &ProofRequest, code: &SuiteRun) -> Result<Skips, EngineError> {
    let mut skips = Skips::default();
    let is_skipped = |run: &Run, id: &TestId| run.results.get(id).map(|test| test.status) == Some(Status::Skipped);
    let mut skipped = Vec::new();
    for test in request.baseline.results.values() {
        let runs_with_patch = code.run.results.contains_key(&test.id) && !is_skipped(&code.run, &test.id);
        if test.status == Status::Skipped && !runs_with_patch {
            skipped.push(test);
        }
    }
    let mut by_cause: BTreeMap<String, Vec<&TestResult>> = BTreeMap::new();
    for test in &skipped {
        skips.all.push(with_reason(test));
        let reason = TestError::new("", test.skip_reason.clone().unwrap_or_default());
        if let Some(cause) = sandbox_failures::of(project, &TestResult::failed(test.id.clone(), reason)) {
            by_cause.entry(cause).or_default().push(test);
        }
    }
    if skipped.is_empty() {
        return Ok(skips);
    }

    let stand_ins = hidden_variables(project, request, &skipped);
    if !stand_ins.is_empty() {
        debug!(tests = skipped.len(), variables = stand_ins.len(), "trying skipped tests with stand-ins");
        let ids: Vec<TestId> = skipped.iter().map(|test| test.id.clone()).collect();
        let (before, after) = run_with(project, &stand_ins, request, code, ids)?;
        skips.broken = after.failures().filter(|test| before.passed(&test.id)).cloned().collect();
        let cause = sandbox_failures::hidden_variables(&project.mirror, stand_ins.keys());
        for test in skipped.iter().filter(|test| has_run(&before, &test.id)) {
            if !by_cause.values().flatten().any(|known| known.id == test.id) {
                by_cause.entry(cause.clone()).or_default().push(test);
            }
        }
    }

    for (cause, tests) in by_cause {
        skips.by_sandbox.extend(tests.iter().map(|test| test.id.clone()));
        let tests = list(tests.into_iter().map(with_reason));
        skips
            .warnings
            .push(format!("Only the sandbox skips {tests}, so the proof is not of the whole suite: {cause}."));
    }
    Ok(skips)
}

/// A test that passes with a skipped subtest, which it did not skip before.
///
/// A test that failed before may not have got as far as a row that is always skipped. So that one counts only if the
/// patch has brought the skip.
pub(super) fn partly_skipped_anew(request: &ProofRequest, patched: &Run) -> Option<String> {
    let rows = |test: &TestResult| -> BTreeSet<String> {
        test.skip_reason.iter().flat_map(|reason| reason.split("; ")).map(str::to_owned).collect()
    };
    for test in patched.passes().filter(|test| test.skip_reason.is_some()) {
        let Some(before) = request.baseline.results.get(&test.id) else { continue };
        let counts = match before.status {
            Status::Passed => true,
            Status::Failed => adds_a_skip(&request.patch),
            Status::Skipped => false,
        };
        if counts && !rows(test).is_subset(&rows(before)) {
            return Some(with_reason(test));
        }
    }
    None
}

fn adds_a_skip(patch: &Patch) -> bool {
    let skips = |text: SourceText| text.as_str().to_lowercase().matches("skip").count();
    patch.files().any(|(_, change)| skips(change.text_after()) > skips(change.text_before()))
}

/// Whether a test or a file that was skipped has run now, or has tried to.
fn has_run(run: &Run, id: &TestId) -> bool {
    match run.results.get(id) {
        Some(test) => test.status != Status::Skipped,
        None => run.cut_short || run.is_green(id) || run.failures().any(|it| it.id.overlaps(id)),
    }
}

fn with_reason(test: &TestResult) -> String {
    match test.skip_reason.as_deref().filter(|reason| !reason.is_empty()) {
        Some(reason) => format!("{} ({})", test.id, brief(reason, REASON_WIDTH)),
        None => test.id.to_string(),
    }
}

/// A stand-in for each variable that the user has set, that the sandbox hides, and that the loaded code names.
fn hidden_variables(project: &Project, request: &ProofRequest, skipped: &[&TestResult]) -> BTreeMap<String, String> {
    let host = &project.job.host;
    let settings = &project.settings;
    let mut hidden: BTreeSet<&str> = host.env.keys().map(String::as_str).collect();
    for (name, _) in host.inherited(&settings.exceptions.variables).chain(&settings.runner.env) {
        hidden.remove(name.as_str());
    }
    hidden.retain(|name| name.len() > 1 && !REPLACED.contains(name) && host.var(name).is_some());

    let mut files: BTreeSet<RelPath> = request.baseline.loaded.clone();
    files.extend(skipped.iter().map(|test| test.id.file()));
    files.retain(|file| redgreen_syntax::Language::of(file).is_some());
    let mut stand_ins = BTreeMap::new();
    for bytes in files.iter().filter_map(|file| request.base.read(file)) {
        let text = SourceText::decode(&bytes);
        for word in text.as_str().split(|c: char| !c.is_alphanumeric() && c != '_') {
            if hidden.contains(word) {
                let value = host.var(word).filter(|value| SWITCHES.contains(&value.to_lowercase().as_str()));
                stand_ins.insert(word.to_owned(), value.unwrap_or(SWITCHES[0]).to_owned());
            }
        }
    }
    stand_ins
}

/// The runs without the patch and with it.
fn run_with(
    project: &Project,
    variables: &BTreeMap<String, String>,
    request: &ProofRequest,
    code: &SuiteRun,
    tests: Vec<TestId>,
) -> Result<(Run, Run), EngineError> {
    let mut settings = project.settings.clone();
    settings.runner.env.extend(variables.clone());
    let suite = settings.suite(project.sandbox.clone(), project.mirror.clone(), &project.job.host)?;
    let run = |tree| {
        let deadline = Some(Instant::now() + settings.proof_budget);
        suite.run(&RunRequest { deadline, ..project.request(tree, &tests) }, &project.job.cancel)
    };
    let before = run(request.base)?;
    let after = if before.passes().next().is_some() { run(&code.tree)? } else { Run::default() };
    Ok((before, after))
}
