//! Ollama's own chat route. Its OpenAI-style route cannot set the context size, and cuts a long prompt without a word.

use redgreen_core::Prompt;
use serde_json::{Value, json};

use super::{Call, Read, Room, Wire, bearer, complete, messages};
use crate::Answer;
use crate::endpoint::Endpoint;

pub(super) struct Chat;

impl Wire for Chat {
    fn call(&self, endpoint: &Endpoint, prompt: &Prompt, room: Room) -> Call {
        let mut body = json!({
            "model": endpoint.model,
            "messages": messages(prompt),
            "stream": false,
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": room.context, "num_predict": room.reply},
        });
        if let Some(temperature) = endpoint.temperature {
            body["options"]["temperature"] = temperature.into();
        }
        Call { url: endpoint.url(&["api", "chat"]), headers: bearer(endpoint), body }
    }

    fn read(&self, body: &Value) -> Read {
        let answer = match body["done_reason"].as_str() {
            Some("stop") => complete(body["message"]["content"].as_str().unwrap_or_default()),
            Some("load" | "unload") => Answer::Empty,
            _ => Answer::Truncated,
        };
        Read { answer, input_tokens: body["prompt_eval_count"].as_u64(), output_tokens: body["eval_count"].as_u64() }
    }
}
