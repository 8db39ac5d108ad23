//! The model as an investigator: one conversation for each cause, in which it is told what became of all that it tried.
//!
//! Invariant: the causes take turns, so each is asked about before any has had more than its share of the replies.

use redgreen_core::{Hypothesis, Location, RelPath};
use redgreen_models::{self as models, Answer, Ask, Message, Reply, ToolCall, Turn};
use serde_json::{Value, json};
use tracing::info;

use super::case::Case;
use super::causes::{causes, share_of_replies};
use super::instructions::PromptStyle;
use super::rounds::Round;
use super::verdict_tools::{self, NO_FIX, NoFix, SUBMIT_FIX, SubmitFix};
use crate::error::EngineError;
use crate::tools::{self, EXPERIMENTS, READING, TextEdit};

pub(super) const MAX_CALLS: usize = 8;
const MAX_CAUSES: usize = 3;
const CALL_A_TOOL: &str = "Go on with a tool: `submit_fix` hands in a fix, and `no_fix` ends without one.";
const NO_ROOM: &str = "Not done: the answers before this one fill the room. Ask again if you still need it.";
const CUT_OFF: &str = "its replies are cut off; raise `reply_tokens`, or lower `reasoning_effort`";

pub(super) fn converse(round: Round) -> Result<(), EngineError> {
    let mut unasked = causes(round).into_iter();
    let mut conversations: Vec<Conversation> = Vec::new();
    let goes_on = || !round.model.is_over() && !round.is_outdated();
    while goes_on() {
        let waiting = unasked.len() + conversations.iter().filter(|it| it.case.is_open()).count();
        if waiting == 0 {
            break;
        }
        let share = share_of_replies(round.model.attempts_left(), waiting);
        for conversation in &mut conversations {
            conversation.take_turn(share)?;
        }
        while goes_on()
            && let Some(group) = unasked.next()
        {
            let Some(case) = Case::open(round, group)? else { continue };
            let mut conversation = Conversation::new(case);
            conversation.take_turn(share)?;
            conversations.push(conversation);
        }
    }
    conversations.iter_mut().try_for_each(|conversation| conversation.case.mend_near_misses())
}

struct Conversation<'a> {
    case: Case<'a>,
    /// `None` if the next request starts anew, from the evidence and what was tried.
    so_far: Option<models::Conversation>,
    style: PromptStyle,
    /// The files of the first prompt, and the function that is to be written out.
    shown: Vec<RelPath>,
    focus: Option<Location>,
    /// The model has shown that it can call tools.
    calls_tools: bool,
    /// What was wrong with the last reply.
    last_lapse: Option<Lapse>,
}

#[derive(Clone, Copy, PartialEq)]
enum Lapse {
    CutOff,
    OnlyProse,
}

