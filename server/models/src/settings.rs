//! What the user can say about models. None of it is ever read from a file inside the workspace.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use redgreen_core::time_limit;
use serde::Deserialize;

use crate::services::{Reach, SERVICES, Service};

/// A service, or `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Provider(Option<usize>);

impl Provider {
    pub const NONE: Provider = Provider(None);

    pub fn name(self) -> &'static str {
        self.service().map_or("none", |service| service.name)
    }

    /// As its maker spells it.
    pub fn title(self) -> &'static str {
        self.service().map_or("", |service| service.title)
    }

    /// The hosted services, each with the variable that holds its key.
    pub fn hosted() -> impl Iterator<Item = (Provider, &'static str)> {
        let hosted = SERVICES.iter().enumerate().filter(|(_, service)| service.reach == Reach::Hosted);
        hosted.map(|(index, service)| (Provider(Some(index)), service.key))
    }

    pub fn is_editor(self) -> bool {
        self.service().is_some_and(|service| service.reach == Reach::Editor)
    }

    pub(crate) fn service(self) -> Option<&'static Service> {
        self.0.map(|index| &SERVICES[index])
    }
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Provider, String> {
        let index = SERVICES.iter().position(|service| service.name == name);
        if index.is_none() && name != "none" {
            let names: Vec<&str> = SERVICES.iter().map(|service| service.name).collect();
            return Err(format!("`{name}` is no provider; use {} or none", names.join(", ")));
        }
        Ok(Provider(index))
    }
}

impl TryFrom<String> for Provider {
    type Error = String;

    fn try_from(name: String) -> Result<Provider, String> {
        name.parse()
    }
}

/// One model at one service.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub provider: Provider,
    pub model: Option<String>,
    #[serde(alias = "baseUrl")]
    pub base_url: Option<String>,
    #[serde(alias = "apiVersion")]
    pub api_version: Option<String>,
    pub temperature: Option<f64>,
    #[serde(alias = "reasoningEffort")]
    pub reasoning_effort: Option<String>,
}

impl Choice {
    pub fn new(provider: Provider, model: Option<String>) -> Choice {
        Choice { provider, model, base_url: None, api_version: None, temperature: None, reasoning_effort: None }
    }

    /// A server with one model takes any name.
    pub fn lacks_model(&self) -> bool {
        self.model.is_none() && self.provider.service().is_some_and(|service| service.reach != Reach::Loopback)
    }

    /// "qwen3 (ollama)"; `None` for no provider.
    pub fn name(&self) -> Option<String> {
        let service = self.provider.service()?.name;
        Some(self.model.as_ref().map_or_else(|| format!("the {service} model"), |model| format!("{model} ({service})")))
    }
}

/// One source of settings. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ModelSettings {
    pub provider: Option<Provider>,
    pub model: Option<String>,
    #[serde(alias = "baseUrl")]
    pub base_url: Option<String>,
    #[serde(alias = "apiVersion")]
    pub api_version: Option<String>,
    pub temperature: Option<f64>,
    #[serde(alias = "reasoningEffort")]
    pub reasoning_effort: Option<String>,
    pub fallback: Option<Vec<Choice>>,
    /// In place of a provider: the name of a coding agent, or the command that starts one.
    pub agent: Option<String>,
    #[serde(alias = "modelOnSave")]
    pub model_on_save: Option<bool>,
    #[serde(alias = "modelDailyTokens")]
    pub model_daily_tokens: Option<usize>,
    #[serde(alias = "allowExternal")]
    pub allow_external: Option<bool>,
    #[serde(alias = "modelAttempts")]
    pub model_attempts: Option<usize>,
    #[serde(alias = "modelTokens")]
    pub model_tokens: Option<usize>,
    #[serde(alias = "modelBudget")]
    pub model_budget: Option<f64>,
    #[serde(alias = "modelTimeout")]
    pub model_timeout: Option<f64>,
    #[serde(alias = "promptTokens")]
    pub prompt_tokens: Option<usize>,
    #[serde(alias = "replyTokens")]
    pub reply_tokens: Option<usize>,
    #[serde(alias = "modelLog")]
    pub model_log: Option<PathBuf>,
}

