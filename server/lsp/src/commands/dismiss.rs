//! `redgreen.dismiss`: turns down the fix on offer, for good. The next search looks for another.

use redgreen_engine::live::gist;

use super::{Arguments, Command, Offer, Place};
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.dismiss", run, offer };

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    if arguments.words.first().is_some_and(|word| word == "none") || arguments.get("none")? == Some(true) {
        workspace.choose(|choices| choices.dismissed.clear());
        workspace.findings.no_fix.clear();
        workspace.inform("Dismissed fixes may be offered again");
        return Ok(());
    }
    let fix = workspace.findings.fix.take().ok_or("There is no fix to dismiss")?;
    let note = "You have dismissed the fix that was found; ask for a fix to look for another.";
    workspace.findings.no_fix.extend(fix.verified.targets().iter().map(|id| (id.clone(), note.to_owned())));
    let gist = gist(fix.verified.patch());
    workspace.choose(move |choices| choices.dismissed.extend([gist.clone()]));
    workspace.keep_results();
    workspace.inform("Dismissed the fix; it will not be offered again");
    Ok(())
}

fn offer(place: &Place) -> Option<Offer> {
    place.offer("Dismiss this fix").filter(|_| place.has_fix())
}
