//! The user's ways to a package registry, which only a run with the network is given.
//!
//! Invariant: no password is passed on. An address keeps its host, so that a private package is never asked of a public
//! registry instead.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::host::Host;
use crate::host_files::read_text;

/// Of pip's other variables some are secrets, and none is needed to find a package.
#[rustfmt::skip]
const ADDRESSES: [&str; 14] = [
    "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX",
    "PIP_PROXY", "PIP_TRUSTED_HOST", "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
    "YARN_NPM_REGISTRY_SERVER",
];
/// These name files or folders that an installer must be able to read.
const FILES: [&str; 6] =
    ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "PIP_FIND_LINKS", "PIP_CONSTRAINT"];

pub(crate) fn variables(host: &Host) -> BTreeMap<String, String> {
    let is_route = |name: &str| {
        let is_scoped = name.starts_with("npm_config_@") && name.ends_with(":registry");
        is_scoped || ADDRESSES.iter().chain(&FILES).any(|route| route.eq_ignore_ascii_case(name))
    };
    let mut settings = configured(host);
    settings.retain(|(name, _)| !host.env.keys().any(|set| set.eq_ignore_ascii_case(name)));
    let all = settings.into_iter().chain(host.env.clone());
    all.filter(|(name, _)| is_route(name)).map(|(name, value)| (name, without_login(&value))).collect()
}

/// The settings of npm, Yarn, pip and uv in the home folder, which a run does not see, each as its variable. The last one counts.
fn configured(host: &Host) -> Vec<(String, String)> {
    let settings = |file: PathBuf| {
        let text = read_text(&file);
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect::<Vec<_>>()
    };
    let npm = settings(host.home().join(".npmrc")).into_iter().map(|(key, value)| (format!("npm_config_{key}"), value));
    let files = [host.home().join(".pip/pip.conf"), host.xdg("XDG_CONFIG_HOME", ".config").join("pip/pip.conf")];
    let pip = files.into_iter().chain(host.var("PIP_CONFIG_FILE").map(PathBuf::from)).flat_map(settings);
    let variable = |tool: &str, key: &str| format!("{tool}_{}", key.replace('-', "_").to_uppercase());
    let mut all: Vec<(String, String)> = npm.chain(pip.map(|(key, value)| (variable("PIP", &key), value))).collect();
    let unquoted = |value: &str| value.trim_matches(['"', '\'', '[', ']', ' ']).to_owned();
    for (key, value) in settings(host.xdg("XDG_CONFIG_HOME", ".config").join("uv/uv.toml")) {
        all.push((variable("UV", if key == "url" { "index" } else { &key }), unquoted(&value)));
    }
    let yarn = read_text(&host.home().join(".yarnrc.yml"));
    let server = yarn.lines().find_map(|line| line.strip_prefix("npmRegistryServer:"));
    all.extend(server.map(|server| ("YARN_NPM_REGISTRY_SERVER".to_owned(), unquoted(server))));
    all
}

pub(crate) fn files(routes: &BTreeMap<String, String>) -> impl Iterator<Item = PathBuf> {
    let values = FILES.into_iter().filter_map(|name| routes.get(name));
    values.flat_map(|value| value.split_whitespace().chain([&**value])).map(PathBuf::from).filter(|path| path.exists())
}

pub fn without_login(addresses: &str) -> String {
    let bare = |address: &str| {
        let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
        // A password may hold a slash, and an @ behind one starts the scope of a package.
        let login = rest.rmatch_indices('@').find(|(at, _)| !rest[..*at].ends_with('/') && !address.starts_with('/'));
        format!("{scheme}{}", &rest[login.map_or(0, |(at, _)| at + 1)..])
    };
    addresses.split_inclusive(char::is_whitespace).map(bare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_loses_its_login_and_keeps_its_host() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().to_str().unwrap();
        let rows = [
            (
                "PIP_EXTRA_INDEX_URL",
                "https://me:p@s/s@a.invalid/x https://t@b.invalid",
                "https://a.invalid/x https://b.invalid",
            ),
            ("https_proxy", "me:secret@proxy.invalid:3128", "proxy.invalid:3128"),
            ("npm_config_registry", "https://a.invalid/@scope/", "https://a.invalid/@scope/"),
        ];
        let given = rows.iter().map(|(name, value, _)| (*name, *value)).chain([
            ("NPM_TOKEN", "secret"),
            ("PIP_PASSWORD", "secret"),
            ("HOME", home),
        ]);
        let host = Host { env: given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect() };
        assert_eq!(variables(&host), rows.map(|(name, _, want)| (name.to_owned(), want.to_owned())).into());

        let npmrc =
            "registry=https://old.invalid\n@shop:registry = https://me:p@c.invalid\n//c.invalid/:_authToken=secret";
        std::fs::write(folder.path().join(".npmrc"), npmrc).unwrap();
        std::fs::create_dir(folder.path().join(".pip")).unwrap();
        std::fs::write(folder.path().join(".pip/pip.conf"), "[global]\r\nindex-url = https://d.invalid\r\n").unwrap();
        let routes = variables(&host);
        let found = ["npm_config_registry", "npm_config_@shop:registry", "PIP_INDEX_URL"].map(|name| &*routes[name]);
        assert_eq!((found, routes.len()), ([rows[2].2, "https://c.invalid", "https://d.invalid"], 5));
    }
}
