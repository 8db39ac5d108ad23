//! The hook: marks the files at each prompt of the user's, and judges what has changed since when the agent wants to stop.
//!
//! Invariant: an agent is sent back only for what a verdict shows, and only after that round has been counted. Whatever
//! goes wrong here lets it stop, and the user is told.

mod objection;

use std::path::PathBuf;
use std::time::Duration;

use redgreen_core::words::{brief, list};
use redgreen_core::{Cancel, CheckResult, Outcome, Patch, TestEditKind};
use redgreen_engine::{EngineError, Host, Job, LastStop, Mark, Proposal, Task};
use redgreen_report::agent::Answer;
use serde_json::Value;

use self::objection::Objection;
use crate::clients::{Client, HOOK_SECONDS};

/// Some agents hand the hook's reason back to it as a prompt, which is no new task.
const OPENING: &str = "redgreen has judged your changes";
const INTERRUPTED: &str = "redgreen has not judged what changed since your last prompt, as the agent did not finish. \
    `redgreen verify --since HEAD` does that.";
/// For all objections together.
const MAX_ROUNDS: u32 = 5;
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
    let mark = Mark::load(&job, &session);
    let is_echo =
        text(&["prompt"]).contains(OPENING) && mark.as_ref().is_some_and(|it| it.last_stop == LastStop::SentBack);
    match text(&["hook_event_name", "hookEventName"]) {
        name if name == stop && text(&["status"]) != "aborted" => match mark {
            Some(mark) => judge(&job, mark),
            None => {
                Mark::take(&job, &session)?;
                let remedy = format!("`redgreen setup --register {}` adds the hook for that", traits.name);
                Err(EngineError::Setup(format!("it has not seen the files as they were at your prompt; {remedy}")))
            }
        },
        name if (name == prompt && !is_echo) || (name.eq_ignore_ascii_case("SessionStart") && mark.is_none()) => {
            let is_open = |mark: &Mark| mark.last_stop != LastStop::LetThrough;
            let unjudged = mark.filter(is_open).and_then(|mark| mark.changes_on_disk(&job).ok());
            Mark::take(&job, &session)?;
            Ok(Decision::Allow(unjudged.filter(|changes| !changes.is_empty()).map(|_| INTERRUPTED.to_owned())))
        }
        _ => Ok(Decision::Allow(None)),
    }
}

/// An agent's present folder moves with its shell, so that counts last.
fn folder(client: Client, event: &Value) -> PathBuf {
    let host = Host::current();
    let named = client.traits().folder_variable.and_then(|name| host.var(name));
    named.or(event["workspace_roots"][0].as_str()).or(event["cwd"].as_str()).unwrap_or(".").into()
}

fn judge(job: &Job, mut mark: Mark) -> Result<Decision, EngineError> {
    let changes = mark.changes_on_disk(job)?;
    let decision = if changes.is_empty() { Decision::Allow(None) } else { judge_changes(job, &mut mark, &changes) };
    mark.last_stop = if matches!(decision, Decision::Block(_)) { LastStop::SentBack } else { LastStop::LetThrough };
    mark.save()?;
    Ok(decision)
}

/// Counts the round in `mark`.
fn judge_changes(job: &Job, mark: &mut Mark, changes: &Patch) -> Decision {
    let mut finished = redgreen_engine::run(job, Task::Verify(Proposal::SinceMark(mark.clone())));
    // The others are no evidence, and would call edits to the tests accepted.
    finished.report.checks.retain(|check| check.result != CheckResult::Satisfied);
    let report = &finished.report;
    let mut answer = Answer::of(report, &finished.mask);
    let objection = Objection::to(report, changes, mark.rounds.contains_key(&Objection::Broken.name()));
    let has_rounds_left = mark.rounds.values().sum::<u32>() < MAX_ROUNDS;
    if let Some(objection) = objection.filter(|_| has_rounds_left)
        && let rounds = mark.rounds.entry(objection.name()).or_default()
        && *rounds < objection.rounds()
    {
        *rounds += 1;
        answer.conclusion = format!("{OPENING}, and you are not done. {}", objection.order());
        let page = answer.take_page(EVIDENCE_BYTES);
        let more = if answer.evidence.is_empty() { "" } else { "\nThere is more, which `redgreen verify` shows." };
        return Decision::Block(page + more);
    }
    let mut message = match objection {
        Some(objection) => format!("redgreen lets the agent stop, but {}.", objection.finding()),
        None if answer.is_error => "redgreen has not judged the changes.".to_owned(),
        None => "redgreen on the agent's changes:".to_owned(),
    };
    let rewritten = report.test_edits.iter().filter(|edit| edit.kind == TestEditKind::Expectation);
    let places = list(rewritten.map(|edit| format!("{}:{}", edit.file, edit.line)));
    if !places.is_empty() {
        message += &format!(" It has changed what tests expect, at {places}, and is judged by those.");
    }
    let mut verdict = brief(&finished.mask.apply(&report.reason), MESSAGE_WIDTH);
    // The report's reason speaks of failing tests, and the user has seen none fail.
    if report.outcome == Outcome::Verified && report.failures.is_empty() && !places.is_empty() {
        verdict = "They fail with the old code and pass with the new, and no other test breaks.".to_owned();
    }
    Decision::Allow(Some(format!("{message} {verdict}")))
}
