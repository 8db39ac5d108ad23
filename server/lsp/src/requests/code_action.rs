//! `textDocument/codeAction`: the verified fix, then what each command offers at that place.
//!
//! Invariant: the place is matched against the server's own state, as the editor's diagnostics may be another server's.
//! No action carries an edit, since the text can change while the menu is open.

use redgreen_core::Risk;
use tower_lsp_server::ls_types::*;

use crate::commands::{self, Place};
use crate::diagnostics;
use crate::session::Session;
use crate::view::Mark;
use crate::workspace::Workspace;

pub fn answer(session: &mut Session, params: &CodeActionParams) -> CodeActionResponse {
    let Some((workspace, file)) = session.visit(&params.text_document.uri) else { return Vec::new() };
    let patched: Vec<_> = workspace.findings.fix.iter().flat_map(|fix| fix.verified.patch().paths()).cloned().collect();
    workspace.reload(patched.iter());
    workspace.update_view();

    // A selection of whole lines ends at the start of the next.
    let Range { start, end } = params.range;
    let last = end.line.saturating_add(u32::from(end.character > 0 || end.line == start.line));
    let marks = workspace.view.marks_in(&file, start.line.saturating_add(1), last);
    let place = Place { workspace, file: &file, range: params.range, failures: workspace.view.failures_of(&marks) };

    let offers = commands::ALL.iter().filter_map(|command| {
        let offer = (command.offer)(&place)?;
        Some(CodeAction {
            title: offer.title.clone(),
            kind: offer.repairs.then_some(CodeActionKind::QUICKFIX),
            command: Some(Command::new(offer.title, command.name.to_owned(), Some(vec![offer.argument]))),
            ..CodeAction::default()
        })
    });
    let wanted = |action: &CodeAction| {
        let only = params.context.only.as_ref().filter(|kinds| !kinds.is_empty());
        only.is_none_or(|kinds| kinds.iter().any(|kind| kind.as_str().is_empty() || Some(kind) == action.kind.as_ref()))
    };
    let fix = place.has_fix().then(|| quick_fix(workspace, &marks)).flatten();
    fix.into_iter().chain(offers).filter(wanted).map(CodeActionOrCommand::CodeAction).collect()
}

fn quick_fix(workspace: &Workspace, marks: &[&Mark]) -> Option<CodeAction> {
    let Workspace { view, files, findings, .. } = workspace;
    let fix = findings.fix.as_ref()?;
    let command = commands::command_for(workspace, fix);
    Some(CodeAction {
        title: format!("{}: {}", command.title, view.fix_title),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(marks.iter().filter_map(|mark| diagnostics::diagnostic(mark, view, files)).collect()),
        command: Some(command),
        is_preferred: Some(!fix.is_revert && fix.verified.impact().risk != Risk::High),
        ..CodeAction::default()
    })
}
