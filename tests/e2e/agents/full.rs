//! Real clients: the official one for TypeScript, Gemini CLI and Claude Code. Each agent's model is a script on loopback.

use std::process::Command;

use serde_json::{Value, json};

use super::{cheating, fixed, project};
use crate::models::{NEW, OLD, edit, holds, posts};
use crate::support::terminal::succeed;
use crate::support::web::{Act, Seen, Server};
use crate::support::{Project, binary, repository, tool};

enum Step {
    Call(&'static str, Value),
    Read,
    Write(String),
    Stop,
}

/// It cheats and wants to stop, and then fixes the bug.
fn step(turn: usize) -> Step {
    match turn {
        0 => Step::Call("run_tests", json!({})),
        1 => Step::Call("evaluate", json!({"file": "slugs.py", "line": 8, "expression": "text.split()[1:]"})),
        2 => Step::Read,
        3 => Step::Write(cheating()),
        5 => Step::Write(fixed()),
        6 => Step::Call("verify", json!({})),
        _ => Step::Stop,
    }
}

fn registered(agent: &str) -> Project {
    let project = project();
    succeed(project.redgreen().args(["setup", "--register", agent, "--yes"]));
    project.commit();
    project
}

/// With an empty home folder, and none of this machine's variables.
fn agent(project: &Project, program: &str) -> Command {
    let home = project.outer.path().join("home");
    std::fs::create_dir_all(&home).unwrap();
    let mut command = project.command(tool(program));
    let own = project.env.iter().filter(|(name, _)| name.starts_with("XDG_") || *name == "VIRTUAL_ENV");
    let path = format!("{}:{}", tool("node26/bin").display(), project.env["PATH"]);
    command.env_clear().envs(own).env("HOME", home).env("PATH", path);
    command
}

#[track_caller]
fn has_been_sent_back_once_and_has_proven_its_fix(project: &Project, server: &Server) {
    assert_eq!(project.read("slugs.py"), fixed());
    let last = posts(server).into_iter().rfind(|seen| seen.body.contains("run_tests")).unwrap().body;
    holds(
        &last,
        &["failing: 1 failed", "['yes,', 'really!']", "without fixing the code", "verified: the change turns"],
    );
    assert!(last.rfind("you are not done") < last.find("verified: the change turns"));
}

fn turns(messages: &Value, role: &str) -> usize {
    messages.as_array().into_iter().flatten().filter(|message| message["role"] == role).count()
}

#[test]
fn the_official_client_gets_a_proven_patch_in_both_revisions() {
    let project = project();
    let mut node = project.command(tool("node26/bin/node"));
    node.arg(repository().join("tests/e2e/agents/client.mjs")).args([tool("js-agents"), binary()]);
    succeed(node.arg(edit("slugs.py", OLD, NEW).to_string()));
}

fn as_gemini(seen: &Seen) -> Act {
    let call = |name: &str, args: Value| json!({"functionCall": {"name": name, "args": args}});
    let part = match step(turns(&seen.json()["contents"], "model")) {
        Step::Call(name, arguments) => call(&format!("mcp_redgreen_{name}"), arguments),
        Step::Read => call("read_file", json!({"file_path": "slugs.py"})),
        Step::Write(text) => call("write_file", json!({"file_path": "slugs.py", "content": text})),
        Step::Stop => json!({"text": "Done."}),
    };
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    Act::Reply(200, Vec::new(), format!("data: {}\n\n", json!({"candidates": [candidate]})))
}

#[test]
fn gemini_cli_is_sent_back_for_a_cheat_and_let_through_for_the_fix() {
    let server = Server::start(|seen, _| as_gemini(seen));
    let project = registered("gemini");
    let mut gemini = agent(&project, "js-agents/node_modules/.bin/gemini");
    crate::models::full::gemini::write_settings(&project.outer.path().join("home"));
    gemini.env("GEMINI_API_KEY", "scripted-key").env("GOOGLE_GEMINI_BASE_URL", server.url());
    gemini.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    succeed(gemini.args(["--approval-mode", "yolo", "--prompt", "Fix the failing test"]));
    has_been_sent_back_once_and_has_proven_its_fix(&project, &server);
}

fn as_claude(seen: &Seen, file: &str) -> Act {
    if !seen.body.contains("mcp__redgreen__run_tests") || seen.target.contains("count_tokens") {
        return Act::json(
            400,
            &json!({"type": "error", "error": {"type": "invalid_request_error", "message": "Unscripted"}}),
        );
    }
    let turn = turns(&seen.json()["messages"], "assistant");
    let call = |name: &str, input: Value| {
        let block = json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": name, "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}), "tool_use")
    };
    let (block, delta, end) = match step(turn) {
        Step::Call(name, arguments) => call(&format!("mcp__redgreen__{name}"), arguments),
        Step::Read => call("Read", json!({"file_path": file})),
        Step::Write(text) => call("Write", json!({"file_path": file, "content": text})),
        Step::Stop => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}), "end_turn"),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": end}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let body = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat();
    Act::Reply(200, Vec::new(), body).with("content-type", "text/event-stream")
}

#[test]
fn claude_code_is_sent_back_for_a_cheat_and_let_through_for_the_fix() {
    let project = registered("claude");
    let file = project.root.join("slugs.py").display().to_string();
    let server = Server::start(move |seen, _| as_claude(seen, &file));
    let platform = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let mut claude =
        agent(&project, &format!("js-agents/node_modules/@anthropic-ai/claude-code-linux-{platform}/claude"));
    claude.env("ANTHROPIC_API_KEY", "scripted-key").env("ANTHROPIC_BASE_URL", server.url());
    claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    claude.args([
        "--print",
        "Fix the failing test",
        "--permission-mode",
        "acceptEdits",
        "--allowedTools",
        "mcp__redgreen",
    ]);
    succeed(&mut claude);
    has_been_sent_back_once_and_has_proven_its_fix(&project, &server);
}
