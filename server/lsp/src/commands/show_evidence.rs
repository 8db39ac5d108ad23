//! `redgreen.showEvidence`: opens all that is known about some failures as one text, for a colleague or a coding agent.

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;
use crate::show_document::show_markdown;

pub const COMMAND: Command = Command { name: "redgreen.showEvidence", run, offer };

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let workspace = &folder.workspace;
    let text = workspace.view().evidence_text(&arguments.failures(folder)?);
    show_markdown(folder.client(), workspace.host(), "evidence", &text, &workspace.mask())
}

fn offer(place: &Place) -> Option<Offer> {
    if place.has_fix() {
        return None;
    }
    place.offer("Show the evidence, to hand on")
}
