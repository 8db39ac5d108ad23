//! `redgreen.mute` and `redgreen.unmute`. A muted test still runs, and still counts in a proof, but its failure is not
//! shown and gets no search.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const MUTE: Command = Command { name: "redgreen.mute", run: mute, offer: offer_mute };
pub const UNMUTE: Command = Command { name: "redgreen.unmute", run: unmute, offer: offer_unmute };

fn mute(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let tests = arguments.failures(folder)?.iter().map(|failure| failure.id.clone()).collect();
    folder.submit(Request::Mute(tests))
}

fn unmute(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit(Request::Unmute(arguments.tests(folder)?))
}

fn offer_mute(place: &Place) -> Option<Offer> {
    place.offer(format!("Mute {}", place.test_names()?))
}

/// Where the failure would be shown.
fn offer_unmute(place: &Place) -> Option<Offer> {
    let lines = place.range.start.line..=place.range.end.line;
    let mut failures = Vec::new();
    for failure in &place.view.annotations.failures {
        let is_here = failure.file == *place.file && lines.contains(&failure.line.saturating_sub(1));
        if is_here && place.view.choices.muted.contains(&failure.id) {
            failures.push(failure);
        }
    }
    let place = Place { failures, lines: place.lines.clone(), ..*place };
    place.offer(format!("Unmute {}", place.test_names()?))
}
