//! `textDocument/inlayHint`: the failing run's values, at the ends of their lines.

use tower_lsp_server::ls_types::{InlayHint, InlayHintParams, InlayHintTooltip};

use crate::diagnostics;
use crate::hints::Hint;
use crate::session::Session;

pub fn answer(session: &mut Session, params: &InlayHintParams) -> Vec<InlayHint> {
    let Some((workspace, file)) = session.find(&params.text_document.uri) else { return Vec::new() };
    workspace.update_view();
    let lines = params.range.start.line..=params.range.end.line;
    let shown = |hint: &Hint| {
        Some(InlayHint {
            position: diagnostics::range(&hint.at, &workspace.files)?.end,
            label: hint.text.clone().into(),
            tooltip: Some(InlayHintTooltip::String(format!("In the failing run of {}", hint.test.short()))),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        })
    };
    let hints = workspace.view.hints.iter().filter(|hint| hint.at.file == file).filter_map(shown);
    hints.filter(|hint| lines.contains(&hint.position.line)).collect()
}
