//! What a job asked of a model, and what that cost.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that a model or an agent can call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub parameters: serde_json::Value,
}

/// The text with which a conversation starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    pub system: String,
    pub user: String,
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[system]\n{}\n\n[user]\n{}", self.system, self.user)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReplyKind {
    Complete,
    Truncated,
    Refused,
    Empty,
    /// The service gave an error, or no reply.
    Failed,
    Cancelled,
}

/// One prompt, put to one model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelAttempt {
    pub model: String,
    /// With its retries.
    pub requests: u32,
    pub reply: ReplyKind,
    /// What came of the reply, as the model was told it.
    pub results: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelUse {
    /// The model that was asked last.
    pub name: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Some of those counts are redgreen's own, as the service gave none.
    pub estimated: bool,
    pub attempts: Vec<ModelAttempt>,
    /// Whether the report's patch, or a part of it, comes from the model.
    pub wrote_patch: bool,
    /// The first prompt, where the job was to show it and send nothing.
    pub prompt: Option<Prompt>,
    /// Why it gave no fix: its errors with their remedies, and what it holds to be the matter.
    #[serde(default)]
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}
