//! Each adapter against replies in its service's own shape. `full::sdks` holds those shapes to the services' SDKs.

use std::collections::BTreeMap;

use redgreen_core::{Cancel, Mask, Prompt, Tool};
use redgreen_models::{Answer, Client, Conversation, ModelSettings, Stop, Turn};
use serde_json::{Value, json};

use crate::support::web::{Act, Server};

pub const SERVICES: [&str; 6] = ["openai", "anthropic", "gemini", "groq", "ollama", "local"];
pub const KEY: &str = "plain-key-of-no-known-shape";

/// A 200 with this text, which has read 11 tokens and written 7. `end` is `complete`, `truncated` or `refused`.
pub fn success(service: &str, text: &str, end: &str) -> Value {
    let pick = |names: [&'static str; 3]| {
        names[["complete", "truncated", "refused"].iter().position(|it| *it == end).unwrap()]
    };
    match service {
        "anthropic" => json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "m",
            "content": [{"type": "thinking", "thinking": "A draft.", "signature": "s"}, {"type": "text", "text": text}],
            "stop_reason": pick(["end_turn", "max_tokens", "refusal"]),
            "usage": {"input_tokens": 8, "cache_read_input_tokens": 3, "output_tokens": 7},
        }),
        "gemini" => json!({
            "candidates": [{
                "content": {"role": "model", "parts": [{"text": "A draft.", "thought": true}, {"text": text}]},
                "finishReason": pick(["STOP", "MAX_TOKENS", "SAFETY"]),
            }],
            "usageMetadata": {"promptTokenCount": 11, "candidatesTokenCount": 5, "thoughtsTokenCount": 2},
        }),
        "ollama" => json!({
            "model": "m", "message": {"role": "assistant", "content": text}, "done": true,
            "done_reason": pick(["stop", "length", ""]), "prompt_eval_count": 11, "eval_count": 7,
        }),
        _ => json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m",
            "choices": [{
                "index": 0, "message": {"role": "assistant", "content": text},
                "finish_reason": pick(["stop", "length", "content_filter"]),
            }],
            "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
        }),
    }
}

/// A 200 that calls these tools.
pub fn with_calls(service: &str, calls: &[(&str, Value)]) -> Value {
    let mut body = success(service, "text", "complete");
    let mut listed = Vec::new();
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let id = format!("call_{index}");
        listed.push(match service {
            "anthropic" => json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
            "gemini" => {
                json!({"functionCall": {"id": id, "name": name, "args": arguments}, "thoughtSignature": "c2ln"})
            }
            "ollama" => json!({"function": {"name": name, "arguments": arguments}}),
            _ => json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}),
        });
    }
    match service {
        "anthropic" => {
            body["content"].as_array_mut().unwrap().extend(listed);
            body["stop_reason"] = "tool_use".into();
        }
        "gemini" => body["candidates"][0]["content"]["parts"].as_array_mut().unwrap().extend(listed),
        "ollama" => body["message"]["tool_calls"] = listed.into(),
        _ => {
            body["choices"][0]["message"]["tool_calls"] = listed.into();
            body["choices"][0]["finish_reason"] = "tool_calls".into();
        }
    }
    body
}

/// Offers a tool, answers the model's one call of it, and asks again.
pub fn converse(client: &mut Client) {
    let parameters = json!({"type": "object", "properties": {"what": {"type": "string"}}, "required": ["what"]});
    let tools = vec![Tool { name: "read", description: "D", parameters }];
    let mut conversation = Conversation::new(Prompt { system: "S".to_owned(), user: "U".to_owned() }, tools);
    let Ok(Answer::Complete(message)) = client.ask(&conversation, &Cancel::default()) else { panic!() };
    let [call] = &message.calls.clone()[..] else { panic!("{message:?}") };
    assert_eq!((&*call.name, &call.arguments), ("read", &json!({"what": "x"})));
    conversation.push(Turn::Model(message));
    conversation.push(Turn::Results(vec![(call.clone(), format!("R {KEY}"))]));
    client.ask(&conversation, &Cancel::default()).unwrap();
}

