//! Reproduces a report without a model: as it is written, or else in the one other reading that a run bears out.

use std::collections::BTreeSet;

use redgreen_core::words::one_line;
use redgreen_core::{Outcome, RelPath, Report, Stage, TestError, TestId};
use redgreen_repro::{NoTest, Observation, ResolvedReport};
use redgreen_runners::{Role, RunRequest};
use tracing::{debug, info};

use super::confirm::confirm;
use super::{BugReport, Files, add_notes, conclude, count_runs, read, request};
use crate::error::EngineError;
use crate::project::Project;

pub(super) fn reproduce(project: &Project, report: &BugReport, result: &mut Report) -> Result<(), EngineError> {
    project.job.events.stage(Stage::Reproduce);
    let cancel = &project.job.cancel;
    let mut files = Files::new(&project.mirror, &project.tree);
    let Some(mut resolved) = read(report, &files, cancel, result)? else { return Ok(()) };
    let mut observed = observe(project, &resolved, result)?;
    if observed.is_none() {
        // The nearest test may be one of another runner's, such as a browser's.
        let run = project.run(&RunRequest { patch: project.tree.patch.clone(), ..RunRequest::default() })?;
        let running: BTreeSet<RelPath> = run.results.keys().map(TestId::file).collect();
        files.paths.retain(|file| project.suite.role(file) != Role::Test || running.contains(file));
        result.assumptions.clear();
        let Some(again) = read(report, &files, cancel, result)? else { return Ok(()) };
        resolved = again;
        observed = observe(project, &resolved, result)?;
    }
    let Some(observed) = observed else {
        let file = resolved.scratch().map(|scratch| scratch.path).unwrap_or_default();
        return Err(EngineError::Setup(format!(
            "the project's runner does not pick up a test in {file}; check `redgreen doctor`, or set `command` in redgreen.toml"
        )));
    };
    let no_test = match observed.clone().and_then(|observation| resolved.judge(observation)) {
        Ok(draft) => return confirm(project, draft, report.expected_failure, result),
        Err(no_test) => no_test,
    };
    if no_test.outcome != Outcome::NeedsInfo {
        conclude(no_test, result);
        return Ok(());
    }

    let mut borne_out = Vec::new();
    for reading in resolved.other_readings(&files, observed.ok().flatten().as_ref()) {
        let Ok(other) = ResolvedReport::read(&reading.text, &files, cancel) else { continue };
        cancel.check()?;
        if let Some(Ok(Some(observation))) = observe(project, &other, result)?
            && other.judge(Some(observation.clone())).is_ok_and(|draft| draft.is_borne_out())
        {
            borne_out.push((other, observation, reading.assumption));
        }
    }
    debug!(borne_out = borne_out.len(), "tried other readings of the report");
    if let [(other, observation, assumption)] = &borne_out[..]
        && let Ok(draft) = other.judge(Some(observation.clone()))
    {
        result.assumptions.clear();
        result.reproduction.get_or_insert_default().notes.clear();
        add_notes(std::slice::from_ref(assumption), result);
        add_notes(other.notes(), result);
        return confirm(project, draft, report.expected_failure, result);
    }
    conclude(no_test, result);
    Ok(())
}

/// What the report's code gives today; `None` if it has no code.
type Observed = Result<Option<Observation>, NoTest>;

/// `None` if the runner does not pick the scratch test up.
fn observe(project: &Project, resolved: &ResolvedReport, result: &mut Report) -> Result<Option<Observed>, EngineError> {
    let Some(scratch) = resolved.scratch() else { return Ok(Some(Ok(None))) };
    let run = project.run(&RunRequest { first: true, coverage: true, ..request(project, &scratch)? })?;
    count_runs(result, 1);
    let Some(mut observation) = Observation::from_results(run.results.values(), &project.mask) else {
        info!(file = %scratch.path, "the scratch test gave no answer");
        let error = run.failures().find_map(|test| test.error.as_ref());
        return Ok(error.map(unanswered).transpose()?.map(|why| Err(resolved.broken(&project.mask.apply(&why)))));
    };
    for (file, lines) in run.results.values().flat_map(|test| test.coverage.files()) {
        if !lines.is_empty() && *file != scratch.path && project.suite.role(file) == Role::Source {
            observation.reached.insert(file.clone());
        }
    }
    Ok(Some(Ok(Some(observation))))
}

/// Why a scratch test gave no answer.
fn unanswered(error: &TestError) -> Result<String, EngineError> {
    if error.kind == TestError::TIMEOUT {
        Err(EngineError::Setup(format!("the report's code {}; raise --test-timeout", error.message)))
    } else if error.message.contains("<<") {
        Ok("its results are too large to read.".to_owned())
    } else {
        Ok(format!("{}: {}", error.kind, one_line(&error.message)))
    }
}
