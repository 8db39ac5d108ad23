//! Which GitHub is meant, and which of its repositories and issues an address names.
//!
//! Invariant: the API's address comes from the user alone. An issue's or a remote's address never chooses the host that
//! gets the token.

use std::fmt;

use redgreen_http::{Url, is_loopback};

use crate::error::GitHubError;

const PUBLIC: &str = "https://api.github.com";

/// github.com or a GitHub Enterprise, known by the address of its API.
#[derive(Clone, Debug)]
pub struct Site {
    api: Url,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    pub(crate) owner: String,
    pub(crate) name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub repository: Repository,
    pub number: u64,
    /// Without any login, query or fragment.
    pub url: String,
}

impl Site {
    pub fn new(api: Option<&str>) -> Result<Site, GitHubError> {
        let is_safe = |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url));
        let api = Url::parse(api.unwrap_or(PUBLIC)).ok().filter(|url| is_safe(url) && !url.authority().contains('@'));
        let remedy =
            "the address of GitHub's API must start with https:// and hold no login, as in https://HOST/api/v3";
        api.map(|api| Site { api }).ok_or_else(|| GitHubError::BadInput(remedy.to_owned()))
    }

    /// Where its pages and repositories are, with a closing slash.
    pub fn web(&self) -> String {
        let port = self.api.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}/", self.api.scheme(), self.web_host())
    }

    /// An Enterprise Server has its API below a path; the hosted ones have it on a host of its own.
    fn web_host(&self) -> &str {
        let host = self.api.host_str().unwrap_or_default();
        if self.api.path() == "/" { host.strip_prefix("api.").unwrap_or(host) } else { host }
    }

    pub(crate) fn endpoint(&self, repository: &Repository, rest: &str) -> Url {
        let mut url = self.api.clone();
        url.set_path(&format!("{}/repos/{repository}/{rest}", self.api.path().trim_end_matches('/')));
        url
    }

    pub(crate) fn holds(&self, url: &Url) -> bool {
        url.origin() == self.api.origin()
    }

    /// An API on this machine is a proxy, which may stand for any host.
    fn serves(&self, host: &str) -> bool {
        is_loopback(&self.api) || ["", "www.", "ssh."].iter().any(|front| host == format!("{front}{}", self.web_host()))
    }

    fn elsewhere(&self, what: &str, host: &str) -> GitHubError {
        let own = self.web_host();
        GitHubError::BadInput(match host {
            "" => format!("{what} is not on {own}; set its push URL to the repository's address there"),
            _ => format!(
                "{what} is on {host}, not on {own}; for GitHub Enterprise, pass --github-api-url https://{host}/api/v3"
            ),
        })
    }

    pub fn issue(&self, address: &str) -> Result<Issue, GitHubError> {
        let bad = || {
            let remedy = "give one like https://github.com/OWNER/NAME/issues/12, or save the report to a file";
            GitHubError::BadInput(format!("the address is not that of a GitHub issue; {remedy}"))
        };
        let url = Url::parse(address).map_err(|_| bad())?;
        let parts: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        let [owner, name, "issues", number] = parts[..] else { return Err(bad()) };
        let repository = Repository::new(owner, name).ok_or_else(bad)?;
        let number = number.parse().map_err(|_| bad())?;
        let host = url.host_str().unwrap_or_default();
        if !self.serves(host) {
            return Err(self.elsewhere("the issue", host));
        }
        let url = format!("{}/{repository}/issues/{number}", url.origin().ascii_serialization());
        Ok(Issue { repository, number, url })
    }

    /// The repository behind a git remote.
    pub fn repository(&self, remote: &str) -> Result<Repository, GitHubError> {
        let (authority, path) = match remote.split_once("://") {
            Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
            None => remote.split_once(':').filter(|(host, _)| !host.contains('/')).unwrap_or(("", remote)),
        };
        let host =
            authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default().to_lowercase();
        // People with two accounts give the host names such as `github-work` in their SSH settings.
        let is_alias = !remote.starts_with("http")
            && !host.is_empty()
            && (!host.contains('.') || host.starts_with(&format!("{}-", self.web_host())));
        if !self.serves(&host) && !is_alias {
            return Err(self.elsewhere("the remote", &host));
        }
        let mut parts = path.trim_end_matches('/').trim_end_matches(".git").rsplit('/');
        let name = parts.next().unwrap_or_default();
        let owner = parts.next().unwrap_or_default();
        Repository::new(owner, name).ok_or_else(|| self.elsewhere("the remote", ""))
    }
}

impl Repository {
    pub(crate) fn new(owner: &str, name: &str) -> Option<Repository> {
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..") && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if !is_name(owner) || !is_name(name) {
            return None;
        }
        Some(Repository { owner: owner.to_owned(), name: name.to_owned() })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVER: Option<&str> = Some("https://git.example/api/v3/");

    #[track_caller]
    fn check(got: Result<String, GitHubError>, want: Result<&str, &str>) {
        match (got, want) {
            (Ok(got), Ok(want)) => assert_eq!(got, want),
            (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{error}"),
            (got, want) => panic!("{got:?} is not {want:?}"),
        }
    }

    #[test]
    fn an_issue_is_read_from_the_users_api_or_not_at_all() {
        for (api, address, want) in [
            (None, "https://github.com/o/r.js/issues/7/?a=b#c", Ok("https://api.github.com/repos/o/r.js/issues/7")),
            (SERVER, "https://git.example/o/r/issues/7", Ok("https://git.example/api/v3/repos/o/r/issues/7")),
            (
                Some("https://api.a.ghe.com"),
                "https://a.ghe.com/o/r/issues/7",
                Ok("https://api.a.ghe.com/repos/o/r/issues/7"),
            ),
            (None, "https://git.example/o/r/issues/7", Err("--github-api-url https://git.example/api/v3")),
            (None, "https://github.com@git.example/o/r/issues/7", Err("is on git.example")),
            (SERVER, "https://github.com/o/r/issues/7", Err("not on git.example")),
            (None, "https://github.com/o/r/pull/7", Err("not that of a GitHub issue")),
            (None, "https://github.com/o/a%2Fb/issues/7", Err("not that of a GitHub issue")),
            (None, "https://github.com/o/r/issues/new", Err("not that of a GitHub issue")),
            (Some("http://git.example/api/v3"), "", Err("must start with https://")),
        ] {
            let endpoint = |site: Site| {
                let issue = site.issue(address)?;
                Ok(site.endpoint(&issue.repository, &format!("issues/{}", issue.number)).to_string())
            };
            check(Site::new(api).and_then(endpoint), want);
        }
    }

    #[test]
    fn a_remote_names_its_repository() {
        for (remote, want) in [
            ("https://github.com/o/r.git", Ok("o/r")),
            ("git@github.com:o/r.git", Ok("o/r")),
            ("ssh://git@ssh.github.com:443/o/r/", Ok("o/r")),
            ("git@github-work:o/r", Ok("o/r")),
            ("git@gitlab.example:o/r.git", Err("is on gitlab.example")),
            ("/srv/o/r.git", Err("not on github.com")),
            ("https://github.com/r", Err("not on github.com")),
        ] {
            check(Site::new(None).unwrap().repository(remote).map(|it| it.to_string()), want);
        }
    }
}
