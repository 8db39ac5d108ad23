//! Asks a model or an agent for fixes and reproductions, and trusts nothing that it says.
//!
//! Invariants: every prompt of a job goes through its one [`Model`], so the caps hold for the job as a whole and a
//! preview shows what would be sent. A model that fails costs a warning, never the job.

mod agent;
mod case;
mod causes;
mod conversation;
mod daily_budget;
mod evidence;
mod instructions;
mod near_miss;
mod prompt;
mod reproduction;
mod rounds;
mod verdict_tools;

use std::time::Instant;

use parking_lot::Mutex;
use redgreen_core::words::{brief, sentence};
use redgreen_core::{Mask, ModelAttempt, ModelUse, Outcome, Prompt, ReplyKind, Report, Stage};
use redgreen_models::{AgentProgram, Answer, Caps, Client, Conversation, Stop, tokens};
use tracing::{debug, info};

pub(crate) use self::agent::serve_as_relay;
use self::daily_budget::Booking;
pub(crate) use self::reproduction::{TestJudge, WrittenTest, write_test};
use crate::error::EngineError;
use crate::propose::coordinator::FixCoordinator;
use crate::request::{Consult, Job};
use crate::settings::Settings;

pub(crate) fn propose(coordinator: &FixCoordinator, model: Option<&Model>) -> Result<(), EngineError> {
    let Some(model) = model else { return Ok(()) };
    let deadline = Instant::now() + model.caps.time;
    match &model.agent {
        Some(program) => rounds::play(coordinator, model, &|round| agent::delegate(round, program, deadline)),
        None => rounds::play(coordinator, model, &conversation::converse),
    }
}

/// The model or the agent of one job, with what it has used so far.
pub(crate) struct Model {
    mask: Mask,
    caps: Caps,
    agent: Option<AgentProgram>,
    /// For a job that nobody has asked for.
    booking: Option<Booking>,
    state: Mutex<State>,
}

struct State {
    /// `None` in a preview, and for an agent.
    client: Option<Client>,
    /// All that the client does not count.
    record: ModelUse,
    /// There are no more answers.
    is_over: bool,
}

/// The agent that the settings name, if it may be asked. An error names the remedy.
pub(crate) fn agent_of(job: &Job, settings: &Settings) -> Result<Option<AgentProgram>, String> {
    let Some(name) = &settings.models.agent else { return Ok(None) };
    let program = AgentProgram::named(name, &|name| job.own_program(name))?;
    if settings.models.allow_external != Some(true) && job.consult != Consult::Preview {
        return Err(program.lacks_consent());
    }
    Ok(Some(program))
}

impl Model {
    /// A model that the job itself names must be usable. One from the user's standing settings is only left out.
    pub fn open(
        job: &Job,
        settings: &Settings,
        mask: &Mask,
        report: &mut Report,
    ) -> Result<Option<Model>, EngineError> {
        let models = &settings.models;
        // An agent counts no tokens, and an editor's model may ask the user something.
        let is_metered = models.choice().is_some_and(|choice| !choice.provider.is_editor());
        if job.consult == Consult::No || (job.background && !(settings.asks_model_on_save() && is_metered)) {
            debug!(background = job.background, "this job asks no model");
            return Ok(None);
        }
        let given = &job.overrides.models;
        if models.provider.is_none() && (given.model.is_some() || given.base_url.is_some()) {
            return Err(EngineError::BadInput("a model is named without its service; add --provider".to_owned()));
        }
        let caps = models.caps().map_err(EngineError::BadInput)?;
        let is_named = given.provider.is_some() || given.agent.is_some();
        let (agent, mut client) = match open_agent_or_client(job, settings, mask) {
            Ok((None, None)) if job.consult == Consult::Ask => return Ok(None),
            Ok(opened) => opened,
            Err(why) if is_named => return Err(EngineError::BadInput(why)),
            Err(why) => {
                info!("the model in the user's settings cannot be used");
                report.warnings.push(format!("No model was asked: {why}."));
                return Ok(None);
            }
        };
        let mut booking = None;
        if let Some(client) = &mut client {
            if is_named {
                client.check_consent(&job.cancel).map_err(EngineError::BadInput)?;
            }
            if job.background {
                let tokens = booking.insert(Booking::new(&job.host, caps.daily_tokens, caps.tokens)?).tokens;
                client.limit_to_rest_of_day(tokens);
            }
        }
        let name = agent.as_ref().map(|agent| agent.title.clone()).or_else(|| settings.model_name());
        let record = ModelUse { name: name.unwrap_or_default(), ..ModelUse::default() };
        let state = Mutex::new(State { client, record, is_over: false });
        Ok(Some(Model { mask: mask.clone(), caps, agent, booking, state }))
    }

