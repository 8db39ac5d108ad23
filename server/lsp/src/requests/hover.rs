//! `textDocument/hover`: the failure, its cause and its fix, or how a changed function now behaves.

use tower_lsp_server::ls_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use crate::session::Session;

pub fn answer(session: &mut Session, params: &HoverParams) -> Option<Hover> {
    let at = &params.text_document_position_params;
    let (folder, file) = session.visit(&at.text_document.uri)?;
    folder.workspace.update_view();
    let view = folder.workspace.view();
    let line = at.position.line.saturating_add(1);
    let marks = view.annotations.marks_in(&file, line, line);
    if marks.is_empty() {
        let value = view.review()?.hover_text(&file, line)?;
        return Some(Hover { contents: markdown(value), range: None });
    }
    let range = folder.files.range(&marks.first()?.at, view.documents);
    let value = view.hover_text(&view.annotations.failures_of(&marks));
    Some(Hover { contents: markdown(value), range })
}

fn markdown(value: String) -> HoverContents {
    HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value })
}
