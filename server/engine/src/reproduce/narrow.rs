//! From a failing test to a minimal test of the faulty function, built from the calls that the test really made.

use redgreen_core::{Location, Outcome, Patch, Report, Stage, TestId};
use redgreen_repro::{Callee, Observation, ReportText, ResolvedReport};
use redgreen_runners::{Level, RunRequest, Trial, Watch};

use super::{BugReport, Files, patch_of, reproduce};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;
use crate::verify::VerifiedPatch;

/// A failing test, and the place that is to blame for it.
#[derive(Clone, Debug)]
pub struct Fault {
    pub test: TestId,
    /// A line of the faulty function.
    pub cause: Location,
    /// What the function gives with this fix is what the new test expects.
    pub fix: Option<VerifiedPatch>,
}

pub(crate) fn narrow(project: &Project, fault: &Fault, result: &mut Report) -> Result<(), EngineError> {
    project.job.events.stage(Stage::Reproduce);
    match report_of(project, fault)? {
        Ok(text) => reproduce(project, None, &BugReport::of(text), result),
        Err(why) => {
            result.end(Outcome::NeedsInfo, format!("No smaller test was written, as {why}."));
            Ok(())
        }
    }
}

fn report_of(project: &Project, fault: &Fault) -> Result<Result<ReportText, String>, EngineError> {
    let Location { file, line } = &fault.cause;
    let source = project.tree.source(file).ok_or_else(|| format!("{file} cannot be read as code"));
    let callee = match source.and_then(|source| Callee::at(&source, *line)) {
        Ok(callee) => callee,
        Err(why) => return Ok(Err(why)),
    };
    let tests = std::slice::from_ref(&fault.test);
    let cancel = &project.job.cancel;
    let watch = [Watch { file: file.clone(), line: callee.line, names: callee.parameters() }];
    let timeout_ms = project.settings.test_timeout.as_millis() as u64;
    let trial = Trial { changes: &[], tests, level: Level::Fresh, timeout_ms, watch: &watch };
    let reply = project.suite.worker(&project.tree.patch, tests, cancel)?.trial(&trial, cancel)?;
    let calls = callee.calls(&reply.visits);
    let name = callee.name();
    tracing::debug!(%file, visits = reply.visits.len(), calls = calls.len(), "recorded the faulty function's calls");
    if calls.is_empty() {
        return Ok(Err(format!("the arguments of `{name}` cannot be written as literals")));
    }
    let resolved = ResolvedReport::read(&callee.making(&calls), &Files::new(&project.mirror, &project.tree), cancel);
    cancel.check()?;
    let Some(scratch) = resolved.ok().and_then(|resolved| resolved.scratch()) else {
        return Ok(Err(format!("a test cannot import `{name}`")));
    };
    let added: Patch = patch_of(&project.mirror, &project.tree, &scratch)?;
    let request = |tree: &Tree| -> RunRequest { project.request(&tree.with(&added), &scratch.select) };
    let mut requests = vec![request(&project.tree)];
    if let Some(fix) = &fault.fix {
        requests.push(request(&project.tree.with(fix.patch())));
    }
    let runs = project.run_all(&requests)?;
    let seen: Vec<Observation> =
        runs.iter().filter_map(|run| Observation::from_results(run.results.values(), &project.mask)).collect();
    let raised = reply.kind.unwrap_or_default();
    let report = seen.first().and_then(|today| callee.report(&calls, today, seen.get(1), &raised));
    Ok(report.ok_or_else(|| match fault.fix {
        Some(_) => format!("no recorded call of `{name}` shows the fault on its own"),
        None => format!("the right result of `{name}` is not known until there is a verified fix"),
    }))
}
