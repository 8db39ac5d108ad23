//! `redgreen.askModel` and `redgreen.showPrompt`.
//!
//! Invariant: each action names the model or agent that gets the code. Where the editor shows no dialog, its title is the
//! question of consent.

use redgreen_engine::Assistant;
use redgreen_workspace::{Help, Request};

use super::model_dialog::{advance, note_consent};
use super::{Arguments, Command, Offer, Place, no_offer, reproduce};
use crate::dialogs::Purpose;
use crate::folder::Folder;

/// Its code actions are [`offers`].
pub const ASK: Command = Command { name: "redgreen.askModel", run: ask, offer: no_offer };
pub const SHOW_PROMPT: Command = Command { name: "redgreen.showPrompt", run: show_prompt, offer: no_offer };

fn ask(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let is_for_report = arguments.get("reproduce")? == Some(true);
    let request = if is_for_report {
        reproduce::request(folder, arguments, Help::FromSettings)?
    } else {
        Request::Fix { tests: arguments.tests(folder)?, help: Help::FromSettings }
    };
    folder.workspace.reload_consents();
    let assistants = folder.workspace.view().assistants;
    let assistant = match arguments.get::<String>("assistant")? {
        Some(id) => Some(assistants.all.iter().find(|it| it.id() == id).ok_or(format!("`{id}` is no longer at hand"))?),
        None => assistants.offers().into_iter().next(),
    };
    let Some(assistant) = assistant.cloned() else { return folder.submit(request) };
    // The title was the question, and it named this recipient.
    if arguments.get("consent")? == Some(assistant.service()) && !folder.client().abilities.shows_dialogs {
        note_consent(folder, &assistant, true)?;
    }
    advance(folder, assistant, Purpose::Ask(Box::new(request)))
}

fn show_prompt(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    folder.submit_preview(Request::Fix { tests: arguments.tests(folder)?, help: Help::Preview })
}

pub fn offers(place: &Place, shows_dialogs: bool) -> Vec<Offer> {
    let assistants = place.view.assistants;
    let mut offers = Vec::new();
    for assistant in assistants.offers().into_iter().filter(|_| !place.has_fix()) {
        let is_allowed = assistants.consents.allows(assistant);
        let Some(mut offer) = offer_of(place, assistant, is_allowed) else { continue };
        offer.argument["assistant"] = assistant.id().into();
        if !is_allowed && !shows_dialogs {
            offer.title += &format!(": {}", assistant.short_disclosure());
            offer.argument["consent"] = assistant.service().into();
        }
        offers.push(offer);
    }
    offers
}

fn offer_of(place: &Place, assistant: &Assistant, is_allowed: bool) -> Option<Offer> {
    if let Some(offer) = place.offer(format!("Fix with {}", assistant.name)) {
        return Some(Offer { is_quick_fix: true, ..offer });
    }
    // Any Markdown file could be a report, so a model that the user has not chosen waits until the rules have a question.
    let has_question = place.view.last_report.is_some_and(|it| it.reproduction.is_some() && !it.questions.is_empty());
    let mut offer = reproduce::offer(place).filter(|_| is_allowed || assistant.is_configured || has_question)?;
    offer.title = format!("Ask {} for a reproduction test", assistant.name);
    offer.argument["reproduce"] = true.into();
    Some(offer)
}
