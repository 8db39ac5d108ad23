//! `redgreen.runTests`: runs all tests, or the named ones, without a time limit.

use redgreen_engine::Task;

use super::{Arguments, Command, Offer, Place};
use crate::diagnostics;
use crate::jobs::Run;
use crate::schedule::Trigger;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.runTests", run, offer };

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let tests = arguments.tests(workspace)?;
    if tests.is_empty() {
        workspace.schedule.clear();
    }
    workspace.start(Run::new(Task::Test, tests, true).then(|workspace, finished| {
        let unsettled = workspace.unsettled();
        if finished.report.failures.iter().any(|failure| unsettled.contains(&failure.id)) {
            workspace.schedule(Trigger::Save);
        }
    }));
    Ok(())
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer(format!("Run {} again", diagnostics::tests(&place.failures)?))
}
