//! `workspace/didChangeWorkspaceFolders`: one workspace for each folder.
//!
//! Editors do not open a document again when the folders change, so its buffer moves to the folder that now has it.

use tower_lsp_server::ls_types::WorkspaceFoldersChangeEvent;

use super::{configuration, documents};
use crate::session::Session;

pub fn changed(session: &mut Session, event: &WorkspaceFoldersChangeEvent) {
    let mut moving = session.take_outside_buffers();
    for removed in &event.removed {
        if let Some(mut folder) = session.remove_folder(&removed.uri) {
            let root = folder.files.root().to_owned();
            moving.extend(folder.files.take_buffers(&root));
            folder.close();
        }
    }
    let kept = session.folders().len();
    for added in &event.added {
        session.add_folder(&added.uri);
    }
    let (old, new) = session.folders().split_at_mut(kept);
    for folder in new {
        let root = folder.files.root();
        for outer in old.iter_mut().filter(|outer| root.starts_with(outer.files.root())) {
            moving.extend(outer.files.take_buffers(root));
            outer.workspace.forget_folder(root);
        }
        folder.workspace.restore();
        folder.workspace.share();
    }
    for buffer in moving {
        documents::open(session, buffer);
    }
    configuration::pull(session);
}
