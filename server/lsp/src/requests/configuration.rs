//! `workspace/didChangeConfiguration`, and the server's own `workspace/configuration`.
//!
//! Invariant: nothing runs in the background until the settings have been read, since they may say that nothing shall.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tower_lsp_server::ls_types::ConfigurationItem;

use crate::session::Session;
use crate::settings::SECTION;

/// Gives every folder its settings: now, or once the editor has answered.
pub fn pull(session: &mut Session) {
    let roots: Vec<PathBuf> = session.folders().iter().map(|folder| folder.files.root().to_owned()).collect();
    if !session.client().abilities.has_configuration {
        let pushed = session.settings().pushed.clone();
        answered(session, &roots, &[pushed]);
        return;
    }
    let mut items = Vec::new();
    for folder in session.folders() {
        let scope_uri = if roots.len() > 1 { folder.files.root_uri() } else { None };
        items.push(ConfigurationItem { scope_uri, section: Some(SECTION.to_owned()) });
    }
    session.client().request_settings(roots, items);
}

pub fn changed(session: &mut Session, settings: Value) {
    session.settings().pushed = settings;
    pull(session);
}

/// A folder without an answer of its own gets the first.
pub fn answered(session: &mut Session, roots: &[PathBuf], answers: &[Value]) {
    for (index, root) in roots.iter().enumerate() {
        configure(session, root, answers.get(index).or(answers.first()).unwrap_or(&Value::Null));
    }
}

fn configure(session: &mut Session, root: &Path, settings: &Value) {
    let client = session.client().clone();
    let configuration = session.settings().read(settings, &client);
    if let Some(folder) = session.folder(root) {
        folder.workspace.configure(configuration);
    }
}
