//! Gemini's generateContent.

use lazy_regex::regex;
use redgreen_core::Prompt;
use serde_json::{Value, json};

use super::{Call, Completion, Destination, TokenLimits, WireFormat, complete, joined, sum};
use crate::answer::Answer;

const VERSION: &str = "v1";
const REFUSALS: [&str; 5] = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

pub(super) struct GenerateContent;

impl WireFormat for GenerateContent {
    fn call(&self, to: &Destination, prompt: &Prompt, limits: TokenLimits) -> Call {
        let mut body = json!({
            "systemInstruction": {"parts": [{"text": prompt.system}]},
            "contents": [{"role": "user", "parts": [{"text": prompt.user}]}],
            "generationConfig": {"maxOutputTokens": limits.reply},
            "store": false,
        });
        if let Some(temperature) = to.temperature {
            body["generationConfig"]["temperature"] = temperature.into();
        }
        let method = format!("{}:generateContent", to.model.trim_start_matches("models/"));
        let path = [to.api_version.as_deref().unwrap_or(VERSION), "models", &method];
        let has_version = regex!(r"/v[0-9][a-z0-9]*/?$").is_match(to.base.path());
        let headers = to.key.iter().map(|key| ("x-goog-api-key", key.clone())).collect();
        Call { url: to.url(&path[usize::from(has_version)..]), headers, body }
    }

    fn read(&self, body: &Value) -> Completion {
        let candidate = &body["candidates"][0];
        let usage = &body["usageMetadata"];
        let answer = match (body["promptFeedback"]["blockReason"].as_str(), candidate["finishReason"].as_str()) {
            (Some(why), _) => Answer::Refused(why.to_owned()),
            (_, Some(why)) if REFUSALS.contains(&why) => Answer::Refused(why.to_owned()),
            (_, Some("STOP")) => complete(&joined(&candidate["content"]["parts"], |part| part["thought"] != true)),
            _ if candidate.is_null() => Answer::Empty,
            _ => Answer::Truncated,
        };
        let output_tokens = sum(usage, &["candidatesTokenCount", "thoughtsTokenCount"]);
        Completion { answer, input_tokens: usage["promptTokenCount"].as_u64(), output_tokens }
    }
}
