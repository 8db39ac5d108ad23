//! `redgreen.mute` and `redgreen.unmute`. A muted test still runs, and still counts in a proof, but its failure is not
//! shown and gets no search.

use redgreen_core::TestId;
use redgreen_core::words::{brief, list};

use super::{Arguments, Command, Offer, Place};
use crate::diagnostics;
use crate::schedule::Trigger;
use crate::workspace::Workspace;

pub const MUTE: Command = Command { name: "redgreen.mute", run: mute, offer: offer_mute };
pub const UNMUTE: Command = Command { name: "redgreen.unmute", run: unmute, offer: offer_unmute };

fn mute(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let tests: Vec<TestId> = arguments.failures(workspace)?.iter().map(|failure| failure.id.clone()).collect();
    workspace.inform(format!("Muted {}; `unmute` takes that back", names(&tests)));
    workspace.choose(move |choices| choices.muted.extend(tests.iter().cloned()));
    Ok(())
}

fn unmute(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let named = arguments.tests(workspace)?;
    let is_named = |id: &&TestId| named.is_empty() || named.iter().any(|name| name.includes(id));
    let tests: Vec<TestId> = workspace.choices.muted.iter().filter(is_named).cloned().collect();
    if tests.is_empty() {
        return Err("No such test is muted".to_owned());
    }
    workspace.inform(format!("Unmuted {}", names(&tests)));
    workspace.choose(move |choices| choices.muted.retain(|id| !tests.contains(id)));
    workspace.schedule(Trigger::Save);
    Ok(())
}

fn names(tests: &[TestId]) -> String {
    list(tests.iter().map(|id| brief(id.short(), 60)))
}

fn offer_mute(place: &Place) -> Option<Offer> {
    place.offer(format!("Mute {}", diagnostics::tests(&place.failures)?))
}

/// Where the failure would be shown.
fn offer_unmute(place: &Place) -> Option<Offer> {
    let (view, lines) = (&place.workspace.view, place.range.start.line..=place.range.end.line);
    let muted = view.failures.iter().filter(|failure| place.workspace.choices.muted.contains(&failure.id));
    let failures: Vec<_> =
        muted.filter(|it| it.file == *place.file && lines.contains(&it.line.saturating_sub(1))).collect();
    let title = format!("Unmute {}", diagnostics::tests(&failures)?);
    Place { failures, ..*place }.offer(title)
}
