//! Sends one prompt to one service, and tries again where that may help.
//!
//! Invariant: a server that may forward prompts without consent is asked about that before it gets one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use redgreen_core::{Cancel, Mask};
use redgreen_http::{HttpError, Method, Reply, Request};
use serde_json::Value;
use tracing::{debug, info};

use crate::cloud;
use crate::endpoint::Endpoint;
use crate::retry::{Failure, Unfit, backoff, classify};
use crate::services::{Call, Completion, Reach, bearer};

/// For one prompt at one service, as in the services' own SDKs.
const RETRIES: u32 = 2;
const MAX_WAIT: Duration = Duration::from_secs(60);
const ERROR_WIDTH: usize = 300;

/// Puts a request in the form of chat completions to one of an editor's own models, and gives the reply in that form.
pub type EditorChat = Arc<dyn Fn(&Value, &Cancel) -> Result<Value, String> + Send + Sync>;

/// Why there is no completion, after all tries.
pub(crate) enum Unanswered {
    Failed(String),
    Unfit(Unfit),
}

pub(crate) struct Exchange<'a> {
    pub endpoint: &'a Endpoint,
    pub editor: Option<&'a EditorChat>,
    pub mask: &'a Mask,
    /// For one reply.
    pub timeout: Duration,
    pub deadline: Instant,
    pub cancel: &'a Cancel,
}

impl<'a> Exchange<'a> {
    /// The completion or why there is none, and the number of requests that it took.
    pub fn complete(&self, call: &Call) -> (Result<Completion, Unanswered>, u32) {
        let mut requests = 0;
        let mut waited = Duration::ZERO;
        loop {
            requests += 1;
            let (what, delay) = match self.send(call) {
                Ok(completion) => return (Ok(completion), requests),
                Err(Failure::Unfit(unfit)) => return (Err(Unanswered::Unfit(unfit)), requests),
                Err(Failure::Permanent(what)) => return (Err(Unanswered::Failed(what)), requests),
                Err(Failure::Transient(what, _)) if requests > RETRIES => {
                    return (Err(Unanswered::Failed(format!("{what}, in {requests} tries"))), requests);
                }
                Err(Failure::Transient(what, delay)) => (what, delay.unwrap_or_else(|| backoff(requests - 1))),
            };
            waited = waited.saturating_add(delay);
            if waited > MAX_WAIT || Instant::now() + delay >= self.deadline {
                let why = format!("{what}, and there is no time to wait {:.0} s", delay.as_secs_f64().ceil());
                return (Err(Unanswered::Failed(why)), requests);
            }
            info!(model = self.endpoint.name, requests, ?delay, "waiting to repeat a request");
            if self.cancel.sleep(delay).is_err() {
                return (Err(Unanswered::Failed(what)), requests);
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
        if service.reach == Reach::Editor {
            return self.send_to_editor(call);
        }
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

    fn send_to_editor(&self, call: &Call) -> Result<Completion, Failure> {
        let Some(editor) = self.editor else {
            return Err(Failure::Permanent("only VS Code has that model; choose another with `redgreen setup`".into()));
        };
        let cancel = self.cancel.within(self.time_limit());
        match editor(&call.body, &cancel) {
            Ok(body) => Ok(self.endpoint.service.wire.read(&body)),
            Err(_) if cancel.is_cancelled() => Err(self.out_of_time()),
            Err(why) => match Unfit::of(&why) {
                Some(unfit) => Err(Failure::Unfit(unfit)),
                None => Err(Failure::Permanent(brief(&self.mask.apply(&why), ERROR_WIDTH))),
            },
        }
    }

    fn time_limit(&self) -> Duration {
        self.timeout.min(self.deadline.saturating_duration_since(Instant::now()))
    }

    /// Asking again would cost as long again, and be billed again.
    fn out_of_time(&self) -> Failure {
        if Instant::now() >= self.deadline {
            return Failure::Permanent("its time is up; `model_budget` raises that limit".to_owned());
        }
        let seconds = self.timeout.as_secs_f64().ceil();
        Failure::Permanent(format!("it gave no whole reply in {seconds:.0} s; `model_timeout` raises that limit"))
    }

    pub fn request(&self, method: Method, call: &Call) -> Result<Reply, Failure> {
        let limit = self.time_limit();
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
            HttpError::Cancelled | HttpError::Stalled => self.out_of_time(),
            HttpError::TooLarge => Failure::Permanent(error.to_string()),
            HttpError::Cut => Failure::Transient(error.to_string(), None),
            HttpError::Unreachable(why) => {
                Failure::Transient(format!("cannot reach {}: {why}", call.url.origin().ascii_serialization()), None)
            }
        })
    }
}