impl<'a> Conversation<'a> {
    fn new(case: Case<'a>) -> Conversation<'a> {
        let (so_far, shown, focus, last_lapse) = Default::default();
        Conversation { case, so_far, style: PromptStyle::Tools, shown, focus, calls_tools: false, last_lapse }
    }

    fn start(&mut self) -> models::Conversation {
        let Round { coordinator, model, .. } = self.case.round;
        let mut tools = Vec::new();
        if self.style == PromptStyle::Tools && !model.takes_tools() {
            self.style = PromptStyle::Text;
        }
        if self.style == PromptStyle::Tools {
            tools.extend(READING.iter().chain(&EXPERIMENTS).map(|definition| (definition.tool)()));
            tools.extend([verdict_tools::submit_fix(), verdict_tools::no_fix()]);
        }
        let first = self.case.context(&coordinator.findings()).write(self.style, model.prompt_tokens());
        (self.shown, self.focus) = (first.shown, first.focus);
        models::Conversation::new(first.prompt, tools)
    }

    fn take_turn(&mut self, replies: usize) -> Result<(), EngineError> {
        for _ in 0..replies {
            if self.case.is_open() && !self.case.round.model.is_over() {
                self.take_reply()?;
            }
        }
        Ok(())
    }

    /// Asks once, and acts on the reply.
    fn take_reply(&mut self) -> Result<(), EngineError> {
        let Round { coordinator, model, .. } = self.case.round;
        let mut so_far = self.so_far.take().unwrap_or_else(|| self.start());
        let name = model.name();
        let answer = model.ask(coordinator.project.job, &so_far);
        let last_lapse = self.last_lapse.take();
        let message = match answer {
            None => return Ok(()),
            Some(Answer::Complete(message)) => message,
            Some(Answer::StartOver) => {
                self.calls_tools &= model.name() == name;
                if self.calls_tools {
                    self.case.note("The conversation outgrew the model's context, and starts anew. Ask for less.", "");
                }
                return Ok(());
            }
            Some(Answer::Truncated) if last_lapse == Some(Lapse::CutOff) => {
                self.give_up(CUT_OFF);
                return Ok(());
            }
            Some(Answer::Truncated) => {
                self.last_lapse = Some(Lapse::CutOff);
                self.case.note("Your last reply was cut off; think and write less.", "");
                return Ok(());
            }
            Some(Answer::Refused(_)) => {
                self.step_down("it was a refusal");
                return Ok(());
            }
            Some(Answer::Empty) => {
                self.step_down("it was empty");
                return Ok(());
            }
        };

        let next = if message.calls.is_empty() {
            match self.act_on_text(&message)? {
                Ok(results) => Turn::User(results),
                Err(_) if self.calls_tools && last_lapse == Some(Lapse::OnlyProse) => {
                    self.case.conclude(&message.text);
                    return Ok(());
                }
                Err(_) if self.calls_tools => {
                    self.last_lapse = Some(Lapse::OnlyProse);
                    Turn::User(CALL_A_TOOL.to_owned())
                }
                Err(why) => {
                    self.step_down(&why);
                    return Ok(());
                }
            }
        } else {
            self.calls_tools = true;
            Turn::Results(self.act_on_calls(&message.calls)?)
        };
        so_far.push(Turn::Model(message));
        so_far.push(next);
        self.so_far = Some(so_far);
        Ok(())
    }

    /// After a reply that was of no use, less is asked.
    fn step_down(&mut self, why: &str) {
        info!(style = ?self.style, "the model's reply could not be used");
        self.case.note(&format!("Your last reply could not be used: {why}."), "");
        self.calls_tools = false;
        match self.style.simpler() {
            Some(simpler) => self.style = simpler,
            None => self.give_up("its replies could not be used, however simply it was asked"),
        }
    }

    fn give_up(&mut self, why: &str) {
        self.case.round.model.give_up(why);
        self.style = PromptStyle::Tools;
        self.calls_tools = false;
    }

    fn act_on_calls(&mut self, calls: &[ToolCall]) -> Result<Vec<(ToolCall, String)>, EngineError> {
        let mut results = Vec::new();
        let mut room = self.case.round.model.prompt_tokens();
        for (index, call) in calls.iter().enumerate() {
            let is_verdict = [SUBMIT_FIX, NO_FIX].contains(&call.name.as_str());
            let result = if room > 0 || is_verdict {
                self.call(index, &call.name, &call.arguments)?
            } else {
                NO_ROOM.to_owned()
            };
            room = room.saturating_sub(models::tokens(&result));
            results.push((call.clone(), result));
        }
        Ok(results)
    }

    /// `index` is the call's place in its reply.
    fn call(&mut self, index: usize, name: &str, arguments: &Value) -> Result<String, EngineError> {
        if index >= MAX_CALLS || !self.case.is_open() {
            return Ok(format!("Not done: a reply gets {MAX_CALLS} answers at most. Ask again if you still need it."));
        }
        let unusable = |why: String| format!("That could not be done: {why}.");
        match name {
            SUBMIT_FIX => match tools::parse::<SubmitFix>(arguments) {
                Ok(fix) => {
                    let cause = fix.cause().map(|cause| self.case.add_cause(&cause));
                    match self.case.round.redacted.patch(TextEdit::changes(&fix.edits())) {
                        Ok(patch) => self.case.submit(fix.title.as_deref(), patch, cause),
                        Err(why) => {
                            self.case.note(&format!("A fix could not be used: {why}."), "");
                            Ok(unusable(why))
                        }
                    }
                }
                Err(why) => Ok(unusable(why)),
            },
            NO_FIX => match tools::parse::<NoFix>(arguments) {
                Ok(no_fix) => {
                    self.case.conclude(&no_fix.in_words());
                    Ok(String::new())
                }
                Err(why) => Ok(unusable(why)),
            },
            _ => {
                let answer = self.case.round.toolbox(&self.case.still_red()).call(name, arguments)?;
                self.case.round.model.note_call(name, arguments);
                Ok(answer.unwrap_or_else(|why| why))
            }
        }
    }

    /// What the model is told, or why its reply is of no use. Some servers drop tools without a word, so the text form is
    /// read whatever was asked for.
    fn act_on_text(&mut self, message: &Message) -> Result<Result<String, String>, EngineError> {
        let reply = match Reply::read(&message.text) {
            Ok(reply) => reply,
            Err(why) => return Ok(Err(why)),
        };
        let causes: Vec<Hypothesis> = reply.causes.iter().take(MAX_CAUSES).map(|it| self.case.add_cause(it)).collect();
        let mut results = Vec::new();
        let mut unusable = Vec::new();
        for fix in &reply.fixes {
            match self.case.round.redacted.patch_in(fix, &self.shown, self.focus.clone()) {
                Ok(patch) if self.case.is_open() => {
                    let cause = fix.cause.and_then(|index| causes.get(index)).cloned();
                    results.push(self.case.submit(fix.title.as_deref(), patch, cause)?);
                }
                Ok(_) => {}
                Err(why) => unusable.push(why),
            }
        }
        for (index, ask) in reply.asks.iter().enumerate() {
            let (name, arguments) = as_call(ask);
            results.push(format!("{name} {arguments}\n{}", self.call(index, name, &arguments)?));
        }
        if let Some(why) = reply.no_fix.filter(|_| reply.fixes.is_empty()) {
            self.case.conclude(&why);
        } else if results.is_empty() {
            return Ok(Err(unusable.into_iter().next().unwrap_or_else(|| "it holds no edit".to_owned())));
        }
        results.extend(unusable.iter().map(|why| format!("One fix could not be used: {why}.")));
        Ok(Ok(results.join("\n\n")))
    }
}

pub(super) fn as_call(ask: &Ask) -> (&'static str, Value) {
    match ask {
        Ask::Show(what) => ("read", json!({"what": what})),
        Ask::Find(text) => ("search", json!({"text": text})),
        Ask::Eval { file, line, expression } => {
            ("evaluate", json!({"file": file, "line": line, "expression": expression}))
        }
    }
}
