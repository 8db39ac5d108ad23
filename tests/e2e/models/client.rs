//! What holds for every service: delays, consent, the fallback, the caps and the masking.

use std::time::Duration;

use redgreen_core::{Cancel, Mask, Prompt};
use redgreen_models::{Answer, Client, Conversation, ModelSettings, Stop, clip, tokens};
use serde_json::{Value, json};

use super::wire::{KEY, ask, ask_with, base, check, client_with, error, keys, success};
use super::{playing, posts};
use crate::support::web::{Act, Server};

fn good(service: &str) -> Act {
    Act::json(200, &success(service, "text", "complete"))
}

fn bad(status: u16, message: &str) -> Act {
    Act::json(status, &error("openai", status, message))
}

#[test]
fn an_error_decides_whether_to_try_again() {
    let soon = |act: Act| act.with("retry-after", "0");
    let page = |status, text: &str| Act::Reply(status, Vec::new(), text.to_owned());
    for (act, requests, want) in [
        (soon(bad(408, "")), 2, "text"),
        (soon(bad(498, "")), 2, "text"),
        (soon(bad(529, "")), 2, "text"),
        (soon(page(502, "<html>Bad Gateway</html>")), 2, "text"),
        (bad(429, "").with("retry-after", "Thu, 01 Jan 2015 00:00:00 GMT"), 2, "text"),
        (soon(bad(400, "")).with("x-should-retry", "true"), 2, "text"),
        (bad(500, "Broken").with("x-should-retry", "false"), 1, "HTTP 500: Broken"),
        (bad(501, "Unsupported"), 1, "HTTP 501: Unsupported"),
        (bad(402, "Pay"), 1, "its quota is used up (HTTP 402: Pay)"),
        (bad(429, "Slow down").with("retry-after", "3600"), 1, "there is no time to wait 3600 s"),
        (bad(429, "").with("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"), 1, "there is no time to wait"),
        (page(404, "<html>"), 1, "HTTP 404; check the model's name and the base URL"),
        (page(200, "<html>"), 1, "its reply is not JSON; check the base URL"),
        (bad(401, &format!("Wrong key {KEY}")), 1, "HTTP 401: Wrong key [redacted]; check OPENAI_API_KEY"),
        (bad(400, "This exceeds the context size"), 1, "Ok(StartOver)"),
        (bad(400, "max_tokens is too large: 25000. This model supports at most 16384"), 2, "text"),
        (bad(400, "max_tokens: 25000 > 8192, which is the maximum"), 2, "text"),
    ] {
        let said = check("openai", vec![act, good("openai")], requests);
        assert!(said.contains(want), "{said}");
    }
}

#[test]
fn the_delay_that_a_service_asks_for_is_kept() {
    let mut limited = error("gemini", 429, "");
    limited["error"]["details"][0]["retryDelay"] = "0.7s".into();
    let headers = bad(429, "").with("retry-after-ms", "700").with("retry-after", "3600");
    std::thread::scope(|scope| {
        for (service, act) in [("gemini", Act::json(429, &limited)), ("groq", headers)] {
            scope.spawn(move || {
                let server = Server::playing(vec![act, good(service)]);
                ask(&mut client_with(service, &server, json!({}))).unwrap();
                assert!(server.seen()[1].at - server.seen()[0].at >= Duration::from_millis(700));
            });
        }
    });
}

#[test]
fn cancelling_ends_a_request_and_a_wait() {
    for act in [Act::Stall(String::new()), bad(429, "").with("retry-after", "59")] {
        let (server, cancel) = (Server::playing(vec![act]), Cancel::default());
        std::thread::scope(|scope| {
            let asked =
                scope.spawn(|| client_with("openai", &server, json!({})).ask(&Conversation::default(), &cancel));
            server.await_request();
            cancel.cancel();
            assert_eq!((asked.join().unwrap(), server.seen().len()), (Err(Stop::Cancelled), 1));
        });
        server.await_quiet();
    }
}

#[test]
fn what_would_leave_the_machine_needs_consent() {
    let server = Server::playing(vec![good("ollama")]);
    let (here, there) = (server.url(), server.foreign_url());
    let refusal = |provider: &str, model: &str, url: &str, allowed: bool| {
        let settings = json!({"provider": provider, "model": model, "base_url": url, "allow_external": allowed});
        Client::new(&serde_json::from_value(settings).unwrap(), &keys(), Mask::default()).err().unwrap_or_default()
    };
    for (provider, model, url, without, with) in [
        ("ollama", "m", &*here, "", ""),
        ("local", "m", &here, "", ""),
        ("openai", "m", &here, "--allow-external", ""),
        ("ollama", "m", &there, "--allow-external", ""),
        ("ollama", "m:120b-cloud", &here, "--allow-external", ""),
        ("local", "m", &there, "is for a server on this machine", "is for a server on this machine"),
        ("groq", "m", &there, "--allow-external", "unencrypted"),
        ("ollama", "m", &here.replace("http://", ""), "no web address", "no web address"),
        ("ollama", "m", &here.replace("//", "//me:pass@"), "holds a login", "holds a login"),
    ] {
        for (allowed, want) in [(false, without), (true, with)] {
            let said = refusal(provider, model, url, allowed);
            assert!(said.contains(want) && said.is_empty() == want.is_empty(), "{provider} {model} {url}: {said}");
        }
    }
    assert!(server.seen().is_empty());
}

