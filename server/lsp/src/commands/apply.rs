//! `redgreen.apply` and `redgreen.revert`: apply the verified patch. One that an edit has withdrawn is proven again first.
//!
//! Invariant: a patch that takes back a change of the user's is applied only by the command that says so.

use redgreen_engine::patch_id;
use redgreen_engine::{Proposal, Task};
use serde_json::json;
use tower_lsp_server::ls_types as lsp;

use super::{Arguments, Command};
use crate::findings::Fix;
use crate::jobs::Run;
use crate::workspace::Workspace;

/// Their code action is the quick fix.
pub const APPLY: Command =
    Command { name: "redgreen.apply", run: |workspace, arguments| run(workspace, arguments, false), offer: |_| None };
pub const REVERT: Command =
    Command { name: "redgreen.revert", run: |workspace, arguments| run(workspace, arguments, true), offer: |_| None };

/// The command behind an action or a lens for this fix. It applies no other that has taken its place since.
pub fn command_for(workspace: &Workspace, fix: &Fix) -> lsp::Command {
    let name = if fix.is_revert { REVERT.name } else { APPLY.name };
    let argument =
        json!({ "uri": workspace.files.root.uri(&Default::default()), "fix": patch_id(fix.verified.patch()) });
    lsp::Command::new(format!("Apply verified {}", fix.noun()), name.to_owned(), Some(vec![argument]))
}

fn run(workspace: &mut Workspace, arguments: &Arguments, wants_revert: bool) -> Result<(), String> {
    workspace.files.reload_all();
    workspace.refresh();
    let fix = workspace.findings.fix.as_ref().ok_or("There is no verified fix to apply; ask for one with `fix`")?;
    if arguments.get::<String>("fix")?.is_some_and(|picked| picked != patch_id(fix.verified.patch())) {
        return Err("Another fix has taken the place of that one, so nothing was applied".to_owned());
    }
    check_kind(fix, wants_revert)?;
    if fix.is_current(&workspace.files) {
        return apply(workspace, wants_revert);
    }
    let patch =
        fix.rebased(&workspace.files).ok_or("The lines of the fix were edited; ask for a new one with `fix`")?;
    workspace.start(Run::new(Task::Verify(Proposal::Patch(patch)), Vec::new(), true).then(
        move |workspace, finished| {
            if finished.verified.is_some() {
                apply(workspace, wants_revert).unwrap_or_else(|why| workspace.warn(why));
            }
        },
    ));
    Ok(())
}

fn check_kind(fix: &Fix, wants_revert: bool) -> Result<(), &'static str> {
    match (fix.is_revert, wants_revert) {
        (true, false) => {
            Err("That would take back a change of yours; to do so, use “Apply verified revert” (`revert`)")
        }
        (false, true) => Err("The patch on offer is no revert; use “Apply verified fix” (`apply`)"),
        _ => Ok(()),
    }
}

fn apply(workspace: &mut Workspace, wants_revert: bool) -> Result<(), String> {
    let fix = workspace.findings.fix.as_ref().filter(|fix| fix.is_current(&workspace.files));
    let fix = fix.ok_or("The files changed during the proof, so nothing was applied; try again")?;
    check_kind(fix, wants_revert)?;
    workspace.apply(&fix.title.clone(), fix.verified.patch().clone(), None)
}
