//! The services, and the wire format of each. A new one is a row here, and a file if its format is new.
//!
//! Invariant: a reply is complete only if its service says so. An unknown stop reason is not complete.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use lazy_regex::regex;
use redgreen_http::Url;
use serde_json::Value;

use crate::answer::Answer;
use crate::conversation::{Conversation, Message, ToolCall};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Off this machine, whatever its address. It needs a key.
    Hosted,
    /// It may pass a prompt on to anyone, whatever its address.
    Gateway,
    /// The editor sends the prompt to wherever its model is.
    Editor,
    /// Wherever its address says.
    Anywhere,
    Loopback,
}

pub(crate) struct Service {
    pub name: &'static str,
    pub title: &'static str,
    pub base: Option<&'static str>,
    /// The variables that name another base: that of its own clients, then those of other tools.
    pub address_variables: &'static [&'static str],
    pub base_from_variable: fn(&str) -> String,
    pub base_from_setting: fn(&str) -> String,
    /// The variable that holds its key.
    pub key: &'static str,
    pub reach: Reach,
    pub wire: &'static dyn WireFormat,
}

/// What OpenAI-compatible servers have in common.
const COMPATIBLE: Service = Service {
    name: "",
    title: "",
    base: None,
    address_variables: &[],
    base_from_variable: str::to_owned,
    base_from_setting: str::to_owned,
    key: "",
    reach: Reach::Hosted,
    wire: &openai::ChatCompletions { limit: "max_tokens", can_store: false },
};

pub(crate) static SERVICES: [Service; 10] = [
    Service {
        name: "openai",
        title: "OpenAI",
        base: Some("https://api.openai.com/v1"),
        address_variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
        key: "OPENAI_API_KEY",
        wire: &openai::ChatCompletions { limit: "max_completion_tokens", can_store: true },
        ..COMPATIBLE
    },
    Service {
        name: "anthropic",
        title: "Anthropic",
        base: Some("https://api.anthropic.com"),
        address_variables: &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"],
        key: "ANTHROPIC_API_KEY",
        wire: &anthropic::Messages,
        ..COMPATIBLE
    },
    Service {
        name: "gemini",
        title: "Gemini",
        base: Some("https://generativelanguage.googleapis.com"),
        address_variables: &["GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL", "GEMINI_API_BASE"],
        key: "GEMINI_API_KEY",
        wire: &gemini::GenerateContent,
        ..COMPATIBLE
    },
    Service {
        name: "groq",
        title: "Groq",
        base: Some("https://api.groq.com/openai/v1"),
        address_variables: &["GROQ_BASE_URL", "GROQ_API_BASE"],
        base_from_variable: openai::groq_base,
        key: "GROQ_API_KEY",
        wire: &openai::ChatCompletions { limit: "max_completion_tokens", can_store: false },
        ..COMPATIBLE
    },
    Service {
        name: "azure",
        title: "Azure OpenAI",
        address_variables: &["AZURE_OPENAI_ENDPOINT"],
        base_from_variable: openai::azure_base,
        base_from_setting: openai::azure_base,
        key: "AZURE_OPENAI_API_KEY",
        wire: &openai::ChatCompletions { limit: "max_completion_tokens", can_store: true },
        ..COMPATIBLE
    },
    Service {
        name: "gateway",
        title: "a gateway",
        key: "REDGREEN_GATEWAY_API_KEY",
        reach: Reach::Gateway,
        ..COMPATIBLE
    },
    Service {
        name: "ollama",
        title: "Ollama",
        base: Some("http://localhost:11434"),
        address_variables: &["OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
        base_from_variable: ollama::base_from_variable,
        key: "OLLAMA_API_KEY",
        reach: Reach::Anywhere,
        wire: &ollama::Chat,
        ..COMPATIBLE
    },
    Service {
        name: "lmstudio",
        title: "LM Studio",
        base: Some("http://localhost:1234/v1"),
        address_variables: &["LM_STUDIO_API_BASE"],
        key: "LM_STUDIO_API_KEY",
        reach: Reach::Anywhere,
        ..COMPATIBLE
    },
    Service {
        name: "local",
        title: "a local server",
        base: Some("http://localhost:8080/v1"),
        key: "REDGREEN_LOCAL_API_KEY",
        reach: Reach::Loopback,
        ..COMPATIBLE
    },
    // Its address is only a name for the log.
    Service {
        name: "editor",
        title: "the editor",
        base: Some("https://editor.invalid"),
        reach: Reach::Editor,
        ..COMPATIBLE
    },
];

pub(crate) trait WireFormat: Sync {
    fn call(&self, to: &Destination, conversation: &Conversation, limits: TokenLimits) -> Call;
    /// The request for the list of its models.
    fn list(&self, to: &Destination) -> Call;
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
    pub reasoning_effort: Option<String>,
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

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The texts of those of a list's items that `is_text` picks, joined.
fn joined(list: &Value, is_text: impl Fn(&Value) -> bool) -> String {
    items(list).filter(|item| is_text(item)).filter_map(|item| item["text"].as_str()).collect()
}

/// `None` if the service gives none of these counts.
fn sum(usage: &Value, names: &[&str]) -> Option<u64> {
    names.iter().filter_map(|name| usage[name].as_u64()).reduce(u64::saturating_add)
}

/// A finished reply. Some local models think aloud first, and their drafts must not be taken for edits.
fn complete(text: &str, calls: Vec<ToolCall>, raw: Value) -> Answer {
    let answer = if text.trim_start().starts_with("<think>") {
        text.split_once("</think>").map_or("", |(_, answer)| answer)
    } else {
        regex!(r"(?m)^[ \t]*</think>").find(text).map_or(text, |end| &text[end.end()..])
    };
    if answer.trim().is_empty() && calls.is_empty() {
        return Answer::Empty;
    }
    Answer::Complete(Message { text: answer.to_owned(), calls, raw, speaker: 0 })
}