pub fn error(service: &str, status: u16, message: &str) -> Value {
    let is_limit = status == 429;
    match service {
        "anthropic" => {
            let kind = if is_limit { "rate_limit_error" } else { "api_error" };
            json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_1"})
        }
        "gemini" => {
            let details = [json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"})];
            let name = if is_limit { "RESOURCE_EXHAUSTED" } else { "INTERNAL" };
            json!({"error": {"code": status, "message": message, "status": name, "details": details}})
        }
        "ollama" => json!({"error": message}),
        _ => {
            json!({"error": {"message": message, "type": if is_limit { "tokens" } else { "server_error" }, "param": null, "code": null}})
        }
    }
}

/// A 429 that no waiting cures, for the services that have one.
pub fn quota(service: &str) -> Option<Value> {
    let mut body = error(service, 429, "Used up");
    let fields = &mut body["error"];
    match service {
        "openai" => fields["type"] = "insufficient_quota".into(),
        "anthropic" => fields["details"] = json!({"error_code": "enforced_spend_limit_reached"}),
        "gemini" => fields["details"].as_array_mut()?.push(json!({
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
        })),
        _ => return None,
    }
    Some(body)
}

/// The ways to end a reply that the service has. Groq and Ollama have no word for a refusal.
pub fn ends(service: &str) -> &'static [&'static str] {
    &["complete", "truncated", "refused"][..if ["groq", "ollama"].contains(&service) { 2 } else { 3 }]
}

pub fn keys() -> BTreeMap<String, String> {
    ["OPENAI", "ANTHROPIC", "GEMINI", "GROQ", "AZURE_OPENAI"]
        .map(|name| (format!("{name}_API_KEY"), KEY.to_owned()))
        .into()
}

/// The base that the service's own has the path of.
pub fn base(service: &str, server: &Server) -> String {
    let paths = [("openai", "/v1"), ("local", "/v1"), ("groq", "/openai/v1")];
    server.url() + paths.iter().find(|(name, _)| *name == service).map_or("", |(_, path)| path)
}

pub fn client_with(service: &str, server: &Server, mut settings: Value) -> Client {
    for (name, value) in [("provider", service), ("model", "m"), ("base_url", &base(service, server))] {
        settings[name] = value.into();
    }
    settings["allow_external"] = true.into();
    let settings: ModelSettings = serde_json::from_value(settings).unwrap();
    Client::new(&settings, &keys(), Mask::of(&keys())).unwrap().unwrap()
}

pub fn ask(client: &mut Client) -> Result<Answer, Stop> {
    ask_with(client, Prompt { system: "S".to_owned(), user: "U".to_owned() })
}

pub fn ask_with(client: &mut Client, prompt: Prompt) -> Result<Answer, Stop> {
    client.ask(&Conversation::new(prompt, Vec::new()), &Cancel::default())
}

/// Asserts the number of requests, and gives the reply's text or the reason why there is none.
#[track_caller]
pub fn check(service: &str, acts: Vec<Act>, requests: usize) -> String {
    let server = Server::playing(acts);
    let answer = ask(&mut client_with(service, &server, json!({})));
    assert_eq!(server.seen().len(), requests, "{service}: {answer:?}");
    match answer {
        Ok(Answer::Complete(message)) => message.text,
        Err(Stop::Over(text)) => text,
        other => format!("{other:?}"),
    }
}

