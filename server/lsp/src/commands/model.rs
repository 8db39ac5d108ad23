//! `redgreen.askModel` and `redgreen.showPrompt`.
//!
//! Invariant: no other command or trigger lets a job use a model, and the action names the one that gets the code.

use redgreen_engine::{Consult, Task};
use redgreen_report::markdown;

use super::{Arguments, Command, Offer, Place, reproduce};
use crate::jobs::Run;
use crate::workspace::Workspace;

pub const ASK: Command = Command { name: "redgreen.askModel", run: ask, offer };
pub const SHOW_PROMPT: Command = Command { name: "redgreen.showPrompt", run: show_prompt, offer: |_| None };

fn ask(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    if arguments.get("reproduce")? == Some(true) {
        return reproduce::start(workspace, arguments, Consult::Ask);
    }
    let run = fix(workspace, arguments, Consult::Ask)?;
    workspace.start(run);
    Ok(())
}

fn show_prompt(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let run = fix(workspace, arguments, Consult::Preview)?;
    workspace.start(run.then(|workspace, finished| {
        let Some(prompt) = finished.report.model.as_ref().and_then(|model| model.prompt.as_ref()) else { return };
        let text = format!("# What the model would be sent\n\n{}\n", markdown::fence("text", &prompt.to_string()));
        workspace.show("prompt", &text).unwrap_or_else(|why| workspace.warn(why));
    }));
    Ok(())
}

fn fix(workspace: &mut Workspace, arguments: &Arguments, consult: Consult) -> Result<Run, String> {
    if consult == Consult::Ask && workspace.job().settings().map_err(|error| error.to_string())?.model_name().is_none()
    {
        return Err("No model is set; give `provider` and `model` in the editor's redgreen settings".to_owned());
    }
    let tests = arguments.tests(workspace)?;
    workspace.schedule.clear();
    workspace.new_tests.release(&tests);
    Ok(Run { consult, ..Run::new(Task::Fix, tests, true) })
}

fn offer(place: &Place) -> Option<Offer> {
    let model = place.workspace.model.as_ref().filter(|_| !place.has_fix())?;
    let for_fix = place.offer(format!("Ask {model} for a fix")).map(|offer| Offer { repairs: true, ..offer });
    for_fix.or_else(|| {
        let mut offer = (reproduce::COMMAND.offer)(place)?;
        offer.argument["reproduce"] = true.into();
        Some(Offer { title: format!("Ask {model} for a reproduction test"), ..offer })
    })
}
