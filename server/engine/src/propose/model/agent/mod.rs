//! A coding agent as an investigator. It edits a copy of the project, and what it leaves there is handed in as a fix.
//!
//! Invariant: nothing that the agent says counts as a result. Only its files do, and they meet the same judge as any patch.

mod copy;
mod tool_socket;

use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use redgreen_core::{Cancel, Stage};
use redgreen_mcp::Call;
use redgreen_models::{Agent, AgentProgram};

use self::copy::Copy;
use self::tool_socket::ToolSocket;
pub(crate) use self::tool_socket::serve_as_relay;
use super::case::Case;
use super::causes::causes;
use super::instructions::PromptStyle;
use super::rounds::Round;
use crate::error::EngineError;
use crate::request::Consult;
use crate::tools::{RedactedProject, Toolbox};

/// How often the agent's work on one cause is judged.
const MAX_TURNS: usize = 3;
/// In less time an agent finishes nothing.
const LEAST_SHARE: Duration = Duration::from_secs(180);
/// A longer last line is no title.
const TITLE_WIDTH: usize = 100;
const CALL_WIDTH: usize = 200;

/// Each cause gets an even share of the time that is left.
pub(super) fn delegate(round: Round, program: &AgentProgram, deadline: Instant) -> Result<(), EngineError> {
    let job = round.coordinator.project.job;
    let causes = causes(round);
    let mut work: Option<Work> = None;
    for (index, group) in causes.iter().enumerate() {
        let Some(mut case) = Case::open(round, group.clone())? else { continue };
        let prompt =
            case.context(&round.coordinator.findings()).write(PromptStyle::Agent, round.model.prompt_tokens()).prompt;
        if job.consult == Consult::Preview {
            round.model.preview(&prompt);
            break;
        }
        job.events.stage(Stage::Consult);
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            round
                .model
                .remark(format!("{} had no time for every failure; `model_budget` raises that limit", program.title));
            break;
        }
        let share = (left / (causes.len() - index) as u32).max(LEAST_SHARE).min(left);
        let cancel = job.cancel.within(share);
        let started = match work.take() {
            Some(work) => Ok(work),
            None => Work::start(round, program, &cancel)?,
        };
        let ended = match started {
            Ok(started) => {
                work.insert(started).on(&mut case, format!("{}\n\n{}", prompt.system, prompt.user), &cancel)?
            }
            Err(why) => Err(why),
        };
        if let Err(why) = ended {
            // An agent that is still at work would go on editing the copy.
            let copy = work.take().map(|Work { copy, .. }| copy);
            job.cancel.check()?;
            if let Some(Ok(patch)) = copy.map(|copy| copy.changes())
                && !patch.is_empty()
                && case.is_open()
            {
                case.submit(None, patch, None)?;
            }
            round.model.note_agent_failure(&why);
            case.close();
            if !cancel.is_cancelled() {
                round.model.end();
                break;
            }
        }
    }
    Ok(())
}

/// The agent ends before its folder goes.
struct Work<'a> {
    agent: Agent,
    copy: Copy<'a>,
    socket: ToolSocket,
}

impl<'a> Work<'a> {
    /// The inner error is the agent's.
    fn start(
        round: Round<'a>,
        program: &AgentProgram,
        cancel: &Cancel,
    ) -> Result<Result<Work<'a>, String>, EngineError> {
        let no_tools = |error| EngineError::Setup(format!("cannot serve tools to the agent ({error}); check TMPDIR"));
        let copy = Copy::new(round.redacted)?;
        let socket = ToolSocket::open().map_err(no_tools)?;
        let env = &round.coordinator.project.job.host.env;
        let agent = Agent::start(program, copy.folder(), env, socket.command().map_err(no_tools)?, cancel);
        Ok(agent.map(|agent| Work { agent, copy, socket }))
    }

    fn on(&mut self, case: &mut Case, mut text: String, cancel: &Cancel) -> Result<Result<(), String>, EngineError> {
        let Work { agent, copy, socket } = self;
        let model = case.round.model;
        copy.reset()?;
        if let Err(why) = agent.new_session(&mut || answer_next(socket, copy, case), cancel) {
            return Ok(Err(why));
        }
        for turn in 0..MAX_TURNS {
            model.note_agent_prompt(&text);
            let said = match agent.prompt(&model.mask.apply(&text), &mut || answer_next(socket, copy, case), cancel) {
                Ok(said) => said,
                Err(why) => return Ok(Err(why)),
            };
            text = match copy.changes() {
                Ok(patch) if patch.is_empty() => {
                    case.conclude(if said.is_empty() { "nothing" } else { &said });
                    break;
                }
                Ok(patch) => {
                    let last_line = said.lines().last().map(|line| line.trim_matches([' ', '*', '#', '.']));
                    let result = case.submit(last_line.filter(|line| line.len() <= TITLE_WIDTH), patch, None)?;
                    format!("{result}\nYour changes are still in the files.")
                }
                Err(why) => {
                    case.note(&format!("The changes could not be used: {why}."), "");
                    format!("Your changes could not be used: {why}.")
                }
            };
            if !case.is_open() {
                break;
            }
            if turn + 1 == MAX_TURNS {
                case.close();
                model.remark(format!("{} gave no fix that holds, in {MAX_TURNS} tries", model.name()));
            }
        }
        Ok(Ok(()))
    }
}

fn answer_next(socket: &ToolSocket, copy: &Copy, case: &Case) {
    let Some(call) = socket.poll() else { return };
    case.round.model.note(&brief(&format!("{} {}", call.name, call.arguments), CALL_WIDTH));
    let answer = answer_on_copy(&call, copy, case);
    call.answer(answer);
}

fn answer_on_copy(call: &Call, copy: &Copy, case: &Case) -> Result<String, String> {
    let round = case.round;
    let project = round.project();
    let changes =
        copy.changes().map_err(|why| round.redacted.mask.apply(&format!("Your files cannot be used: {why}.")))?;
    let project = project.on(project.job, project.tree.with(&changes));
    let redacted = RedactedProject::new(&project, round.redacted.mask);
    let failing = case.still_red();
    let toolbox = Toolbox { redacted: &redacted, since_baseline: Some(&changes), ..round.toolbox(&failing) };
    toolbox.call(&call.name, &call.arguments).map_err(|error| round.redacted.mask.apply(&error.to_string()))?
}
