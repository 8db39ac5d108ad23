//! A coding agent as an investigator. It edits a copy of the project, and what it leaves there is handed in as a fix.
//!
//! Invariant: nothing that the agent says counts as a result. Only its files do, and they meet the same judge as any patch.

mod copy;
mod tool_socket;
mod work;

use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Stage};
use redgreen_models::AgentProgram;

pub(crate) use self::tool_socket::serve_as_relay;
pub(super) use self::work::Work;
use super::case::Case;
use super::causes::causes;
use super::instructions::PromptStyle;
use super::rounds::Round;
use crate::error::EngineError;
use crate::request::Consult;

/// How often the agent's work on one cause is judged.
pub(super) const MAX_TURNS: usize = 3;
/// In less time an agent finishes nothing.
const LEAST_SHARE: Duration = Duration::from_secs(180);
/// A longer last line is no title.
const TITLE_WIDTH: usize = 100;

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
            None => Work::start(round.model, round.redacted, program, &cancel)?,
        };
        let ended = match started {
            Ok(started) => {
                work_on(work.insert(started), &mut case, format!("{}\n\n{}", prompt.system, prompt.user), &cancel)?
            }
            Err(why) => Err(why),
        };
        if let Err(why) = ended {
            // An agent that is still at work would go on editing the copy.
            let copy = work.take().map(Work::into_copy);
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

/// The inner error is the agent's.
fn work_on(
    work: &mut Work,
    case: &mut Case,
    mut text: String,
    cancel: &Cancel,
) -> Result<Result<(), String>, EngineError> {
    let round = case.round;
    if let Err(why) = work.start_over(round.toolbox(&case.still_red()), cancel)? {
        return Ok(Err(why));
    }
    for _ in 0..MAX_TURNS {
        let said = match work.prompt(&text, round.toolbox(&case.still_red()), cancel) {
            Ok(said) => said,
            Err(why) => return Ok(Err(why)),
        };
        text = match work.changes() {
            Ok(patch) if patch.is_empty() => {
                case.conclude(if said.is_empty() { "nothing" } else { &said });
                return Ok(Ok(()));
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
            return Ok(Ok(()));
        }
    }
    case.close();
    round.model.remark(format!("{} gave no fix that holds, in {MAX_TURNS} tries", round.model.name()));
    Ok(Ok(()))
}
