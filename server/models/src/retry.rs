//! Reads an error reply: whether to try again, and when. The services' shapes do not clash, so one reader serves all.
//!
//! Invariant: an exhausted quota is never retried, though it comes with the status of a rate limit.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lazy_regex::regex;
use redgreen_core::Mask;
use redgreen_core::words::brief;
use redgreen_http::Reply;
use serde_json::Value;

/// Why a request gave no completion.
pub(crate) enum Failure {
    /// With the delay that the service asks for.
    Transient(String, Option<Duration>),
    Permanent(String),
    /// The model may take another request than this one.
    Unfit(Unfit),
}

#[derive(Clone, Copy)]
pub(crate) enum Unfit {
    PromptTooLong,
    ReplyLimitTooHigh,
    Tools,
}

impl Unfit {
    /// By the words of an error.
    pub fn of(text: &str) -> Option<Unfit> {
        let too_long = regex!(
            r"(?i-u)context[ _](?:length|size|window)|prompt is too long|input token count|request too large|reduce the length"
        );
        let too_high = regex!(
            r"(?i-u)max_?(?:completion_|output)?tokens[ -~]{0,40}(?:too large|less than|at most|exceed|range| > )"
        );
        let no_tools = regex!(
            r"(?i-u)(?:not support|unsupported param)[a-z:' ]{0,12}(?:tool|function)|(?:tools?|function)[a-z_` ]{0,12} (?:requires|(?:is|are) not (?:supported|enabled))"
        );
        let kinds = [(too_long, Unfit::PromptTooLong), (too_high, Unfit::ReplyLimitTooHigh), (no_tools, Unfit::Tools)];
        kinds.into_iter().find(|(words, _)| words.is_match(text)).map(|(_, kind)| kind)
    }

    pub fn clause(self) -> &'static str {
        match self {
            Unfit::PromptTooLong => "the prompt is too long for it",
            Unfit::ReplyLimitTooHigh => "it cannot write as much as `reply_tokens` allows",
            Unfit::Tools => "it takes no tools",
        }
    }
}

pub(crate) fn classify(reply: &Reply, key_variable: &str, mask: &Mask) -> Failure {
    let status = reply.status;
    let text = String::from_utf8_lossy(&reply.body);
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    let error = &body["error"];
    let message = [&error["message"], error, &body["message"]].into_iter().find_map(Value::as_str).unwrap_or(&text);
    // Masked before it is cut, as half a key is no longer recognised.
    let what = match brief(&mask.apply(message), 200).trim_end_matches('.') {
        words if words.is_empty() || words.starts_with('<') => format!("HTTP {status}"),
        words => format!("HTTP {status}: {words}"),
    };
    if status == 402 || is_quota(error) {
        return Failure::Permanent(format!("its quota is used up ({what})"));
    }
    if status == 413 {
        return Failure::Unfit(Unfit::PromptTooLong);
    }
    if let Some(unfit) = Unfit::of(&text).filter(|_| [400, 429, 500].contains(&status)) {
        return Failure::Unfit(unfit);
    }
    let is_transient = match header(reply, "x-should-retry") {
        Some(word @ ("true" | "false")) => word == "true",
        _ => [408, 409, 429, 498].contains(&status) || (status >= 500 && status != 501),
    };
    if !is_transient {
        return Failure::Permanent(match status {
            401 | 403 => format!("{what}; check {key_variable}"),
            300..=399 | 404 | 405 => format!("{what}; check the model's name and the base URL"),
            _ => what,
        });
    }
    Failure::Transient(what, requested_delay(reply, error))
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    Some(reply.headers.get(name)?.to_str().ok()?.trim())
}

fn requested_delay(reply: &Reply, error: &Value) -> Option<Duration> {
    if let Some(delay) = header(reply, "retry-after-ms").and_then(|text| duration(text, 0.001)) {
        return Some(delay);
    }
    if let Some(text) = header(reply, "retry-after") {
        if let Some(delay) = duration(text, 1.0) {
            return Some(delay);
        }
        if let Ok(date) = httpdate::parse_http_date(text) {
            return Some(date.duration_since(SystemTime::now()).unwrap_or_default());
        }
    }
    duration(detail(error, "RetryInfo")?["retryDelay"].as_str()?.strip_suffix('s')?, 1.0)
}

/// A number of units, each of `unit_seconds`.
fn duration(number: &str, unit_seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * unit_seconds).ok()
}

fn is_quota(error: &Value) -> bool {
    let is_daily = |violation: &Value| {
        violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay") || id.contains("Daily"))
    };
    let violations = detail(error, "QuotaFailure").and_then(|failure| failure["violations"].as_array());
    [&error["type"], &error["code"]].contains(&&"insufficient_quota".into())
        || error["details"]["error_code"].as_str().is_some_and(|code| code.ends_with("spend_limit_reached"))
        || violations.is_some_and(|violations| violations.iter().any(is_daily))
}

/// One of the typed details of a Google error.
fn detail<'a>(error: &'a Value, kind: &str) -> Option<&'a Value> {
    error["details"].as_array()?.iter().find(|detail| detail["@type"].as_str().is_some_and(|it| it.ends_with(kind)))
}

/// Half a second, doubling up to eight, less up to a quarter so that parallel jobs do not return together.
pub(crate) fn backoff(retries: u32) -> Duration {
    let jitter = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().subsec_micros() % 250;
    Duration::from_millis(500 << retries.min(4)) * (1000 - jitter) / 1000
}
