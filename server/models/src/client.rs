//! Asks one model after another, within a job's caps, and keeps the record of what that cost.
//!
//! Invariants: every prompt is masked here, whatever built it. The fallback never leads from a model on this machine to
//! one outside.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use redgreen_core::words::{brief, count};
use redgreen_core::{Cancel, Mask, ModelAttempt, ModelUse, ReplyKind};
use serde_json::json;
use tracing::{debug, info, warn};

use crate::answer::Answer;
use crate::conversation::Conversation;
use crate::endpoint::Endpoint;
use crate::exchange::{EditorChat, Exchange, Unanswered};
use crate::retry::Unfit;
use crate::services::{Call, Completion, TokenLimits};
use crate::settings::{Caps, ModelSettings};
use crate::tokens::tokens;

/// Less room than this cannot hold an edit.
const LEAST_REPLY: usize = 200;
/// How long a job's start waits for a server's list of models.
const LIST_TIMEOUT: Duration = Duration::from_secs(2);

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
    takes_tools: bool,
    is_limited_by_day: bool,
    editor: Option<EditorChat>,
    /// From the first prompt on.
    deadline: Option<Instant>,
    mask: Mask,
    log: Option<File>,
    record: ModelUse,
    /// Why each model that is no longer in use was left.
    abandoned: Vec<String>,
    /// The fallbacks that will not be asked, and why.
    skipped: Vec<String>,
}

impl Client {
    /// `Ok(None)` if no provider is chosen. An error names what is missing, such as consent or a key, and the remedy.
    pub fn new(settings: &ModelSettings, env: &BTreeMap<String, String>, mask: Mask) -> Result<Option<Client>, String> {
        let Some(choice) = settings.choice() else { return Ok(None) };
        let allow_external = settings.allow_external == Some(true);
        let caps = settings.caps()?;
        let first = Endpoint::new(&choice, env, allow_external)?;
        let mut client = Client {
            record: ModelUse { name: first.name.clone(), ..ModelUse::default() },
            reply_tokens: caps.reply_tokens.unwrap_or(first.reply_tokens()),
            takes_tools: true,
            is_limited_by_day: false,
            editor: None,
            endpoints: VecDeque::from([first]),
            caps,
            prompt_tokens: caps.prompt_tokens,
            deadline: None,
            mask,
            log: settings.model_log.as_deref().map(open_log).transpose()?,
            abandoned: Vec::new(),
            skipped: Vec::new(),
        };
        for fallback in settings.fallback.iter().flatten() {
            match Endpoint::new(fallback, env, allow_external) {
                Ok(endpoint) => client.add_fallback(endpoint),
                Err(why) => client.skipped.push(format!("a fallback was not asked: {why}")),
            }
        }
        debug!(models = client.endpoints.len(), skipped = client.skipped.len(), "chose the models to ask");
        Ok(Some(client))
    }

    /// Lets the provider `editor` be asked.
    pub fn with_editor(self, editor: Option<EditorChat>) -> Client {
        Client { editor, ..self }
    }

    fn add_fallback(&mut self, mut endpoint: Endpoint) {
        if self.endpoints.iter().any(|earlier| !earlier.is_outside) {
            let why = "was not asked, as a fallback never leads off this machine from a model on it";
            if endpoint.is_outside {
                self.skipped.push(format!("{} {why}", endpoint.name));
                return;
            }
            endpoint.refusal_if_forwarded = Some(format!("it {why}"));
        }
        self.endpoints.push_back(endpoint);
    }

