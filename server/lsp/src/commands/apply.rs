//! `redgreen.apply`: applies the verified fix. One that an edit has withdrawn is proven again first.

use redgreen_engine::{Proposal, Task};

use super::{Arguments, Command};
use crate::jobs::Run;
use crate::workspace::Workspace;

/// Its code action is the quick fix, which carries the edit itself.
pub const COMMAND: Command = Command { name: "redgreen.apply", run, offer: |_| None };

fn run(workspace: &mut Workspace, _: &Arguments) -> Result<(), String> {
    workspace.files.reload_all();
    workspace.refresh();
    let fix = workspace.findings.fix.as_ref().ok_or("There is no verified fix to apply; ask for one with `fix`")?;
    if fix.is_current(&workspace.files) {
        return apply(workspace);
    }
    let patch =
        fix.rebased(&workspace.files).ok_or("The lines of the fix were edited; ask for a new one with `fix`")?;
    workspace.start(Run::new(Task::Verify(Proposal::Patch(patch)), Vec::new(), true).then(|workspace, finished| {
        if finished.verified.is_some() {
            apply(workspace).unwrap_or_else(|why| workspace.warn(why));
        }
    }));
    Ok(())
}

fn apply(workspace: &mut Workspace) -> Result<(), String> {
    let fix = workspace.findings.fix.as_ref().filter(|fix| fix.is_current(&workspace.files));
    let fix = fix.ok_or("The files changed during the proof, so nothing was applied; try again")?;
    workspace.apply(&fix.title.clone(), fix.verified.patch().clone(), None)
}
