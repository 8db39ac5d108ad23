//! `redgreen.fix`: searches for a fix with the whole budget. The fix is offered, never applied.

use redgreen_workspace::{Help, Request};

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.fix", run, offer };

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit(Request::Fix { tests: arguments.tests(folder)?, help: Help::None })
}

fn offer(place: &Place) -> Option<Offer> {
    if place.has_fix() {
        return None;
    }
    let offer = place.offer(format!("Find a fix for {}", place.test_names()?))?;
    Some(Offer { is_quick_fix: true, ..offer })
}
