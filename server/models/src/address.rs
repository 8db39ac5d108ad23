//! Where a model is: the user's setting, else the variable that the service's own clients read, else the usual address.
//!
//! Invariant: a variable that cannot be read is an error. The key beside it is not meant for the usual address.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};

use redgreen_http::Url;

use crate::Choice;

const OLLAMA_PORT: u16 = 11434;
const GROQ_PATH: &str = "/openai/v1";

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

/// Groq's own clients add the path, and others want it given.
pub(crate) fn groq_base(value: &str) -> String {
    format!("{}{GROQ_PATH}", value.trim_end_matches('/').trim_end_matches(GROQ_PATH))
}

/// Ollama's server reads the same variable, so it may lack a scheme, a host or a port, or name every interface.
pub(crate) fn ollama_base(value: &str) -> String {
    let value = value.trim_matches(['"', '\'']);
    if value == "ollama.com" {
        return format!("https://{value}");
    }
    let (scheme, rest) = value.split_once("://").unwrap_or(("", value));
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    // Other tools want the route in the address.
    let path = format!("/{path}");
    let path = path.trim_end_matches('/').trim_end_matches("/v1").trim_end_matches("/api");
    let is_bare_ipv6 = authority.parse::<Ipv6Addr>().is_ok() || authority.ends_with(']');
    let (host, port) = authority.rsplit_once(':').filter(|_| !is_bare_ipv6).unwrap_or((authority, ""));
    let host = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(IpAddr::V6(address)) if address.is_unspecified() => "[::1]".to_owned(),
        Ok(IpAddr::V6(address)) => format!("[{address}]"),
        Ok(IpAddr::V4(address)) if address.is_unspecified() => "127.0.0.1".to_owned(),
        _ if host.is_empty() => "127.0.0.1".to_owned(),
        _ => host.to_owned(),
    };
    match (scheme, port) {
        ("", "") => format!("http://{host}:{OLLAMA_PORT}{path}"),
        ("", _) => format!("http://{host}:{port}{path}"),
        _ => format!("{scheme}://{host}:{port}{path}"),
    }
}