#[test]
fn a_flag_for_another_provider_inherits_no_address() {
    let read = |value: Value| serde_json::from_value::<ModelSettings>(value).unwrap();
    let own = read(json!({"provider": "local", "model": "m", "base_url": "own", "model_tokens": 5}));
    for (given, want) in
        [(json!({}), Some("own")), (json!({"provider": "local"}), Some("own")), (json!({"provider": "groq"}), None)]
    {
        let merged = read(given).over(&own);
        assert_eq!((merged.base_url.as_deref(), merged.model_tokens), (want, Some(5)));
    }
}

#[test]
fn the_fallback_goes_in_order_and_never_from_this_machine_outwards() {
    for (first, broken_next, last, is_reached) in [
        ("openai", "groq", "anthropic", true),
        ("openai", "groq", "ollama", true),
        ("ollama", "local", "ollama", true),
        ("ollama", "local", "openai", false),
        ("openai", "local", "anthropic", false),
    ] {
        let (broken, sound) = (playing(vec![bad(404, "Gone")]), playing(vec![good(last)]));
        let fallback = [(broken_next, &broken), (last, &sound)]
            .map(|(service, server)| json!({"provider": service, "model": "next", "base_url": base(service, server)}));
        let mut client = client_with(first, &broken, json!({"fallback": fallback}));
        let answer = ask(&mut client);
        assert_eq!((posts(&broken).len(), posts(&sound).len()), (2, usize::from(is_reached)), "{first} to {last}");
        match answer {
            Err(Stop::Over(why)) => assert!(!is_reached && why.contains("never leads off this machine"), "{why}"),
            _ => assert_eq!((client.name(), client.record().1.len()), (&*format!("next ({last})"), 2)),
        }
    }
}

#[test]
fn the_caps_end_the_asking() {
    let mut costly = success("local", "text", "complete");
    costly["usage"]["prompt_tokens"] = 393.into();
    for (settings, limits, want) in [
        (json!({"model_attempts": 2}), vec![8192, 8192], "its limit of 2 attempts; `model_attempts`"),
        (json!({"model_tokens": 1302}), vec![1300, 900, 500], "its limit of 1302 tokens; `model_tokens`"),
        (json!({"model_budget": 1e-9}), vec![], "`model_budget`"),
    ] {
        let server = Server::playing(vec![Act::json(200, &costly)]);
        let mut client = client_with("local", &server, settings);
        let stop = std::iter::repeat_with(|| ask(&mut client)).find_map(Result::err).unwrap();
        assert!(matches!(&stop, Stop::Over(why) if why.contains(want)), "{stop:?}");
        assert_eq!(
            server.seen().iter().map(|seen| seen.json()["max_tokens"].as_u64().unwrap()).collect::<Vec<_>>(),
            limits
        );
    }
}

#[test]
fn a_prompt_is_masked_logged_as_sent_and_shrunk_if_it_is_too_long() {
    let uncounted = json!({"choices": [{"message": {"content": "text"}, "finish_reason": "stop"}]});
    let server = Server::playing(vec![bad(400, "maximum context length is 2048"), Act::json(200, &uncounted)]);
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut client = client_with("openai", &server, json!({"model_log": log.path()}));
    let prompt = Prompt { system: format!("{KEY} password = 'hunter2'"), user: " word".repeat(4000) };
    assert_eq!(ask_with(&mut client, prompt), Ok(Answer::StartOver));
    assert!((2000..2100).contains(&client.prompt_tokens()));
    ask(&mut client).unwrap();
    assert!(client.record().0.estimated);

    let sent: Vec<Value> = server.seen().iter().map(|seen| seen.json()).collect();
    assert_eq!(sent[0]["messages"][0]["content"], "[redacted] password = '[redacted]'");
    let logged = std::fs::read_to_string(log.path()).unwrap();
    let requests = logged.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["request"].clone());
    assert!(requests.eq(sent) && !logged.contains(KEY));
}

#[test]
fn a_model_that_takes_no_prompt_is_given_up() {
    let server = Server::playing(vec![bad(413, "Request too large")]);
    let mut client = client_with("local", &server, json!({}));
    let stop = std::iter::repeat_with(|| ask(&mut client)).take(20).find_map(Result::err);
    assert!(matches!(&stop, Some(Stop::Over(why)) if why.contains("its context is too small")), "{stop:?}");
    assert!(server.seen().iter().map(|seen| seen.json()["max_tokens"].clone()).eq([8192, 4096, 2048, 1024, 1000]));
}

#[test]
fn clipped_text_fits_its_budget() {
    let text = "def größe(items):\n    return {'名前': 1234567}  # total\n".repeat(5);
    for budget in 0..200 {
        let clipped = clip(&text, budget);
        assert!(
            tokens(&clipped) <= budget && text.starts_with(clipped.trim_end_matches(" [cut]")),
            "{budget}: {clipped}"
        );
    }
    assert_eq!(clip(&text, tokens(&text)), text);
}