/// What one job may spend.
#[derive(Clone, Copy, Debug)]
pub struct Caps {
    pub attempts: usize,
    pub tokens: usize,
    pub time: Duration,
    /// For one reply.
    pub timeout: Duration,
    pub prompt_tokens: usize,
    /// `None` leaves it to the service in use.
    pub reply_tokens: Option<usize>,
    /// For all the jobs of one day that nobody has asked for.
    pub daily_tokens: usize,
}

impl Caps {
    /// The instructions, a failure and one function need about this much.
    pub(crate) const LEAST_PROMPT: usize = 1000;
}

impl ModelSettings {
    pub const KEYS: [&str; 18] = [
        "provider",
        "model",
        "base_url",
        "api_version",
        "temperature",
        "reasoning_effort",
        "fallback",
        "agent",
        "model_on_save",
        "model_daily_tokens",
        "allow_external",
        "model_attempts",
        "model_tokens",
        "model_budget",
        "model_timeout",
        "prompt_tokens",
        "reply_tokens",
        "model_log",
    ];

    /// These settings, with `under` filling their gaps.
    pub fn over(&self, under: &ModelSettings) -> ModelSettings {
        // One service's address must never be sent another's key.
        let nothing = ModelSettings::default();
        let same = if self.provider.is_none() || self.provider == under.provider { under } else { &nothing };
        let text = |own: &Option<String>, other: &Option<String>| {
            own.iter().chain(other).find(|text| !text.trim().is_empty()).cloned()
        };
        let agent = text(&self.agent, if self.provider.is_none() { &under.agent } else { &None });
        ModelSettings {
            provider: if agent.is_some() { None } else { self.provider.or(under.provider) },
            agent,
            reasoning_effort: text(&self.reasoning_effort, &same.reasoning_effort),
            model_on_save: self.model_on_save.or(under.model_on_save),
            model_daily_tokens: self.model_daily_tokens.or(under.model_daily_tokens),
            model: text(&self.model, &same.model),
            base_url: text(&self.base_url, &same.base_url),
            api_version: text(&self.api_version, &same.api_version),
            temperature: self.temperature.or(same.temperature),
            fallback: self.fallback.clone().or_else(|| under.fallback.clone()),
            allow_external: self.allow_external.or(under.allow_external),
            model_attempts: self.model_attempts.or(under.model_attempts),
            model_tokens: self.model_tokens.or(under.model_tokens),
            model_budget: self.model_budget.or(under.model_budget),
            model_timeout: self.model_timeout.or(under.model_timeout),
            prompt_tokens: self.prompt_tokens.or(under.prompt_tokens),
            reply_tokens: self.reply_tokens.or(under.reply_tokens),
            model_log: self.model_log.clone().or_else(|| under.model_log.clone()),
        }
    }

    /// The model that is asked first.
    pub fn choice(&self) -> Option<Choice> {
        let provider = self.provider.filter(|provider| provider.service().is_some())?;
        let ModelSettings { model, base_url, api_version, temperature, reasoning_effort, .. } = self.clone();
        Some(Choice { provider, model, base_url, api_version, temperature, reasoning_effort })
    }

    pub fn caps(&self) -> Result<Caps, String> {
        let number = |name: &str, value: Option<usize>, default: usize, least: usize| match value.unwrap_or(default) {
            value if (least..=100_000_000).contains(&value) => Ok(value),
            value => Err(format!("`{name}` is {value}; give a number from {least} to 100000000")),
        };
        let seconds = |name, value: Option<f64>, default| time_limit(name, value.unwrap_or(default));
        Ok(Caps {
            attempts: number("model_attempts", self.model_attempts, 16, 1)?,
            tokens: number("model_tokens", self.model_tokens, 300_000, 1)?,
            time: seconds("model_budget", self.model_budget, 600.0)?,
            timeout: seconds("model_timeout", self.model_timeout, 300.0)?,
            prompt_tokens: number("prompt_tokens", self.prompt_tokens, 8000, Caps::LEAST_PROMPT)?,
            reply_tokens: self.reply_tokens.map(|given| number("reply_tokens", None, given, 1)).transpose()?,
            daily_tokens: number("model_daily_tokens", self.model_daily_tokens, 500_000, 1)?,
        })
    }
}
