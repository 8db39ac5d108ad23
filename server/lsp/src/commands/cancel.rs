//! `redgreen.cancel`: stops the job. It is also a code action, since most editors have no button for it.

use super::{Arguments, Command, Offer, Place};
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.cancel", run, offer };

fn run(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    workspace.cancel();
    Ok(())
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer(format!("Cancel {}", place.workspace.jobs.activity()?.title().to_lowercase()))
}
