//! `redgreen.updateExpectation`: makes a test expect what the code now gives, for when it is the test that is out of date.
//!
//! Invariant: it is never called a fix, and never listed among the quick fixes.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.updateExpectation", run, offer };

fn run(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::UpdateExpectation)
}

fn offer(place: &Place) -> Option<Offer> {
    let expectation = place.view.offered_expectation()?;
    if !place.failures.iter().any(|failure| failure.id == expectation.test || expectation.tests.contains(&failure.id)) {
        return None;
    }
    place.offer(&expectation.title)
}
