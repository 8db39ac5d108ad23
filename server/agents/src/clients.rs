//! The coding agents that redgreen can be registered with, and how each differs.

use std::str::FromStr;

use serde_json::{Value, json};

/// How long an agent is asked to wait for the hook.
pub(crate) const HOOK_SECONDS: u64 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
    VsCode,
}

const ALL: [Client; 5] = [Client::Claude, Client::Codex, Client::Gemini, Client::Cursor, Client::VsCode];

pub(crate) struct Traits {
    pub name: &'static str,
    /// The file that lists its servers, and their key in it.
    pub servers: (&'static str, &'static str),
    pub hooks_file: &'static str,
    /// The event of a user's prompt, and that of the agent's wish to stop.
    pub events: [&'static str; 2],
    /// The variable in which it names the project's folder.
    pub folder_variable: Option<&'static str>,
}

impl Client {
    pub(crate) fn traits(self) -> Traits {
        let usual = ["UserPromptSubmit", "Stop"];
        let (name, servers, hooks_file, events, folder_variable) = match self {
            Client::Claude => {
                ("claude", (".mcp.json", "mcpServers"), ".claude/settings.json", usual, Some("CLAUDE_PROJECT_DIR"))
            }
            Client::Codex => ("codex", (".codex/config.toml", "mcp_servers"), ".codex/hooks.json", usual, None),
            Client::Gemini => {
                let file = ".gemini/settings.json";
                ("gemini", (file, "mcpServers"), file, ["BeforeAgent", "AfterAgent"], Some("GEMINI_PROJECT_DIR"))
            }
            Client::Cursor => (
                "cursor",
                (".cursor/mcp.json", "mcpServers"),
                ".cursor/hooks.json",
                ["beforeSubmitPrompt", "stop"],
                None,
            ),
            Client::VsCode => ("vscode", (".vscode/mcp.json", "servers"), ".github/hooks/redgreen.json", usual, None),
        };
        Traits { name, servers, hooks_file, events, folder_variable }
    }

    /// An element of an event's list of hooks.
    pub(crate) fn hook_entry(self, command: &str) -> Value {
        let hook = |timeout| json!({"type": "command", "command": command, "timeout": timeout});
        match self {
            Client::Claude | Client::Codex => json!({"hooks": [hook(HOOK_SECONDS)]}),
            Client::Gemini => json!({"hooks": [hook(HOOK_SECONDS * 1000)]}),
            Client::Cursor => json!({"command": command, "timeout": HOOK_SECONDS}),
            Client::VsCode => hook(HOOK_SECONDS),
        }
    }

    /// The hook's answer that sends the agent back to work.
    pub(crate) fn blocking(self, reason: &str) -> Value {
        match self {
            Client::Claude | Client::Codex => json!({"decision": "block", "reason": reason}),
            Client::Gemini => json!({"decision": "deny", "reason": reason}),
            Client::Cursor => json!({"followup_message": reason}),
            Client::VsCode => {
                json!({"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": reason}})
            }
        }
    }

    /// The hook's answer that lets it go on, with a message for the user. Cursor has no place for one.
    pub(crate) fn allowing(self, message: Option<&str>) -> Value {
        match (self, message) {
            (Client::Cursor, _) => json!({"continue": true}),
            (_, Some(message)) => json!({"systemMessage": message}),
            (_, None) => json!({}),
        }
    }
}

impl FromStr for Client {
    type Err = String;

    fn from_str(name: &str) -> Result<Client, String> {
        let found = ALL.into_iter().find(|client| client.traits().name == name);
        found.ok_or_else(|| format!("`{name}` is no known agent; use {}", ALL.map(|it| it.traits().name).join(", ")))
    }
}
