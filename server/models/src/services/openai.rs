//! Chat completions, as OpenAI, Groq, llama.cpp, LM Studio and vLLM speak them.

use redgreen_core::Prompt;
use serde_json::{Value, json};

use super::{Call, Read, Room, Wire, bearer, complete, joined, messages};
use crate::Answer;
use crate::endpoint::Endpoint;

pub(super) struct Chat {
    /// The field that limits the reply. OpenAI's reasoning models refuse the old one, and local servers may know no other.
    pub limit: &'static str,
    /// Whether it knows `store`. Left out, the account's own setting decides whether prompts are kept.
    pub can_store: bool,
}

impl Wire for Chat {
    fn call(&self, endpoint: &Endpoint, prompt: &Prompt, room: Room) -> Call {
        let mut body = json!({"model": endpoint.model, "messages": messages(prompt), self.limit: room.reply});
        if self.can_store {
            body["store"] = false.into();
        }
        if let Some(temperature) = endpoint.temperature {
            body["temperature"] = temperature.into();
        }
        Call { url: endpoint.url(&["chat", "completions"]), headers: bearer(endpoint), body }
    }

    fn read(&self, body: &Value) -> Read {
        let (choice, usage) = (&body["choices"][0], &body["usage"]);
        let (content, refusal) = (&choice["message"]["content"], choice["message"]["refusal"].as_str());
        let text = content.as_str().map_or_else(|| joined(content, |part| part["type"] == "text"), str::to_owned);
        let answer = match (refusal.filter(|why| !why.is_empty()), choice["finish_reason"].as_str()) {
            (Some(why), _) | (_, Some(why @ "content_filter")) => Answer::Refused(why.to_owned()),
            (_, Some("stop")) => complete(&text),
            _ if choice.is_null() => Answer::Empty,
            _ => Answer::Truncated,
        };
        Read {
            answer,
            input_tokens: usage["prompt_tokens"].as_u64(),
            output_tokens: usage["completion_tokens"].as_u64(),
        }
    }
}
