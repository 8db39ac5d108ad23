//! Requests, with GitHub's rules for redirects, pages and rate limits, and its refusals as advice.
//!
//! Invariant: a redirect or a next page is followed only within the API's own origin, so the token goes nowhere else.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use redgreen_core::words::{brief, count};
use redgreen_core::{Cancel, Cancelled, MASK};
use redgreen_http::{HttpError, Method, Reply, Request, Url};
use serde_json::Value;

use crate::error::GitHubError;
use crate::site::Site;

const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// A longer wait for a rate limit is left to the user.
const MAX_WAIT_SECONDS: u64 = 15;
/// For a rate limit that names no time.
const DEFAULT_WAIT_SECONDS: u64 = 60;
/// Each further try waits this much longer.
const RETRY_MILLISECONDS: u64 = 300;
const MAX_TRIES: u64 = 3;
const MAX_PAGES: usize = 10;

/// A client of one site's API.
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
            tracing::debug!(path = url.path(), status = reply.status, tries, "GitHub has answered");
            let moved = header(&reply, "location").and_then(|to| url.join(to).ok()).filter(|to| self.site.holds(to));
            match (reply.status, moved, rate_limit_wait(&reply)) {
                (200..=299, ..) => return Ok(reply),
                _ if tries == MAX_TRIES => return Err(self.refusal(&reply, purpose)),
                (301 | 302 | 307 | 308, Some(to), _) => url = to,
                (.., Some(seconds @ ..=MAX_WAIT_SECONDS)) => self.cancel.sleep(Duration::from_secs(seconds))?,
                // A write that failed in this way may still have had its effect.
                (500..=599, ..) if body.is_none() => {
                    self.cancel.sleep(Duration::from_millis(RETRY_MILLISECONDS * tries))?
                }
                _ => return Err(self.refusal(&reply, purpose)),
            }
        }
    }

    fn exchange(&self, url: &Url, body: Option<&Value>) -> Result<Reply, GitHubError> {
        let mut headers = vec![
            ("accept", "application/vnd.github+json".to_owned()),
            ("x-github-api-version", "2022-11-28".to_owned()),
        ];
        if let Some(token) = &self.token {
            headers.push(("authorization", format!("Bearer {token}")));
        }
        let mut method = Method::GET;
        if body.is_some() {
            method = Method::POST;
            headers.push(("content-type", "application/json".to_owned()));
        }
        let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        let request = Request { method, url: url.clone(), headers, body, read_timeout: READ_TIMEOUT };
        redgreen_http::send(request, &self.cancel).map_err(|error| match error {
            HttpError::Cancelled => Cancelled.into(),
            error => GitHubError::Unanswered(format!(
                "no answer came from {} ({error}); check the network and the proxy, and try again",
                url.authority()
            )),
        })
    }

    fn refusal(&self, reply: &Reply, purpose: &Purpose) -> GitHubError {
        let Purpose { subject, permission } = purpose;
        let mut said = message(reply);
        if let Some(token) = &self.token {
            said = said.replace(token, MASK);
        }
        let said = brief(&said, 300);
        if let Some(seconds) = rate_limit_wait(reply) {
            let wait = count(seconds.div_ceil(60).max(1) as usize, "minute");
            let or = if self.token.is_some() { "" } else { ", or set GITHUB_TOKEN for a higher limit" };
            return GitHubError::Refused(format!("GitHub's rate limit is reached; try again in {wait}{or}"));
        }
        match reply.status {
            401 => GitHubError::Refused(format!(
                "GitHub does not accept the request ({said}); set GITHUB_TOKEN to a token that has not expired"
            )),
            403 => GitHubError::Refused(format!(
                "GitHub denies access to {subject} ({said}); set GITHUB_TOKEN to a token that has `{permission}` there"
            )),
            404 => {
                let advice = match self.token {
                    Some(_) => format!("that the token has `{permission}` there"),
                    None => "set GITHUB_TOKEN if the repository is private".to_owned(),
                };
                GitHubError::BadInput(format!(
                    "GitHub does not have {subject}, or hides it; check the address, and {advice}"
                ))
            }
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
    let mut all = Vec::new();
    all.extend(body["message"].as_str());
    for error in body["errors"].as_array().into_iter().flatten() {
        all.extend(error["message"].as_str().or(error.as_str()));
    }
    if all.is_empty() { format!("status {}", reply.status) } else { all.join(": ") }
}

/// The seconds to wait, if the reply is that of a rate limit.
fn rate_limit_wait(reply: &Reply) -> Option<u64> {
    if !matches!(reply.status, 403 | 429) {
        return None;
    }
    let number = |name| header(reply, name)?.parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(seconds);
    }
    if number("x-ratelimit-remaining") == Some(0)
        && let Some(reset) = number("x-ratelimit-reset")
    {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        return Some(reset.saturating_sub(now) + 1);
    }
    if reply.status == 429 || message(reply).contains("rate limit") {
        return Some(DEFAULT_WAIT_SECONDS);
    }
    None
}
