//! The services, and the wire format of each. A new one is a row here, and a file if its format is new.
//!
//! Invariant: a reply is complete only if its service says so. An unknown stop reason is not complete.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use lazy_regex::regex;
use redgreen_core::Prompt;
use redgreen_http::Url;
use serde_json::Value;

use crate::answer::Answer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Off this machine, whatever its address.
    Hosted,
    /// Wherever its address says.
    Anywhere,
    Loopback,
}

pub(crate) struct Service {
    pub name: &'static str,
    pub base: &'static str,
    /// The variables that name another base: that of its own clients, then those of other tools.
    pub address_variables: &'static [&'static str],
    pub base_from_variable: fn(&str) -> String,
    /// The variable that holds its key.
    pub key: &'static str,
    pub reach: Reach,
    pub wire: &'static dyn WireFormat,
}

pub(crate) static SERVICES: [Service; 6] = [
    Service {
        name: "openai",
        base: "https://api.openai.com/v1",
        address_variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
        base_from_variable: str::to_owned,
        key: "OPENAI_API_KEY",
        reach: Reach::Hosted,
        wire: &openai::ChatCompletions { limit: "max_completion_tokens", can_store: true },
    },
    Service {
        name: "anthropic",
        base: "https://api.anthropic.com",
        address_variables: &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"],
        base_from_variable: str::to_owned,
        key: "ANTHROPIC_API_KEY",
        reach: Reach::Hosted,
        wire: &anthropic::Messages,
    },
    Service {
        name: "gemini",
        base: "https://generativelanguage.googleapis.com",
        address_variables: &["GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL", "GEMINI_API_BASE"],
        base_from_variable: str::to_owned,
        key: "GEMINI_API_KEY",
        reach: Reach::Hosted,
        wire: &gemini::GenerateContent,
    },
    Service {
        name: "groq",
        base: "https://api.groq.com/openai/v1",
        address_variables: &["GROQ_BASE_URL", "GROQ_API_BASE"],
        base_from_variable: openai::groq_base,
        key: "GROQ_API_KEY",
        reach: Reach::Hosted,
        wire: &openai::ChatCompletions { limit: "max_completion_tokens", can_store: false },
    },
    Service {
        name: "ollama",
        base: "http://localhost:11434",
        address_variables: &["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
        base_from_variable: ollama::base_from_variable,
        key: "OLLAMA_API_KEY",
        reach: Reach::Anywhere,
        wire: &ollama::Chat,
    },
    Service {
        name: "local",
        base: "http://localhost:8080/v1",
        address_variables: &[],
        base_from_variable: str::to_owned,
        key: "REDGREEN_LOCAL_API_KEY",
        reach: Reach::Loopback,
        wire: &openai::ChatCompletions { limit: "max_tokens", can_store: false },
    },
];

pub(crate) trait WireFormat: Sync {
    fn call(&self, to: &Destination, prompt: &Prompt, limits: TokenLimits) -> Call;
    /// Reads the body of a 200.
    fn read(&self, body: &Value) -> Completion;
}

/// A model at an address, and what each request to it carries.
pub(crate) struct Destination {
    pub model: String,
    pub base: Url,
    pub key: Option<String>,
    pub api_version: Option<String>,
    pub temperature: Option<f64>,
}

impl Destination {
    /// The base with these parts added to its path.
    fn url(&self, parts: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(parts);
        }
        url
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TokenLimits {
    pub reply: usize,
    /// The prompt and the reply together. It stays the same for a job, as a change makes Ollama load the model again.
    pub context: usize,
}

/// A request, ready to be sent.
pub(crate) struct Call {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

/// An answer, and what its service has counted for it.
pub(crate) struct Completion {
    pub answer: Answer,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

pub(crate) fn bearer(to: &Destination) -> Vec<(&'static str, String)> {
    to.key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect()
}

fn messages(prompt: &Prompt) -> Value {
    serde_json::json!([{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}])
}

/// The texts of those of a list's items that `is_text` picks, joined.
fn joined(list: &Value, is_text: impl Fn(&Value) -> bool) -> String {
    list.as_array()
        .into_iter()
        .flatten()
        .filter(|item| is_text(item))
        .filter_map(|item| item["text"].as_str())
        .collect()
}

/// `None` if the service gives none of these counts.
fn sum(usage: &Value, names: &[&str]) -> Option<u64> {
    names.iter().filter_map(|name| usage[name].as_u64()).reduce(u64::saturating_add)
}

/// A finished reply. Some local models think aloud first, and their drafts must not be taken for edits.
fn complete(text: &str) -> Answer {
    let answer = if text.trim_start().starts_with("<think>") {
        text.split_once("</think>").map_or("", |(_, answer)| answer)
    } else {
        regex!(r"(?m)^[ \t]*</think>").find(text).map_or(text, |end| &text[end.end()..])
    };
    if answer.trim().is_empty() { Answer::Empty } else { Answer::Complete(answer.to_owned()) }
}
