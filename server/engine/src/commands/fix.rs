//! `fix`: runs the proposers, and words what they came to.

use std::collections::HashSet;

use redgreen_core::words::{count, list};
use redgreen_core::{Outcome, Rival, TestId};
use redgreen_runners::Run;

use super::first_run::{NO_CODE, first_look};
use crate::challenge;
use crate::commands::Finished;
use crate::error::EngineError;
use crate::locate::view;
use crate::observe::{Purpose, asked_failures};
use crate::project::Project;
use crate::propose::coordinator::{Dismissal, FixCoordinator, FixResult, PatchFilter, Proposer};
use crate::propose::model::{self, Model};
use crate::propose::search::{self, Summary};
use crate::propose::{build, history, memory};
use crate::verify::{Proof, VerifiedPatch};

/// These know their answer at once or not at all, so they go before the search, in this order.
const FIRST: [Proposer; 2] = [&memory::propose, &build::propose];

pub(crate) fn fix(project: &Project, model: Option<&Model>, finished: &mut Finished) -> Result<(), EngineError> {
    let ended = fix_filtered(project, model, &|_, _| None, finished);
    super::fix_dependencies::follow_up(project, ended, finished)
}

pub(crate) fn fix_filtered(
    project: &Project,
    model: Option<&Model>,
    filter: PatchFilter,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let Some((baseline, groups)) = first_look(project, Purpose::Proof, finished)? else { return Ok(()) };
    let mut summary = Summary::default();
    let report = &mut finished.report;
    let mut result = FixCoordinator::run(project, &baseline, &groups, filter, report, |coordinator, stats| {
        for proposer in FIRST {
            coordinator.run_proposer(proposer);
        }
        // These start with the search, each on a thread of its own.
        let ask_model = |coordinator: &FixCoordinator| model::propose(coordinator, model);
        let beside: [Proposer; 2] = [&history::propose, &ask_model];
        coordinator.beside(&beside, || search::propose(project, coordinator, stats, &mut summary))?;
        // A group that another proposer has solved may never have been searched.
        for group in &groups {
            if !summary.groups.iter().any(|searched| searched.failures.contains(&group.failures[0])) {
                summary.groups.push(group.clone());
            }
        }
        Ok(summary.groups.clone())
    })?;
    finished.report.warnings.extend(summary.warnings.iter().cloned());
    let Some(proven) = result.proven.take() else {
        end_without_fix(project, &baseline, result, &summary, finished);
        return Ok(());
    };
    let proven = challenge::check(project, (&project.tree, &baseline), proven, summary.known.as_ref())?;
    finished.report.warnings.extend(result.dismissals.iter().map(Dismissal::summary));
    end_with_fix(project, &baseline, proven.clone(), finished);
    memory::learn(project, &proven, &finished.report, summary.operators);
    Ok(())
}

fn end_with_fix(project: &Project, baseline: &Run, proven: VerifiedPatch, finished: &mut Finished) {
    let targets: HashSet<&TestId> = proven.targets().iter().collect();
    let before = asked_failures(project, baseline).into_iter().map(|result| &result.id);
    let red: Vec<&TestId> = before.filter(|id| !targets.contains(id)).collect();
    let (outcome, rest) = match red.len() {
        0 => (Outcome::Verified, String::new()),
        1 => (Outcome::Partial, format!(" {} is not shown to be fixed.", red[0])),
        several => (Outcome::Partial, format!(" {several} failing tests are not shown to be fixed.")),
    };
    finished.end(outcome, format!("{}{rest}", proven.summary()));
    finished.report.warnings.extend(proven.neighbours().and_then(|it| it.rival.as_ref()).map(Rival::summary));
    finished.offer(proven);
}

fn end_without_fix(project: &Project, baseline: &Run, result: FixResult, summary: &Summary, finished: &mut Finished) {
    if !result.dismissals.is_empty() {
        let dismissals: Vec<String> = result.dismissals.iter().map(Dismissal::summary).collect();
        return finished.end(Outcome::NoFix, dismissals.join(" "));
    }
    if let Some(proof) = result.refused.as_ref().filter(|proof| proof.outcome == Outcome::Flaky) {
        finished.report.checks = proof.checks.clone();
        return finished.end(Outcome::Flaky, proof.reason.clone());
    }
    if !summary.unsteady.is_empty() && summary.unsteady.len() == summary.groups.len() {
        let tests = list(&summary.unsteady);
        let reason =
            format!("Run alone, {tests} did not fail as in the suite: that is chance, or the order of the tests.");
        return finished.end(Outcome::Flaky, reason);
    }
    if summary.groups.iter().any(|group| !group.sites.is_empty()) {
        return end_fruitless_search(project, result.refused, summary, finished);
    }
    let reason = if !summary.groups.is_empty() {
        NO_CODE
    } else if asked_failures(project, baseline).is_empty() {
        "The failing tests are red on purpose."
    } else {
        "The tests seem to fail because of the sandbox, so the code is left as it is."
    };
    finished.end(Outcome::NoFix, reason);
}

fn end_fruitless_search(project: &Project, refused: Option<Proof>, summary: &Summary, finished: &mut Finished) {
    let mut reason = format!("No fix was found among {}", count(finished.report.stats.trials as usize, "candidate"));
    if summary.unfinished {
        reason += &format!(" within {} s", project.settings.budget.as_secs_f64());
    }
    if let Some(suspect) = finished.report.suspects.first() {
        reason += &format!("; the likeliest cause is {}", view::place(suspect));
    }
    finished.end(Outcome::NoFix, format!("{reason}."));
    let warnings = &mut finished.report.warnings;
    if summary.withheld > 0 {
        let changes = count(summary.withheld, "change");
        warnings.push(format!("Withheld: {changes} that would only silence the failure, or may pass by accident."));
    }
    if let Some(proof) = refused {
        warnings.push(format!("A candidate passed its trials, but not the proof. {}", proof.reason));
    }
}
