//! Answers an agent that asks whether it may use one of its own tools.
//!
//! It may read and edit its copy, and call redgreen's tools. It may start no command, as that would run the project's
//! code outside the sandbox. An agent need not ask, so this confines only one that does.

use std::path::{Component, Path};

use serde_json::{Value, json};

use super::ToolServer;

/// What agents put around the names of a server and its tool.
const TITLE_WORDS: [&str; 3] = ["mcp", "server", "tool"];

/// The reply to `session/request_permission`, for an agent that works in `folder`. `call` holds all that the
/// agent has said of that call.
pub(super) fn reply(request: &Value, call: &Value, folder: &Path, server: &ToolServer) -> Value {
    let wanted = if is_allowed(call, folder, server) { "allow_once" } else { "reject_once" };
    let option = request["options"].as_array().into_iter().flatten().find(|option| option["kind"] == wanted);
    match option {
        Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
        None => json!({"outcome": {"outcome": "cancelled"}}),
    }
}

fn is_allowed(call: &Value, folder: &Path, server: &ToolServer) -> bool {
    let places = ["locations", "content"].into_iter().filter_map(|field| call[field].as_array()).flatten();
    let paths: Vec<&Path> = places.filter_map(|place| place["path"].as_str()).map(Path::new).collect();
    let is_inside = |path: &&Path| {
        folder.join(path).starts_with(folder) && !path.components().any(|part| part == Component::ParentDir)
    };
    match call["kind"].as_str() {
        Some("think") => true,
        Some("read" | "search" | "edit") if !paths.is_empty() => paths.iter().all(is_inside),
        Some("other") | None => paths.is_empty() && names_a_tool(call, server),
        _ => false,
    }
}

/// The protocol does not say whose tool is called. Gemini CLI adds that, and for other agents a title that holds nothing
/// but the two names does.
fn names_a_tool(call: &Value, server: &ToolServer) -> bool {
    if let Some(named) = call.pointer("/_meta/gemini-cli/mcp") {
        return named["server_name"] == server.name && server.tools.iter().any(|tool| named["tool_name"] == *tool);
    }
    let title = call["title"].as_str().unwrap_or_default().to_lowercase();
    let mut words: Vec<&str> = title.split(|it: char| !it.is_alphanumeric()).collect();
    words.retain(|word| !word.is_empty() && !TITLE_WORDS.contains(word));
    let name = words.join("_");
    server
        .tools
        .iter()
        .any(|tool| name == format!("{}_{tool}", server.name) || name == format!("{tool}_{}", server.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_may_work_on_its_copy_and_call_redgreen_and_do_nothing_else() {
        let tools = vec!["evaluate", "try_edits"];
        let server = ToolServer { name: "redgreen", tools, program: "/bin/redgreen".into(), arguments: Vec::new() };
        let of_gemini =
            |server| json!({"_meta": {"gemini-cli": {"mcp": {"server_name": server, "tool_name": "evaluate"}}}});
        for (call, want) in [
            (of_gemini("redgreen"), true),
            (of_gemini("browser"), false),
            (json!({"title": "mcp__redgreen__try_edits"}), true),
            (json!({"title": "cd ~/.cache/redgreen/clones/a && pytest"}), false),
            (json!({"kind": "edit", "locations": [{"path": "/copy/a.py"}]}), true),
            (json!({"kind": "edit", "content": [{"type": "diff", "path": "src/a.py"}]}), true),
            (json!({"kind": "edit", "locations": [{"path": "/copy/a.py"}, {"path": "/home/a.py"}]}), false),
            (json!({"kind": "edit", "locations": [{"path": "/copy/../a.py"}]}), false),
            (json!({"kind": "edit"}), false),
            (json!({"kind": "read", "locations": [{"path": "/copy2/a.py"}]}), false),
            (json!({"kind": "other", "title": "evaluate (redgreen MCP Server)"}), true),
            (json!({"kind": "other", "title": "send_mail (mail MCP Server)"}), false),
            (json!({"kind": "execute", "title": "redgreen test"}), false),
            (json!({"kind": "fetch", "title": "redgreen"}), false),
        ] {
            assert_eq!(is_allowed(&call, Path::new("/copy"), &server), want, "{call}");
        }
    }
}
