//! The coding agents that speak the Agent Client Protocol, and how each is started.

use std::path::PathBuf;

use crate::endpoint::CONSENT;

struct Known {
    name: &'static str,
    title: &'static str,
    command: &'static [&'static str],
    /// The npm package of its program, where that is not the agent's own.
    adapter: Option<&'static str>,
}

const KNOWN: [Known; 8] = [
    // It starts no tool server in a folder that it does not trust. The copy holds no settings that trust would load.
    Known { name: "gemini", title: "Gemini CLI", command: &["gemini", "--acp", "--skip-trust"], adapter: None },
    Known { name: "codex", title: "Codex", command: &["codex-acp"], adapter: Some("@agentclientprotocol/codex-acp") },
    Known {
        name: "claude",
        title: "Claude Agent",
        command: &["claude-agent-acp"],
        adapter: Some("@agentclientprotocol/claude-agent-acp"),
    },
    Known { name: "copilot", title: "Copilot CLI", command: &["copilot", "--acp"], adapter: None },
    Known { name: "cursor", title: "Cursor", command: &["cursor-agent", "acp"], adapter: None },
    Known { name: "opencode", title: "opencode", command: &["opencode", "acp"], adapter: None },
    Known { name: "qwen", title: "Qwen Code", command: &["qwen", "--acp"], adapter: None },
    Known { name: "goose", title: "goose", command: &["goose", "acp"], adapter: None },
];

/// An agent that is installed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentProgram {
    /// As `--agent` takes it.
    pub name: String,
    pub title: String,
    pub(super) program: PathBuf,
    pub(super) arguments: Vec<String>,
}

/// Finds a program by its name.
type Which<'a> = &'a dyn Fn(&str) -> Option<PathBuf>;

impl AgentProgram {
    pub fn installed(which: Which) -> Vec<AgentProgram> {
        KNOWN.iter().filter_map(|known| AgentProgram::named(known.name, which).ok()).collect()
    }

    /// `name` is that of a known agent, or a command. An error names the remedy.
    pub fn named(name: &str, which: Which) -> Result<AgentProgram, String> {
        let known = KNOWN.iter().find(|known| known.name == name);
        let words = match known {
            Some(known) => known.command.iter().map(|&word| word.to_owned()).collect(),
            None => shlex::split(name).unwrap_or_default(),
        };
        let found = words.split_first().and_then(|(first, rest)| Some((first, which(first)?, rest)));
        let Some((first, program, arguments)) = found else { return Err(missing(name, known)) };
        let title = known.map_or(first.rsplit('/').next().unwrap_or(first), |known| known.title);
        Ok(AgentProgram { name: name.to_owned(), title: title.to_owned(), program, arguments: arguments.to_vec() })
    }

    /// What it takes to ask it without consent.
    pub fn lacks_consent(&self) -> String {
        format!("{} sends code to its own service, and runs with your rights and login; {CONSENT}", self.title)
    }
}

fn missing(name: &str, known: Option<&Known>) -> String {
    match known {
        Some(Known { title, adapter: Some(package), .. }) => {
            format!("{title} needs its adapter on the PATH; run `npm install --global {package}`")
        }
        Some(Known { title, command, .. }) => format!("{title} is not installed: `{}` is not on the PATH", command[0]),
        None => {
            let names = KNOWN.map(|known| known.name).join(", ");
            format!("`{name}` is no agent; use {names}, or the command of one that speaks the Agent Client Protocol")
        }
    }
}
