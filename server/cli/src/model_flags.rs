//! The flags about models. Every command takes them, and only `fix` and `repro` ask one.

use clap::Args;
use redgreen_engine::{Consult, Job, ModelSettings, Provider};

#[derive(Args)]
pub struct ModelChoice {
    /// The service of the model: openai, anthropic, gemini, groq, azure, ollama, lmstudio, or an OpenAI-compatible gateway or local server [default: none]
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
    /// The model's name at that provider
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The provider's address, if it is not the usual one
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Ask an installed agent instead: gemini, codex, claude, copilot, cursor, opencode, qwen, goose, or a command that speaks ACP
    #[arg(long, value_name = "NAME", conflicts_with_all = ["provider", "model", "base_url"])]
    agent: Option<String>,
}

#[derive(Args)]
pub struct ModelFlags {
    #[command(flatten)]
    choice: ModelChoice,
    /// Agree that code may go to a model off this machine
    #[arg(long)]
    allow_external: bool,
    /// Print the first prompt that a model would get, and send and apply nothing
    #[arg(long)]
    show_prompt: bool,
}

impl ModelChoice {
    pub fn settings(self) -> ModelSettings {
        let ModelChoice { provider, model, base_url, agent } = self;
        ModelSettings { provider, model, base_url, agent, ..ModelSettings::default() }
    }
}

impl ModelFlags {
    pub fn apply_to(self, job: &mut Job) {
        let ModelFlags { choice, allow_external, show_prompt } = self;
        let allow_external = allow_external.then_some(true);
        job.overrides.models = ModelSettings { allow_external, ..choice.settings() };
        job.consult = if show_prompt { Consult::Preview } else { Consult::Ask };
        if show_prompt {
            job.apply = false;
        }
    }
}
