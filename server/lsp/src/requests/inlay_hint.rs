//! `textDocument/inlayHint`: the failing run's values, at the ends of their lines.

use tower_lsp_server::ls_types::{InlayHint, InlayHintParams, InlayHintTooltip};

use crate::session::Session;

pub fn answer(session: &mut Session, params: &InlayHintParams) -> Vec<InlayHint> {
    let Some((folder, file)) = session.find(&params.text_document.uri) else { return Vec::new() };
    folder.workspace.update_view();
    let view = folder.workspace.view();
    let lines = params.range.start.line..=params.range.end.line;
    let mut hints = Vec::new();
    for hint in view.annotations.hints.iter().filter(|hint| hint.at.file == file) {
        if let Some(range) = folder.files.range(&hint.at, view.documents)
            && lines.contains(&range.end.line)
        {
            hints.push(InlayHint {
                position: range.end,
                label: hint.text.clone().into(),
                tooltip: Some(InlayHintTooltip::String(format!("In the failing run of {}", hint.test.short()))),
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                data: None,
            });
        }
    }
    hints
}
