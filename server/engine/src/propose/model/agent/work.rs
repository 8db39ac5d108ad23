//! A running agent, with its copy of the project and its tools.

use redgreen_core::{Cancel, Patch};
use redgreen_mcp::Call;
use redgreen_models::{Agent, AgentProgram};

use super::copy::Copy;
use super::tool_socket::ToolSocket;
use crate::error::EngineError;
use crate::propose::model::Model;
use crate::tools::{RedactedProject, Toolbox};

/// The agent ends before its folder goes. Wherever a method gives an error as text, it is the agent's.
pub(crate) struct Work<'a> {
    agent: Agent,
    copy: Copy<'a>,
    socket: ToolSocket,
    model: &'a Model,
}

impl<'a> Work<'a> {
    pub fn start(
        model: &'a Model,
        redacted: &'a RedactedProject<'a>,
        program: &AgentProgram,
        cancel: &Cancel,
    ) -> Result<Result<Work<'a>, String>, EngineError> {
        let no_tools = |error| EngineError::Setup(format!("cannot serve tools to the agent ({error}); check TMPDIR"));
        let copy = Copy::new(redacted)?;
        let socket = ToolSocket::open().map_err(no_tools)?;
        let env = &redacted.project.job.host.env;
        let agent = Agent::start(program, copy.folder(), env, socket.command().map_err(no_tools)?, cancel);
        Ok(agent.map(|agent| Work { agent, copy, socket, model }))
    }

    /// With the project's files, and no memory.
    pub fn start_over(&mut self, toolbox: Toolbox, cancel: &Cancel) -> Result<Result<(), String>, EngineError> {
        let Work { agent, copy, socket, model } = self;
        copy.reset()?;
        Ok(agent.new_session(&mut || answer_next(socket, copy, model, toolbox), cancel))
    }

    /// What the agent says once it stops.
    pub fn prompt(&mut self, text: &str, toolbox: Toolbox, cancel: &Cancel) -> Result<String, String> {
        let Work { agent, copy, socket, model } = self;
        model.note_agent_prompt(text);
        agent.prompt(&model.mask.apply(text), &mut || answer_next(socket, copy, model, toolbox), cancel)
    }

    pub fn changes(&self) -> Result<Patch, String> {
        self.copy.changes()
    }

    /// Ends the agent.
    pub fn into_copy(self) -> Copy<'a> {
        self.copy
    }
}

fn answer_next(socket: &ToolSocket, copy: &Copy, model: &Model, toolbox: Toolbox) {
    let Some(call) = socket.poll() else { return };
    model.note_call(&call.name, &call.arguments);
    let answer = answer_on_copy(&call, copy, toolbox);
    call.answer(answer);
}

fn answer_on_copy(call: &Call, copy: &Copy, toolbox: Toolbox) -> Result<String, String> {
    let RedactedProject { project, mask, .. } = *toolbox.redacted;
    let changes = copy.changes().map_err(|why| mask.apply(&format!("Your files cannot be used: {why}.")))?;
    let project = project.on(project.job, project.tree.with(&changes));
    let redacted = RedactedProject::new(&project, mask);
    let toolbox = Toolbox { redacted: &redacted, since_baseline: Some(&changes), ..toolbox };
    toolbox.call(&call.name, &call.arguments).map_err(|error| mask.apply(&error.to_string()))?
}
