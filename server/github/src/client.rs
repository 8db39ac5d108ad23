//! Requests, with GitHub's rules for redirects, pages and rate limits, and its refusals as advice.
//!
//! Invariant: a redirect or a next page is followed only within the API's own origin, so the token goes nowhere else.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redgreen_core::words::{brief, count};
use redgreen_core::{Cancel, Cancelled, MASK};
use redgreen_http::{HttpError, Method, Reply, Request, Url};
use serde_json::Value;

use crate::{GitHubError, Site};

const PATIENCE: Duration = Duration::from_secs(30);
/// A longer wait for a rate limit is left to the user.
const MAX_WAIT: u64 = 15;
const MAX_TRIES: u64 = 3;
const MAX_PAGES: usize = 10;

pub struct GitHub {
    pub site: Site,
    pub token: Option<String>,
    pub cancel: Cancel,
}

/// What a request is for, as its refusal will say.
pub(crate) struct Purpose {
    /// Such as "the issue o/r#1".
    pub subject: String,
    pub permission: &'static str,
}

impl GitHub {
    pub(crate) fn get(&self, url: Url, purpose: &Purpose) -> Result<Value, GitHubError> {
        self.send(url, None, purpose).and_then(|reply| json(&reply))
    }

    pub(crate) fn post(&self, url: Url, body: &Value, purpose: &Purpose) -> Result<Value, GitHubError> {
        self.send(url, Some(body), purpose).and_then(|reply| json(&reply))
    }

    /// The items of a list, and whether they are all of them.
    pub(crate) fn list(&self, mut url: Url, purpose: &Purpose) -> Result<(Vec<Value>, bool), GitHubError> {
        url.query_pairs_mut().append_pair("per_page", "100");
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let reply = self.send(url, None, purpose)?;
            items.extend(json(&reply)?.as_array().into_iter().flatten().cloned());
            let link = header(&reply, "link").and_then(|links| links.split(',').find(|it| it.contains("rel=\"next\"")));
            let Some(link) = link else { return Ok((items, true)) };
            let next = link.split(['<', '>']).nth(1).and_then(|next| Url::parse(next).ok());
            let Some(next) = next.filter(|next| self.site.holds(next)) else { break };
            url = next;
        }
        Ok((items, false))
    }

    fn send(&self, mut url: Url, body: Option<&Value>, purpose: &Purpose) -> Result<Reply, GitHubError> {
        let mut tries = 0;
        loop {
            tries += 1;
            let reply = self.exchange(&url, body)?;
            let moved = header(&reply, "location").and_then(|to| url.join(to).ok()).filter(|to| self.site.holds(to));
            match (reply.status, moved, limited_for(&reply)) {
                (200..=299, ..) => return Ok(reply),
                _ if tries == MAX_TRIES => return Err(self.refusal(&reply, purpose)),
                (301 | 302 | 307 | 308, Some(to), _) => url = to,
                (.., Some(seconds @ ..=MAX_WAIT)) => self.cancel.sleep(Duration::from_secs(seconds))?,
                // A write that failed in this way may still have had its effect.
                (500..=599, ..) if body.is_none() => self.cancel.sleep(Duration::from_millis(300 * tries))?,
                _ => return Err(self.refusal(&reply, purpose)),
            }
        }
    }

    fn exchange(&self, url: &Url, body: Option<&Value>) -> Result<Reply, GitHubError> {
        let mut headers = vec![
            ("accept", "application/vnd.github+json".to_owned()),
            ("x-github-api-version", "2022-11-28".to_owned()),
        ];
        headers.extend(self.token.iter().map(|token| ("authorization", format!("Bearer {token}"))));
        headers.extend(body.map(|_| ("content-type", "application/json".to_owned())));
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        let request = Request { method, url: url.clone(), headers, body, patience: PATIENCE };
        redgreen_http::send(request, &self.cancel).map_err(|error| match error {
            HttpError::Cancelled => Cancelled.into(),
            error => GitHubError::Unanswered(format!(
                "no answer came from {} ({error}); check the network and the proxy, and try again",
                url.authority()
            )),
        })
    }

    fn refusal(&self, reply: &Reply, Purpose { subject, permission }: &Purpose) -> GitHubError {
        let said = message(reply);
        let said = brief(&self.token.iter().fold(said, |said, token| said.replace(token, MASK)), 300);
        let hint = |with: String, without: &str| if self.token.is_some() { with } else { without.to_owned() };
        if let Some(seconds) = limited_for(reply) {
            let wait = count(seconds.div_ceil(60).max(1) as usize, "minute");
            let or = hint(String::new(), ", or set GITHUB_TOKEN for a higher limit");
            return GitHubError::Refused(format!("GitHub's rate limit is reached; try again in {wait}{or}"));
        }
        match reply.status {
            401 => GitHubError::Refused(format!(
                "GitHub does not accept the request ({said}); set GITHUB_TOKEN to a token that has not expired"
            )),
            403 => GitHubError::Refused(format!(
                "GitHub denies access to {subject} ({said}); set GITHUB_TOKEN to a token that has `{permission}` there"
            )),
            404 => GitHubError::BadInput(format!(
                "GitHub does not have {subject}, or hides it; check the address, and {}",
                hint(
                    format!("that the token has `{permission}` there"),
                    "set GITHUB_TOKEN if the repository is private"
                )
            )),
            410 => GitHubError::BadInput(format!("GitHub no longer has {subject} ({said}); check the address")),
            300..=399 => GitHubError::BadInput(format!("{subject} has moved; give its new address")),
            500.. => GitHubError::Unanswered(format!("GitHub failed with status {}; try again later", reply.status)),
            _ => GitHubError::Refused(format!("GitHub refuses the request ({said}); settle that, and try again")),
        }
    }
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers.get(name)?.to_str().ok()
}

fn json(reply: &Reply) -> Result<Value, GitHubError> {
    let advice = "the answer is not that of GitHub's API; check --github-api-url, which ends in /api/v3 for a server";
    serde_json::from_slice(&reply.body).map_err(|_| GitHubError::Unanswered(advice.to_owned()))
}

fn message(reply: &Reply) -> String {
    let body = json(reply).unwrap_or_default();
    let details =
        body["errors"].as_array().into_iter().flatten().filter_map(|it| it["message"].as_str().or(it.as_str()));
    let all: Vec<&str> = body["message"].as_str().into_iter().chain(details).collect();
    if all.is_empty() { format!("status {}", reply.status) } else { all.join(": ") }
}

/// The seconds to wait, if the reply is that of a rate limit.
fn limited_for(reply: &Reply) -> Option<u64> {
    let number = |name| header(reply, name)?.parse::<u64>().ok();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let spent = || number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
    let unnamed = || (reply.status == 429 || message(reply).contains("rate limit")).then_some(60);
    let wait = || number("retry-after").or_else(|| spent().map(|reset| reset.saturating_sub(now) + 1)).or_else(unnamed);
    matches!(reply.status, 403 | 429).then(wait).flatten()
}
