//! `redgreen.askModel` and `redgreen.showPrompt`.
//!
//! Invariant: no other command or trigger lets a job use a model, and the action names the one that gets the code.

use redgreen_engine::Consult;
use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place, no_offer, reproduce};
use crate::folder::Folder;

pub const ASK: Command = Command { name: "redgreen.askModel", run: ask, offer };
pub const SHOW_PROMPT: Command = Command { name: "redgreen.showPrompt", run: show_prompt, offer: no_offer };

fn ask(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    if arguments.get("reproduce")? == Some(true) {
        return folder.submit(reproduce::request(folder, arguments, Consult::Ask)?);
    }
    folder.submit(Request::Fix { tests: arguments.tests(folder)?, consult: Consult::Ask })
}

fn show_prompt(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit_preview(Request::Fix { tests: arguments.tests(folder)?, consult: Consult::Preview })
}

fn offer(place: &Place) -> Option<Offer> {
    let model = place.view.model?;
    if place.has_fix() {
        return None;
    }
    if let Some(offer) = place.offer(format!("Ask {model} for a fix")) {
        return Some(Offer { is_quick_fix: true, ..offer });
    }
    let mut offer = reproduce::offer(place)?;
    offer.title = format!("Ask {model} for a reproduction test");
    offer.argument["reproduce"] = true.into();
    Some(offer)
}
