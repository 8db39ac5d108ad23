//! Ollama's own chat route. Its OpenAI-style route cannot set the context size, and cuts a long prompt without a word.

use std::net::{IpAddr, Ipv6Addr};

use serde_json::{Value, json};

use super::openai::{functions, messages};
use super::{Call, Completion, Destination, TokenLimits, WireFormat, bearer, complete, items, text_of};
use crate::answer::Answer;
use crate::conversation::{Conversation, ToolCall};

const PORT: u16 = 11434;

pub(super) struct Chat;

impl WireFormat for Chat {
    fn call(&self, to: &Destination, conversation: &Conversation, limits: TokenLimits) -> Call {
        let mut body = json!({
            "model": to.model,
            "messages": messages(conversation, |call| ("tool_name", &call.name)),
            "stream": false,
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": limits.context, "num_predict": limits.reply},
        });
        if let Some(temperature) = to.temperature {
            body["options"]["temperature"] = temperature.into();
        }
        if !conversation.tools.is_empty() {
            body["tools"] = functions(&conversation.tools);
        }
        if let Some(effort) = to.reasoning_effort.as_deref() {
            body["think"] = if effort == "none" { false.into() } else { effort.into() };
        }
        Call { url: to.url(&["api", "chat"]), headers: bearer(to), body }
    }

    fn list(&self, to: &Destination) -> Call {
        Call { url: to.url(&["api", "tags"]), headers: bearer(to), body: Value::Null }
    }

    fn read(&self, body: &Value) -> Completion {
        let message = &body["message"];
        let call = |call: &Value| ToolCall {
            id: String::new(),
            name: text_of(&call["function"]["name"]),
            arguments: call["function"]["arguments"].clone(),
        };
        let answer = match body["done_reason"].as_str() {
            Some("stop") => complete(
                &text_of(&message["content"]),
                items(&message["tool_calls"]).map(call).collect(),
                message.clone(),
            ),
            Some("load" | "unload") => Answer::Empty,
            _ => Answer::Truncated,
        };
        Completion {
            answer,
            input_tokens: body["prompt_eval_count"].as_u64(),
            output_tokens: body["eval_count"].as_u64(),
        }
    }
}

/// Ollama's server reads the same variable, so it may lack a scheme, a host or a port, or name every interface.
pub(super) fn base_from_variable(value: &str) -> String {
    let value = value.trim_matches(['"', '\'']);
    if value == "ollama.com" {
        return format!("https://{value}");
    }
    let (scheme, rest) = value.split_once("://").unwrap_or(("", value));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    // Other tools want the route in the address.
    let path = format!("/{path}");
    let path = path.trim_end_matches('/').trim_end_matches("/v1").trim_end_matches("/api");
    let is_bare_ipv6 = authority.parse::<Ipv6Addr>().is_ok() || authority.ends_with(']');
    let (host, port) = match authority.rsplit_once(':') {
        Some(parts) if !is_bare_ipv6 => parts,
        _ => (authority, ""),
    };
    let host = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(IpAddr::V6(address)) if address.is_unspecified() => "[::1]".to_owned(),
        Ok(IpAddr::V6(address)) => format!("[{address}]"),
        Ok(IpAddr::V4(address)) if address.is_unspecified() => "127.0.0.1".to_owned(),
        _ if host.is_empty() => "127.0.0.1".to_owned(),
        _ => host.to_owned(),
    };
    match (scheme, port) {
        ("", "") => format!("http://{host}:{PORT}{path}"),
        ("", _) => format!("http://{host}:{port}{path}"),
        _ => format!("{scheme}://{host}:{port}{path}"),
    }
}
