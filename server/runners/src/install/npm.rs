//! Reads npm's lock file.

use serde_json::Value;

pub(super) const LOCK_FILE: &str = "package-lock.json";

/// The version that the project's own code gets.
pub(super) fn locked_version(lock: &[u8], name: &str) -> Option<String> {
    let lock: Value = serde_json::from_slice(lock).ok()?;
    lock["packages"][format!("node_modules/{name}")]["version"].as_str().map(str::to_owned)
}

/// The name and the version of each package, also of those that only another one uses.
pub(super) fn locked_packages(lock: &[u8]) -> Vec<(String, String)> {
    let lock: Value = serde_json::from_slice(lock).unwrap_or_default();
    let mut packages = Vec::new();
    for (path, about) in lock["packages"].as_object().into_iter().flatten() {
        if let Some((_, name)) = path.rsplit_once("node_modules/")
            && let Some(version) = about["version"].as_str()
        {
            packages.push((name.to_owned(), version.to_owned()));
        }
    }
    packages
}
