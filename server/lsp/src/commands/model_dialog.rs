//! The steps from picking a model or an agent to using it: the consent, and the choice among a service's models.
//!
//! Invariant: nothing is sent, not even the request for a service's list, before the user has agreed.

use redgreen_engine::{Assistant, Job, write_choice};
use redgreen_workspace::{Help, Request};

use crate::client::Question;
use crate::dialogs::{Awaited, Purpose};
use crate::folder::Folder;

const AGREE: &str = "Yes, for this project";
const REFUSE: &str = "Never for this project";
/// An editor without a picker shows each as a button.
const MAX_BUTTONS: usize = 8;
pub(super) const NO_DIALOGS: &str = "This editor shows no dialogs; choose a model with `redgreen setup` in a terminal";

/// Takes the next step that is needed.
pub(super) fn advance(folder: &mut Folder, assistant: Assistant, purpose: Purpose) -> Result<(), String> {
    let shows_dialogs = folder.client().abilities.shows_dialogs;
    if !folder.workspace.view().assistants.consents.allows(&assistant) {
        if !shows_dialogs {
            return Err(format!("Nothing is sent before you agree; use the code action “Fix with {}”", assistant.name));
        }
        let text = format!("Fix with {}? {}", assistant.name, assistant.disclosure());
        let question = Question { text, options: vec![AGREE.to_owned(), REFUSE.to_owned()], is_consent: true };
        ask(folder, question, Awaited::Consent(Box::new(assistant)), purpose);
        return Ok(());
    }
    if assistant.lacks_model() {
        if !shows_dialogs {
            return Err(NO_DIALOGS.to_owned());
        }
        let dialog = folder.dialogs.open(Awaited::Model(Box::new(assistant.clone())), purpose);
        folder.client().list_models(folder.files.root().to_owned(), dialog, assistant, folder.workspace.host().clone());
        return Ok(());
    }
    // Only an answer of the user's is remembered. Consent from the settings ends with them.
    if !assistant.is_approved {
        note_consent(folder, &assistant, true)?;
    }
    match purpose {
        Purpose::Ask(mut request) => {
            if let Request::Fix { help, .. } | Request::Reproduce { help, .. } | Request::Narrow { help, .. } =
                &mut *request
            {
                *help = Help::From(Box::new(assistant));
            }
            folder.submit(*request)
        }
        Purpose::Keep => keep(folder, &assistant),
    }
}

fn keep(folder: &mut Folder, assistant: &Assistant) -> Result<(), String> {
    let mut message = format!("“Fix with” now offers {}", assistant.name);
    // No other program can ask an editor's model.
    if !assistant.is_of_editor() {
        let job = Job { host: folder.workspace.host().clone(), ..Job::new(folder.files.root()) };
        let written = write_choice(&job, Some(assistant)).map_err(|error| error.to_string())?;
        message += &format!(", and `redgreen fix` asks it. {written}");
    }
    folder.workspace.look_for_assistants();
    folder.client().inform(message);
    Ok(())
}

pub(super) fn note_consent(folder: &mut Folder, assistant: &Assistant, agrees: bool) -> Result<(), String> {
    folder.submit(Request::Consent { assistant: Box::new(assistant.clone()), agrees })
}

pub(super) fn ask(folder: &mut Folder, mut question: Question, awaited: Awaited, purpose: Purpose) {
    if !folder.client().abilities.has_models {
        question.options.truncate(MAX_BUTTONS);
    }
    let dialog = folder.dialogs.open(awaited, purpose);
    folder.client().choose(folder.files.root().to_owned(), dialog, question);
}

pub fn chosen(folder: &mut Folder, dialog: u64, option: Option<String>) {
    let Some(((awaited, purpose), option)) = folder.dialogs.close(dialog).zip(option) else { return };
    if let Err(why) = take_choice(folder, awaited, purpose, &option) {
        folder.client().warn(why);
    }
}

fn take_choice(folder: &mut Folder, awaited: Awaited, purpose: Purpose, option: &str) -> Result<(), String> {
    match awaited {
        Awaited::Assistant(all) => match all.into_iter().find(|assistant| assistant.label() == option) {
            Some(assistant) => advance(folder, assistant, purpose),
            None => Ok(()),
        },
        Awaited::Consent(assistant) if option == AGREE => {
            note_consent(folder, &assistant, true)?;
            advance(folder, *assistant, purpose)
        }
        Awaited::Consent(assistant) => {
            folder
                .client()
                .inform(format!("Nothing is sent, and {} is not offered here until you choose it", assistant.name));
            note_consent(folder, &assistant, false)
        }
        Awaited::Model(service) => advance(folder, service.with_model(option), purpose),
    }
}

pub fn listed(folder: &mut Folder, dialog: u64, models: Result<Vec<String>, String>) {
    let Some((awaited, purpose)) = folder.dialogs.close(dialog) else { return };
    match models {
        Ok(options) => {
            ask(folder, Question { text: "Which model?".to_owned(), options, is_consent: false }, awaited, purpose)
        }
        Err(why) => folder.client().warn(why),
    }
}
