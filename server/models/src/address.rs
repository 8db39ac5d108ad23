//! Where a model is: the user's setting, else the variable that the service's own clients read, else the usual address.
//!
//! Invariant: a variable that cannot be read is an error. The key beside it is not meant for the usual address.

use std::collections::BTreeMap;

use redgreen_http::Url;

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
            return Ok(Address { url: parse(text, "the model's base URL")?, variable: None });
        }
        for &variable in service.address_variables {
            if let Some(value) = env.get(variable).map(|value| value.trim()).filter(|value| !value.is_empty()) {
                let url = parse(&(service.base_from_variable)(value), variable)?;
                return Ok(Address { url, variable: Some(variable) });
            }
        }
        Ok(Address { url: parse(service.base, "the usual address")?, variable: None })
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
