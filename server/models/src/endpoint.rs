//! Turns the user's choice of a model into an address and a key.
//!
//! Invariant: this is where consent is checked. There is no [`Endpoint`] off this machine without it.

use std::collections::BTreeMap;

use redgreen_http::{Url, is_loopback};

use crate::Choice;
use crate::services::{Reach, Service};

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
}

impl Endpoint {
    pub fn new(choice: &Choice, env: &BTreeMap<String, String>, allow_external: bool) -> Result<Endpoint, String> {
        let (service, name) = choice.provider.service().zip(choice.name()).ok_or("a fallback needs a provider")?;
        let base = address(choice.base_url.as_deref().unwrap_or(service.base))?;
        let (provider, is_here) = (service.name, is_loopback(&base));
        if service.reach == Reach::Loopback && !is_here {
            let remedy = "use `--provider openai --allow-external` for a server elsewhere";
            return Err(format!("`local` is for a server on this machine, and {base} is not; {remedy}"));
        }
        // A hosted service at a loopback address is behind a gateway, and Ollama passes its cloud models on.
        let is_passed_on = choice.model.as_ref().is_some_and(|model| pattern!(r"(?i-u)[:-]cloud$").is_match(model));
        let is_outside = !is_here || service.reach == Reach::Hosted || is_passed_on;
        if is_outside && !allow_external {
            let remedy = "pass --allow-external, or set `allow_external = true` in your own redgreen/config.toml";
            return Err(format!("asking {name} sends code off this machine; to agree to that, {remedy}"));
        }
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
                return Err(format!("{variable} would cross the network unencrypted; use an https address"));
            }
            _ => {}
        }
        let Choice { api_version, temperature, .. } = choice.clone();
        Ok(Endpoint { service, name, model, base, key, api_version, temperature, is_outside })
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

/// The text is not repeated in an error, as it may hold a password.
fn address(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or("the model's base URL is no web address; start it with http:// or https://")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the model's base URL holds a login; put the key in the provider's variable instead".to_owned());
    }
    Ok(url)
}
