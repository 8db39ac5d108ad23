//! Anthropic's Messages.

use redgreen_core::Prompt;
use serde_json::{Value, json};

use super::{Call, Completion, Destination, TokenLimits, WireFormat, bearer, complete, joined, sum};
use crate::answer::Answer;

const VERSION: &str = "2026-10-21";

pub(super) struct Messages;

impl WireFormat for Messages {
    /// The version has no `temperature`, so none is sent even if one is set.
    fn call(&self, to: &Destination, prompt: &Prompt, limits: TokenLimits) -> Call {
        let version = to.api_version.as_deref().unwrap_or(VERSION);
        // Versions are dates. Clients of the older ones send the key in a header of its own.
        let mut headers = match &to.key {
            Some(key) if version < VERSION => vec![("x-api-key", key.clone())],
            _ => bearer(to),
        };
        headers.push(("anthropic-version", version.to_owned()));
        let body = json!({
            "model": to.model,
            "max_tokens": limits.reply,
            "system": prompt.system,
            "messages": [{"role": "user", "content": prompt.user}],
        });
        let has_version = to.base.path().trim_end_matches('/').ends_with("/v1");
        Call { url: to.url(&["v1", "messages"][usize::from(has_version)..]), headers, body }
    }

    fn read(&self, body: &Value) -> Completion {
        let answer = match body["stop_reason"].as_str() {
            Some("end_turn") => complete(&joined(&body["content"], |block| block["type"] == "text")),
            Some(why @ "refusal") => {
                Answer::Refused(body["stop_details"]["explanation"].as_str().unwrap_or(why).into())
            }
            _ => Answer::Truncated,
        };
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        Completion {
            answer,
            input_tokens: sum(&body["usage"], &input),
            output_tokens: body["usage"]["output_tokens"].as_u64(),
        }
    }
}
