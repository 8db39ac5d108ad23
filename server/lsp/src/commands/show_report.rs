//! `redgreen.showReport`: opens the last result as Markdown.

use redgreen_report::markdown;

use super::{Arguments, Command, Offer, Place};
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.showReport", run, offer };

fn run(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    let report = workspace.last_report.as_ref().ok_or("There is no result yet; start a run with `runTests`")?;
    workspace.show("redgreen", &markdown::report(report))
}

fn offer(place: &Place) -> Option<Offer> {
    let report = place.workspace.last_report.as_ref()?;
    place.offer(if place.has_fix() && report.patch.is_some() {
        "Show the diff and its proof"
    } else {
        "Show the report"
    })
}
