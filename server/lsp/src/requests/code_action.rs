//! `textDocument/codeAction`: the verified fix, the answers to a question, the models, then what each command offers at that place.
//!
//! Invariant: the place is matched against the server's own state, as the editor's diagnostics may be another server's.
//! No action carries an edit, since the text can change while the menu is open.

use redgreen_core::Risk;
use redgreen_workspace::{FixKind, Mark};
use tower_lsp_server::ls_types::*;

use crate::commands::{self, Offer, Place};
use crate::publish::diagnostics;
use crate::session::Session;

pub fn answer(session: &mut Session, params: &CodeActionParams) -> CodeActionResponse {
    let abilities = session.client().abilities;
    let Some((folder, file)) = session.visit(&params.text_document.uri) else { return Vec::new() };
    folder.workspace.reload_fixed_files();
    folder.workspace.update_view();
    let view = folder.workspace.view();

    let Range { start, end } = params.range;
    // A selection of whole lines ends at the start of the next.
    let last = if end.character == 0 && end.line != start.line { end.line } else { end.line.saturating_add(1) };
    let first = start.line.saturating_add(1);
    let marks = view.annotations.marks_in(&file, first, last);
    let failures = view.annotations.failures_of(&marks);
    let place = Place { view, files: &folder.files, file: &file, range: params.range, lines: first..=last, failures };

    let mut actions = Vec::from_iter(quick_fix(&place, &marks));
    for offer in commands::answer::offers(&place, abilities.asks_for_text) {
        actions.push(action_of(offer, commands::answer::COMMAND.name));
    }
    for offer in commands::model::offers(&place, abilities.shows_dialogs) {
        actions.push(action_of(offer, commands::model::ASK.name));
    }
    for command in commands::ALL {
        if let Some(offer) = (command.offer)(&place) {
            actions.push(action_of(offer, command.name));
        }
    }
    if abilities.debugs {
        actions.extend(commands::debug::offer(&place).map(|offer| action_of(offer, commands::debug::NAME)));
    }
    let only = params.context.only.as_deref().unwrap_or_default();
    actions.into_iter().filter(|action| is_wanted(action, only)).map(CodeActionOrCommand::CodeAction).collect()
}

fn action_of(offer: Offer, command: &str) -> CodeAction {
    CodeAction {
        title: offer.title.clone(),
        kind: if offer.is_quick_fix { Some(CodeActionKind::QUICKFIX) } else { None },
        command: Some(Command::new(offer.title, command.to_owned(), Some(vec![offer.argument]))),
        ..CodeAction::default()
    }
}

fn is_wanted(action: &CodeAction, only: &[CodeActionKind]) -> bool {
    only.is_empty() || only.iter().any(|kind| kind.as_str().is_empty() || Some(kind) == action.kind.as_ref())
}

fn quick_fix(place: &Place, marks: &[&Mark]) -> Option<CodeAction> {
    if !place.has_fix() {
        return None;
    }
    let fix = place.view.offered_fix()?;
    let command = commands::command_for(fix, place.files);
    let diagnostics = marks.iter().filter_map(|mark| diagnostics::diagnostic(mark, &place.view, place.files));
    Some(CodeAction {
        title: match place.view.annotations.fix_title.strip_prefix("Revert the change") {
            Some(rest) => format!("{}{rest}", command.title),
            None => format!("{}: {}", command.title, place.view.annotations.fix_title),
        },
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: Some(diagnostics.collect()),
        command: Some(command),
        is_preferred: Some(fix.kind == FixKind::Fix && fix.verified.impact().risk != Risk::High),
        ..CodeAction::default()
    })
}
