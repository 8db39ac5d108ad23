//! `redgreen.pause` and `redgreen.resume`: while a workspace is paused, only commands run its tests.

use super::{Arguments, Command, Offer, Place};
use crate::schedule::Trigger;
use crate::workspace::Workspace;

pub const PAUSE: Command = Command { name: "redgreen.pause", run: pause, offer: |_| None };
pub const RESUME: Command = Command { name: "redgreen.resume", run: resume, offer };

const PAUSED: &str = "Paused: tests run only on command, until `resume`";

fn pause(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    workspace.choose(|choices| choices.paused = true);
    workspace.schedule.clear();
    if !workspace.jobs.is_asked() {
        workspace.abandon_saying(PAUSED);
        workspace.pass = None;
    }
    workspace.end_workers();
    workspace.inform(PAUSED);
    Ok(())
}

fn resume(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    workspace.choose(|choices| choices.paused = false);
    workspace.schedule(Trigger::Save);
    workspace.inform("Resumed");
    Ok(())
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer("Resume running the tests").filter(|_| place.workspace.choices.paused)
}