    /// `None` once there will be no more answers.
    fn ask(&self, job: &Job, conversation: &Conversation) -> Option<Answer> {
        let mut state = self.state.lock();
        let Some(client) = &mut state.client else {
            drop(state);
            self.preview(&conversation.prompt());
            return None;
        };
        job.events.stage(Stage::Consult);
        let answer = client.ask(conversation, &job.cancel);
        if let Err(Stop::Over(why)) = &answer {
            state.record.remarks.push(why.clone());
        }
        state.is_over = answer.is_err();
        answer.ok()
    }

    fn preview(&self, prompt: &Prompt) {
        let mut state = self.state.lock();
        state.record.prompt.get_or_insert_with(|| self.mask.prompt(prompt));
        state.is_over = true;
    }

    fn end(&self) {
        self.state.lock().is_over = true;
    }

    fn is_over(&self) -> bool {
        self.state.lock().is_over
    }

    /// Records what came of the last reply.
    fn note(&self, result: &str) {
        let state = &mut *self.state.lock();
        if let Some(client) = &mut state.client {
            client.note(result);
        } else if let Some(attempt) = state.record.attempts.last_mut() {
            attempt.results.push(self.mask.apply(result));
        }
    }

    fn note_call(&self, name: &str, arguments: &serde_json::Value) {
        const WIDTH: usize = 200;
        self.note(&brief(&self.mask.apply(&format!("{name} {arguments}")), WIDTH));
    }

    /// A clause for the user on why there is no fix.
    fn remark(&self, remark: String) {
        self.state.lock().record.remarks.push(remark);
    }

    fn note_agent_prompt(&self, text: &str) {
        let record = &mut self.state.lock().record;
        let model = record.name.clone();
        record.attempts.push(ModelAttempt { model, requests: 1, reply: ReplyKind::Complete, results: Vec::new() });
        record.input_tokens += tokens(text) as u64;
        record.estimated = true;
    }

    fn note_agent_failure(&self, why: &str) {
        let record = &mut self.state.lock().record;
        if let Some(attempt) = record.attempts.last_mut() {
            attempt.reply = ReplyKind::Failed;
        }
        record.remarks.push(format!("{} failed: {why}", record.name));
    }

    /// Leaves the model in use for the next fallback.
    fn give_up(&self, why: &str) {
        if let Some(client) = &mut self.state.lock().client {
            client.give_up(why);
        }
    }

    fn note_patch_written(&self) {
        self.state.lock().record.wrote_patch = true;
    }

    fn name(&self) -> String {
        let state = self.state.lock();
        state.client.as_ref().map_or(state.record.name.as_str(), Client::name).to_owned()
    }

    fn prompt_tokens(&self) -> usize {
        self.state.lock().client.as_ref().map_or(self.caps.prompt_tokens, Client::prompt_tokens)
    }

    fn takes_tools(&self) -> bool {
        self.state.lock().client.as_ref().is_none_or(Client::takes_tools)
    }

    fn attempts_left(&self) -> usize {
        self.state.lock().client.as_ref().map_or(self.caps.attempts, Client::attempts_left)
    }

    /// Notes in the report what was used, however the job has ended.
    pub fn conclude(&self, job: &Job, report: &mut Report) {
        let state = self.state.lock();
        let mut used = state.record.clone();
        if job.consult == Consult::Preview {
            return show_preview(used, report);
        }
        if let Some(client) = &state.client {
            let (counted, abandoned) = client.record();
            used = ModelUse { wrote_patch: used.wrote_patch, remarks: [abandoned, &used.remarks].concat(), ..counted };
        }
        used.remarks = used.remarks.iter().map(|why| sentence(&self.mask.apply(why))).collect();
        report.warnings.extend_from_slice(&used.remarks);
        report.model = Some(used).filter(|used| !used.attempts.is_empty() || !used.remarks.is_empty());
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        if let Some((booking, client)) = self.booking.as_ref().zip(self.state.get_mut().client.as_ref()) {
            let (used, _) = client.record();
            booking.settle(used.input_tokens.saturating_add(used.output_tokens) as usize);
        }
    }
}

type Opened = (Option<AgentProgram>, Option<Client>);

fn open_agent_or_client(job: &Job, settings: &Settings, mask: &Mask) -> Result<Opened, String> {
    let agent = agent_of(job, settings)?;
    if agent.is_some() || job.consult == Consult::Preview {
        return Ok((agent, None));
    }
    let client = Client::new(&settings.models, &job.host.env, mask.clone())?;
    Ok((None, client.map(|client| client.with_editor(job.editor_chat.clone()))))
}

fn show_preview(preview: ModelUse, report: &mut Report) {
    if preview.prompt.is_some() {
        report.outcome = Outcome::Explained;
        report.patch = None;
        report.reason = "Nothing was sent. This is the first prompt that a model would get.".to_owned();
        report.model = Some(preview);
    } else if report.outcome.exit_code() < 2 {
        report.warnings.push("There is no prompt to show, as no model would be asked.".to_owned());
    }
}