    /// Refuses the first model ahead of any prompt, if it needs a consent that only its server can tell of. A server
    /// that does not answer now is asked again before the first prompt.
    pub fn check_consent(&self, cancel: &Cancel) -> Result<(), String> {
        let Some(first) = self.endpoints.front() else { return Ok(()) };
        match self.exchange(first, Instant::now() + LIST_TIMEOUT, cancel).refusal() {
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

    /// Unless the model in use has turned them down.
    pub fn takes_tools(&self) -> bool {
        self.takes_tools
    }

    /// How many more replies the caps allow.
    pub fn attempts_left(&self) -> usize {
        let answered = self.record.attempts.iter().filter(|attempt| attempt.reply != ReplyKind::Failed).count();
        self.caps.attempts.saturating_sub(answered)
    }

    /// Lowers the cap on the job's tokens to what the day's budget has left.
    pub fn limit_to_rest_of_day(&mut self, tokens: usize) {
        if tokens < self.caps.tokens {
            self.caps.tokens = tokens;
            self.is_limited_by_day = true;
        }
    }

    /// Notes what came of the last reply.
    pub fn note(&mut self, result: &str) {
        if let Some(attempt) = self.record.attempts.last_mut() {
            attempt.results.push(self.mask.apply(result));
        }
    }

    /// Leaves the model in use for the next fallback.
    pub fn give_up(&mut self, why: &str) {
        if let Some(endpoint) = self.endpoints.pop_front() {
            // The reason may quote a service's reply, and stands in the report.
            info!(model = endpoint.name, fallbacks = self.endpoints.len(), "gave up on a model");
            self.abandoned.push(format!("{} failed: {why}", endpoint.name));
        }
        if let Some(next) = self.endpoints.front() {
            self.record.name.clone_from(&next.name);
            self.prompt_tokens = self.caps.prompt_tokens;
            self.reply_tokens = self.caps.reply_tokens.unwrap_or(next.reply_tokens());
            self.takes_tools = true;
        }
    }

    /// What was used, and a clause on each model that failed while another could take over.
    pub fn record(&self) -> (ModelUse, &[String]) {
        (self.record.clone(), if self.endpoints.is_empty() { &[] } else { &self.abandoned })
    }

    pub fn ask(&mut self, conversation: &Conversation, cancel: &Cancel) -> Result<Answer, Stop> {
        let conversation = conversation.masked(&self.mask);
        let size = conversation.tokens();
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + self.caps.time);
        loop {
            let Some(endpoint) = self.endpoints.front() else {
                return Err(Stop::Over([&self.abandoned[..], &self.skipped].concat().join("; ")));
            };
            // What one service has said means nothing to another.
            if conversation.speaker().is_some_and(|speaker| speaker != self.abandoned.len()) {
                return Ok(Answer::StartOver);
            }
            let limits = self.limits(endpoint, size, deadline, cancel)?;
            let call = endpoint.service.wire.call(&endpoint.destination, &conversation, limits);
            let model = endpoint.name.clone();
            let started = Instant::now();
            let (completion, requests) = self.exchange(endpoint, deadline, cancel).complete(&call);
            let (reply, text) = match &completion {
                Ok(completion) => (completion.answer.kind(), completion.answer.text()),
                Err(_) if cancel.is_cancelled() => (ReplyKind::Cancelled, ""),
                Err(Unanswered::Failed(why)) => (ReplyKind::Failed, why.as_str()),
                Err(Unanswered::Unfit(unfit)) => (ReplyKind::Failed, unfit.clause()),
            };
            let text = self.mask.apply(text);
            info!(model, prompt_tokens = size, requests, kind = ?reply, "asked a model");
            self.write_log(&call, reply, &text, completion.as_ref().ok());
            let is_explanation = reply != ReplyKind::Complete && !text.is_empty();
            let results = if is_explanation { vec![brief(&text, 300)] } else { Vec::new() };
            self.record.attempts.push(ModelAttempt { model, requests, reply, results });
            match completion {
                Ok(completion) => return Ok(self.take(completion, size)),
                Err(_) if reply == ReplyKind::Cancelled => {
                    // The service has most likely read the prompt, and will bill it.
                    self.record.estimated = true;
                    self.charge(size as u64, 0);
                    return Err(Stop::Cancelled);
                }
                Err(Unanswered::Unfit(Unfit::ReplyLimitTooHigh)) if self.reply_tokens > Caps::LEAST_PROMPT => {
                    self.reply_tokens /= 2;
                }
                Err(Unanswered::Unfit(Unfit::Tools)) if !conversation.tools.is_empty() => {
                    self.takes_tools = false;
                    return Ok(Answer::StartOver);
                }
                Err(Unanswered::Unfit(Unfit::PromptTooLong)) => {
                    if conversation.speaker().is_some() || self.shrink(size) {
                        info!(prompt_tokens = self.prompt_tokens, "the next prompt is to be smaller");
                        return Ok(Answer::StartOver);
                    }
                    self.give_up("its context is too small for any prompt; start it with a larger one");
                }
                Err(_) => {
                    // A reply that has taken too long is billed all the same.
                    if started.elapsed() >= self.caps.timeout || Instant::now() >= deadline {
                        self.record.estimated = true;
                        self.charge(size as u64, limits.reply as u64);
                    }
                    self.give_up(&text);
                }
            }
        }
    }

    /// Charges for the answer to a prompt of `size` tokens.
    fn take(&mut self, completion: Completion, size: usize) -> Answer {
        let Completion { mut answer, input_tokens, output_tokens } = completion;
        let mut written = tokens(answer.text());
        if let Answer::Complete(message) = &mut answer {
            message.speaker = self.abandoned.len();
            written = message.tokens();
        }
        self.record.estimated |= input_tokens.is_none() || output_tokens.is_none();
        self.charge(input_tokens.unwrap_or(size as u64), output_tokens.unwrap_or(written as u64));
        answer
    }

    fn exchange<'a>(&'a self, endpoint: &'a Endpoint, deadline: Instant, cancel: &'a Cancel) -> Exchange<'a> {
        Exchange {
            endpoint,
            editor: self.editor.as_ref(),
            mask: &self.mask,
            timeout: self.caps.timeout,
            deadline,
            cancel,
        }
    }

    fn write_log(&mut self, call: &Call, reply: ReplyKind, text: &str, completion: Option<&Completion>) {
        let Some(log) = &mut self.log else { return };
        let mut calls = Vec::new();
        if let Some(Completion { answer: Answer::Complete(message), .. }) = completion {
            calls.extend(message.calls.iter().map(|call| self.mask.apply(&call.to_string())));
        }
        let entry =
            json!({"url": call.url.as_str(), "request": call.body, "reply": reply, "text": text, "calls": calls});
        // A full disk is no reason to drop an answer that has been paid for.
        if let Err(error) = log.write_all(format!("{entry}\n").as_bytes()) {
            warn!(%error, "cannot write to the file of `model_log`");
        }
    }

    /// Halves the room for both, as some services count the reply's limit in. Returns whether there was any to take.
    fn shrink(&mut self, size: usize) -> bool {
        let before = (self.prompt_tokens, self.reply_tokens);
        self.prompt_tokens = (size.min(self.prompt_tokens) / 2).max(Caps::LEAST_PROMPT);
        self.reply_tokens = (self.reply_tokens / 2).max(self.reply_tokens.min(Caps::LEAST_PROMPT));
        before != (self.prompt_tokens, self.reply_tokens)
    }

    fn charge(&mut self, input_tokens: u64, output_tokens: u64) {
        self.record.input_tokens = self.record.input_tokens.saturating_add(input_tokens);
        self.record.output_tokens = self.record.output_tokens.saturating_add(output_tokens);
    }

    /// What the caps leave for the reply to a prompt of `size` tokens.
    fn limits(
        &self,
        endpoint: &Endpoint,
        size: usize,
        deadline: Instant,
        cancel: &Cancel,
    ) -> Result<TokenLimits, Stop> {
        if cancel.is_cancelled() {
            return Err(Stop::Cancelled);
        }
        let caps = &self.caps;
        if self.attempts_left() == 0 {
            return Err(self.at_cap(&count(caps.attempts, "attempt"), "model_attempts"));
        }
        let used = self.record.input_tokens.saturating_add(self.record.output_tokens);
        let left = caps.tokens.saturating_sub(used as usize).saturating_sub(size);
        if left < LEAST_REPLY.min(self.reply_tokens) {
            if self.is_limited_by_day {
                return Err(self.at_cap(&format!("{} a day", count(caps.daily_tokens, "token")), "model_daily_tokens"));
            }
            return Err(self.at_cap(&count(caps.tokens, "token"), "model_tokens"));
        }
        if Instant::now() >= deadline {
            return Err(self.at_cap(&format!("{} s", caps.time.as_secs_f64()), "model_budget"));
        }
        // A conversation may grow to twice its first prompt.
        let context = 2 * caps.prompt_tokens + caps.reply_tokens.unwrap_or(endpoint.reply_tokens());
        Ok(TokenLimits { reply: left.min(self.reply_tokens), context })
    }

    fn at_cap(&self, limit: &str, setting: &str) -> Stop {
        info!(model = self.name(), setting, limit, "a model has reached a cap");
        Stop::Over(format!("{} reached its limit of {limit}; `{setting}` raises it", self.name()))
    }
}

fn open_log(path: &Path) -> Result<File, String> {
    let file = File::options().create(true).append(true).mode(0o600).open(path);
    file.map_err(|error| format!("cannot write {}: {error}; give `model_log` another file", path.display()))
}
