//! `redgreen.apply` and `redgreen.revert`: apply the verified patch. Their code action is the quick fix.

use redgreen_workspace::{Fix, FixKind, Request};
use serde_json::json;
use tower_lsp_server::ls_types as lsp;

use super::{Arguments, Command, no_offer};
use crate::files::Files;
use crate::folder::Folder;

pub const APPLY: Command = Command { name: "redgreen.apply", run: apply, offer: no_offer };
pub const REVERT: Command = Command { name: "redgreen.revert", run: revert, offer: no_offer };

/// The command behind an action or a lens for this fix. It applies no other that has taken its place since.
pub fn command_for(fix: &Fix, files: &Files) -> lsp::Command {
    let (title, name) = match fix.kind {
        FixKind::Fix => ("Apply verified fix", APPLY.name),
        FixKind::Revert => ("Revert my change", REVERT.name),
    };
    let argument = json!({ "uri": files.root_uri(), "fix": fix.patch_id() });
    lsp::Command::new(title.to_owned(), name.to_owned(), Some(vec![argument]))
}

fn apply(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit(Request::Apply { kind: FixKind::Fix, patch_id: arguments.get("fix")? })
}

fn revert(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit(Request::Apply { kind: FixKind::Revert, patch_id: arguments.get("fix")? })
}
