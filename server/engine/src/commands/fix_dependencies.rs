//! Looks for a fix a second time, on clean installs, where a project's dependencies may be why it fails.
//!
//! Invariant: nothing is installed without the user's consent.

use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{Outcome, Patch, Report};
use redgreen_runners::Run;
use redgreen_runners::install::MANAGER_NAMES;
use redgreen_syntax::Ecosystem;
use tracing::info;

use super::first_run::run_tree;
use crate::commands::Finished;
use crate::error::EngineError;
use crate::observe::Purpose;
use crate::project::{Project, sandbox_failures};
use crate::propose::build::symptom::{self, Symptom};
use crate::propose::build::{self, Installs};
use crate::propose::coordinator::{FixCoordinator, Start};
use crate::trial::WorkerPool;
use crate::verify::VerifiedPatch;

/// Takes over where a fix has `ended` without a patch and the dependencies may be why: here, or by the log.
pub(crate) fn follow_up(
    project: &Project,
    ended: Result<(), EngineError>,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let report = &mut finished.report;
    let logged = build::symptoms_in_log(project);
    if project.job.log.is_some() && logged.is_empty() {
        let warning = "The log shows no error of a build that redgreen knows, so only the tests were used.";
        report.warnings.push(warning.to_owned());
    }
    let could_not_run =
        ended.as_ref().is_err_and(|error| matches!(error.outcome(), Outcome::SetupFailure | Outcome::ToolFailure));
    if finished.verified.is_some() || (ended.is_err() && !could_not_run) {
        return ended;
    }
    let missing = missing_package(project, report, &logged);
    if (could_not_run || missing.is_some())
        && build::may_install(project)
        && let Some(ecosystem) = build::ecosystem(project, missing.as_ref())
    {
        info!(?ecosystem, could_not_run, "looking for a fix on clean installs");
        return fix_on_clean_installs(project, ecosystem, ended, finished);
    }
    if let Some(missing) = missing {
        let remedy = if project.settings.allow_network {
            format!("redgreen changes dependencies only for {MANAGER_NAMES}, at the project's root")
        } else {
            "add --allow-network to have a change of dependencies tried and proven by a clean install".to_owned()
        };
        report.warnings.push(format!("`{}` cannot be found; {remedy}.", missing.name));
    } else if ended.is_ok()
        && report.outcome == Outcome::Passing
        && let Some(first) = logged.first()
    {
        report.warnings.push(format!("The tests do not meet the log's error here ({}).", first.text));
    }
    ended
}

/// The first symptom that is about a package, in the failures or else in the log.
fn missing_package(project: &Project, report: &Report, logged: &[Symptom]) -> Option<Symptom> {
    let failures = report.failures.iter().filter(|failure| !sandbox_failures::explains(project, failure));
    let symptoms = failures.flat_map(|failure| symptom::read(&failure.message, project.mirror.files()));
    symptoms.chain(logged.iter().cloned()).find(|symptom| build::is_about_a_package(project, symptom))
}

/// `ended` is an error only if the tests could not be run on the user's own install.
fn fix_on_clean_installs(
    project: &Project,
    ecosystem: Ecosystem,
    ended: Result<(), EngineError>,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let clean = Project {
        runs: Arc::new(Installs::new(ecosystem)),
        ..project.on(project.job, project.tree.with(&Patch::default()))
    };
    let report = &mut finished.report;
    let mut fresh = Finished { report: Report { hypotheses: Vec::new(), ..report.clone() }, ..Finished::default() };
    let baseline = run_tree(&clean, &clean.tree, Purpose::Proof, &mut fresh)?;
    let Some(first_failure) = fresh.report.failures.first().map(|failure| failure.message.clone()) else {
        if ended.is_ok() && report.outcome == Outcome::Passing {
            let warning = "The tests pass after a clean install too, so the log's error does not show here.";
            report.warnings.push(warning.to_owned());
            return ended;
        }
        let lacking = "the tests pass after a clean install, so the project is sound; install its dependencies again";
        return if baseline.results.is_empty() { ended } else { Err(EngineError::Setup(lacking.to_owned())) };
    };
    let start = Start { baseline: &baseline, groups: &[], workers: WorkerPool::default() };
    let result = FixCoordinator::run(&clean, start, &|_, _| None, &[], &mut fresh.report, |coordinator, _| {
        coordinator.history_stands_back();
        build::mend(coordinator, &|tree, symptom| build::in_manifests(project, tree, ecosystem, symptom))?;
        Ok(Vec::new())
    })?;

    if let Some(proven) = result.proven {
        offer(proven, &baseline, &mut fresh);
    } else if let Some(dismissal) = result.dismissals.first() {
        fresh.end(Outcome::NoFix, dismissal.summary());
    } else if ended.is_err() && fresh.report.hypotheses.is_empty() {
        report.warnings.push(format!("After a clean install: {}", cause_in(&first_failure)));
        return ended;
    } else {
        let cause = cause_in(&first_failure);
        fresh.end(
            Outcome::NoFix,
            format!("No change of dependencies was found that makes a clean install pass ({cause})."),
        );
    }
    *finished = fresh;
    Ok(())
}

fn offer(proven: VerifiedPatch, baseline: &Run, finished: &mut Finished) {
    let fixes_all = baseline.failures().all(|test| proven.targets().contains(&test.id));
    let outcome = if fixes_all { Outcome::Verified } else { Outcome::Partial };
    let shown = if fixes_all { "the tests pass" } else { "more of the tests pass" };
    finished.end(
        outcome,
        format!("With the patch a clean install succeeds, and {shown}. Install again once it is applied."),
    );
    finished.offer(proven);
}

/// The line of a failure's message that says why, or else its start.
fn cause_in(message: &str) -> String {
    match symptom::read(message, &[]).into_iter().next() {
        Some(symptom) => symptom.text,
        None => brief(&message.replace('\n', ": "), 200),
    }
}
