//! Looks for the models and agents that the user already has.
//!
//! Invariant: nothing leaves the machine. A key is only seen to be there, and an agent is not started.

use redgreen_models::{AgentProgram, Choice, Provider, list_models};
use serde::Deserialize;

use super::{Assistant, Consents, Way};
use crate::request::Job;

const LOCAL_SERVERS: [&str; 2] = ["ollama", "lmstudio"];

/// One of an editor's own models.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct EditorModel {
    pub id: String,
    pub name: String,
    pub vendor: String,
}

/// That of the settings comes first, then the one that was chosen for this project, and then those that need least.
pub fn find_assistants(job: &Job, editor_models: &[EditorModel], consents: &Consents) -> Vec<Assistant> {
    let mut found = Vec::from_iter(named_assistant(job).ok().flatten());
    found.extend(editor_models.iter().filter_map(of_editor));
    found.extend(AgentProgram::installed(&|name| job.own_program(name)).into_iter().map(of_agent));
    for provider in LOCAL_SERVERS.iter().filter_map(|name| name.parse().ok()) {
        found.extend(of_local_server(job, provider));
    }
    for (provider, key) in Provider::hosted() {
        let has_key = job.host.var(key).is_some_and(|it| !it.trim().is_empty());
        let Some(service) = of_choice(job, service_of(job, provider)).filter(|_| has_key) else { continue };
        let model = consents.chosen.as_deref().and_then(|id| id.strip_prefix(&service.id()));
        found.extend(model.map(|model| service.with_model(model)));
        found.push(Assistant { name: format!("{} (your {key})", provider.title()), ..service });
    }

    let mut assistants: Vec<Assistant> = Vec::new();
    for assistant in found {
        if assistants.iter().all(|known| known.id() != assistant.id()) {
            assistants.push(assistant);
        }
    }
    assistants.sort_by_key(|it| (!it.is_configured, Some(it.id()) != consents.chosen));
    assistants
}

/// The one that the job's flags or the user's settings name. An error names the remedy.
pub fn named_assistant(job: &Job) -> Result<Option<Assistant>, String> {
    let models = job.settings().map_err(|error| error.to_string())?.models;
    let assistant = match (&models.agent, models.choice()) {
        (Some(name), _) => Some(of_agent(AgentProgram::named(name, &|name| job.own_program(name))?)),
        (None, Some(choice)) => choice.address(&job.host.env).map(|_| of_choice(job, choice))?,
        (None, None) => None,
    };
    Ok(assistant.map(|assistant| {
        let is_approved = assistant.recipient.is_none() || models.allow_external == Some(true);
        Assistant { is_approved, is_configured: true, ..assistant }
    }))
}

/// Without a model. A job would take the address from the settings, if they name this provider.
fn service_of(job: &Job, provider: Provider) -> Choice {
    let configured = job.settings().ok().and_then(|settings| settings.models.choice());
    let same = configured.filter(|choice| choice.provider == provider);
    Choice { base_url: same.and_then(|choice| choice.base_url), ..Choice::new(provider, None) }
}

/// The models that run on this machine, if their server answers.
fn of_local_server(job: &Job, provider: Provider) -> Vec<Assistant> {
    let service = service_of(job, provider);
    let is_here = |assistant: &Assistant| assistant.recipient.is_none();
    if !of_choice(job, service.clone()).is_some_and(|server| is_here(&server)) {
        return Vec::new();
    }
    let models = list_models(&service, &job.host.env).unwrap_or_default().into_iter();
    models
        .filter_map(|model| of_choice(job, Choice { model: Some(model), ..service.clone() }))
        .filter(is_here)
        .collect()
}

fn found(name: String, recipient: Option<String>, way: Way) -> Assistant {
    Assistant { name, recipient, is_approved: false, is_configured: false, way, address: None }
}

fn of_editor(model: &EditorModel) -> Option<Assistant> {
    let choice = Choice::new("editor".parse().ok()?, Some(model.id.clone()));
    let recipient = format!("the editor's model provider `{}`", model.vendor);
    Some(found(model.name.clone(), Some(recipient), Way::Model(choice)))
}

fn of_agent(program: AgentProgram) -> Assistant {
    found(program.title.clone(), Some(format!("the service behind {}", program.title)), Way::Agent(program))
}

fn of_choice(job: &Job, choice: Choice) -> Option<Assistant> {
    let url = choice.address(&job.host.env).ok()?.url;
    let recipient = if choice.provider.is_editor() {
        Some("the editor's model provider".to_owned())
    } else if choice.is_outside(&url) {
        Some(format!("{} at {}", choice.provider.title(), url.authority()))
    } else {
        None
    };
    Some(Assistant { address: Some(url.to_string()), ..found(choice.name()?, recipient, Way::Model(choice)) })
}
