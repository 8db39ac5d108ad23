//! Where `git push` would push the current branch.

use super::{Git, GitUrl};
use crate::error::EngineError;

/// The name of a remote that stands for a URL which a branch's settings give in a remote's place.
const UNNAMED: &str = "redgreen-unnamed";

pub(super) struct Destination {
    /// After `insteadOf` and `pushInsteadOf`.
    pub address: String,
    /// The address that names the repository, without any login. It is the one above, unless that is a stand-in for it.
    pub repository: String,
}

impl Destination {
    /// Of several push URLs, the first is taken for which `is_hosted` holds.
    pub fn find(git: &Git, branch: Option<&str>, is_hosted: &dyn Fn(&str) -> bool) -> Result<Destination, EngineError> {
        let lacking = || {
            let why = "a pull request needs a remote; add the repository on GitHub with `git remote add origin URL`";
            EngineError::BadInput(why.to_owned())
        };
        let mut name = remote_name(git, branch).ok_or_else(lacking)?;
        let mut git = git.clone();
        if name.contains([':', '/']) && configured_url(&git, &name).is_none() {
            git = git.setting(&format!("remote.{UNNAMED}.url"), &name);
            name = UNNAMED.to_owned();
        }
        let listing = git.line(&["remote", "--verbose"])?;
        let prefix = format!("{name}\t");
        let addresses: Vec<&str> =
            listing.lines().filter_map(|line| line.strip_prefix(&prefix)?.strip_suffix(" (push)")).collect();

        let is_folder = |address: &str| !address.contains(':') || address.starts_with("file://");
        if let Some(address) = addresses.iter().find(|address| !is_folder(address) && is_hosted(&public(address))) {
            return Ok(Destination { address: (*address).to_owned(), repository: public(address) });
        }
        let address = addresses.first().ok_or_else(lacking)?;
        let configured = configured_url(&git, &name).ok_or_else(lacking)?;
        Ok(Destination { address: (*address).to_owned(), repository: public(&configured) })
    }
}

/// An address without any login.
pub(super) fn public(address: &str) -> String {
    GitUrl::parse(address).map_or_else(|| address.to_owned(), |url| url.public_address())
}

fn remote_name(git: &Git, branch: Option<&str>) -> Option<String> {
    let of_branch = |key: &str| git.config(&format!("branch.{}.{key}", branch?));
    let chosen = of_branch("pushRemote").or_else(|| git.config("remote.pushDefault"));
    // A branch that tracks another local one has `.` for its remote.
    if let Some(name) = chosen.or_else(|| of_branch("remote").filter(|name| name != ".")) {
        return Some(name);
    }
    let names = git.line(&["remote"]).ok()?;
    let is_sole = names.lines().count() == 1;
    Some(if is_sole { names } else { "origin".to_owned() })
}

fn configured_url(git: &Git, name: &str) -> Option<String> {
    let all = |key: &str| git.line(&["config", "--get-all", &format!("remote.{name}.{key}")]).ok();
    all("pushurl").or_else(|| all("url"))?.lines().next().map(str::to_owned)
}
