//! `textDocument/hover`: the failure, its cause and its fix, on a line with a diagnostic. Elsewhere there is none.

use tower_lsp_server::ls_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use crate::diagnostics;
use crate::session::Session;

pub fn answer(session: &mut Session, params: &HoverParams) -> Option<Hover> {
    let at = &params.text_document_position_params;
    let (workspace, file) = session.visit(&at.text_document.uri)?;
    workspace.update_view();
    let line = at.position.line.saturating_add(1);
    let marks = workspace.view.marks_in(&file, line, line);
    let range = diagnostics::range(&marks.first()?.at, &workspace.files);
    let value = workspace.hover_text(&workspace.view.failures_of(&marks));
    Some(Hover { contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }), range })
}
