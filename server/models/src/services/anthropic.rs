//! Anthropic's Messages.

use redgreen_core::Tool;
use serde_json::{Value, json};

use super::{Call, Completion, Destination, TokenLimits, WireFormat, bearer, complete, items, joined, sum, text_of};
use crate::answer::Answer;
use crate::conversation::{Conversation, ToolCall, Turn};

const VERSION: &str = "2026-10-21";

pub(super) struct Messages;

impl WireFormat for Messages {
    /// The version has no `temperature`, so none is sent even if one is set.
    fn call(&self, to: &Destination, conversation: &Conversation, limits: TokenLimits) -> Call {
        let mut body = json!({
            "model": to.model,
            "max_tokens": limits.reply,
            "system": conversation.system,
            "messages": conversation.turns.iter().map(message).collect::<Value>(),
        });
        if !conversation.tools.is_empty() {
            let declared = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters});
            body["tools"] = conversation.tools.iter().map(declared).collect();
            // The other services keep a prompt's start without being asked.
            body["cache_control"] = json!({"type": "ephemeral"});
        }
        if let Some(effort) = &to.reasoning_effort {
            body["output_config"] = json!({"effort": effort});
        }
        request(to, "messages", body)
    }

    fn list(&self, to: &Destination) -> Call {
        request(to, "models", Value::Null)
    }

    fn read(&self, body: &Value) -> Completion {
        let answer = match body["stop_reason"].as_str() {
            Some("end_turn" | "tool_use") => {
                let content = &body["content"];
                let call = |block: &Value| ToolCall {
                    id: text_of(&block["id"]),
                    name: text_of(&block["name"]),
                    arguments: block["input"].clone(),
                };
                let calls = items(content).filter(|block| block["type"] == "tool_use").map(call).collect();
                complete(&joined(content, |block| block["type"] == "text"), calls, content.clone())
            }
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

fn request(to: &Destination, route: &str, body: Value) -> Call {
    let version = to.api_version.as_deref().unwrap_or(VERSION);
    // Versions are dates. Clients of the older ones send the key in a header of its own.
    let mut headers = match &to.key {
        Some(key) if version < VERSION => vec![("x-api-key", key.clone())],
        _ => bearer(to),
    };
    headers.push(("anthropic-version", version.to_owned()));
    let has_version = to.base.path().trim_end_matches('/').ends_with("/v1");
    Call { url: to.url(&["v1", route][usize::from(has_version)..]), headers, body }
}

fn message(turn: &Turn) -> Value {
    match turn {
        Turn::User(text) => json!({"role": "user", "content": text}),
        Turn::Model(message) => json!({"role": "assistant", "content": message.raw}),
        Turn::Results(results) => {
            let block = |(call, text): &(ToolCall, String)| json!({"type": "tool_result", "tool_use_id": call.id, "content": text});
            json!({"role": "user", "content": results.iter().map(block).collect::<Value>()})
        }
    }
}
