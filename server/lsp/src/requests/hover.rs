//! `textDocument/hover`: the failure, its cause and its fix, on a line with a diagnostic. Elsewhere there is none.

use redgreen_report::markdown;
use tower_lsp_server::ls_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};

use crate::diagnostics;
use crate::session::Session;

/// A hover is small; the report has them all.
const FAILURES_SHOWN: usize = 1;

pub fn answer(session: &mut Session, params: &HoverParams) -> Option<Hover> {
    let at = &params.text_document_position_params;
    let (workspace, file) = session.visit(&at.text_document.uri)?;
    workspace.update_view();
    let (view, findings, line) = (&workspace.view, &workspace.findings, at.position.line.saturating_add(1));
    let marks = view.marks_in(&file, line, line);
    let range = diagnostics::range(&marks.first()?.at, &workspace.files);

    let failures = view.failures_of(&marks);
    let mut parts = vec![markdown::failures(&failures, FAILURES_SHOWN)];
    parts.extend(view.causes_of(&failures).into_iter().map(markdown::cause));
    let note = match &findings.fix {
        Some(fix) if view.fixes(&failures) => {
            parts.push(markdown::fix(&view.fix_title, fix.verified.patch(), fix.verified.checks()));
            None
        }
        _ if view.state.is_some() => view.state.as_ref().map(|state| format!("redgreen: {state}")),
        _ if failures.iter().all(|failure| workspace.new_tests.spared().contains(&failure.id)) => {
            Some("This test is new, so no fix is looked for until you ask.".to_owned())
        }
        _ => failures.iter().find_map(|failure| findings.no_fix.get(&failure.id)).cloned(),
    };
    parts.extend(note.map(|note| markdown::text(&note)));
    let contents = MarkupContent { kind: MarkupKind::Markdown, value: parts.join("\n\n") };
    Some(Hover { contents: HoverContents::Markup(contents), range })
}
