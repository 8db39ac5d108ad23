//! `redgreen.pause` and `redgreen.resume`: while a folder is paused, only commands run its tests.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place, no_offer};
use crate::folder::Folder;

pub const PAUSE: Command = Command { name: "redgreen.pause", run: pause, offer: no_offer };
pub const RESUME: Command = Command { name: "redgreen.resume", run: resume, offer };

fn pause(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::Pause)
}

fn resume(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::Resume)
}

fn offer(place: &Place) -> Option<Offer> {
    if !place.view.choices.paused {
        return None;
    }
    place.offer("Resume running the tests")
}
