//! `textDocument/hover`: the failure, its cause and its fix, on a line with a diagnostic. Elsewhere there is none.

use tower_lsp_server::ls_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use crate::session::Session;

pub fn answer(session: &mut Session, params: &HoverParams) -> Option<Hover> {
    let at = &params.text_document_position_params;
    let (folder, file) = session.visit(&at.text_document.uri)?;
    folder.workspace.update_view();
    let view = folder.workspace.view();
    let line = at.position.line.saturating_add(1);
    let marks = view.annotations.marks_in(&file, line, line);
    let range = folder.files.range(&marks.first()?.at, view.documents);
    let value = view.hover_text(&view.annotations.failures_of(&marks));
    Some(Hover { contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }), range })
}
