//! Ends a `fix` that has found no fault in the code, by what the test's verdict depends on instead.

use redgreen_core::words::list;
use redgreen_core::{Outcome, TestError, TestId};
use redgreen_runners::Run;

use super::{Finished, update_tests};
use crate::error::EngineError;
use crate::observe::{is_asked, open_failures};
use crate::outdated;
use crate::project::Project;
use crate::unsteady::{self, Lab, Pollution, record};

/// A test that fails one time in four is missed by so many runs in one case of 30.
const MAX_RUNS: usize = 12;

/// For a job in which every test has passed: one of them may have failed on the same files before.
pub(super) fn after_passing(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let tests: Vec<TestId> =
        finished.results.iter().map(|(id, _)| id).filter(|id| is_asked(project, id)).cloned().collect();
    let Some(&(test, _)) = record::wavering(project, &tests).first().filter(|_| !project.job.background) else {
        return Ok(());
    };
    let lab = Lab::new(project, test);
    let (failures, runs) = lab.alone(MAX_RUNS)?;
    record::note_runs(project, test, failures, runs);
    if failures > 0 {
        return end_by_chance(project, &lab, test, finished);
    }
    warn_of_wavering(project, finished);
    Ok(())
}

pub(super) fn warn_of_wavering(project: &Project, finished: &mut Finished) {
    let tests = record::wavering(project, finished.results.iter().map(|(id, _)| id));
    let rates = list(tests.iter().map(|(id, rate)| format!("{id} in {} of {}", rate.failures, rate.runs)));
    if !rates.is_empty() {
        finished.report.warnings.push(format!("Failed in only some runs of these same files: {rates}."));
    }
}

/// `unsteady` are the tests that the search has seen to waver.
pub(super) fn without_fix(
    project: &Project,
    baseline: &Run,
    unsteady: &[TestId],
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let open = open_failures(project, baseline);
    let wavering = record::wavering(project, open.iter().map(|test| &test.id));
    let is_flaky = finished.report.outcome == Outcome::Flaky;
    let suspect = unsteady.first().or(wavering.first().map(|(id, _)| *id));
    let Some(test) =
        suspect.or(open.iter().find(|it| it.id.name().is_some() && it.kind() != TestError::TIMEOUT).map(|it| &it.id))
    else {
        return Ok(());
    };
    let lab = Lab::new(project, test);
    if !is_flaky && suspect.is_none() {
        if !project.job.background
            && let Some(dependence) = unsteady::dependence(&lab, true)?
        {
            finished.report.reason += &format!(" Whether {test} passes depends on {}.", dependence.words());
        }
        return Ok(());
    }
    // The verdict is for the job as a whole, and other failures may be steady.
    let ended = (finished.report.outcome, finished.report.reason.clone());
    let (failures, runs) = lab.alone(if is_flaky { 0 } else { MAX_RUNS })?;
    if failures == 0
        && let Some(pollution) = unsteady::pollution(&lab, baseline)?
    {
        end_polluted(project, baseline, test, pollution, finished)?;
    } else if failures < runs || !wavering.is_empty() && is_flaky {
        record::note_runs(project, test, failures, runs);
        end_by_chance(project, &lab, test, finished)?;
    }
    if !is_flaky && open.len() > 1 && finished.report.outcome == Outcome::Flaky {
        finished.report.warnings.push(std::mem::take(&mut finished.report.reason));
        finished.end(ended.0, ended.1);
    } else if unsteady.len() > 1 && finished.report.outcome == Outcome::Flaky {
        finished.report.reason += &format!(" Also unsteady: {}.", list(&unsteady[1..]));
    }
    Ok(())
}

fn end_by_chance(project: &Project, lab: &Lab, test: &TestId, finished: &mut Finished) -> Result<(), EngineError> {
    let Some(&(_, rate)) = record::wavering(project, [test]).first() else { return Ok(()) };
    let cause = match unsteady::dependence(lab, false)? {
        Some(dependence) => format!("That depends on {}.", dependence.words()),
        None => "No other test, seed, clock or time zone was shown to decide that; look at what it waits for, and at what runs beside it.".to_owned(),
    };
    finished.report.checks.clear();
    finished.end(
        Outcome::Flaky,
        format!("{test} has failed in {} of {} runs of the same files. {cause}", rate.failures, rate.runs),
    );
    Ok(())
}

fn end_polluted(
    project: &Project,
    baseline: &Run,
    test: &TestId,
    pollution: Pollution,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let Pollution { polluters, leftovers, clean_up } = pollution;
    let mut reason = format!("{test} passes alone, and fails after {}", list(&polluters));
    if !leftovers.is_empty() {
        reason += &format!(", which leaves {} changed", list(leftovers.iter().map(|name| format!("`{name}`"))));
    }
    finished.report.checks.clear();
    if let Some(mut update) = clean_up.and_then(|patch| outdated::described(vec![test.clone()], patch)) {
        update.title = format!("Have `{}` take back what it changes", polluters[0].short());
        if update_tests::prove(project, baseline, update.clone(), &mut finished.report)?.is_none() {
            let outcome =
                if open_failures(project, baseline).len() == 1 { Outcome::Verified } else { Outcome::Partial };
            finished.end(outcome, format!("{reason}. With the patch it passes in the suite."));
            finished.report.expectation = Some(update);
            return Ok(());
        }
    }
    finished.end(Outcome::Flaky, format!("{reason}. Have that test take back what it changes."));
    Ok(())
}
