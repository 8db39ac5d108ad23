//! Where a model is: the user's setting, else the variable that the service's own clients read, else the usual address.
//!
//! Invariant: a variable that cannot be read is an error. The key beside it is not meant for the usual address.

use std::collections::BTreeMap;

use redgreen_http::{Url, is_loopback};

use crate::cloud;
use crate::services::Reach;
use crate::settings::Choice;

pub struct Address {
    pub url: Url,
    /// The variable that has named it, if one has.
    pub variable: Option<&'static str>,
}

impl Choice {
    /// No error repeats the address, as it may hold a password.
    pub fn address(&self, env: &BTreeMap<String, String>) -> Result<Address, String> {
        let service = self.provider.service().ok_or("a fallback needs a provider")?;
        if let Some(text) = &self.base_url {
            let url = parse(&(service.base_from_setting)(text), "the model's base URL")?;
            return Ok(Address { url, variable: None });
        }
        for &variable in service.address_variables {
            if let Some(value) = env.get(variable).map(|value| value.trim()).filter(|value| !value.is_empty()) {
                let url = parse(&(service.base_from_variable)(value), variable)?;
                return Ok(Address { url, variable: Some(variable) });
            }
        }
        let Some(base) = service.base else {
            return Err(format!("`{}` has no usual address; pass --base-url, or set `base_url`", service.name));
        };
        Ok(Address { url: parse(base, "the usual address")?, variable: None })
    }

    /// Whether what is sent to it at `base` leaves this machine, as far as can be told without asking its server.
    pub fn is_outside(&self, base: &Url) -> bool {
        // A hosted service at a loopback address is behind a gateway, and Ollama passes its cloud models on.
        let reach = self.provider.service().map(|service| service.reach);
        let may_be_here = matches!(reach, Some(Reach::Anywhere | Reach::Loopback));
        !may_be_here || !is_loopback(base) || self.model.as_deref().is_some_and(cloud::has_cloud_name)
    }
}

fn parse(text: &str, source: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or_else(|| format!("{source} is no web address; start it with http:// or https://"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("{source} holds a login; put the key in the provider's variable instead"));
    }
    Ok(url)
}
