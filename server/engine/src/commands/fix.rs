//! `fix`: runs the proposers, and words what they came to.

use std::collections::HashSet;

use redgreen_core::words::{count, list};
use redgreen_core::{Outcome, PatchKind, TestId};
use redgreen_runners::Run;

use super::first_run::{FirstLook, first_look, no_suspect, set_up_problem};
use super::flaky;
use crate::challenge::{Answer, nearby};
use crate::commands::Finished;
use crate::error::EngineError;
use crate::locate::view;
use crate::observe::{Purpose, asked_failures};
use crate::project::Project;
use crate::propose::coordinator::{Dismissal, FixCoordinator, FixResult, PatchFilter, Proposer, Start, Undecided};
use crate::propose::model::{self, Model};
use crate::propose::search::{self, Summary};
use crate::propose::{build, complete, history, memory};
use crate::verify::{Proof, VerifiedPatch};

/// These know their answer at once or not at all, so they go before the search, in this order.
const FIRST: [Proposer; 3] = [&complete::propose, &memory::propose, &build::propose];

pub(crate) fn fix_filtered(
    project: &Project,
    model: Option<&Model>,
    filter: PatchFilter,
    answers: &[Answer],
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let Some(FirstLook { run: baseline, groups, workers }) = first_look(project, Purpose::Proof, finished)? else {
        return flaky::after_passing(project, finished);
    };
    let mut summary = Summary::default();
    let report = &mut finished.report;
    let start = Start { baseline: &baseline, groups: &groups, workers };
    let mut result = FixCoordinator::run(project, start, filter, answers, report, |coordinator, stats| {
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
    show_undecided(std::mem::take(&mut result.undecided), finished);
    let Some(proven) = result.proven.take() else {
        end_without_fix(project, &baseline, result, &summary, finished);
        if matches!(finished.report.outcome, Outcome::Flaky | Outcome::NoFix) {
            flaky::without_fix(project, &baseline, &summary.unsteady, finished)?;
        }
        return Ok(());
    };
    let proven = nearby::check(project, &project.tree, &baseline, proven, result.neighbours)?;
    finished.report.warnings.extend(result.dismissals.iter().map(Dismissal::summary));
    end_with_fix(project, &baseline, proven.clone(), finished);
    // Remembered, a fix that answers have pinned would come back without their tests.
    if answers.is_empty() {
        memory::learn(project, &proven, &finished.report, summary.operators);
    }
    Ok(())
}

fn show_undecided(undecided: Undecided, finished: &mut Finished) {
    finished.report.candidates = undecided.candidates;
    finished.report.survivors = undecided.survivors;
    finished.report.question = undecided.asked.as_ref().map(|asked| asked.question.clone());
    finished.asked = undecided.asked;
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
    let update = finished.report.expectation.as_ref().filter(|_| proven.kind() == PatchKind::Revert);
    let other_way = update.map(|it| format!(" If you meant your change, choose \u{201c}{}\u{201d} instead.", it.title));
    let missing = set_up_problem(project, baseline).filter(|_| proven.kind() == PatchKind::Revert);
    let other_way = other_way.or(missing.map(|it| format!(" If you meant your change, it needs another step. {it}")));
    finished.end(outcome, format!("{}{rest}{}", proven.summary(), other_way.unwrap_or_default()));
    finished.offer(proven);
}

fn end_without_fix(project: &Project, baseline: &Run, result: FixResult, summary: &Summary, finished: &mut Finished) {
    if !finished.report.candidates.is_empty() {
        finished.report.warnings.extend(result.dismissals.iter().map(Dismissal::summary));
        let reason = match finished.report.candidates.len() {
            1 => "A change turns failing tests green, but nothing shows that it is right.".to_owned(),
            several => format!("{several} changes turn failing tests green, but nothing shows which is right, if any."),
        };
        return finished.end(Outcome::Unconfirmed, reason);
    }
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
    if let Some(problem) = set_up_problem(project, baseline) {
        return finished.end(Outcome::NoFix, problem);
    }
    if !summary.groups.is_empty() {
        return finished.end(Outcome::NoFix, no_suspect(project, baseline));
    }
    let reason = if asked_failures(project, baseline).is_empty() {
        "The failing tests are red on purpose."
    } else {
        "The tests seem to fail because of the sandbox, so the code is left as it is."
    };
    finished.end(Outcome::NoFix, reason);
}

fn end_fruitless_search(project: &Project, refused: Option<Proof>, summary: &Summary, finished: &mut Finished) {
    let mut reason = format!("No fix was found among {}", count(finished.report.stats.trials as usize, "candidate"));
    let stops_early = summary.unfinished && summary.has_stopped_early;
    if summary.unfinished && !stops_early {
        reason += &format!(" within {} s", project.settings.budget.as_secs_f64());
    }
    if let Some(suspect) = finished.report.suspects.first() {
        reason += &format!("; the likeliest cause is {}", view::place(suspect));
    }
    let rest = if stops_early { " The rest are unlikely; `--budget 60` tries them for a minute." } else { "" };
    finished.end(Outcome::NoFix, format!("{reason}.{rest}"));
    let warnings = &mut finished.report.warnings;
    warnings.extend_from_slice(&summary.ruled_out);
    if summary.withheld > summary.ruled_out.len() {
        let changes = count(summary.withheld - summary.ruled_out.len(), "change");
        warnings.push(format!("Withheld: {changes} that would only silence the failure, or may pass by accident."));
    }
    if let Some(proof) = refused {
        warnings.push(format!("A candidate passed its trials, but not the proof. {}", proof.reason));
    }
}
