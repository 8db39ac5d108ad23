//! Chat completions, as OpenAI, Groq, llama.cpp, LM Studio and vLLM speak them.

use redgreen_core::Prompt;
use serde_json::{Value, json};

use super::{Call, Completion, Destination, TokenLimits, WireFormat, bearer, complete, joined, messages};
use crate::answer::Answer;

pub(super) struct ChatCompletions {
    /// The field that limits the reply. OpenAI's reasoning models refuse the old one, and local servers may know no other.
    pub limit: &'static str,
    /// Whether it knows `store`. Left out, the account's own setting decides whether prompts are kept.
    pub can_store: bool,
}

impl WireFormat for ChatCompletions {
    fn call(&self, to: &Destination, prompt: &Prompt, limits: TokenLimits) -> Call {
        let mut body = json!({"model": to.model, "messages": messages(prompt), self.limit: limits.reply});
        if self.can_store {
            body["store"] = false.into();
        }
        if let Some(temperature) = to.temperature {
            body["temperature"] = temperature.into();
        }
        Call { url: to.url(&["chat", "completions"]), headers: bearer(to), body }
    }

    fn read(&self, body: &Value) -> Completion {
        let choice = &body["choices"][0];
        let usage = &body["usage"];
        let content = &choice["message"]["content"];
        let refusal = choice["message"]["refusal"].as_str();
        let text = content.as_str().map_or_else(|| joined(content, |part| part["type"] == "text"), str::to_owned);
        let answer = match (refusal.filter(|why| !why.is_empty()), choice["finish_reason"].as_str()) {
            (Some(why), _) | (_, Some(why @ "content_filter")) => Answer::Refused(why.to_owned()),
            (_, Some("stop")) => complete(&text),
            _ if choice.is_null() => Answer::Empty,
            _ => Answer::Truncated,
        };
        Completion {
            answer,
            input_tokens: usage["prompt_tokens"].as_u64(),
            output_tokens: usage["completion_tokens"].as_u64(),
        }
    }
}

/// Groq's own clients add the path, and others want it given.
pub(super) fn groq_base(value: &str) -> String {
    const PATH: &str = "/openai/v1";
    format!("{}{PATH}", value.trim_end_matches('/').trim_end_matches(PATH))
}
