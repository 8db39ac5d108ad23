//! `redgreen.answer`: answers the open question. The answer becomes a test, and the search goes on with it.
//!
//! Invariant: an answer is never listed among the quick fixes, and each title holds the call, as Helix shows no more.

use redgreen_core::Question;
use redgreen_core::words::one_line;
use redgreen_workspace::Request;
use serde_json::json;

use super::{Arguments, Command, Offer, Place, no_offer};
use crate::folder::Folder;

/// Its code actions are [`offers`].
pub const COMMAND: Command = Command { name: "redgreen.answer", run, offer: no_offer };

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let value = arguments.get("value")?.unwrap_or_else(|| arguments.words.join(" "));
    folder.submit(Request::Answer { value, call: arguments.get("call")? })
}

/// One for each of the question's answers. The last has no `value`, which the editor asks for, if it can.
pub fn offers(place: &Place, asks_for_text: bool) -> Vec<Offer> {
    let Some(question) = question_at(place) else { return Vec::new() };
    let call = one_line(&question.call);
    let uri = place.files.root_uri();
    let mut offers = Vec::new();
    for value in &question.answers {
        offers.push(Offer {
            title: format!("`{call}` should give {}", one_line(value)),
            is_quick_fix: false,
            argument: json!({ "uri": uri, "call": question.call, "value": value }),
        });
    }
    if asks_for_text {
        offers.push(Offer {
            title: format!("`{call}` should give something else…"),
            is_quick_fix: false,
            argument: json!({ "uri": uri, "call": question.call }),
        });
    }
    offers
}

/// The open question, at its failures, at their causes, and where the called function is declared.
fn question_at<'a>(place: &Place<'a>) -> Option<&'a Question> {
    let question = place.view.open_question()?;
    let is_at_function = question.file == *place.file && place.lines.contains(&question.line);
    if is_at_function || place.view.annotations.has_experiments(&place.failures) { Some(question) } else { None }
}
