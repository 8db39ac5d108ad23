//! Asks a model for fixes and reproductions, and trusts nothing that it says.
//!
//! Invariants: every prompt of a job goes through its one [`Model`], so the caps hold for the job as a whole and a
//! preview shows what would be sent. A model that fails costs a warning, never the job.

mod conversation;
mod evidence;
mod near_miss;
mod prompt;
mod requests;
mod rewrite_report;

use parking_lot::Mutex;
use redgreen_core::words::sentence;
use redgreen_core::{Mask, ModelUse, Outcome, Prompt, Report, Stage};
use redgreen_models::{Answer, Client, Stop};
use tracing::{debug, info};

pub(crate) use self::conversation::propose;
pub(crate) use self::rewrite_report::rewrite_report;
use crate::error::EngineError;
use crate::request::{Consult, Job};
use crate::settings::Settings;

/// The model of one job, with its fallbacks and what it has used so far.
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
            debug!(background = job.background, "this job asks no model");
            return Ok(None);
        }
        let given = &job.overrides.models;
        let models = &settings.models;
        if models.provider.is_none() && (given.model.is_some() || given.base_url.is_some()) {
            return Err(EngineError::BadInput("a model is named without its service; add --provider".to_owned()));
        }
        let prompt_tokens = models.caps().map_err(EngineError::BadInput)?.prompt_tokens;
        let mut client = None;
        if job.consult == Consult::Ask {
            match Client::new(models, &job.host.env, mask.clone()) {
                Ok(Some(usable)) => client = Some(usable),
                Ok(None) => {
                    debug!("no model is asked, as no provider is chosen");
                    return Ok(None);
                }
                Err(why) if given.provider.is_some() => return Err(EngineError::BadInput(why)),
                Err(why) => {
                    info!("the model in the user's settings cannot be used");
                    report.warnings.push(format!("No model was asked: {why}."));
                    return Ok(None);
                }
            }
        }
        if given.provider.is_some()
            && let Some(client) = &client
        {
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
        let mut state = self.state.lock();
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

    /// Records what came of the last reply.
    fn note(&self, result: &str) {
        if let Some(client) = &mut self.state.lock().client {
            client.note(result);
        }
    }

    /// Leaves the model in use for the next fallback.
    fn give_up(&self, why: &str) {
        if let Some(client) = &mut self.state.lock().client {
            client.give_up(why);
        }
    }

    fn note_patch_written(&self) {
        self.state.lock().wrote_patch = true;
    }

    fn name(&self) -> String {
        self.state.lock().client.as_ref().map_or("", Client::name).to_owned()
    }

    fn prompt_tokens(&self) -> usize {
        let state = self.state.lock();
        state.client.as_ref().map_or(state.prompt_tokens, Client::prompt_tokens)
    }

    /// Notes in the report what was used, however the job has ended.
    pub fn conclude(&self, report: &mut Report) {
        let state = self.state.lock();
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
        let (used, abandoned) = client.record();
        report.warnings.extend(abandoned.iter().chain(&state.over).map(|why| sentence(&self.mask.apply(why))));
        let was_asked = !used.attempts.is_empty();
        report.model = if was_asked { Some(ModelUse { wrote_patch: state.wrote_patch, ..used }) } else { None };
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
