//! `redgreen.cancel`: stops the running job and those that wait. It is also a code action, since most editors have no
//! button for it.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.cancel", run, offer };

fn run(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::Cancel)
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer(format!("Cancel {}", place.view.stage?.title().to_lowercase()))
}
