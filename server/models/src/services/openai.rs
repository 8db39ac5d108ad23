//! Chat completions, as OpenAI, Groq, llama.cpp, LM Studio and vLLM speak them.

use redgreen_core::Tool;
use serde_json::{Value, json};

use super::{Call, Completion, Destination, TokenLimits, WireFormat, bearer, complete, items, joined, text_of};
use crate::answer::Answer;
use crate::conversation::{Conversation, ToolCall, Turn};

/// What some gateways need to get back of a model's reasoning. Other fields of a reply are refused in a request.
const ECHOED: [&str; 2] = ["reasoning_content", "reasoning_details"];

pub(super) struct ChatCompletions {
    /// The field that limits the reply. OpenAI's reasoning models refuse the old one, and local servers may know no other.
    pub limit: &'static str,
    /// Whether it knows `store`. Left out, the account's own setting decides whether prompts are kept.
    pub can_store: bool,
}

impl WireFormat for ChatCompletions {
    fn call(&self, to: &Destination, conversation: &Conversation, limits: TokenLimits) -> Call {
        let messages = messages(conversation, |call| ("tool_call_id", &call.id));
        let mut body = json!({"model": to.model, "messages": messages, self.limit: limits.reply});
        if !conversation.tools.is_empty() {
            body["tools"] = functions(&conversation.tools);
        }
        if let Some(effort) = &to.reasoning_effort {
            body["reasoning_effort"] = effort.as_str().into();
        }
        if self.can_store {
            body["store"] = false.into();
        }
        if let Some(temperature) = to.temperature {
            body["temperature"] = temperature.into();
        }
        Call { url: to.url(&["chat", "completions"]), headers: bearer(to), body }
    }

    fn list(&self, to: &Destination) -> Call {
        Call { url: to.url(&["models"]), headers: bearer(to), body: Value::Null }
    }

    fn read(&self, body: &Value) -> Completion {
        let choice = &body["choices"][0];
        let usage = &body["usage"];
        let content = &choice["message"]["content"];
        let refusal = choice["message"]["refusal"].as_str();
        let text = content.as_str().map_or_else(|| joined(content, |part| part["type"] == "text"), str::to_owned);
        let answer = match (refusal.filter(|why| !why.is_empty()), choice["finish_reason"].as_str()) {
            (Some(why), _) | (_, Some(why @ "content_filter")) => Answer::Refused(why.to_owned()),
            (_, Some("stop" | "tool_calls")) => message(&text, &choice["message"]),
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

fn message(text: &str, given: &Value) -> Answer {
    let mut calls = Vec::new();
    let mut echoed_calls = Vec::new();
    for (index, call) in items(&given["tool_calls"]).enumerate() {
        // Local servers may leave the id out, or give the arguments as an object.
        let id = call["id"].as_str().filter(|id| !id.is_empty()).map_or_else(|| format!("call_{index}"), str::to_owned);
        let arguments = match &call["function"]["arguments"] {
            Value::String(json) => serde_json::from_str(json).unwrap_or_default(),
            object => object.clone(),
        };
        let name = text_of(&call["function"]["name"]);
        let mut echoed = call.as_object().cloned().unwrap_or_default();
        let written = if arguments.is_object() { arguments.to_string() } else { "{}".to_owned() };
        echoed.insert("function".to_owned(), json!({"name": name, "arguments": written}));
        echoed.extend([("id".to_owned(), json!(id)), ("type".to_owned(), json!("function"))]);
        echoed_calls.push(Value::Object(echoed));
        calls.push(ToolCall { id, name, arguments });
    }
    let mut raw = json!({"role": "assistant", "content": given["content"]});
    if !calls.is_empty() {
        raw["tool_calls"] = echoed_calls.into();
    }
    for field in ECHOED.into_iter().filter(|field| !given[field].is_null()) {
        raw[field] = given[field].clone();
    }
    complete(text, calls, raw)
}

/// `reference` gives the field by which a result names its call.
pub(super) fn messages(conversation: &Conversation, reference: fn(&ToolCall) -> (&str, &String)) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": conversation.system})];
    for turn in &conversation.turns {
        match turn {
            Turn::User(text) => messages.push(json!({"role": "user", "content": text})),
            Turn::Model(message) => messages.push(message.raw.clone()),
            Turn::Results(results) => {
                for (call, text) in results {
                    let (field, value) = reference(call);
                    messages.push(json!({"role": "tool", field: value, "content": text}));
                }
            }
        }
    }
    messages
}

pub(super) fn functions(tools: &[Tool]) -> Value {
    let function =
        |tool: &Tool| json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
    tools.iter().map(|tool| json!({"type": "function", "function": function(tool)})).collect()
}

/// Azure names a resource by its host, and serves OpenAI's own format below this path.
pub(super) fn azure_base(value: &str) -> String {
    let resource = value.split_once("/openai/").map_or(value, |(resource, _)| resource);
    format!("{}/openai/v1", resource.trim_end_matches('/').trim_end_matches("/openai"))
}

/// Groq's own clients add the path, and others want it given.
pub(super) fn groq_base(value: &str) -> String {
    const PATH: &str = "/openai/v1";
    format!("{}{PATH}", value.trim_end_matches('/').trim_end_matches(PATH))
}
