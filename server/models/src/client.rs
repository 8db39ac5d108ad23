//! Asks one model after another, within a job's caps, and keeps the record of what that cost.
//!
//! Invariants: every prompt is masked here, whatever built it. The fallback never leads from a model on this machine to
//! one outside.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, Instant};

use redgreen_core::words::{brief, count};
use redgreen_core::{Cancel, Mask, ModelAttempt, ModelUse, Prompt, ReplyKind};
use redgreen_http::{HttpError, Method, Reply, Request};
use serde_json::{Value, json};

use crate::endpoint::Endpoint;
use crate::retry::{Trouble, backoff, trouble};
use crate::services::{Call, Read, Room, bearer};
use crate::{Caps, ModelSettings, cloud, tokens};

/// For one prompt at one service, as in the services' own SDKs.
const RETRIES: u32 = 2;
const MAX_WAIT: Duration = Duration::from_secs(60);
/// Less room than this cannot hold an edit.
const LEAST_REPLY: usize = 200;
/// How long a job's start waits for a server's list of models.
const LIST_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Complete(String),
    Truncated,
    Refused(String),
    Empty,
    /// The prompt does not fit the model. [`Client::prompt_tokens`] is now smaller.
    TooLong,
}

/// Why there will be no more answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Cancelled,
    /// A cap is reached, or every service has failed. The clause says which.
    Over(String),
}

pub struct Client {
    /// The first is the one in use.
    endpoints: VecDeque<Endpoint>,
    caps: Caps,
    /// The caps on a prompt and a reply, less what the model in use has turned down.
    prompt_tokens: usize,
    reply_tokens: usize,
    /// From the first prompt on.
    deadline: Option<Instant>,
    mask: Mask,
    log: Option<File>,
    record: ModelUse,
    /// Why each model that is no longer in use was left.
    left: Vec<String>,
    /// The fallbacks that will not be asked, and why.
    barred: Vec<String>,
}

impl Client {
    /// `Ok(None)` if no provider is chosen. An error names what is missing, such as consent or a key, and the remedy.
    pub fn new(settings: &ModelSettings, env: &BTreeMap<String, String>, mask: Mask) -> Result<Option<Client>, String> {
        let Some(choice) = settings.choice() else { return Ok(None) };
        let (allowed, caps) = (settings.allow_external == Some(true), settings.caps()?);
        let (mut endpoints, mut barred) = (VecDeque::from([Endpoint::new(&choice, env, allowed)?]), Vec::new());
        for fallback in settings.fallback.iter().flatten() {
            let follows_local = endpoints.iter().any(|earlier| !earlier.is_outside);
            let never_outwards = |name: &str| {
                format!("{name} was not asked, as a fallback never leads off this machine from a model on it")
            };
            match Endpoint::new(fallback, env, allowed) {
                Ok(next) if follows_local && next.is_outside => barred.push(never_outwards(&next.name)),
                Ok(next) if follows_local => {
                    endpoints.push_back(Endpoint { if_passed_on: Some(never_outwards("it")), ..next });
                }
                Ok(next) => endpoints.push_back(next),
                Err(why) => barred.push(format!("a fallback was not asked: {why}")),
            }
        }
        let open = |path: &std::path::PathBuf| {
            let file = File::options().create(true).append(true).mode(0o600).open(path);
            file.map_err(|error| format!("cannot write {}: {error}; give `model_log` another file", path.display()))
        };
        let log = settings.model_log.as_ref().map(open).transpose()?;
        let record = ModelUse { name: endpoints[0].name.clone(), ..ModelUse::default() };
        let (Caps { prompt_tokens, reply_tokens, .. }, left) = (caps, Vec::new());
        Ok(Some(Client {
            endpoints,
            caps,
            prompt_tokens,
            reply_tokens,
            deadline: None,
            mask,
            log,
            record,
            left,
            barred,
        }))
    }

    /// Refuses the first model ahead of any prompt, if it needs a consent that only its server can tell of. A server
    /// that does not answer now is asked again before the first prompt.
    pub fn check_consent(&self, cancel: &Cancel) -> Result<(), String> {
        let Some(first) = self.endpoints.front() else { return Ok(()) };
        match self.refusal(first, Instant::now() + LIST_PATIENCE, cancel) {
            Ok(Some(why)) => Err(why.to_owned()),
            Ok(None) | Err(_) => Ok(()),
        }
    }

    /// The model in use, or the last one that was.
    pub fn name(&self) -> &str {
        &self.record.name
    }

    /// How large the next prompt may be.
    pub fn prompt_tokens(&self) -> usize {
        self.prompt_tokens
    }

    /// Notes what came of the last reply.
    pub fn note(&mut self, result: &str) {
        let result = self.mask.apply(result);
        self.record.attempts.last_mut().into_iter().for_each(|attempt| attempt.results.push(result.clone()));
    }

    /// Leaves the model in use for the next fallback.
    pub fn give_up(&mut self, why: &str) {
        self.left.extend(self.endpoints.pop_front().map(|endpoint| format!("{} failed: {why}", endpoint.name)));
        if let Some(next) = self.endpoints.front() {
            self.record.name.clone_from(&next.name);
            (self.prompt_tokens, self.reply_tokens) = (self.caps.prompt_tokens, self.caps.reply_tokens);
        }
    }

