//! `redgreen.updateExpectation`: makes a test expect what the code now gives, for when it is the test that is out of date.
//!
//! Invariant: it is never called a fix, and never listed among the quick fixes.

use super::{Arguments, Command, Offer, Place};
use crate::edits;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.updateExpectation", run, offer };

fn run(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    let found =
        workspace.findings.expectation.clone().filter(|_| workspace.files.is_current(&workspace.findings.snapshot));
    let found = found.ok_or("No expectation is known to be out of date; `fix` looks for one")?;
    workspace.apply(&found.title, found.patch, None)
}

fn offer(place: &Place) -> Option<Offer> {
    let Workspace { findings, files, .. } = place.workspace;
    let found = findings
        .expectation
        .as_ref()
        .filter(|it| files.is_current(&findings.snapshot) && edits::fits(&it.patch, files))?;
    place.offer(&found.title).filter(|_| place.failures.iter().any(|failure| failure.id == found.test))
}
