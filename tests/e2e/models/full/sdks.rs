//! Holds the adapters' requests, and the replies that the other tests feed them, to the services' own SDKs.

use std::io::Seek;

use serde_json::{Value, json};

use crate::models::wire::{KEY, base, client_with, converse, ends, error, quota, success, with_calls};
use crate::support::web::{Act, Seen, Server};
use crate::support::{repository, tool};

/// What must be the same in redgreen's request and the SDK's.
fn essence(seen: &Seen, has_key: bool) -> Value {
    let mut body = seen.json();
    for (holder, name) in [("", "truncate"), ("", "shift"), ("/systemInstruction", "role")] {
        body.pointer_mut(holder).and_then(Value::as_object_mut).map(|fields| fields.remove(name));
    }
    let names = ["authorization", "x-api-key", "x-goog-api-key", "anthropic-version"];
    json!([seen.method, seen.target, names.map(|name| seen.headers.get(name).filter(|_| has_key)), body])
}

#[test]
fn the_sdks_send_the_same_requests_and_read_the_same_replies() {
    let common = ["RateLimitError", "InternalServerError"];
    for (service, [limited, broken]) in [
        ("openai", common),
        ("local", common),
        ("groq", common),
        ("anthropic", common),
        ("gemini", ["ClientError", "ServerError"]),
        ("ollama", ["ResponseError"; 2]),
    ] {
        let mut replies: Vec<_> =
            ends(service).iter().map(|end| (200, success(service, "text", end), "text 11 7")).collect();
        replies.extend([(429, error(service, 429, "Not now"), limited), (500, error(service, 500, "Not now"), broken)]);
        let used_up = if service == "anthropic" { "EnforcedSpendLimitReachedError" } else { limited };
        replies.extend(quota(service).map(|body| (429, body, used_up)));
        replies.insert(0, (200, with_calls(service, &[("read", json!({"what": "x"}))]), "text 11 7"));
        let acts = replies[..2].iter().chain(&replies).map(|(status, body, _)| Act::json(*status, body));
        let server = Server::playing(acts.collect());
        converse(&mut client_with(service, &server, json!({"temperature": 0.5, "reasoning_effort": "low"})));

        let bodies: Vec<&Value> = replies.iter().map(|(_, body, _)| body).collect();
        let (base, body) = (base(service, &server), server.seen()[1].json());
        let mut input = tempfile::tempfile().unwrap();
        let given = json!({"service": service, "base": base, "key": KEY, "body": body, "replies": bodies});
        serde_json::to_writer(&input, &given).unwrap();
        input.rewind().unwrap();
        let mut python = std::process::Command::new(tool("model-sdks/bin/python"));
        let output =
            python.env_clear().arg(repository().join("tests/e2e/models/full/sdks.py")).stdin(input).output().unwrap();
        assert!(output.status.success(), "{service}: {}", String::from_utf8_lossy(&output.stderr));
        let read = String::from_utf8(output.stdout).unwrap();
        assert!(read.lines().eq(replies.iter().map(|(.., want)| *want)), "{service}: {read}");
        let [own, theirs] = [1, 2].map(|index| essence(&server.seen()[index], service != "local"));
        // Google's services take each name in either spelling, and its SDK leaves these two as Python has them.
        let theirs = theirs.to_string().replace("thinking_level", "thinkingLevel");
        let theirs: Value =
            serde_json::from_str(&theirs.replace("parameters_json_schema", "parametersJsonSchema")).unwrap();
        assert_eq!(own, theirs, "{service}");
    }
}
