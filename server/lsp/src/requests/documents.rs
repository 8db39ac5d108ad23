//! `didOpen`, `didChange`, `didSave` and `didClose`.

use redgreen_core::RelPath;
use redgreen_syntax::Language;
use tower_lsp_server::ls_types::*;

use crate::schedule::Trigger;
use crate::session::Session;

pub fn opened(session: &mut Session, document: TextDocumentItem) {
    let Some((workspace, file)) = session.visit(&document.uri) else {
        return session.stray(&document.uri.clone(), |files, file| files.open(file, document));
    };
    if is_gits_own(&file) {
        return;
    }
    let differs = workspace.files.open(&file, document);
    workspace.published.send_again(&file);
    workspace.refresh();
    // Reading a README is no reason to run the tests.
    if (Language::of(&file).is_some() && !std::mem::replace(&mut workspace.schedule.has_opened, true)) || differs {
        workspace.text_changed(Trigger::Open);
    }
}

pub fn changed(session: &mut Session, params: &DidChangeTextDocumentParams) {
    let (uri, version) = (&params.text_document.uri, Some(params.text_document.version));
    let Some((workspace, file)) = session.visit(uri) else {
        return session.stray(uri, |files, file| files.edit(file, version, &params.content_changes));
    };
    if workspace.files.edit(&file, version, &params.content_changes) {
        workspace.new_tests.typed_in(&file);
        workspace.text_changed(Trigger::Edit);
    }
    workspace.published.send_again(&file);
    workspace.refresh();
}

pub fn saved(session: &mut Session, params: DidSaveTextDocumentParams) {
    let Some((workspace, file)) = session.visit(&params.text_document.uri) else { return };
    if is_gits_own(&file) {
        return;
    }
    let whole = params.text.map(|text| TextDocumentContentChangeEvent { range: None, range_length: None, text });
    workspace.files.edit(&file, None, whole.as_slice());
    workspace.files.save(&file);
    workspace.text_changed(Trigger::Save);
}

pub fn closed(session: &mut Session, params: &DidCloseTextDocumentParams) {
    let uri = &params.text_document.uri;
    let Some((workspace, file)) = session.visit(uri) else {
        return session.stray(uri, |files, file| files.give_up(|other| other == file).is_empty());
    };
    workspace.published.send_again(&file);
    workspace.refresh();
    if workspace.files.is_open(&file) && workspace.files.close(&file) {
        workspace.text_changed(Trigger::Open);
    }
}

/// No run takes such a file from the editor, so typing a commit's message changes nothing.
fn is_gits_own(file: &RelPath) -> bool {
    file.parts().any(|part| part == ".git")
}
