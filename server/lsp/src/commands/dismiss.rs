//! `redgreen.dismiss` and `redgreen.restoreDismissed`: turn down the fix on offer, and take that back.

use redgreen_engine::patch_id;

use super::{Arguments, Command, Offer, Place};
use crate::schedule::Trigger;
use crate::workspace::Workspace;

pub const DISMISS: Command = Command { name: "redgreen.dismiss", run: dismiss, offer: offer_dismiss };
pub const RESTORE: Command = Command { name: "redgreen.restoreDismissed", run: restore, offer: offer_restore };

const WAY_BACK: &str = "“Restore Dismissed Fixes” (`restoreDismissed`) brings it back";

fn dismiss(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    if arguments.words.first().is_some_and(|word| word == "none") || arguments.get("none")? == Some(true) {
        return restore(workspace, arguments);
    }
    let fix = workspace.findings.fix.take().ok_or("There is no fix to dismiss")?;
    let note = format!("You have dismissed the {} that was found; {WAY_BACK}.", fix.noun());
    workspace.findings.no_fix.extend(fix.verified.targets().iter().map(|id| (id.clone(), note.clone())));
    let gist = patch_id(fix.verified.patch());
    workspace.choose(move |choices| choices.dismissed.extend([gist.clone()]));
    workspace.keep_results();
    workspace.inform(format!("Dismissed the {}; {WAY_BACK}", fix.noun()));
    Ok(())
}

fn restore(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    workspace.choose(|choices| choices.dismissed.clear());
    workspace.findings.no_fix.clear();
    workspace.inform("Dismissed fixes may be offered again");
    // A search that is under way still has them as dismissed.
    if !workspace.jobs.is_asked() {
        workspace.abandon();
    }
    workspace.schedule(Trigger::Save);
    Ok(())
}

fn offer_dismiss(place: &Place) -> Option<Offer> {
    place.offer(format!("Dismiss this {}", place.workspace.view.fix_noun)).filter(|_| place.has_fix())
}

fn offer_restore(place: &Place) -> Option<Offer> {
    let may_hide_one = !place.has_fix() && !place.workspace.choices.dismissed.is_empty();
    place.offer("Restore dismissed fixes").filter(|_| may_hide_one)
}
