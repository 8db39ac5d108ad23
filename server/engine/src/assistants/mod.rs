//! The models and agents that could be asked for a fix, and where each would send the code.
//!
//! Invariant: this module asks none of them anything about a project. A front end lets a job use one only after
//! [`Consents::allows`] it.

mod consents;
mod find;
mod user_file;

use redgreen_models::{AgentProgram, Choice, ModelSettings, list_models};
use redgreen_sandbox::Host;

pub use self::consents::Consents;
pub use self::find::{EditorModel, find_assistants, named_assistant};
pub use self::user_file::{replace_file, write_choice};
use crate::request::Job;

/// A model or an agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Assistant {
    /// For "Fix with …".
    pub name: String,
    /// Who gets the code, as in "sends it to …". `None` if it stays on this machine.
    pub recipient: Option<String>,
    /// The user's own settings name it, and give all the consent that it needs.
    pub is_approved: bool,
    /// The user's own settings name it.
    pub is_configured: bool,
    way: Way,
    /// The one that `recipient` speaks of.
    address: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
enum Way {
    Agent(AgentProgram),
    Model(Choice),
}

impl Assistant {
    pub const NONE_FOUND: &str = "no model or agent was found; install an agent such as Gemini CLI, start Ollama or LM \
        Studio, or set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY";

    /// Names it in an editor's command, and in what is remembered.
    pub fn id(&self) -> String {
        match &self.way {
            Way::Agent(program) => format!("agent:{}", program.name),
            Way::Model(choice) => format!("{}:{}", choice.provider.name(), choice.model.as_deref().unwrap_or_default()),
        }
    }

    /// What consent is given for: all the models of one service at one address.
    pub fn service(&self) -> String {
        let name = match &self.way {
            Way::Agent(program) => &program.name,
            Way::Model(choice) => choice.provider.name(),
        };
        format!("{name} to {}", self.recipient.as_deref().unwrap_or("this machine"))
    }

    pub fn is_agent(&self) -> bool {
        matches!(self.way, Way::Agent(_))
    }

    pub fn is_of_editor(&self) -> bool {
        matches!(&self.way, Way::Model(choice) if choice.provider.is_editor())
    }

    /// For a list to choose from.
    pub fn label(&self) -> String {
        format!("{}: {}", self.name, self.short_disclosure())
    }

    /// A clause on what asking it means.
    pub fn short_disclosure(&self) -> String {
        match &self.recipient {
            None => "runs on this machine".to_owned(),
            Some(_) if self.is_agent() => "runs with your rights and login, and sends code to its service".to_owned(),
            Some(recipient) => format!("sends code to {recipient}"),
        }
    }

    /// Sentences on what asking it means.
    pub fn disclosure(&self) -> String {
        let name = &self.name;
        match &self.recipient {
            None => format!("{name} runs on this machine, so your code stays here."),
            Some(recipient) if self.is_agent() => format!(
                "{name} gets a copy of this project with secrets masked, and sends what it reads to {recipient}. It \
                 runs outside redgreen's sandbox, with your rights and your login, under its vendor's terms and charges."
            ),
            Some(recipient) => {
                format!("The failing tests and the code that {name} asks for go to {recipient}, with secrets masked.")
            }
        }
    }

    /// The flags of `fix` that name it, without consent.
    pub fn flags(&self) -> Vec<String> {
        let words = match &self.way {
            Way::Agent(program) => vec!["--agent", &program.name],
            Way::Model(choice) => {
                vec!["--provider", choice.provider.name(), "--model", choice.model.as_deref().unwrap_or("NAME")]
            }
        };
        words.into_iter().map(str::to_owned).collect()
    }

    /// It is a service whose model has yet to be chosen.
    pub fn lacks_model(&self) -> bool {
        matches!(&self.way, Way::Model(choice) if choice.lacks_model())
    }

    /// Its service's own list. The request holds the user's key, and nothing of the project.
    pub fn models(&self, host: &Host) -> Result<Vec<String>, String> {
        let Way::Model(choice) = &self.way else { return Ok(Vec::new()) };
        let remedy = format!("name one with `redgreen setup --provider {} --model NAME`", choice.provider.name());
        // Azure lists what could be deployed, and takes the name of a deployment.
        if choice.provider.name() == "azure" {
            return Err(format!("Azure OpenAI does not list your deployments; {remedy}"));
        }
        let models = list_models(choice, &host.env)?;
        if models.is_empty() {
            return Err(format!("{} lists no model; {remedy}", choice.provider.title()));
        }
        Ok(models)
    }

    pub fn with_model(&self, model: &str) -> Assistant {
        let Way::Model(choice) = &self.way else { return self.clone() };
        let choice = Choice { model: Some(model.to_owned()), ..choice.clone() };
        Assistant { name: choice.name().unwrap_or_default(), way: Way::Model(choice), ..self.clone() }
    }

    /// Has a job ask it. The user has agreed to that, and not to any fallback.
    pub fn assign(&self, job: &mut Job) {
        job.overrides.models =
            ModelSettings { base_url: self.address.clone(), ..self.settings() }.over(&job.overrides.models);
    }

    fn settings(&self) -> ModelSettings {
        let mut settings = ModelSettings::default();
        match &self.way {
            Way::Agent(program) => settings.agent = Some(program.name.clone()),
            Way::Model(choice) => {
                settings.provider = Some(choice.provider);
                settings.model.clone_from(&choice.model);
                settings.base_url.clone_from(&choice.base_url);
            }
        }
        if !self.is_approved {
            settings.allow_external = Some(self.recipient.is_some());
            settings.fallback = Some(Vec::new());
        }
        settings
    }
}
