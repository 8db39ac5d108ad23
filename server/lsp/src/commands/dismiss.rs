//! `redgreen.dismiss` and `redgreen.restoreDismissed`: turn down the fix on offer, and take that back.

use redgreen_workspace::Request;

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;

pub const DISMISS: Command = Command { name: "redgreen.dismiss", run: dismiss, offer: offer_dismiss };
pub const RESTORE: Command = Command { name: "redgreen.restoreDismissed", run: restore, offer: offer_restore };

fn dismiss(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    if arguments.words.first().is_some_and(|word| word == "none") || arguments.get("none")? == Some(true) {
        return restore(folder, arguments);
    }
    folder.submit(Request::Dismiss)
}

fn restore(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::RestoreDismissed)
}

fn offer_dismiss(place: &Place) -> Option<Offer> {
    if !place.has_fix() {
        return None;
    }
    place.offer(format!("Dismiss this {}", place.view.annotations.fix_kind.noun()))
}

fn offer_restore(place: &Place) -> Option<Offer> {
    if place.has_fix() || place.view.choices.dismissed.is_empty() {
        return None;
    }
    place.offer("Restore dismissed fixes")
}
