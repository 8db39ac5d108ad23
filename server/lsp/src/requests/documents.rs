//! `didOpen`, `didChange`, `didSave` and `didClose`, and changes on disk.

use std::path::Path;

use redgreen_syntax::Language;
use tower_lsp_server::ls_types::*;

use crate::schedule::Trigger;
use crate::session::Session;

pub fn opened(session: &mut Session, params: DidOpenTextDocumentParams) {
    let Some((workspace, file)) = session.visit(&params.text_document.uri) else { return };
    let differs = workspace.files.open(&file, params.text_document);
    workspace.published.send_again(&file);
    workspace.refresh();
    if !std::mem::replace(&mut workspace.schedule.has_opened, true) || differs {
        workspace.text_changed(Trigger::Open);
    }
}

pub fn changed(session: &mut Session, params: &DidChangeTextDocumentParams) {
    let Some((workspace, file)) = session.visit(&params.text_document.uri) else { return };
    if workspace.files.edit(&file, Some(params.text_document.version), &params.content_changes) {
        workspace.new_tests.typed_in(&file);
        workspace.published.send_again(&file);
        workspace.text_changed(Trigger::Edit);
    }
}

pub fn saved(session: &mut Session, params: DidSaveTextDocumentParams) {
    let Some((workspace, file)) = session.visit(&params.text_document.uri) else { return };
    let whole = params.text.map(|text| TextDocumentContentChangeEvent { range: None, range_length: None, text });
    workspace.files.edit(&file, None, whole.as_slice());
    workspace.text_changed(Trigger::Save);
}

pub fn closed(session: &mut Session, params: &DidCloseTextDocumentParams) {
    let Some((workspace, file)) = session.visit(&params.text_document.uri) else { return };
    workspace.published.send_again(&file);
    workspace.refresh();
    if workspace.files.close(&file) {
        workspace.text_changed(Trigger::Open);
    }
}

pub fn written(session: &mut Session, path: &Path) {
    let Some((workspace, file)) = session.find(path) else { return };
    workspace.watcher.forget(path);
    // Editors and tools write swap files, logs and caches all the time.
    let matters = workspace.files.is_known(&file) || (Language::of(&file).is_some() && !file.name().starts_with('.'));
    if matters && workspace.files.written(&file) {
        workspace.text_changed(Trigger::Save);
    }
}
