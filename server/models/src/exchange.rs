//! Sends one prompt to one service, and tries again where that may help.
//!
//! Invariant: a server that may forward prompts without consent is asked about that before it gets one.

use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Mask};
use redgreen_http::{HttpError, Method, Reply, Request};
use serde_json::Value;
use tracing::{debug, info};

use crate::answer::Answer;
use crate::cloud;
use crate::endpoint::Endpoint;
use crate::retry::{Failure, backoff, classify};
use crate::services::{Call, Completion, bearer};

/// For one prompt at one service, as in the services' own SDKs.
const RETRIES: u32 = 2;
const MAX_WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Exchange<'a> {
    pub endpoint: &'a Endpoint,
    pub mask: &'a Mask,
    /// For one reply.
    pub timeout: Duration,
    pub deadline: Instant,
    pub cancel: &'a Cancel,
}

impl<'a> Exchange<'a> {
    /// The completion or why there is none, and the number of requests that it took.
    pub fn complete(&self, call: &Call) -> (Result<Completion, String>, u32) {
        let mut requests = 0;
        let mut waited = Duration::ZERO;
        loop {
            requests += 1;
            let (what, delay) = match self.send(call) {
                Ok(completion) => return (Ok(completion), requests),
                Err(Failure::TooLong) => {
                    let completion = Completion { answer: Answer::TooLong, input_tokens: None, output_tokens: None };
                    return (Ok(completion), requests);
                }
                Err(Failure::Permanent(what)) => return (Err(what), requests),
                Err(Failure::Transient(what, _)) if requests > RETRIES => {
                    return (Err(format!("{what}, in {requests} tries")), requests);
                }
                Err(Failure::Transient(what, delay)) => (what, delay.unwrap_or_else(|| backoff(requests - 1))),
            };
            waited = waited.saturating_add(delay);
            if waited > MAX_WAIT || Instant::now() + delay >= self.deadline {
                let why = format!("{what}, and there is no time to wait {:.0} s", delay.as_secs_f64().ceil());
                return (Err(why), requests);
            }
            info!(model = self.endpoint.name, requests, ?delay, "waiting to repeat a request");
            if self.cancel.sleep(delay).is_err() {
                return (Err(what), requests);
            }
        }
    }

    /// Why the model must not get a prompt, by its server's own list of models.
    pub fn refusal(&self) -> Result<Option<&'a str>, Failure> {
        let endpoint = self.endpoint;
        let Some(why) = endpoint.refusal_if_forwarded.as_deref() else { return Ok(None) };
        if endpoint.is_known_local.get() {
            return Ok(None);
        }
        let to = &endpoint.destination;
        let list = Call { url: cloud::list_url(&to.base), headers: bearer(to), body: Value::Null };
        let reply = self.request(Method::GET, &list)?;
        if reply.status == 200 {
            if cloud::is_listed_as_remote(&serde_json::from_slice(&reply.body).unwrap_or_default(), &to.model) {
                return Ok(Some(why));
            }
        } else if let Failure::Transient(what, delay) = classify(&reply, endpoint.service.key, self.mask) {
            // Any other refusal is that of a server which is not Ollama.
            let what = format!("it does not say whether its model runs on this machine ({what})");
            return Err(Failure::Transient(what, delay));
        }
        endpoint.is_known_local.set(true);
        Ok(None)
    }

    fn send(&self, call: &Call) -> Result<Completion, Failure> {
        if let Some(why) = self.refusal()? {
            return Err(Failure::Permanent(why.to_owned()));
        }
        let service = self.endpoint.service;
        let reply = self.request(Method::POST, call)?;
        debug!(model = self.endpoint.name, status = reply.status, bytes = reply.body.len(), "a service has replied");
        let is_ok = reply.status == 200;
        match serde_json::from_slice::<Value>(&reply.body) {
            Ok(body) if self.endpoint.refusal_if_forwarded.is_some() && cloud::is_remote(&body) => {
                let why = "its server has passed one prompt on to another host, and gets no more; choose a local model";
                Err(Failure::Permanent(why.to_owned()))
            }
            Ok(body) if is_ok && body["error"].is_null() => Ok(service.wire.read(&body)),
            // Without a length, a cut shows only in the JSON.
            Err(error) if is_ok && error.is_eof() => Err(Failure::Transient(HttpError::Cut.to_string(), None)),
            Err(_) if is_ok => Err(Failure::Permanent("its reply is not JSON; check the base URL".into())),
            _ => Err(classify(&reply, service.key, self.mask)),
        }
    }

    fn request(&self, method: Method, call: &Call) -> Result<Reply, Failure> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        let limit = self.timeout.min(left);
        let mut request = Request {
            method,
            url: call.url.clone(),
            headers: call.headers.clone(),
            body: Vec::new(),
            read_timeout: limit,
        };
        if !call.body.is_null() {
            request.headers.push(("content-type", "application/json".to_owned()));
            request.body = call.body.to_string().into();
        }
        // A server that sends a byte now and then is never silent, so the whole reply has the same limit.
        redgreen_http::send(request, &self.cancel.within(limit)).map_err(|error| match error {
            // Asking again would cost as long again, and be billed again.
            HttpError::Cancelled | HttpError::Stalled => Failure::Permanent(format!(
                "it gave no whole reply in {:.0} s; `{}` raises that limit",
                limit.as_secs_f64().ceil(),
                if left < self.timeout { "model_budget" } else { "model_timeout" }
            )),
            HttpError::TooLarge => Failure::Permanent(error.to_string()),
            HttpError::Cut => Failure::Transient(error.to_string(), None),
            HttpError::Unreachable(why) => {
                Failure::Transient(format!("cannot reach {}: {why}", call.url.origin().ascii_serialization()), None)
            }
        })
    }
}
