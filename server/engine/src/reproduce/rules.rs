//! Reproduces a report without a model: as it is written, or else in the one other reading that a run bears out.

use redgreen_core::words::one_line;
use redgreen_core::{Outcome, Report, Stage, TestError};
use redgreen_repro::{NoTest, Observation, ResolvedReport, TestFile};
use redgreen_runners::{Role, Run, RunRequest};
use tracing::{debug, info};

use super::confirm::confirm;
use super::{BugReport, Files, add_notes, conclude, count_runs, read, request};
use crate::error::EngineError;
use crate::project::Project;

pub(super) fn reproduce(project: &Project, report: &BugReport, result: &mut Report) -> Result<(), EngineError> {
    project.job.events.stage(Stage::Reproduce);
    let cancel = &project.job.cancel;
    let files = Files::new(&project.mirror, &project.tree);
    let Some(resolved) = read(report, &files, cancel, result)? else { return Ok(()) };
    let observed = observe(project, &resolved, result)?;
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
        if let Ok(Some(observation)) = observe(project, &other, result)?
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
fn observe(
    project: &Project,
    resolved: &ResolvedReport,
    result: &mut Report,
) -> Result<Result<Option<Observation>, NoTest>, EngineError> {
    let Some(scratch) = resolved.scratch() else { return Ok(Ok(None)) };
    let run = project.run(&RunRequest { first: true, coverage: true, ..request(project, &scratch)? })?;
    count_runs(result, 1);
    let Some(mut observation) = Observation::from_results(run.results.values()) else {
        info!(file = %scratch.path, "the scratch test gave no answer");
        return Ok(Err(resolved.broken(&unanswered(&run, &scratch)?)));
    };
    for (file, lines) in run.results.values().flat_map(|test| test.coverage.files()) {
        if !lines.is_empty() && *file != scratch.path && project.suite.role(file) == Role::Source {
            observation.reached.insert(file.clone());
        }
    }
    Ok(Ok(Some(observation)))
}

/// Why a scratch test gave no answer.
fn unanswered(run: &Run, scratch: &TestFile) -> Result<String, EngineError> {
    match run.failures().find_map(|result| result.error.as_ref()) {
        Some(error) if error.kind == TestError::TIMEOUT => {
            Err(EngineError::Setup(format!("the report's code {}; raise --test-timeout", error.message)))
        }
        Some(error) if error.message.contains("<<") => Ok("its results are too large to read.".to_owned()),
        Some(error) => Ok(format!("{}: {}", error.kind, one_line(&error.message))),
        None => Err(EngineError::Setup(format!(
            "the project's runner does not pick up a test in {}; check `redgreen doctor`, or set `command` in redgreen.toml",
            scratch.path
        ))),
    }
}
