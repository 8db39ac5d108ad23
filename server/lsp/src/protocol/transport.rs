//! Reads the editor's messages and mends them before the protocol library sees them.
//!
//! Invariant: only well-formed messages go on. The library takes the first message it cannot parse for the end of its
//! input, and silently drops one whose URI is not strictly encoded.

use std::io::{BufRead, Read};

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Id, Request, Response};

use super::uri;

/// The request that stands in for a malformed message, so that the library sends the error.
pub const MALFORMED: &str = "redgreen/malformed";

/// A larger length is a broken header; waiting for that many bytes would swallow every later message.
const MAX_BYTES: u64 = 256 << 20;

/// The next message with its header; `None` at the end of the input.
pub fn next(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let length = read_header(input)?;
    let mut body = Vec::new();
    if input.take(length).read_to_end(&mut body).ok()? as u64 != length {
        return None;
    }
    let body = mend(&body).to_string();
    Some(format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes())
}

/// Reads up to the end of the next header that has a length, and returns that.
fn read_header(input: &mut impl BufRead) -> Option<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // What is left of a broken message runs into the next header, so the name may stand anywhere in the line.
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().ok().filter(|&length| length <= MAX_BYTES);
        } else if length.is_some() && line.trim().is_empty() {
            return length;
        }
    }
}

fn mend(body: &[u8]) -> Value {
    let text = String::from_utf8_lossy(body);
    let parsed = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
    let mut message: Value = parsed.unwrap_or_default();
    let is_call = message["method"].is_string() && Request::deserialize(&message).is_ok();
    if !is_call && Response::deserialize(&message).is_err() {
        let id = if message.get("method").is_some() { Id::deserialize(&message["id"]).ok() } else { None };
        return json!({ "jsonrpc": "2.0", "id": id, "method": MALFORMED });
    }
    if let Some(fields) = message.as_object_mut()
        && fields.get("params") == Some(&Value::Null)
    {
        fields.remove("params");
    }
    encode_uris(&mut message);
    message
}

/// An editor's buffer can hold half a surrogate pair. U+FFFD is as wide, so the columns after it stay right.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut result = String::new();
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        result.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, mended) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
            (Some(0xd800..0xe000), _) => (6, Some("\\ufffd")),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        result.push_str(mended.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    result + rest
}

fn encode_uris(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                encode_uris(item);
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                match value {
                    Value::String(text) if matches!(name.as_str(), "uri" | "rootUri" | "href") => {
                        *text = uri::strictly_encoded(text);
                    }
                    _ => encode_uris(value),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const GOOD: &str = r#"{"jsonrpc":"2.0","method":"good"}"#;

    fn framed(body: &str) -> String {
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    }

    fn read_all(mut input: &[u8]) -> Vec<Value> {
        let body = |message: Vec<u8>| {
            serde_json::from_str(String::from_utf8(message).unwrap().split_once("\r\n\r\n").unwrap().1).unwrap()
        };
        std::iter::from_fn(|| next(&mut input)).map(body).collect()
    }

    #[test]
    fn the_message_after_a_broken_one_is_read() {
        for (broken, want) in [
            (framed("{not json"), &[MALFORMED, "good"][..]),
            (framed("[]"), &[MALFORMED, "good"]),
            (framed(""), &[MALFORMED, "good"]),
            (framed(r#"{"jsonrpc":"1.0","method":"old"}"#), &[MALFORMED, "good"]),
            ("Content-Length: many\r\n\r\n{}".to_owned(), &["good"]),
            ("Content-Length: 99999999999\r\n\r\n{}".to_owned(), &["good"]),
            ("no header at all".to_owned(), &["good"]),
            (format!("content-length: {}\nX-Other: 1\n\n{GOOD}", GOOD.len()), &["good", "good"]),
        ] {
            let messages = read_all((broken.clone() + &framed(GOOD)).as_bytes());
            let methods: Vec<&Value> = messages.iter().map(|message| &message["method"]).collect();
            assert_eq!(methods, want, "{broken}");
        }
    }

    #[test]
    fn what_editors_send_is_mended() {
        for (params, want) in [
            (r#"{"a":[{"uri":"file:///[id]/a%20b"}]}"#, json!({ "a": [{ "uri": "file:///%5Bid%5D/a%20b" }] })),
            (r#"{"text":"\ud83d \ud83d\ude00 \\ud83d"}"#, json!({ "text": "\u{fffd} \u{1f600} \\ud83d" })),
        ] {
            let body = format!(r#"{{"jsonrpc":"2.0","method":"m","params":{params}}}"#);
            assert_eq!(mend(body.as_bytes())["params"], want);
        }
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn any_body_leaves_the_stream_in_step(body in r#"[{}\[\]":,\\ud8c0é\r\n]{0,24}"#) {
            let messages = read_all((framed(&body) + &framed(GOOD)).as_bytes());
            prop_assert_eq!((messages.len(), messages[1]["method"].as_str()), (2, Some("good")));
        }
    }
}
