//! Turns the user's choice of a model into an address and a key.
//!
//! Invariant: this is where consent is checked. There is no [`Endpoint`] off this machine without it, and
//! one that may pass a prompt on is marked to be asked about that first.

use std::cell::Cell;
use std::collections::BTreeMap;

use redgreen_http::is_loopback;

use crate::address::Address;
use crate::services::{Destination, Reach, Service};
use crate::settings::Choice;

pub(crate) const CONSENT: &str =
    "to agree to that, pass --allow-external, or set `allow_external = true` in your own redgreen/config.toml";
/// What OpenAI advises for a reasoning model.
const HOSTED_REPLY_TOKENS: usize = 25_000;
/// On this machine, room costs memory whether it is used or not.
const LOCAL_REPLY_TOKENS: usize = 8192;

/// A model that may be asked.
pub(crate) struct Endpoint {
    pub service: &'static Service,
    /// As a person reads it.
    pub name: String,
    pub destination: Destination,
    /// What is sent to it leaves this machine.
    pub is_outside: bool,
    /// Why it must not be asked if its server turns out to pass prompts on; `None` if it may be.
    pub refusal_if_forwarded: Option<String>,
    /// Its server has shown that it does not.
    pub is_known_local: Cell<bool>,
}

impl Endpoint {
    pub fn new(choice: &Choice, env: &BTreeMap<String, String>, allow_external: bool) -> Result<Endpoint, String> {
        let (service, name) = choice.provider.service().zip(choice.name()).ok_or("a fallback needs a provider")?;
        let Address { url: base, variable: named_by } = choice.address(env)?;
        let provider = service.name;
        let is_here = is_loopback(&base);
        if service.reach == Reach::Loopback && !is_here {
            let remedy = "use `--provider gateway --allow-external` for a server elsewhere";
            return Err(format!("`{provider}` is for a server on this machine, and {base} is not; {remedy}"));
        }
        let is_outside = choice.is_outside(&base);
        let place = named_by.map(|variable| format!(" at the address in {variable}")).unwrap_or_default();
        if is_outside && !allow_external {
            return Err(format!("asking {name}{place} sends code off this machine; {CONSENT}"));
        }
        let refusal_if_forwarded = if allow_external {
            None
        } else {
            Some(format!("{name} is a cloud model of Ollama's, so asking it sends code off this machine; {CONSENT}"))
        };
        if choice.lacks_model() {
            return Err(format!("no model of {provider} is named; pass --model, or choose one with `redgreen setup`"));
        }
        let model = choice.model.clone().unwrap_or_else(|| "default".to_owned());

        let variable = service.key;
        let is_private = is_here || base.scheme() == "https";
        let key = env.get(variable).map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        match &key {
            None if service.reach == Reach::Hosted => return Err(format!("{provider} needs a key; set {variable}")),
            Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(format!("{variable} holds a character that no key has; copy the key again"));
            }
            Some(_) if !is_private => {
                return Err(format!("{variable} would cross the network unencrypted{place}; use an https address"));
            }
            _ => {}
        }
        let Choice { api_version, temperature, reasoning_effort, .. } = choice.clone();
        let destination = Destination { model, base, key, api_version, temperature, reasoning_effort };
        Ok(Endpoint { service, name, destination, is_outside, refusal_if_forwarded, is_known_local: Cell::new(false) })
    }

    /// The room for a reply with its reasoning, unless the user has set it.
    pub fn reply_tokens(&self) -> usize {
        if self.is_outside { HOSTED_REPLY_TOKENS } else { LOCAL_REPLY_TOKENS }
    }
}
