//! A scripted coding agent that speaks the Model Context Protocol to the real binary.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::Project;
use crate::client::{PATIENCE, read_log};

pub struct Agent {
    pub server: Child,
    incoming: Receiver<Value>,
    log: Receiver<String>,
    last_id: u64,
}

impl Agent {
    pub fn start(project: &Project) -> Agent {
        let mut command = project.redgreen();
        command.args(["mcp", "--verbose"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let log = read_log(server.stderr.take().unwrap());
        let lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line).unwrap()).all(|it| sender.send(it).is_ok())
        });
        let mut agent = Agent { server, incoming, log, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let id = agent
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        agent.result(id);
        agent.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    #[track_caller]
    fn result(&mut self, id: u64) -> Value {
        loop {
            let message = self.incoming.recv_timeout(PATIENCE).unwrap();
            if message["id"] == id {
                return message["result"].clone();
            }
        }
    }

    /// Makes a call, and does not wait for it.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn cancel(&mut self, id: u64) {
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    }

    /// The text of a call's answer, with `error: ` in front of an error. It may name a job that is still running.
    #[track_caller]
    pub fn first_answer(&mut self, id: u64) -> String {
        let result = self.result(id);
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.len() < 10_000, "{text}");
        format!("{}{text}", if result["isError"] == true { "error: " } else { "" })
    }

    /// The same, once the job has ended.
    #[track_caller]
    pub fn answer(&mut self, id: u64) -> String {
        let text = self.first_answer(id);
        match text.strip_prefix("Job ").and_then(|rest| rest.split_once(" is still running")) {
            Some((job, _)) => self.call("more", json!({"id": job.parse::<u64>().unwrap()})),
            None => text,
        }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let id = self.begin(tool, arguments);
        self.answer(id)
    }

    /// Reads the server's log up to a line with these words.
    #[track_caller]
    pub fn logs(&mut self, words: &str) {
        while !self.log.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("no `{words}` in the log")).contains(words) {}
    }

    /// What the server has logged since the log was last read.
    pub fn new_log(&mut self) -> String {
        self.log.try_iter().collect::<Vec<_>>().join("\n")
    }
}

/// As when an agent ends or is killed: the server's input closes, and it is to end by itself.
impl Drop for Agent {
    fn drop(&mut self) {
        self.server.stdin = None;
        self.server.wait().unwrap();
    }
}
