//! `redgreen.undo`: takes back the last patch, whether the editor or the command line applied it.

use redgreen_core::words::list;
use redgreen_engine::Journal;

use super::{Arguments, Command};
use crate::edits;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.undo", run, offer: |_| None };

fn run(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    let journal = Journal::open(&workspace.host).map_err(|error| error.to_string())?;
    let last = journal.last(&workspace.files.root.real).map_err(|error| error.to_string())?;
    let (entry, patch) = last.ok_or("No applied patch is on record for this project")?;
    patch.paths().for_each(|file| drop(workspace.files.load(file)));
    workspace.refresh();
    let files = list(patch.paths());
    let back = edits::rebased(&patch.reversed(), &workspace.files).ok_or_else(|| {
        format!("The patched lines of {files} were edited, so nothing was undone; take those edits back first")
    })?;
    if back.is_empty() {
        journal.forget(entry).map_err(|error| error.to_string())?;
        workspace.inform(format!("The patch to {files} was already taken back"));
        return Ok(());
    }
    workspace.apply("Undo the fix", back, Some(entry))
}
