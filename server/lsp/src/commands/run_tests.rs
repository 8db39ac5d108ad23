//! `redgreen.runTests`: runs all tests, or the named ones, without a time limit.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.runTests", run, offer };

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit(Request::RunTests(arguments.tests(folder)?))
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer(format!("Run {} again", place.test_names()?))
}
