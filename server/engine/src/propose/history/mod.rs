//! The history investigator: finds the smallest change since the tests passed that breaks them, and mends it.
//!
//! Invariants: the user's index, HEAD and stash are only read. Where history is unlikely to help, as for a test that is
//! newer than the code, it starts no run until the search has had its turn.

mod blame;
mod breakage;
mod culprit;
mod mend;
mod runner;
mod timeline;

use std::cell::Cell;
use std::time::Duration;

use redgreen_core::{EvidenceKind, Hypothesis, Investigator, Stage, TestId};
use tracing::{debug, info};

use self::mend::Mending;
use self::runner::StateRunner;
pub(crate) use self::timeline::describe;
use self::timeline::{Lookback, Timeline};
use crate::error::EngineError;
use crate::propose::coordinator::FixCoordinator;

/// How many separate breaking changes are looked for.
const MAX_BREAKS: usize = 4;
/// The confidence that a change broke the test, which is also history's share of the cores: while an earlier state had
/// the test, and once it has passed there.
const LIKELY: f64 = 0.55;
const SHOWN: f64 = 0.8;
/// The search's head start where history is unlikely to help, beside three runs of the suite.
const HEAD_START: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Goal {
    Explain,
    Fix,
}

/// Names the breaking change, and proposes nothing.
pub(crate) fn explain(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    investigate(coordinator, Goal::Explain)
}

pub(crate) fn propose(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    investigate(coordinator, Goal::Fix)
}

fn investigate(coordinator: &FixCoordinator, goal: Goal) -> Result<(), EngineError> {
    let _turn = coordinator.history_turn();
    let runner = StateRunner::new(coordinator);
    let timeline = Timeline::read(&runner)?;
    info!(?goal, commits = timeline.commits.len(), tests = runner.tests.len(), "history starts");
    blame::mark(coordinator, &timeline.to_head, &timeline.commits);
    let mut open = runner.tests.clone();
    let has_waited = Cell::new(false);
    for round in 0..MAX_BREAKS {
        let red = coordinator.still_red();
        open.retain(|id| red.contains(id));
        if open.is_empty() || coordinator.is_over() {
            break;
        }
        let title = title(round, runner.tests.len(), &open[0]);
        let hypothesis = |confidence| Hypothesis::new(Investigator::History, &title, confidence);
        let before_run = |is_likely: bool| {
            if is_likely {
                coordinator.history_takes_cores(LIKELY);
                coordinator.project.job.events.stage(Stage::History);
                let why = "an earlier state has this test, and other code";
                coordinator.add_hypothesis(hypothesis(LIKELY).because(EvidenceKind::History, why));
                return;
            }
            coordinator.history_stands_back();
            if !has_waited.replace(true) {
                debug!("history is unlikely to help, and lets the search go first");
                coordinator.await_search(HEAD_START + Duration::from_secs_f64(coordinator.baseline.seconds * 3.0));
            }
            if coordinator.is_out_of_patience() {
                runner.end_budget();
            }
        };
        let boundary = match timeline.search(&open, &before_run)? {
            Lookback::Found(boundary) => boundary,
            Lookback::NeverGreen(tried) => {
                coordinator.add_hypothesis(hypothesis(0.0).refuted(tried));
                break;
            }
            Lookback::NothingTried => break,
        };
        coordinator.history_takes_cores(SHOWN);
        coordinator.past.note_green(&boundary.green);
        let why = format!("`{}` passed at {}", boundary.tests[0].short(), boundary.since);
        let passed = hypothesis(SHOWN).because(EvidenceKind::History, why);
        coordinator.add_hypothesis(passed.clone());
        open.retain(|id| !boundary.tests.contains(id));
        let Some(broken) = breakage::find(&runner, boundary, passed)? else { continue };
        if goal == Goal::Explain {
            continue;
        }
        if let Mending::Failed(why) = mend::mend(&runner, &broken)? {
            info!("the breaking change is not taken back");
            let text = format!("taking it back is no fix: {why}");
            coordinator.add_hypothesis(broken.hypothesis.because(EvidenceKind::Experiment, text));
        } else if let Some(proven) = coordinator.proven()
            && broken.tests.iter().any(|id| proven.targets().contains(id))
        {
            coordinator.add_hypothesis(broken.hypothesis.confirmed());
            // Those that are still red have another cause too.
            open.extend(broken.tests);
        }
    }
    info!(runs = runner.runs(), is_out_of_budget = runner.is_out_of_budget(), "history has ended");
    Ok(())
}

fn title(round: usize, tests: usize, first_open: &TestId) -> String {
    match (round, tests) {
        (0, 1) => "A recent change broke the test".to_owned(),
        (0, _) => "A recent change broke the tests".to_owned(),
        _ => format!("Another change broke `{}`", first_open.short()),
    }
}
