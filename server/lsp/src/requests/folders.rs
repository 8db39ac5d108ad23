//! `workspace/didChangeWorkspaceFolders`: one workspace for each folder.
//!
//! Invariant: an open document is held once, by the innermost folder that has it. Editors do not open it again when
//! the folders change.

use tower_lsp_server::ls_types::{TextDocumentItem, Uri, WorkspaceFoldersChangeEvent};

use super::{configuration, documents};
use crate::session::Session;
use crate::uri::{self, Root};
use crate::workspace::Workspace;

pub fn add(session: &mut Session, folder: &Uri) {
    let Some(root) = uri::to_path(folder).map(Root::new) else { return };
    if session.workspaces.iter().all(|workspace| workspace.files.root.real != root.real) {
        session.workspaces.push(Workspace::new(root, session.editor.clone(), &session.workers));
    }
}

pub fn changed(session: &mut Session, event: &WorkspaceFoldersChangeEvent) {
    let removed: Vec<Root> = event.removed.iter().filter_map(|it| uri::to_path(&it.uri)).map(Root::new).collect();
    let is_removed = |workspace: &mut Workspace| removed.iter().any(|root| root.real == workspace.files.root.real);
    let mut homeless: Vec<TextDocumentItem> = session.outside.give_up(|_| true);
    for mut workspace in session.workspaces.extract_if(.., is_removed) {
        homeless.extend(workspace.files.give_up(|_| true));
        workspace.published.update(&Default::default(), &workspace.files, &session.editor);
        workspace.stop();
    }
    let kept = session.workspaces.len();
    event.added.iter().for_each(|folder| add(session, &folder.uri));
    let (old, new) = session.workspaces.split_at_mut(kept);
    for workspace in old {
        let root = workspace.files.root.real.clone();
        let inner = || new.iter().map(|new| &new.files.root.real).filter(|new| new.starts_with(&root));
        homeless.extend(workspace.files.give_up(|file| inner().any(|new| file.under(&root).starts_with(new))));
    }
    new.iter_mut().for_each(Workspace::recall);
    homeless.into_iter().for_each(|document| documents::opened(session, document));
    configuration::pull(session);
}
