//! `redgreen.updateExpectation`: makes a test expect what the code now gives, for when it is the test that is out of date.
//!
//! Invariant: it stands beside a revert with equal weight, and is never called a fix.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.updateExpectation", run, offer };

fn run(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::UpdateExpectation)
}

fn offer(place: &Place) -> Option<Offer> {
    let update = place.view.update_for(place.failures.iter().map(|failure| &failure.id))?;
    Some(Offer { is_quick_fix: true, ..place.offer(&update.title)? })
}
