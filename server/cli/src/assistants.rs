//! Offers a model or an agent where `fix` has found nothing, and asks for the consent that it needs.
//!
//! Invariant: a remembered answer only spares the question. It never has a job ask one that its flags or settings do not name.

use redgreen_core::words::{sentence, shell_line};
use redgreen_core::{Outcome, Report};
use redgreen_engine::{Assistant, Consents, Consult, Job, Task, find_assistants, named_assistant};
use redgreen_report::terminal::plain;

use crate::output::note;
use crate::prompt::{ask, pick};

/// Lets the job use the model that it names, if the user has agreed to that or does so now.
pub fn settle_consent(job: &mut Job, task: &Task, may_ask: bool) {
    if job.consult != Consult::Ask || !matches!(task, Task::Fix | Task::FixReport(_) | Task::Reproduce(_)) {
        return;
    }
    let Some(assistant) = named_assistant(job).ok().flatten().filter(|it| !it.is_approved) else { return };
    let consents = Consents::load(job);
    let is_named = job.overrides.models.provider.is_some() || job.overrides.models.agent.is_some();
    let may_ask = may_ask && (is_named || !consents.refuses(&assistant));
    if consents.allows(&assistant) || (may_ask && ask_consent(job, &assistant)) {
        assistant.assign(job);
    }
}

/// Returns whether the job is to run again, with the one that the user has accepted.
pub fn offer(job: &mut Job, task: &Task, report: &Report) -> bool {
    // Whoever has skipped a question wants to see the result.
    let is_fix = matches!(task, Task::Fix | Task::FixReport(_));
    if !is_fix || !lacks_fix(job, report) || report.applied || report.question.is_some() {
        return false;
    }
    let consents = Consents::load(job);
    let all = find_assistants(job, &[], &consents);
    let Some(first) = consents.offers(&all).into_iter().next().filter(|it| !it.is_configured) else { return false };
    note(&plain(&report.reason));
    let agrees = if consents.allows(first) {
        ask(&plain(&format!("Fix with {}? [y/N] ", first.name)), &job.cancel).is_some_and(|it| is_yes(&it))
    } else {
        ask_consent(job, first)
    };
    if !agrees {
        return false;
    }
    let assistant = match with_model(job, first) {
        Ok(Some(assistant)) => assistant,
        Ok(None) => return false,
        Err(why) => {
            note(&plain(&sentence(&why)));
            return false;
        }
    };
    remember(job, &assistant, true);
    assistant.assign(job);
    // The secrets may have changed while the question waited.
    job.mask = None;
    true
}

/// The commands that would ask each of those at hand.
pub fn hints(job: &Job, report: &Report) -> Vec<String> {
    if !lacks_fix(job, report) {
        return Vec::new();
    }
    let consents = Consents::load(job);
    let all = find_assistants(job, &[], &consents);
    if all.is_empty() {
        return vec!["A model or an agent can fix more. `redgreen setup` says how to get one.".to_owned()];
    }
    let mut hints = Vec::new();
    for assistant in consents.offers(&all) {
        let mut words = assistant.flags();
        let mut hint = format!("Fix with {}: ", assistant.name);
        let consent = assistant.recipient.as_ref().filter(|_| !consents.allows(assistant));
        words.extend(consent.map(|_| "--allow-external".to_owned()));
        hint += &format!("add {}", shell_line(words));
        hints.push(hint + &consent.map(|recipient| format!(", which sends code to {recipient}")).unwrap_or_default());
    }
    hints
}

/// Asks for one of its service's models, if it needs one. `None` if none is chosen.
pub fn with_model(job: &Job, assistant: &Assistant) -> Result<Option<Assistant>, String> {
    if !assistant.lacks_model() {
        return Ok(Some(assistant.clone()));
    }
    let models = assistant.models(&job.host)?;
    Ok(pick("Which model?", &models, &job.cancel).map(|index| assistant.with_model(&models[index])))
}

fn lacks_fix(job: &Job, report: &Report) -> bool {
    let is_open =
        matches!(report.outcome, Outcome::NoFix | Outcome::Unconfirmed | Outcome::Partial | Outcome::TestOnly);
    is_open && report.model.is_none() && job.consult == Consult::Ask
}

fn ask_consent(job: &Job, assistant: &Assistant) -> bool {
    note(&plain(&assistant.disclosure()));
    let question = format!("Fix with {}? Yes or never is remembered for this project. [y/N/never] ", assistant.name);
    let answer = ask(&plain(&question), &job.cancel).unwrap_or_default();
    if is_yes(&answer) || answer.eq_ignore_ascii_case("never") {
        remember(job, assistant, is_yes(&answer));
    }
    is_yes(&answer)
}

fn is_yes(answer: &str) -> bool {
    ["y", "yes"].contains(&answer.to_lowercase().as_str())
}

fn remember(job: &Job, assistant: &Assistant, agrees: bool) {
    if let Err(error) = Consents::store(job, assistant, agrees) {
        note(&plain(&format!("That is not remembered: {error}.")));
    }
}
