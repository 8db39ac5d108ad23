//! `redgreen.fix`: searches for a fix with the whole budget. The fix is offered, never applied.

use super::{Arguments, Command, Offer, Place};
use crate::diagnostics;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.fix", run, offer };

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let tests = arguments.tests(workspace)?;
    workspace.schedule.clear();
    workspace.new_tests.release(&tests);
    workspace.find_fix(tests, true);
    Ok(())
}

fn offer(place: &Place) -> Option<Offer> {
    let offer = place.offer(format!("Find a fix for {}", diagnostics::tests(&place.failures)?))?;
    (!place.has_fix()).then_some(Offer { repairs: true, ..offer })
}
