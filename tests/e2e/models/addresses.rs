//! The variables with which users point a service's own clients elsewhere.

use std::collections::BTreeMap;

use redgreen_core::Mask;
use redgreen_models::{Choice, Client, ModelSettings};
use serde_json::json;

use super::wire::{ask, keys, success};
use crate::support::web::{Act, Server};

fn choice(provider: &str, base_url: Option<&str>) -> Choice {
    serde_json::from_value(json!({"provider": provider, "model": "m", "base_url": base_url})).unwrap()
}

fn env(variable: &str, value: &str) -> BTreeMap<String, String> {
    let mut env = keys();
    env.insert(variable.to_owned(), value.to_owned());
    env
}

/// Nothing is sent here.
#[test]
fn a_variable_names_the_address_unless_a_setting_does() {
    for (provider, variable, value, want) in [
        ("openai", "OPENAI_BASE_URL", "https://gate.invalid/v1", "https://gate.invalid/v1"),
        ("openai", "OPENAI_API_BASE", "https://gate.invalid/v1", "https://gate.invalid/v1"),
        ("openai", "OPENAI_BASE_URL", " ", "https://api.openai.com/v1"),
        ("openai", "ANTHROPIC_BASE_URL", "https://gate.invalid", "https://api.openai.com/v1"),
        ("local", "OPENAI_BASE_URL", "https://gate.invalid/v1", "http://localhost:8080/v1"),
        ("openai", "OPENAI_BASE_URL", "gate.invalid", "OPENAI_BASE_URL is no web address"),
        ("anthropic", "ANTHROPIC_BASE_URL", "https://me:word@gate.invalid", "ANTHROPIC_BASE_URL holds a login"),
        ("groq", "GROQ_BASE_URL", "https://gate.invalid/", "https://gate.invalid/openai/v1"),
        ("groq", "GROQ_API_BASE", "https://gate.invalid/openai/v1", "https://gate.invalid/openai/v1"),
        ("ollama", "OLLAMA_HOST", "box.invalid", "http://box.invalid:11434/"),
        ("ollama", "OLLAMA_HOST", "\"box.invalid:81/ollama\"", "http://box.invalid:81/ollama"),
        ("ollama", "OLLAMA_HOST", "https://box.invalid", "https://box.invalid/"),
        ("ollama", "OLLAMA_BASE_URL", "http://box.invalid:81/v1/", "http://box.invalid:81/"),
        ("ollama", "OLLAMA_API_BASE", "http://box.invalid:81/api", "http://box.invalid:81/"),
        ("ollama", "OLLAMA_HOST", "0.0.0.0", "http://127.0.0.1:11434/"),
        ("ollama", "OLLAMA_HOST", ":11435", "http://127.0.0.1:11435/"),
        ("ollama", "OLLAMA_HOST", "::", "http://[::1]:11434/"),
        ("ollama", "OLLAMA_HOST", "[::1]:81", "http://[::1]:81/"),
        ("ollama", "OLLAMA_HOST", "ollama.com", "https://ollama.com/"),
        ("ollama", "OLLAMA_HOST", "box.invalid:port", "OLLAMA_HOST is no web address"),
    ] {
        let env = env(variable, value);
        let said = choice(provider, None).address(&env).map_or_else(|why| why, |address| address.url.into());
        assert_eq!(said.split(';').next(), Some(want), "{variable}={value}");
        let set = choice(provider, Some("http://127.0.0.1:1/")).address(&env).unwrap();
        assert_eq!((set.url.as_str(), set.variable), ("http://127.0.0.1:1/", None));
    }
}

#[test]
fn code_and_key_go_where_the_variable_says_and_only_with_consent() {
    for (provider, variable, base, path) in [
        ("openai", "OPENAI_BASE_URL", "/v1", "/v1/chat/completions"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/gate", "/gate/v1/messages"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "", "/v1/models/m:generateContent"),
        ("groq", "GROQ_BASE_URL", "", "/openai/v1/chat/completions"),
        ("ollama", "OLLAMA_HOST", "", "/api/chat"),
    ] {
        let server = Server::playing(vec![Act::json(200, &success(provider, "text", "complete"))]);
        let client = |url: String, allowed: bool| {
            let env = env(variable, &(url + base));
            // So that a fault here sends nothing to the real service.
            assert_eq!(choice(provider, None).address(&env).unwrap().url.port(), Some(server.port));
            let settings = json!({"provider": provider, "model": "m", "allow_external": allowed});
            Client::new(&serde_json::from_value::<ModelSettings>(settings).unwrap(), &env, Mask::default())
        };
        let refusal = client(server.foreign_url(), false).err().unwrap();
        assert!(refusal.contains(variable) && refusal.contains("--allow-external"), "{refusal}");
        ask(&mut client(server.url(), true).unwrap().unwrap()).unwrap();
        let [seen] = &server.seen()[..] else { panic!("{provider}") };
        assert_eq!(seen.target, path);
    }
}
