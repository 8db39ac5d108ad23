//! Gemini's generateContent.

use redgreen_core::Prompt;
use serde_json::{Value, json};

use super::{Call, Read, Room, Wire, complete, joined, sum};
use crate::Answer;
use crate::endpoint::Endpoint;

const VERSION: &str = "v1";
const REFUSALS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

pub(super) struct GenerateContent;

impl Wire for GenerateContent {
    fn call(&self, endpoint: &Endpoint, prompt: &Prompt, room: Room) -> Call {
        let mut body = json!({
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": [{"role": "user", "parts": [{"text": prompt.user}]}],
            "generationConfig": {"maxOutputTokens": room.reply},
            "store": false,
        });
        if let Some(temperature) = endpoint.temperature {
            body["generationConfig"]["temperature"] = temperature.into();
        }
        let method = format!("{}:generateContent", endpoint.model.trim_start_matches("models/"));
        let path = [endpoint.api_version.as_deref().unwrap_or(VERSION), "models", &method];
        let has_version = pattern!(r"/v[0-9][a-z0-9]*/?$").is_match(endpoint.base.path());
        let headers = endpoint.key.iter().map(|key| ("x-goog-api-key", key.clone())).collect();
        Call { url: endpoint.url(&path[usize::from(has_version)..]), headers, body }
    }

    fn read(&self, body: &Value) -> Read {
        let (candidate, usage) = (&body["candidates"][0], &body["usageMetadata"]);
        let answer = match (body["promptFeedback"]["blockReason"].as_str(), candidate["finishReason"].as_str()) {
            (Some(why), _) => Answer::Refused(why.to_owned()),
            (_, Some(why)) if REFUSALS.contains(&why) => Answer::Refused(why.to_owned()),
            (_, Some("STOP")) => complete(&joined(&candidate["content"]["parts"], |part| part["thought"] != true)),
            _ if candidate.is_null() => Answer::Empty,
            _ => Answer::Truncated,
        };
        let output_tokens = sum(usage, &["candidatesTokenCount", "thoughtsTokenCount"]);
        Read { answer, input_tokens: usage["promptTokenCount"].as_u64(), output_tokens }
    }
}
