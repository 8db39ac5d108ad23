//! `didOpen`, `didChange`, `didSave` and `didClose`.

use tower_lsp_server::ls_types::*;
use tracing::info;

use crate::files::Buffer;
use crate::session::Session;

pub fn opened(session: &mut Session, params: DidOpenTextDocumentParams) {
    open(session, Buffer::new(params.text_document));
}

/// Hands a buffer to the folder that has its file.
pub fn open(session: &mut Session, buffer: Buffer) {
    let Some((folder, file)) = session.visit(buffer.uri()) else {
        session.open_outside(buffer);
        return;
    };
    folder.workspace.open(&file, &buffer.text());
    folder.resend_diagnostics(&file);
    folder.files.open(file, buffer);
}

pub fn changed(session: &mut Session, params: &DidChangeTextDocumentParams) {
    let document = &params.text_document;
    let columns = session.client().abilities.columns;
    let Some((folder, file)) = session.visit(&document.uri) else {
        if let Some(buffer) = session.outside_buffer(&document.uri) {
            buffer.change(document.version, &params.content_changes, columns);
        }
        return;
    };
    let Some(buffer) = folder.files.buffer(&file) else { return };
    buffer.change(document.version, &params.content_changes, columns);
    folder.workspace.edit(&file, &buffer.text());
    folder.resend_diagnostics(&file);
}

pub fn saved(session: &mut Session, params: &DidSaveTextDocumentParams) {
    let uri = &params.text_document.uri;
    let Some((folder, file)) = session.visit(uri) else {
        info!("a save runs no tests: {} is in no workspace folder", uri.path());
        return;
    };
    if let Some(text) = &params.text
        && let Some(buffer) = folder.files.buffer(&file)
    {
        buffer.set_text(text);
    }
    folder.workspace.save(&file, params.text.as_deref());
}

pub fn closed(session: &mut Session, params: &DidCloseTextDocumentParams) {
    let uri = &params.text_document.uri;
    let Some((folder, file)) = session.visit(uri) else {
        session.close_outside(uri);
        return;
    };
    folder.files.close(&file);
    folder.workspace.close(&file);
    folder.resend_diagnostics(&file);
}
