//! The flags about models. Every command takes them, and only `fix` and `repro` ask one.

use clap::Args;
use redgreen_engine::{Consult, Job, ModelSettings, Provider};

#[derive(Args)]
pub struct ModelFlags {
    /// Also ask a model: openai, anthropic, gemini, groq, ollama, or local (OpenAI-compatible, on this machine) [default: none]
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
    /// The model's name at that provider
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The provider's address, if it is not the usual one
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Agree that code may go to a model off this machine
    #[arg(long)]
    allow_external: bool,
    /// Print the first prompt that a model would get, and send and apply nothing
    #[arg(long)]
    show_prompt: bool,
}

impl ModelFlags {
    pub fn apply_to(self, job: &mut Job) {
        let ModelFlags { provider, model, base_url, allow_external, show_prompt } = self;
        let allow_external = allow_external.then_some(true);
        job.overrides.models = ModelSettings { provider, model, base_url, allow_external, ..ModelSettings::default() };
        job.consult = if show_prompt { Consult::Preview } else { Consult::Ask };
        if show_prompt {
            job.apply = false;
        }
    }
}