    /// What was used, and a clause on each model that failed while another could take over.
    pub fn record(&self) -> (ModelUse, &[String]) {
        (self.record.clone(), if self.endpoints.is_empty() { &[] } else { &self.left })
    }

    pub fn ask(&mut self, prompt: &Prompt, cancel: &Cancel) -> Result<Answer, Stop> {
        let prompt = self.mask.prompt(prompt);
        let size = tokens(&prompt.system) + tokens(&prompt.user);
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + self.caps.time);
        loop {
            let over = || Stop::Over([&self.left[..], &self.barred].concat().join("; "));
            let endpoint = self.endpoints.front().ok_or_else(over)?;
            let call = endpoint.service.wire.call(endpoint, &prompt, self.room(size, deadline, cancel)?);
            let (model, (read, requests)) = (endpoint.name.clone(), self.exchange(endpoint, &call, deadline, cancel));
            let (reply, said) = match &read {
                Ok(read) => kind(&read.answer),
                Err(_) if cancel.is_cancelled() => (ReplyKind::Cancelled, ""),
                Err(why) => (ReplyKind::Failed, why.as_str()),
            };
            let said = self.mask.apply(said);
            if let Some(log) = &mut self.log {
                let entry = json!({"url": call.url.as_str(), "request": call.body, "reply": reply, "text": said});
                // A full disk is no reason to drop an answer that has been paid for.
                let _ = log.write_all(format!("{entry}\n").as_bytes());
            }
            let results = (reply != ReplyKind::Complete && !said.is_empty()).then(|| brief(&said, 300));
            self.record.attempts.push(ModelAttempt { model, requests, reply, results: results.into_iter().collect() });
            match read {
                Ok(Read { answer: Answer::TooLong, .. }) if self.shrink(size) => return Ok(Answer::TooLong),
                Ok(Read { answer: Answer::TooLong, .. }) => {
                    self.give_up("its context is too small for any prompt; start it with a larger one");
                }
                Ok(Read { answer, input_tokens, output_tokens }) => {
                    self.charge((input_tokens, size), (output_tokens, tokens(&said)));
                    return Ok(answer);
                }
                Err(_) if reply == ReplyKind::Cancelled => {
                    // The service has most likely read the prompt, and will bill it.
                    self.charge((None, size), (None, 0));
                    return Err(Stop::Cancelled);
                }
                Err(_) => self.give_up(&said),
            }
        }
    }

    /// Halves the room for both, as some services count the reply's limit in. Returns whether there was any to take.
    fn shrink(&mut self, size: usize) -> bool {
        let before = (self.prompt_tokens, self.reply_tokens);
        self.prompt_tokens = (size.min(self.prompt_tokens) / 2).max(Caps::LEAST_PROMPT);
        self.reply_tokens = (self.reply_tokens / 2).max(self.reply_tokens.min(Caps::LEAST_PROMPT));
        before != (self.prompt_tokens, self.reply_tokens)
    }

    /// Each pair is the service's count, and the estimate that stands in for it.
    fn charge(&mut self, input: (Option<u64>, usize), output: (Option<u64>, usize)) {
        let record = &mut self.record;
        record.estimated |= input.0.is_none() || output.0.is_none();
        record.input_tokens = record.input_tokens.saturating_add(input.0.unwrap_or(input.1 as u64));
        record.output_tokens = record.output_tokens.saturating_add(output.0.unwrap_or(output.1 as u64));
    }

    /// What the caps leave for the reply to a prompt of `size` tokens.
    fn room(&self, size: usize, deadline: Instant, cancel: &Cancel) -> Result<Room, Stop> {
        let (caps, used) = (&self.caps, self.record.input_tokens.saturating_add(self.record.output_tokens));
        let left = caps.tokens.saturating_sub(used as usize).saturating_sub(size);
        let answered = self.record.attempts.iter().filter(|attempt| attempt.reply != ReplyKind::Failed).count();
        let (limit, setting) = match () {
            () if cancel.is_cancelled() => return Err(Stop::Cancelled),
            () if answered >= caps.attempts => (count(caps.attempts, "attempt"), "model_attempts"),
            () if left < LEAST_REPLY.min(caps.reply_tokens) => (count(caps.tokens, "token"), "model_tokens"),
            () if Instant::now() >= deadline => (format!("{} s", caps.time.as_secs_f64()), "model_budget"),
            () => {
                return Ok(Room {
                    reply: left.min(self.reply_tokens),
                    context: caps.prompt_tokens + caps.reply_tokens,
                });
            }
        };
        Err(Stop::Over(format!("{} reached its limit of {limit}; `{setting}` raises it", self.name())))
    }

    /// One prompt at one service, with its retries, and the number of requests that it took.
    fn exchange(&self, to: &Endpoint, call: &Call, deadline: Instant, cancel: &Cancel) -> (Result<Read, String>, u32) {
        let (mut requests, mut waited) = (0, Duration::ZERO);
        loop {
            requests += 1;
            let (what, delay) = match self.send(to, call, deadline, cancel) {
                Ok(read) => return (Ok(read), requests),
                Err(Trouble::TooLong) => {
                    return (Ok(Read { answer: Answer::TooLong, input_tokens: None, output_tokens: None }), requests);
                }
                Err(Trouble::Lasting(what)) => return (Err(what), requests),
                Err(Trouble::Passing(what, _)) if requests > RETRIES => {
                    return (Err(format!("{what}, in {requests} tries")), requests);
                }
                Err(Trouble::Passing(what, delay)) => (what, delay.unwrap_or_else(|| backoff(requests - 1))),
            };
            waited = waited.saturating_add(delay);
            if waited > MAX_WAIT || Instant::now() + delay >= deadline {
                let why = format!("{what}, and there is no time to wait {:.0} s", delay.as_secs_f64().ceil());
                return (Err(why), requests);
            }
            if cancel.sleep(delay).is_err() {
                return (Err(what), requests);
            }
        }
    }

    /// Why `to` must not get a prompt, by its server's own list of models.
    fn refusal<'e>(&self, to: &'e Endpoint, deadline: Instant, cancel: &Cancel) -> Result<Option<&'e str>, Trouble> {
        let Some(why) = to.if_passed_on.as_deref().filter(|_| !to.stays_here.get()) else { return Ok(None) };
        let list = Call { url: cloud::list_url(&to.base), headers: bearer(to), body: Value::Null };
        let reply = self.request(Method::GET, &list, deadline, cancel)?;
        if reply.status == 200 {
            if cloud::is_listed_so(&serde_json::from_slice(&reply.body).unwrap_or_default(), &to.model) {
                return Ok(Some(why));
            }
        } else if let Trouble::Passing(what, delay) = trouble(&reply, to.service.key, &self.mask) {
            // Any other refusal is that of a server which is not Ollama.
            let what = format!("it does not say whether its model runs on this machine ({what})");
            return Err(Trouble::Passing(what, delay));
        }
        to.stays_here.set(true);
        Ok(None)
    }

    fn send(&self, to: &Endpoint, call: &Call, deadline: Instant, cancel: &Cancel) -> Result<Read, Trouble> {
        if let Some(why) = self.refusal(to, deadline, cancel)? {
            return Err(Trouble::Lasting(why.to_owned()));
        }
        let reply = self.request(Method::POST, call, deadline, cancel)?;
        match serde_json::from_slice::<Value>(&reply.body) {
            Ok(body) if to.if_passed_on.is_some() && cloud::is_remote(&body) => Err(Trouble::Lasting(
                "its server has passed one prompt on to another host, and gets no more; choose a local model".into(),
            )),
            Ok(body) if reply.status == 200 && body["error"].is_null() => Ok(to.service.wire.read(&body)),
            // Without a length, a cut shows only in the JSON.
            Err(error) if reply.status == 200 && error.is_eof() => {
                Err(Trouble::Passing(HttpError::Cut.to_string(), None))
            }
            Err(_) if reply.status == 200 => Err(Trouble::Lasting("its reply is not JSON; check the base URL".into())),
            _ => Err(trouble(&reply, to.service.key, &self.mask)),
        }
    }

    fn request(&self, method: Method, call: &Call, deadline: Instant, cancel: &Cancel) -> Result<Reply, Trouble> {
        let left = deadline.saturating_duration_since(Instant::now());
        let patience = self.caps.timeout.min(left);
        let mut request = Request {
            method,
            url: call.url.clone(),
            headers: call.headers.clone(),
            body: Vec::new(),
            read_timeout: patience,
        };
        if !call.body.is_null() {
            request.headers.push(("content-type", "application/json".to_owned()));
            request.body = call.body.to_string().into();
        }
        // A server that sends a byte now and then is never silent, so the whole reply has the same limit.
        redgreen_http::send(request, &cancel.within(patience)).map_err(|error| match error {
            // Asking again would cost as long again, and be billed again.
            HttpError::Cancelled | HttpError::Stalled => Trouble::Lasting(format!(
                "it gave no whole reply in {:.0} s; `{}` raises that limit",
                patience.as_secs_f64().ceil(),
                if left < self.caps.timeout { "model_budget" } else { "model_timeout" }
            )),
            HttpError::TooLarge => Trouble::Lasting(error.to_string()),
            HttpError::Cut => Trouble::Passing(error.to_string(), None),
            HttpError::Unreachable(why) => {
                Trouble::Passing(format!("cannot reach {}: {why}", call.url.origin().ascii_serialization()), None)
            }
        })
    }
}

/// An answer as the record names it, and its words.
fn kind(answer: &Answer) -> (ReplyKind, &str) {
    match answer {
        Answer::Complete(text) => (ReplyKind::Complete, text),
        Answer::Truncated => (ReplyKind::Truncated, ""),
        Answer::Refused(why) => (ReplyKind::Refused, why),
        Answer::Empty => (ReplyKind::Empty, ""),
        Answer::TooLong => (ReplyKind::Failed, "the prompt is too long for it"),
    }
}
