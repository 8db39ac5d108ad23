//! Looks for a fix a second time, on clean installs, where a project's dependencies may be why it fails.
//!
//! Invariant: nothing is installed without the user's consent.

use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{Outcome, Patch, Report};

use super::first_run::run_tree;
use crate::commands::Finished;
use crate::error::EngineError;
use crate::observe::Purpose;
use crate::project::Project;
use crate::propose::build::{self, Installs, family, is_about_a_package, may_install, remedies, symptom};
use crate::propose::coordinator::FixCoordinator;

/// Takes over where a fix has `ended` without a patch and the dependencies may be why: here, or by the log.
pub(crate) fn follow_up(
    project: &Project,
    ended: Result<(), EngineError>,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let (report, log) = (&mut finished.report, build::logged(project));
    if project.job.log.is_some() && log.is_empty() {
        report
            .warnings
            .push("The log shows no error of a build that redgreen knows, so only the tests were used.".to_owned());
    }
    let is_unset =
        ended.as_ref().is_err_and(|error| matches!(error.outcome(), Outcome::SetupFailure | Outcome::ToolFailure));
    if finished.verified.is_some() || (ended.is_err() && !is_unset) {
        return ended;
    }
    let failures =
        report.failures.iter().filter(|failure| !crate::project::sandbox_failures::explains(project, failure));
    let messages = failures.flat_map(|failure| symptom::read(&failure.message, project.mirror.files()));
    let about = messages.chain(log.iter().cloned()).find(|symptom| is_about_a_package(project, symptom));
    let family = family(project, about.as_ref()).filter(|_| may_install(project) && (is_unset || about.is_some()));
    let Some(family) = family else {
        let remedy = match project.settings.allow_network {
            true => "redgreen changes dependencies only for npm, pip, Maven and Gradle, at the project's root",
            false => "add --allow-network to have a change of dependencies tried and proven by a clean install",
        };
        let elsewhere = log.first().filter(|_| ended.is_ok() && report.outcome == Outcome::Passing);
        let elsewhere = elsewhere.map(|it| format!("The tests do not meet the log's error here ({}).", it.text));
        report.warnings.extend(about.map(|it| format!("`{}` cannot be found; {remedy}.", it.name)).or(elsewhere));
        return ended;
    };

    let clean = Project {
        runs: Arc::new(Installs::new(family)),
        ..project.on(project.job, project.tree.with(&Patch::default()))
    };
    let mut fresh = Finished { report: Report { hypotheses: Vec::new(), ..report.clone() }, ..Finished::default() };
    let baseline = run_tree(&clean, &clean.tree, Purpose::Proof, &mut fresh)?;
    let Some(first) = fresh.report.failures.first().map(|failure| failure.message.clone()) else {
        if ended.is_ok() && report.outcome == Outcome::Passing {
            report
                .warnings
                .push("The tests pass after a clean install too, so the log's error does not show here.".to_owned());
            return ended;
        }
        let lacking = "the tests pass after a clean install, so the project is sound; install its dependencies again";
        return if baseline.results.is_empty() { ended } else { Err(EngineError::Setup(lacking.to_owned())) };
    };
    let standing = FixCoordinator::run(&clean, &baseline, &[], &|_, _| None, &mut fresh.report, |coordinator, _| {
        coordinator.history_stands_back();
        build::cure(coordinator, &|tree, symptom| remedies(project, tree, family, symptom)).map(|()| Vec::new())
    })?;
    if let (None, [dismissal, ..]) = (&standing.proven, &standing.dismissals[..]) {
        *finished = fresh;
        finished.end(Outcome::NoFix, dismissal.summary());
        return Ok(());
    }
    let Some(proven) = standing.proven else {
        let cause = symptom::read(&first, &[])
            .first()
            .map_or_else(|| brief(&first.replace('\n', ": "), 200), |it| it.text.clone());
        if is_unset && fresh.report.hypotheses.is_empty() {
            report.warnings.push(format!("After a clean install: {cause}"));
            return ended;
        }
        *finished = fresh;
        finished.end(
            Outcome::NoFix,
            format!("No change of dependencies was found that makes a clean install pass ({cause})."),
        );
        return Ok(());
    };
    *finished = fresh;
    let is_all = baseline.failures().all(|test| proven.targets().contains(&test.id));
    let (outcome, shown) =
        if is_all { (Outcome::Verified, "the tests pass") } else { (Outcome::Partial, "more of the tests pass") };
    finished.end(
        outcome,
        format!("With the patch a clean install succeeds, and {shown}. Install again once it is applied."),
    );
    finished.offer(proven);
    Ok(())
}
