//! `redgreen.chooseModel`: lets the user pick from the models and agents that were found, and keeps the choice.

use redgreen_engine::Assistant;

use super::model_dialog::{NO_DIALOGS, ask};
use super::{Arguments, Command, no_offer};
use crate::client::Question;
use crate::dialogs::{Awaited, Purpose};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.chooseModel", run, offer: no_offer };

fn run(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.workspace.reload_consents();
    let all = folder.workspace.view().assistants.all.clone();
    // A server that has been started since is there at the next try.
    folder.workspace.look_for_assistants();
    if all.is_empty() {
        return Err(Assistant::NONE_FOUND.to_owned());
    }
    if !folder.client().abilities.shows_dialogs {
        return Err(NO_DIALOGS.to_owned());
    }
    let options = all.iter().map(Assistant::label).collect();
    let question = Question { text: "Which model or agent is to fix bugs?".to_owned(), options, is_consent: false };
    ask(folder, question, Awaited::Assistant(all), Purpose::Keep);
    Ok(())
}
