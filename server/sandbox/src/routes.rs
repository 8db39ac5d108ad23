//! The user's ways to a package registry, which only a run with the network is given.
//!
//! Invariant: no password is passed on. An address keeps its host, so that a private package is never asked of a public
//! registry instead.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Host;

const NPM_REGISTRY: &str = "NPM_CONFIG_REGISTRY";
const ADDRESSES: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", NPM_REGISTRY];
/// These name files or folders that an installer must be able to read.
const FILES: [&str; 6] =
    ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "PIP_FIND_LINKS", "PIP_CONSTRAINT"];

pub(crate) fn variables(host: &Host) -> BTreeMap<String, String> {
    let is_route = |name: &str| {
        let name = name.to_uppercase();
        name.starts_with("PIP_") || ADDRESSES.contains(&&*name) || FILES.contains(&&*name)
    };
    let set = host.env.iter().filter(|(name, _)| is_route(name));
    let mut routes: BTreeMap<String, String> = set.map(|(name, value)| (name.clone(), without_login(value))).collect();
    if !routes.keys().any(|name| name.eq_ignore_ascii_case(NPM_REGISTRY)) {
        let npmrc = std::fs::read_to_string(host.home().join(".npmrc")).unwrap_or_default();
        let registry = npmrc.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "registry");
        routes.extend(registry.map(|(_, url)| (NPM_REGISTRY.to_lowercase(), without_login(url.trim()))));
    }
    routes
}

pub(crate) fn files(host: &Host) -> impl Iterator<Item = PathBuf> {
    let values = FILES.into_iter().filter_map(|name| host.var(name));
    values.flat_map(|value| value.split_whitespace().chain([value])).map(PathBuf::from).filter(|path| path.exists())
}

fn without_login(addresses: &str) -> String {
    let bare = |address: &str| {
        let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
        let authority = rest.split('/').next().unwrap_or_default();
        format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
    };
    addresses.split_inclusive(char::is_whitespace).map(bare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_loses_its_login_and_keeps_its_host() {
        let rows = [
            (
                "PIP_EXTRA_INDEX_URL",
                "https://me:p@ss@a.invalid/x https://t@b.invalid",
                "https://a.invalid/x https://b.invalid",
            ),
            ("https_proxy", "me:secret@proxy.invalid:3128", "proxy.invalid:3128"),
            ("npm_config_registry", "https://a.invalid/@scope/", "https://a.invalid/@scope/"),
        ];
        let given = rows.iter().map(|(name, value, _)| (*name, *value)).chain([("NPM_TOKEN", "secret")]);
        let host = Host { env: given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect() };
        assert_eq!(variables(&host), rows.map(|(name, _, want)| (name.to_owned(), want.to_owned())).into());
    }
}
