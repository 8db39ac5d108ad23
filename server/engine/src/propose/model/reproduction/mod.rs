//! Has a model or an agent write the test for a report that the rules cannot read.
//!
//! Invariant: what it writes only ever reaches the [`TestJudge`], which alone changes the result.

mod conversation;
mod prompt;

use redgreen_core::{Patch, Stage};
use redgreen_models::{AgentProgram, TestClaim};
use redgreen_runners::Run;
use tracing::info;

use super::Model;
use super::agent::{MAX_TURNS, Work};
use super::instructions::PromptStyle;
use crate::error::EngineError;
use crate::project::Project;
use crate::request::Consult;
use crate::tools::{RedactedProject, Toolbox};
use crate::trial::WorkerPool;

pub(crate) struct WrittenTest {
    pub patch: Patch,
    /// A part of the message that it fails with today.
    pub fails_with: String,
    /// The words of the report that it rests on.
    pub quote: String,
}

pub(crate) trait TestJudge {
    /// A test that holds becomes the result. The inner error is a clause for its author.
    fn submit(&mut self, author: &str, test: WrittenTest) -> Result<Result<(), String>, EngineError>;

    fn ask(&mut self, question: &str);
}

pub(crate) fn write_test(
    project: &Project,
    model: &Model,
    report: &str,
    judge: &mut dyn TestJudge,
) -> Result<(), EngineError> {
    info!("asking for a test, as the rules fall short");
    let toolbox = Toolbox {
        redacted: &RedactedProject::new(project, &model.mask),
        baseline: &Run::default(),
        since_baseline: None,
        failing: &[],
        workers: &WorkerPool::default(),
    };
    let mut author = Author { model, report, toolbox, judge, is_done: false };
    match &model.agent {
        Some(program) => {
            if let Err(why) = author.delegate(program)? {
                project.job.cancel.check()?;
                model.note_agent_failure(&why);
                model.end();
            }
        }
        None => author.converse()?,
    }
    Ok(project.job.cancel.check()?)
}

struct Author<'a> {
    model: &'a Model,
    report: &'a str,
    toolbox: Toolbox<'a>,
    judge: &'a mut dyn TestJudge,
    is_done: bool,
}

impl Author<'_> {
    /// Returns what the author is told.
    fn hand_in(&mut self, patch: Result<Patch, String>, claim: TestClaim) -> Result<String, EngineError> {
        let judged = match patch {
            Ok(patch) => {
                let test = WrittenTest { patch, fails_with: claim.fails_with, quote: claim.quote };
                self.judge.submit(&self.model.name(), test)?
            }
            Err(why) => Err(why),
        };
        let told = match judged {
            Ok(()) => {
                self.is_done = true;
                self.model.note_patch_written();
                "The test is a reproduction.".to_owned()
            }
            Err(why) => self.model.mask.apply(&format!("The test was not taken: {why}.")),
        };
        self.model.note(told.lines().next().unwrap_or_default());
        Ok(told)
    }

    fn ask_reporter(&mut self, question: &str) {
        self.model.note("It has a question for the reporter.");
        self.judge.ask(question);
        self.is_done = true;
    }

    /// The inner error is the agent's.
    fn delegate(&mut self, program: &AgentProgram) -> Result<Result<(), String>, EngineError> {
        let Author { model, toolbox, .. } = *self;
        let job = self.toolbox.redacted.project.job;
        let prompt = prompt::write(toolbox.redacted, self.report, PromptStyle::Agent, model.prompt_tokens());
        if job.consult == Consult::Preview {
            model.preview(&prompt);
            return Ok(Ok(()));
        }
        job.events.stage(Stage::Consult);
        let cancel = job.cancel.within(model.caps.time);
        let mut work = match Work::start(model, toolbox.redacted, program, &cancel)? {
            Ok(work) => work,
            Err(why) => return Ok(Err(why)),
        };
        if let Err(why) = work.start_over(toolbox, &cancel)? {
            return Ok(Err(why));
        }
        let mut text = format!("{}\n\n{}", prompt.system, prompt.user);
        for _ in 0..MAX_TURNS {
            let claim = match work.prompt(&text, toolbox, &cancel) {
                Ok(said) => TestClaim::read(&said),
                Err(why) => return Ok(Err(why)),
            };
            match &claim.question {
                Some(question) => self.ask_reporter(question),
                None => text = self.hand_in(work.changes(), claim)? + "\nYour changes are still in the files.",
            }
            if self.is_done {
                return Ok(Ok(()));
            }
        }
        model.remark(format!("{} gave no test that holds, in {MAX_TURNS} tries", model.name()));
        Ok(Ok(()))
    }
}
