//! The services, and the wire format of each. A new one is a row here, and a file if its format is new.
//!
//! Invariant: a reply is complete only if its service says so. An unknown stop reason is not complete.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use redgreen_core::Prompt;
use redgreen_http::Url;
use serde_json::Value;

use crate::Answer;
use crate::address::{groq_base, ollama_base};
use crate::endpoint::Endpoint;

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
    pub wire: &'static dyn Wire,
}

pub(crate) static SERVICES: [Service; 6] = [
    Service {
        name: "openai",
        base: "https://api.openai.com/v1",
        address_variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
        base_from_variable: str::to_owned,
        key: "OPENAI_API_KEY",
        reach: Reach::Hosted,
        wire: &openai::Chat { limit: "max_completion_tokens", can_store: true },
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
        base_from_variable: groq_base,
        key: "GROQ_API_KEY",
        reach: Reach::Hosted,
        wire: &openai::Chat { limit: "max_completion_tokens", can_store: false },
    },
    Service {
        name: "ollama",
        base: "http://localhost:11434",
        address_variables: &["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
        base_from_variable: ollama_base,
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
        wire: &openai::Chat { limit: "max_tokens", can_store: false },
    },
];

pub(crate) trait Wire: Sync {
    fn call(&self, endpoint: &Endpoint, prompt: &Prompt, room: Room) -> Call;
    /// Reads the body of a 200.
    fn read(&self, body: &Value) -> Read;
}

/// In tokens.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub reply: usize,
    /// The prompt and the reply together. It stays the same for a job, as a change makes Ollama load the model again.
    pub context: usize,
}

pub(crate) struct Call {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

pub(crate) struct Read {
    pub answer: Answer,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

pub(crate) fn bearer(endpoint: &Endpoint) -> Vec<(&'static str, String)> {
    endpoint.key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect()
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
    let is_thinking = text.trim_start().starts_with("<think>");
    let closed = pattern!(r"(?m)^[ \t]*</think>").find(text).map(|it| it.end());
    let end = if is_thinking { text.find("</think>").map(|at| at + "</think>".len()) } else { closed.or(Some(0)) };
    match end.map(|end| &text[end..]) {
        Some(text) if !text.trim().is_empty() => Answer::Complete(text.to_owned()),
        _ => Answer::Empty,
    }
}
