//! Turns the user's choice of a model into an address and a key.
//!
//! Invariant: this is where consent is checked. There is no [`Endpoint`] off this machine without it, and
//! one that may pass a prompt on is marked to be asked about that first.

use std::cell::Cell;
use std::collections::BTreeMap;

use redgreen_http::{Url, is_loopback};

use crate::services::{Reach, Service};
use crate::{Address, Choice, cloud};

const CONSENT: &str =
    "to agree to that, pass --allow-external, or set `allow_external = true` in your own redgreen/config.toml";

pub(crate) struct Endpoint {
    pub service: &'static Service,
    /// As a person reads it.
    pub name: String,
    pub model: String,
    pub base: Url,
    pub key: Option<String>,
    pub api_version: Option<String>,
    pub temperature: Option<f64>,
    /// What is sent to it leaves this machine.
    pub is_outside: bool,
    /// Why it must not be asked if its server turns out to pass prompts on; `None` if it may be.
    pub if_passed_on: Option<String>,
    /// Its server has shown that it does not.
    pub stays_here: Cell<bool>,
}

impl Endpoint {
    pub fn new(choice: &Choice, env: &BTreeMap<String, String>, allow_external: bool) -> Result<Endpoint, String> {
        let (service, name) = choice.provider.service().zip(choice.name()).ok_or("a fallback needs a provider")?;
        let Address { url: base, variable: named_by } = choice.address(env)?;
        let (provider, is_here) = (service.name, is_loopback(&base));
        if service.reach == Reach::Loopback && !is_here {
            let remedy = "use `--provider openai --allow-external` for a server elsewhere";
            return Err(format!("`local` is for a server on this machine, and {base} is not; {remedy}"));
        }
        // A hosted service at a loopback address is behind a gateway, and Ollama passes its cloud models on.
        let is_passed_on = choice.model.as_deref().is_some_and(cloud::is_named_so);
        let is_outside = !is_here || service.reach == Reach::Hosted || is_passed_on;
        let place = named_by.map(|variable| format!(" at the address in {variable}")).unwrap_or_default();
        if is_outside && !allow_external {
            return Err(format!("asking {name}{place} sends code off this machine; {CONSENT}"));
        }
        let if_passed_on = (!allow_external).then(|| {
            format!("{name} is a cloud model of Ollama's, so asking it sends code off this machine; {CONSENT}")
        });
        // A server with one model takes any name.
        let unnamed = (service.reach == Reach::Loopback).then(|| "default".to_owned());
        let model = choice.model.clone().or(unnamed);
        let model = model.ok_or_else(|| format!("no model of {provider} is named; pass --model, or set `model`"))?;

        let (variable, is_private) = (service.key, is_here || base.scheme() == "https");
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
        let Choice { api_version, temperature, .. } = choice.clone();
        Ok(Endpoint {
            service,
            name,
            model,
            base,
            key,
            api_version,
            temperature,
            is_outside,
            if_passed_on,
            stays_here: Cell::new(false),
        })
    }

    /// The base with these parts added to its path.
    pub fn url(&self, parts: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(parts);
        }
        url
    }
}
