//! Asks a model for fixes and reproductions, and trusts nothing that it says.
//!
//! Invariants: every prompt of a job goes through its one [`Model`], so the caps hold for the job as a whole and a
//! preview shows what would be sent. A model that fails costs a warning, never the job.

mod asks;
mod bench;
mod excerpts;
mod prompt;
mod restate;
mod seed;
mod sight;
mod talk;

use std::sync::{Mutex, MutexGuard, PoisonError};

use redgreen_core::words::sentence;
use redgreen_core::{Mask, ModelUse, Outcome, Prompt, Report, Stage};
use redgreen_models::{Answer, Client, Stop};

pub(crate) use self::restate::restate;
pub(crate) use self::talk::propose;
use crate::error::EngineError;
use crate::request::{Consult, Job};
use crate::settings::Settings;

pub(crate) struct Model {
    mask: Mask,
    state: Mutex<State>,
}

struct State {
    /// `None` in a preview.
    client: Option<Client>,
    preview: ModelUse,
    prompt_tokens: usize,
    /// Why there are no more answers.
    over: Option<String>,
    wrote_patch: bool,
}

impl Model {
    /// A model that the job itself names must be usable. One from the user's standing settings is only left out.
    pub fn open(
        job: &Job,
        settings: &Settings,
        mask: &Mask,
        report: &mut Report,
    ) -> Result<Option<Model>, EngineError> {
        if job.consult == Consult::No || job.background {
            return Ok(None);
        }
        let (given, models) = (&job.overrides.models, &settings.models);
        if models.provider.is_none() && (given.model.is_some() || given.base_url.is_some()) {
            return Err(EngineError::BadInput("a model is named without its service; add --provider".to_owned()));
        }
        let prompt_tokens = models.caps().map_err(EngineError::BadInput)?.prompt_tokens;
        let client = match (job.consult == Consult::Ask).then(|| Client::new(models, &job.host.env, mask.clone())) {
            None => None,
            Some(Ok(Some(client))) => Some(client),
            Some(Ok(None)) => return Ok(None),
            Some(Err(why)) if given.provider.is_some() => return Err(EngineError::BadInput(why)),
            Some(Err(why)) => {
                report.warnings.push(format!("No model was asked: {why}."));
                return Ok(None);
            }
        };
        if let Some(client) = client.as_ref().filter(|_| given.provider.is_some()) {
            client.check_consent(&job.cancel).map_err(EngineError::BadInput)?;
        }
        let preview = ModelUse { name: settings.model_name().unwrap_or_default(), ..ModelUse::default() };
        Ok(Some(Model {
            mask: mask.clone(),
            state: Mutex::new(State { client, preview, prompt_tokens, over: None, wrote_patch: false }),
        }))
    }

    /// `None` once there will be no more answers.
    fn ask(&self, job: &Job, prompt: &Prompt) -> Option<Answer> {
        let mut state = self.lock();
        let Some(client) = &mut state.client else {
            state.preview.prompt.get_or_insert_with(|| self.mask.prompt(prompt));
            return None;
        };
        job.events.stage(Stage::Consult);
        let answer = client.ask(prompt, &job.cancel);
        if let Err(Stop::Over(why)) = &answer {
            state.over = Some(why.clone());
        }
        answer.ok()
    }

    fn with(&self, change: impl FnOnce(&mut Client)) {
        if let Some(client) = &mut self.lock().client {
            change(client);
        }
    }

    fn name(&self) -> String {
        self.lock().client.as_ref().map_or("", Client::name).to_owned()
    }

    fn prompt_tokens(&self) -> usize {
        let state = self.lock();
        state.client.as_ref().map_or(state.prompt_tokens, Client::prompt_tokens)
    }

    /// Notes in the report what was used, however the job has ended.
    pub fn conclude(&self, report: &mut Report) {
        let state = self.lock();
        let Some(client) = &state.client else {
            if state.preview.prompt.is_some() {
                report.outcome = Outcome::Explained;
                report.patch = None;
                report.reason = "Nothing was sent. This is the first prompt that a model would get.".to_owned();
                report.model = Some(state.preview.clone());
            } else if report.outcome.exit_code() < 2 {
                report.warnings.push("There is no prompt to show, as no model would be asked.".to_owned());
            }
            return;
        };
        let (used, left) = client.record();
        report.warnings.extend(left.iter().chain(&state.over).map(|why| sentence(&self.mask.apply(why))));
        report.model = (!used.attempts.is_empty()).then_some(ModelUse { wrote_patch: state.wrote_patch, ..used });
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The text of a whole reply, or a clause that says why there is none.
fn text_of(answer: Answer) -> Result<String, String> {
    match answer {
        Answer::Complete(text) => Ok(text),
        Answer::Truncated => Err("it was cut off; write less".to_owned()),
        Answer::Refused(_) => Err("it was a refusal".to_owned()),
        Answer::Empty | Answer::TooLong => Err("it was empty".to_owned()),
    }
}
