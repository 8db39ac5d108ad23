//! A coding agent as a child process, spoken to in version 1 of the Agent Client Protocol.
//!
//! Invariants: the agent is not sandboxed, and its process group ends when this is dropped. It is offered neither
//! redgreen's files nor a terminal.

mod permission;
mod program;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use redgreen_core::Cancel;
use redgreen_core::words::brief;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Map, Value, json};
use tracing::debug;

pub use self::program::AgentProgram;

const VERSION: u32 = 1;
/// How often a wait for the agent looks for other work.
const POLL: Duration = Duration::from_millis(20);
const ERROR_WIDTH: usize = 300;
const LOGIN_REQUIRED: i64 = -32000;
const NO_SUCH_METHOD: i64 = -32601;

/// The command that serves redgreen's tools on its standard input and output.
pub struct ToolServer {
    pub name: &'static str,
    pub tools: Vec<&'static str>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

/// An error is a clause for the user. It may quote the agent, and is not masked.
pub struct Agent {
    child: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    errors: File,
    folder: PathBuf,
    tools: ToolServer,
    requests: u64,
    session: Value,
    /// What it has said of each call of a tool, by its id.
    calls: BTreeMap<String, Map<String, Value>>,
    /// What it has said since its last use of a tool.
    said: String,
}

impl Agent {
    pub fn start(
        program: &AgentProgram,
        folder: &Path,
        env: &BTreeMap<String, String>,
        tools: ToolServer,
        cancel: &Cancel,
    ) -> Result<Agent, String> {
        let unstartable = |error: std::io::Error| format!("{} does not start: {error}", program.program.display());
        let errors = tempfile::tempfile().map_err(unstartable)?;
        let mut command = Command::new(&program.program);
        command.args(&program.arguments).current_dir(folder).env_clear().envs(env).env("PWD", folder).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone().map_err(unstartable)?);
        let mut child = command.spawn().map_err(unstartable)?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            // Some agents print a banner.
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_slice::<Value>(&line).ok()).try_for_each(|it| sender.send(it))
        });
        let folder = folder.to_owned();
        let (session, calls, said) = Default::default();
        let mut agent = Agent { child, input, messages, errors, folder, tools, requests: 0, session, calls, said };

        let client = json!({"name": "redgreen", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
        let version = agent.request("initialize", hello, &mut || {}, cancel)?["protocolVersion"].take();
        if version != VERSION {
            return Err(format!("it speaks version {version} of the Agent Client Protocol, and redgreen {VERSION}"));
        }
        Ok(agent)
    }

    /// Starts a conversation that knows nothing of the last.
    pub fn new_session(&mut self, meanwhile: &mut dyn FnMut(), cancel: &Cancel) -> Result<(), String> {
        let ToolServer { name, program, arguments, .. } = &self.tools;
        let server = json!({"name": name, "command": program, "args": arguments, "env": []});
        let session = json!({"cwd": self.folder, "mcpServers": [server]});
        self.session = self.request("session/new", session, meanwhile, cancel)?["sessionId"].take();
        Ok(())
    }

    /// Waits for the end of the agent's turn, and gives its last words. `meanwhile` is called again and again.
    pub fn prompt(&mut self, text: &str, meanwhile: &mut dyn FnMut(), cancel: &Cancel) -> Result<String, String> {
        self.said.clear();
        let prompt = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": text}]});
        let ended = self.request("session/prompt", prompt, meanwhile, cancel)?;
        if ended["stopReason"] == "refusal" {
            return Err("it has refused the task".to_owned());
        }
        Ok(self.said.trim().to_owned())
    }

    fn request(
        &mut self,
        method: &str,
        params: Value,
        meanwhile: &mut dyn FnMut(),
        cancel: &Cancel,
    ) -> Result<Value, String> {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}))?;
        while !cancel.is_cancelled() {
            meanwhile();
            match self.messages.recv_timeout(POLL) {
                Ok(message) if message["method"].is_string() => self.take(&message)?,
                Ok(mut message) if message["id"] == self.requests => {
                    let error = &message["error"];
                    return if error.is_null() { Ok(message["result"].take()) } else { Err(clause(error)) };
                }
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.has_ended()),
            }
        }
        Err("its time is up; `model_budget` raises that limit".to_owned())
    }

    /// A notification or a request of the agent's.
    fn take(&mut self, message: &Value) -> Result<(), String> {
        let (id, params) = (&message["id"], &message["params"]);
        if message["method"] == "session/request_permission" {
            let call = Value::Object(self.note_call(&params["toolCall"]).clone());
            let result = permission::reply(params, &call, &self.folder, &self.tools);
            return self.send(json!({"id": id, "result": result}));
        }
        if !id.is_null() {
            return self.send(json!({"id": id, "error": {"code": NO_SUCH_METHOD, "message": "Method not found"}}));
        }
        let update = &params["update"];
        match update["sessionUpdate"].as_str() {
            Some("agent_message_chunk") => self.said += update["content"]["text"].as_str().unwrap_or_default(),
            Some("tool_call" | "tool_call_update") => {
                self.said.clear();
                self.note_call(update);
            }
            _ => {}
        }
        Ok(())
    }

    /// Each word on a call holds only what is new.
    fn note_call(&mut self, news: &Value) -> &Map<String, Value> {
        let call = self.calls.entry(news["toolCallId"].to_string()).or_default();
        call.extend(news.as_object().cloned().unwrap_or_default().into_iter().filter(|(_, value)| !value.is_null()));
        call
    }

    fn send(&mut self, mut message: Value) -> Result<(), String> {
        message["jsonrpc"] = "2.0".into();
        self.input.write_all(format!("{message}\n").as_bytes()).map_err(|_| self.has_ended())
    }

    fn has_ended(&mut self) -> String {
        let mut bytes = Vec::new();
        if let Err(error) = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut bytes)) {
            debug!(%error, "the agent's errors cannot be read");
        }
        let text = String::from_utf8_lossy(&bytes);
        let last = text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
        format!("it has ended ({}); start it by hand to see why", brief(last, ERROR_WIDTH))
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        if let Err(error) = kill_process_group(Pid::from_child(&self.child), Signal::KILL) {
            debug!(%error, "the agent has ended already");
        }
        if let Err(error) = self.child.wait() {
            debug!(%error, "the agent's end was not seen");
        }
    }
}

fn clause(error: &Value) -> String {
    let words = [&error["data"]["details"], &error["data"]["message"], &error["message"]];
    let message = brief(words.into_iter().find_map(Value::as_str).unwrap_or_default(), ERROR_WIDTH);
    let remedy = if error["code"] == LOGIN_REQUIRED { "start it once by hand, and log in" } else { "try it by hand" };
    format!("{}; {remedy}", message.trim_end_matches('.'))
}
