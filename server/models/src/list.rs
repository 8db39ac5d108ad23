//! Asks a service which models it has.
//!
//! Invariant: the request holds the service's key and nothing of any project.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use lazy_regex::regex;
use redgreen_core::{Cancel, Mask};
use redgreen_http::Method;
use serde_json::Value;

use crate::cloud;
use crate::endpoint::Endpoint;
use crate::exchange::Exchange;
use crate::retry::{Failure, classify};
use crate::settings::Choice;

const LOCAL_TIMEOUT: Duration = Duration::from_secs(1);
const HOSTED_TIMEOUT: Duration = Duration::from_secs(15);

/// The models that can hold a conversation, the newest first where the service says. Ollama's cloud models are left out.
pub fn list_models(choice: &Choice, env: &BTreeMap<String, String>) -> Result<Vec<String>, String> {
    let endpoint = Endpoint::new(&Choice { model: Some(String::new()), ..choice.clone() }, env, true)?;
    let timeout = if endpoint.is_outside { HOSTED_TIMEOUT } else { LOCAL_TIMEOUT };
    let (mask, cancel) = (&Mask::of(env), &Cancel::default());
    let exchange =
        Exchange { endpoint: &endpoint, editor: None, mask, timeout, deadline: Instant::now() + timeout, cancel };
    let service = endpoint.service;
    let failure = match exchange.request(Method::GET, &service.wire.list(&endpoint.destination)) {
        Ok(reply) if reply.status == 200 => return Ok(names(&serde_json::from_slice(&reply.body).unwrap_or_default())),
        Ok(reply) => classify(&reply, service.key, mask),
        Err(failure) => failure,
    };
    let why = match &failure {
        Failure::Transient(why, _) | Failure::Permanent(why) => why,
        Failure::Unfit(unfit) => unfit.clause(),
    };
    Err(format!("{} does not list its models: {why}", service.title))
}

fn names(list: &Value) -> Vec<String> {
    let mut entries: Vec<&Value> =
        list["data"].as_array().or(list["models"].as_array()).into_iter().flatten().collect();
    entries.retain(|entry| !cloud::is_remote(entry));
    entries.sort_by_key(|entry| Reverse(entry["created"].as_u64()));
    // Most services do not say what a model is for, except by its name.
    let is_for_other_work =
        regex!(r"(?i-u)embed|rerank|whisper|tts|transcri|audio|realtime|image|dall-e|sora|veo|moderation|guard");
    let names = entries.into_iter().filter_map(|entry| entry["id"].as_str().or(entry["name"].as_str()));
    names
        .filter(|name| !is_for_other_work.is_match(name))
        .map(|name| name.trim_start_matches("models/").to_owned())
        .collect()
}
