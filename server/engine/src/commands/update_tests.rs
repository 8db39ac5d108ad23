//! `fix --update-tests`: makes the tests that a change has outdated expect what the code now gives.
//!
//! Invariant: unless it is named, a test is updated only if it is seen to pass on an earlier state of the files. One that
//! has never passed shows a bug.

use std::sync::Arc;

use redgreen_core::words::{count, list};
use redgreen_core::{CheckName, Expectation, Outcome, Patch, PatchKind, Report, Stage, TestId};
use redgreen_runners::{Run, RunRequest};

use super::Finished;
use super::first_run::run_own_tree;
use crate::error::EngineError;
use crate::observe::{self, Purpose};
use crate::outdated;
use crate::project::{Project, Trial, green_state};
use crate::verify::changes_since;

/// The change may have been committed already.
const REVISIONS: [&str; 2] = ["HEAD", "HEAD~1"];
/// Each has another seed, so that a value which depends on chance is not kept.
const RUNS: u32 = 3;

pub(super) fn update_tests(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let baseline = run_own_tree(project, Purpose::Causes, finished)?;
    observe::require_tests(project, &baseline)?;
    let red: Vec<TestId> = observe::open_failures(project, &baseline).iter().map(|test| test.id.clone()).collect();
    if observe::asked_failures(project, &baseline).is_empty() {
        finished.end(Outcome::Passing, observe::all_pass(project, &baseline));
        return Ok(());
    }
    project.job.events.stage(Stage::History);
    let (once_green, change) = once_green(project, &red)?;
    let outdated = if project.job.tests.is_empty() { once_green } else { red.clone() };
    let trial: Trial = &|patch, tests| project.run(&project.request(&project.tree.with(patch), tests)).map(Arc::new);
    let update = outdated::update(project, &baseline, &change, &outdated, trial)?;

    let updated = update.as_ref().map_or(&[][..], |update| &update.tests);
    let (by_hand, never_green): (Vec<&TestId>, Vec<&TestId>) =
        red.iter().filter(|id| !updated.contains(id)).partition(|id| outdated.contains(id));
    let mut left = String::new();
    if !by_hand.is_empty() {
        left += &format!(" No new name, value or snapshot mends {}; edit that yourself.", list(by_hand));
    }
    if !never_green.is_empty() {
        left +=
            &format!(" Not seen to pass before your change: {}; --test updates one all the same.", list(never_green));
    }
    match update {
        Some(update) => {
            let tests = count(update.tests.len(), "test");
            if let Some(why) = prove(project, &baseline, update, &mut finished.report)? {
                finished.end(Outcome::NoFix, format!("No test is updated, as {why}."));
                return Ok(());
            }
            let outcome = if left.is_empty() { Outcome::Verified } else { Outcome::Partial };
            finished.end(
                outcome,
                format!("The patch makes {tests} expect what the code now gives; read the new values.{left}"),
            );
            Ok(())
        }
        None => {
            finished.end(Outcome::NoFix, format!("No test is updated.{left}"));
            Ok(())
        }
    }
}

/// Those of the tests that pass on an earlier state, and the change since the oldest state that one needs.
fn once_green(project: &Project, red: &[TestId]) -> Result<(Vec<TestId>, Patch), EngineError> {
    let mut ways_back: Vec<Patch> = green_state::recall(project)?.map(|(_, back)| back).into_iter().collect();
    ways_back.extend(REVISIONS.iter().filter_map(|it| changes_since(project, it).ok()).map(|it| it.patch.reversed()));
    let mut open = red.to_vec();
    let mut change = Patch::default();
    for back in ways_back.iter().filter(|back| !back.is_empty()) {
        // An earlier state need not build.
        if !open.is_empty()
            && let Ok(run) = project.run(&project.request(&project.tree.with(back), &open))
        {
            if open.iter().any(|id| run.is_green(id)) {
                change = back.reversed();
            }
            open.retain(|id| !run.is_green(id));
        }
        project.job.cancel.check()?;
    }
    Ok((red.iter().filter(|id| !open.contains(id)).cloned().collect(), change))
}

/// Makes an edit of tests the report's patch, or else says why not.
pub(super) fn prove(
    project: &Project,
    baseline: &Run,
    update: Expectation,
    report: &mut Report,
) -> Result<Option<String>, EngineError> {
    project.job.events.stage(Stage::Verify);
    let files: Vec<TestId> = update.tests.iter().map(|id| TestId::new(&id.file().to_string())).collect();
    let request = project.request(&project.tree.with(&update.patch), &files);
    let mut requests: Vec<RunRequest> = (0..RUNS).map(|seed| RunRequest { seed, ..request.clone() }).collect();
    // Other files may share a table with these.
    requests[0].tests = None;
    let runs = project.run_all(&requests)?;
    let must_pass = |id: &&TestId| baseline.cause(id).is_none() || update.tests.iter().any(|test| test.includes(id));
    if let Some(id) = runs.iter().flat_map(Run::failures).map(|test| &test.id).find(must_pass) {
        return Ok(Some(format!("{id} fails with the edit in one of {RUNS} runs")));
    }
    report.checks = vec![
        CheckName::PassesAfter.satisfied(format!("{RUNS} of {RUNS} runs")),
        CheckName::NoRegression.satisfied("no other test fails with it"),
    ];
    report.kind = Some(PatchKind::TestUpdate);
    report.title = Some(update.title);
    report.targets = update.tests;
    report.patch = Some(update.patch);
    Ok(None)
}
