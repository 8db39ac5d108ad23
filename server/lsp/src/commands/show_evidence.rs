//! `redgreen.showEvidence`: opens all that is known about some failures as one text, for a colleague or a coding agent.

use super::{Arguments, Command, Offer, Place};
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.showEvidence", run, offer };

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let text = workspace.evidence_text(&arguments.failures(workspace)?);
    workspace.show("evidence", &text)
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer("Show the evidence, to hand on").filter(|_| !place.has_fix())
}
