//! The hook: marks the files at each prompt of the user's, and judges what has changed since when the agent wants to stop.
//!
//! Invariant: an agent is sent back only for what a verdict shows, and only after that round has been counted. Whatever
//! goes wrong here lets it stop, and the user is told.

mod objection;

use std::path::PathBuf;
use std::time::Duration;

use redgreen_core::Cancel;
use redgreen_core::words::brief;
use redgreen_engine::{EngineError, Host, Job, Mark, Proposal, Task};
use redgreen_report::agent::Answer;
use serde_json::Value;

use self::objection::Objection;
use crate::clients::{Client, HOOK_SECONDS};

/// Some agents hand the hook's reason back to it as a prompt, which is no new task.
const OPENING: &str = "redgreen has judged your changes";
/// Claude Code takes 10,000 characters.
const EVIDENCE_BYTES: usize = 7000;
const MESSAGE_WIDTH: usize = 400;
/// The hook answers this long before the agent would stop waiting.
const MARGIN_SECONDS: u64 = 30;

enum Decision {
    /// With a message for the user.
    Allow(Option<String>),
    Block(String),
}

/// `input` is what the agent has sent. The answer is for standard output, and goes with exit code 0.
pub fn answer_hook(client: Client, input: &[u8], cancel: &Cancel) -> Value {
    let decision = match serde_json::from_slice(input) {
        Ok(event) => decide(client, &event, cancel),
        Err(error) => Err(EngineError::BadInput(format!("the hook's input is no JSON ({error}); an agent sends that"))),
    };
    match decision {
        Ok(Decision::Block(reason)) => client.blocking(&reason),
        Ok(Decision::Allow(message)) => client.allowing(message.as_deref()),
        Err(error) => client.allowing(Some(&format!("redgreen cannot judge the agent's changes: {error}."))),
    }
}

fn decide(client: Client, event: &Value, cancel: &Cancel) -> Result<Decision, EngineError> {
    let text = |names: &[&str]| names.iter().find_map(|name| event[name].as_str()).unwrap_or_default();
    let traits = client.traits();
    let session = format!("{} {}", traits.name, text(&["session_id", "sessionId", "conversation_id"]));
    let cancel = cancel.within(Duration::from_secs(HOOK_SECONDS - MARGIN_SECONDS));
    let job = Job { cancel, accepts_test_edits: true, ..Job::new(&folder(client, event)) };
    let [prompt, stop] = traits.events;
    let is_new_task = match text(&["hook_event_name", "hookEventName"]) {
        name if name == stop && text(&["status"]) != "aborted" => return judge(client, &job, &session),
        name if name == prompt => !text(&["prompt"]).contains(OPENING),
        "SessionStart" | "sessionStart" => Mark::load(&job, &session).is_none(),
        _ => false,
    };
    if is_new_task {
        Mark::take(&job, &session)?;
    }
    Ok(Decision::Allow(None))
}

/// An agent's present folder moves with its shell, so that counts last.
fn folder(client: Client, event: &Value) -> PathBuf {
    let host = Host::current();
    let named = client.traits().folder_variable.and_then(|name| host.var(name));
    named.or(event["workspace_roots"][0].as_str()).or(event["cwd"].as_str()).unwrap_or(".").into()
}

fn judge(client: Client, job: &Job, session: &str) -> Result<Decision, EngineError> {
    let Some(mut mark) = Mark::load(job, session) else {
        Mark::take(job, session)?;
        let remedy = format!("`redgreen setup --register {}` adds the hook for that", client.traits().name);
        return Err(EngineError::Setup(format!("it has not seen the files as they were at your prompt; {remedy}")));
    };
    if !mark.has_changes(job)? {
        return Ok(Decision::Allow(None));
    }
    let finished = redgreen_engine::run(job, Task::Verify(Proposal::SinceMark(mark.clone())));
    let report = &finished.report;
    let reason = brief(&finished.mask.apply(&report.reason), MESSAGE_WIDTH);
    let mut answer = Answer::of(report, &finished.mask);
    match Objection::to(report) {
        Some(objection) if mark.rounds < objection.rounds() => {
            mark.rounds += 1;
            mark.save()?;
            answer.conclusion = format!("{OPENING}, and you are not done. {}", objection.order());
            let page = answer.take_page(EVIDENCE_BYTES);
            let more = if answer.evidence.is_empty() { "" } else { "\nThere is more, which `redgreen verify` shows." };
            Ok(Decision::Block(page + more))
        }
        Some(objection) => {
            let warning = format!("redgreen lets the agent stop, but {}. {reason}", objection.finding());
            Ok(Decision::Allow(Some(warning)))
        }
        None if answer.is_error => Ok(Decision::Allow(Some(format!("redgreen has not judged the changes. {reason}")))),
        None => Ok(Decision::Allow(Some(format!("redgreen on the agent's changes: {reason}")))),
    }
}
