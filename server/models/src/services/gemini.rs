//! Gemini's generateContent.

use lazy_regex::regex;
use redgreen_core::Tool;
use serde_json::{Value, json};

use super::{Call, Completion, Destination, TokenLimits, WireFormat, complete, items, joined, sum, text_of};
use crate::answer::Answer;
use crate::conversation::{Conversation, ToolCall, Turn};

const VERSION: &str = "v1";
const REFUSALS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

pub(super) struct GenerateContent;

impl WireFormat for GenerateContent {
    fn call(&self, to: &Destination, conversation: &Conversation, limits: TokenLimits) -> Call {
        let mut body = json!({
            "systemInstruction": {"parts": [{"text": conversation.system}]},
            "contents": conversation.turns.iter().map(content).collect::<Value>(),
            "generationConfig": {"maxOutputTokens": limits.reply},
            "store": false,
        });
        if let Some(temperature) = to.temperature {
            body["generationConfig"]["temperature"] = temperature.into();
        }
        if !conversation.tools.is_empty() {
            let declared = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters});
            body["tools"] =
                json!([{"functionDeclarations": conversation.tools.iter().map(declared).collect::<Value>()}]);
        }
        if let Some(effort) = &to.reasoning_effort {
            body["generationConfig"]["thinkingConfig"] = json!({"thinkingLevel": effort.to_uppercase()});
        }
        let method = format!("{}:generateContent", to.model.trim_start_matches("models/"));
        request(to, &["models", &method], body)
    }

    fn list(&self, to: &Destination) -> Call {
        request(to, &["models"], Value::Null)
    }

    fn read(&self, body: &Value) -> Completion {
        let candidate = &body["candidates"][0];
        let usage = &body["usageMetadata"];
        let answer = match (body["promptFeedback"]["blockReason"].as_str(), candidate["finishReason"].as_str()) {
            (Some(why), _) => Answer::Refused(why.to_owned()),
            (_, Some(why)) if REFUSALS.contains(&why) => Answer::Refused(why.to_owned()),
            (_, Some("STOP")) => message(&candidate["content"]["parts"]),
            (_, Some("MALFORMED_FUNCTION_CALL")) => Answer::Empty,
            _ if candidate.is_null() => Answer::Empty,
            _ => Answer::Truncated,
        };
        let output_tokens = sum(usage, &["candidatesTokenCount", "thoughtsTokenCount"]);
        Completion { answer, input_tokens: usage["promptTokenCount"].as_u64(), output_tokens }
    }
}

fn request(to: &Destination, route: &[&str], body: Value) -> Call {
    let path = [&[to.api_version.as_deref().unwrap_or(VERSION)], route].concat();
    let has_version = regex!(r"/v[0-9][a-z0-9]*/?$").is_match(to.base.path());
    let headers = to.key.iter().map(|key| ("x-goog-api-key", key.clone())).collect();
    Call { url: to.url(&path[usize::from(has_version)..]), headers, body }
}

fn message(parts: &Value) -> Answer {
    let mut calls = Vec::new();
    for call in items(parts).filter_map(|part| part.get("functionCall")) {
        calls.push(ToolCall {
            id: text_of(&call["id"]),
            name: text_of(&call["name"]),
            arguments: call["args"].clone(),
        });
    }
    complete(&joined(parts, |part| part["thought"] != true), calls, parts.clone())
}

fn content(turn: &Turn) -> Value {
    match turn {
        Turn::User(text) => json!({"role": "user", "parts": [{"text": text}]}),
        Turn::Model(message) => json!({"role": "model", "parts": message.raw}),
        Turn::Results(results) => {
            let mut parts = Vec::new();
            for (call, text) in results {
                let mut response = json!({"name": call.name, "response": {"output": text}});
                if !call.id.is_empty() {
                    response["id"] = call.id.as_str().into();
                }
                parts.push(json!({"functionResponse": response}));
            }
            json!({"role": "user", "parts": parts})
        }
    }
}
