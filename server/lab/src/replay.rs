//! The first half of the funnel: whether a target's bug shows, and shows the same each time.

use redgreen_core::{Failure, Report, TestId};

use crate::driver::Driver;
use crate::record::{Blocker, Finding, Replay, Step};
use crate::target::{Bug, Defect, Target};
use crate::trees::{Revision, Trees};

const REPLAYS: usize = 3;
/// A command line has room for only so many ids.
const MAX_FINDINGS: usize = 20;
/// A planted flaky test passes this often in a row once in a thousand campaigns.
const FLAKY_TRIES: usize = 10;

pub fn replay(driver: &Driver, target: &Target, trees: &Trees) -> Result<Replay, Blocker> {
    let mut replay = Replay::default();
    let stop =
        |replay: Replay, reached, why: String| Ok(Replay { reached, blocker: Some(Blocker::target(why)), ..replay });
    let fixed = driver.test(&trees.fixed, [])?;
    let is_new = |failure: &&Failure| !fixed.failures.iter().any(|old| old.id == failure.id);
    let mut affected = driver.test(&trees.affected, [])?;
    if matches!(target.bug, Bug::Planted(Defect::Flaky, _)) {
        for _ in 1..FLAKY_TRIES {
            if affected.failures.iter().any(|failure| is_new(&failure)) {
                break;
            }
            affected = driver.test(&trees.affected, [])?;
        }
    }
    replay.failing = affected.failures.iter().map(|failure| failure.id.clone()).collect();
    if affected.failures.is_empty() {
        return stop(replay, None, "no test fails on the affected revision".to_owned());
    }
    let is_captured =
        |id: &&TestId| affected.failures.iter().any(|it| it.id == **id && it.line > 0 && !it.fingerprint.is_empty());
    if let Some(missing) = target.failing.iter().find(|id| !is_captured(id)) {
        return stop(replay, Some(Step::Observed), format!("{missing} is not among the failures"));
    }
    let is_meant = |failure: &&Failure| target.failing.is_empty() || target.failing.contains(&failure.id);
    replay.findings =
        affected.failures.iter().filter(is_new).filter(is_meant).map(finding).take(MAX_FINDINGS).collect();
    if replay.findings.is_empty() {
        return stop(replay, Some(Step::Captured), "the same tests fail on the fixed revision".to_owned());
    }

    let runs = rerun(driver, &trees.affected, &replay.findings)
        .and_then(|red_runs| Ok((red_runs, rerun(driver, &trees.fixed, &replay.findings)?)));
    let (red_runs, green_runs) = match runs {
        Ok(runs) => runs,
        Err(blocker) => return Ok(Replay { reached: Some(Step::Eligible), blocker: Some(blocker), ..replay }),
    };
    let red = red_runs.iter().filter(|run| shows_all(run, &replay.findings)).count();
    let green = green_runs.iter().filter(|run| !run.failures.iter().any(|failure| is_new(&failure))).count();
    if red == REPLAYS && green == REPLAYS {
        return Ok(Replay { reached: Some(Step::Exact), ..replay });
    }
    let why = format!("of {REPLAYS} replays, {red} fail in the same way and {green} pass once it is fixed");
    stop(replay, Some(Step::Executed), why)
}

fn rerun(driver: &Driver, revision: &Revision, findings: &[Finding]) -> Result<Vec<Report>, Blocker> {
    (0..REPLAYS).map(|_| driver.test(revision, findings.iter().map(|finding| &finding.test))).collect()
}

fn shows_all(run: &Report, findings: &[Finding]) -> bool {
    let shown: Vec<Finding> = run.failures.iter().map(finding).collect();
    findings.iter().all(|finding| shown.contains(finding))
}

fn finding(failure: &Failure) -> Finding {
    Finding { test: failure.id.clone(), fingerprint: failure.fingerprint.clone() }
}