#[test]
fn each_service_gets_its_own_request() {
    let bearer = format!("Bearer {KEY}");
    let messages = json!([{"role": "system", "content": "S"}, {"role": "user", "content": "U"}]);
    let chat = |limit: &str, tokens: u32| json!({"model": "m", "messages": messages, limit: tokens});
    let mut unstored = chat("max_completion_tokens", 25_000);
    unstored["store"] = false.into();
    for (service, path, key, body) in [
        ("openai", "/v1/chat/completions", Some(("authorization", &*bearer)), unstored.clone()),
        ("azure", "/openai/v1/chat/completions", Some(("authorization", &bearer)), unstored),
        (
            "groq",
            "/openai/v1/chat/completions",
            Some(("authorization", &bearer)),
            chat("max_completion_tokens", 25_000),
        ),
        ("local", "/v1/chat/completions", None, chat("max_tokens", 8192)),
        ("gateway", "/chat/completions", None, chat("max_tokens", 25_000)),
        ("lmstudio", "/chat/completions", None, chat("max_tokens", 8192)),
        (
            "anthropic",
            "/v1/messages",
            Some(("authorization", &bearer)),
            json!({"model": "m", "max_tokens": 25_000, "system": "S", "messages": [messages[1]]}),
        ),
        (
            "gemini",
            "/v1/models/m:generateContent",
            Some(("x-goog-api-key", KEY)),
            json!({
                "systemInstruction": {"parts": [{"text": "S"}]}, "contents": [{"role": "user", "parts": [{"text": "U"}]}],
                "generationConfig": {"maxOutputTokens": 25_000}, "store": false,
            }),
        ),
        (
            "ollama",
            "/api/chat",
            None,
            json!({
                "model": "m", "messages": messages, "stream": false, "truncate": false, "shift": false,
                "options": {"num_ctx": 24192, "num_predict": 8192},
            }),
        ),
    ] {
        let server = Server::playing(vec![Act::json(200, &success(service, "text", "complete"))]);
        for settings in [json!({}), json!({"temperature": 0.5})] {
            ask(&mut client_with(service, &server, settings)).unwrap();
        }
        let [plain, warm] = &server.seen()[..] else { panic!() };
        let sent_key = plain.headers.iter().find(|(_, value)| value.contains(KEY)).map(|(name, it)| (&**name, &**it));
        assert_eq!((&*plain.target, sent_key, plain.json()), (path, key, body));
        assert_eq!(warm.body.contains("\"temperature\":0.5"), service != "anthropic", "{service}");
    }
}

#[test]
fn each_service_gets_its_own_message_back_and_the_masked_result_of_its_call() {
    let result = "R [redacted]";
    let of_openai = json!({"role": "tool", "tool_call_id": "call_0", "content": result});
    let response = json!({"id": "call_0", "name": "read", "response": {"output": result}});
    let block = json!({"type": "tool_result", "tool_use_id": "call_0", "content": result});
    for (service, in_reply, in_request, want, effort) in [
        ("openai", "/choices/0/message", "/messages/2", of_openai, "\"reasoning_effort\":\"low\""),
        (
            "anthropic",
            "/content",
            "/messages/1/content",
            json!({"role": "user", "content": [block]}),
            "\"effort\":\"low\"",
        ),
        (
            "gemini",
            "/candidates/0/content",
            "/contents/1",
            json!({"role": "user", "parts": [{"functionResponse": response}]}),
            "\"thinkingLevel\":\"LOW\"",
        ),
        (
            "ollama",
            "/message",
            "/messages/2",
            json!({"role": "tool", "tool_name": "read", "content": result}),
            "\"think\":\"low\"",
        ),
    ] {
        let reply = with_calls(service, &[("read", json!({"what": "x"}))]);
        let server = Server::playing(vec![Act::json(200, &reply)]);
        converse(&mut client_with(service, &server, json!({"reasoning_effort": "low"})));
        let sent = server.seen()[1].json();
        assert_eq!(sent.pointer(in_request), reply.pointer(in_reply), "{service}");
        assert_eq!(sent["messages"].as_array().or(sent["contents"].as_array()).unwrap().last(), Some(&want));
        assert!(sent["tools"].to_string().contains("\"required\":[\"what\"]") && sent.to_string().contains(effort));
        assert_eq!(sent["cache_control"].is_object(), service == "anthropic");
    }
}

#[test]
fn each_kind_of_reply_is_named_and_counted() {
    for service in SERVICES {
        let kinds = ends(service).iter().zip(["Ok(Complete(Message { text: \"text\"", "Ok(Truncated)", "Ok(Refused("]);
        let empty = [(" \n", "complete", "Ok(Empty)"), ("<think>A draft", "complete", "Ok(Empty)")];
        let thought = [("<think>A draft</think>text", "complete", "Ok(Complete(Message { text: \"text\"")];
        for (text, end, want) in kinds.map(|(end, want)| ("text", *end, want)).chain(empty).chain(thought) {
            let server = Server::playing(vec![Act::json(200, &success(service, text, end))]);
            let mut client = client_with(service, &server, json!({}));
            let (answer, (used, _)) = (format!("{:?}", ask(&mut client)), client.record());
            assert!(answer.starts_with(want), "{service}, {end}: {answer}");
            assert_eq!((used.input_tokens, used.output_tokens, used.estimated), (11, 7, false), "{service}");
        }
    }
}

#[test]
fn replies_of_odd_shapes_are_never_complete() {
    for (service, body, want) in [
        (
            "openai",
            json!({"choices": [{"message": {"content": null, "refusal": "No"}, "finish_reason": "stop"}]}),
            "Ok(Refused(\"No\"))",
        ),
        ("openai", json!({"choices": [{"message": {"content": null}, "finish_reason": "stop"}]}), "Ok(Empty)"),
        ("local", json!({"choices": [{"message": {"content": "a"}, "finish_reason": null}]}), "Ok(Truncated)"),
        ("local", json!({"choices": []}), "Ok(Empty)"),
        (
            "anthropic",
            json!({"content": [{"type": "text", "text": "a"}], "stop_reason": "pause_turn"}),
            "Ok(Truncated)",
        ),
        ("gemini", json!({"promptFeedback": {"blockReason": "OTHER"}}), "Ok(Refused(\"OTHER\"))"),
        ("gemini", json!({"candidates": [{"finishReason": "STOP"}]}), "Ok(Empty)"),
        ("ollama", json!({"message": {"content": ""}, "done_reason": "load"}), "Ok(Empty)"),
    ] {
        assert_eq!(check(service, vec![Act::json(200, &body)], 1), want, "{body}");
    }
}

#[test]
fn passing_troubles_are_retried_and_lasting_ones_are_named() {
    std::thread::scope(|scope| {
        for service in SERVICES {
            scope.spawn(move || {
                let body = success(service, "text", "complete");
                let good = || Act::json(200, &body);
                let bad = |status| Act::json(status, &error(service, status, "Not now.")).with("retry-after-ms", "1");
                assert_eq!(check(service, vec![bad(429), bad(500), good()], 3), "text");
                assert_eq!(check(service, vec![Act::cut(&body.to_string()), good()], 2), "text");
                assert_eq!(
                    check(service, vec![bad(500)], 3),
                    format!("m ({service}) failed: HTTP 500: Not now, in 3 tries")
                );
                assert!(check(service, vec![bad(401)], 1).ends_with("_API_KEY"));
                if let Some(body) = quota(service) {
                    assert!(check(service, vec![Act::json(429, &body)], 1).contains("its quota is used up"));
                }
                for act in [Act::Stall(String::new()), Act::Drip] {
                    let server = Server::playing(vec![act]);
                    let stop = ask(&mut client_with(service, &server, json!({"model_timeout": 0.1})));
                    let want = "it gave no whole reply in 1 s; `model_timeout` raises that limit";
                    assert_eq!(stop, Err(Stop::Over(format!("m ({service}) failed: {want}"))));
                    server.await_quiet();
                }
            });
        }
    });
}
