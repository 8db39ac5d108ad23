//! Answers an agent that asks whether it may use one of its own tools.
//!
//! It may read and edit its copy, and call redgreen's tools. It may start no command, as that would run the project's
//! code outside the sandbox. An agent need not ask, so this confines only one that does.

use std::path::{Component, Path};

use serde_json::{Value, json};

/// The reply to `session/request_permission`, for an agent that works in `folder`.
pub(super) fn reply(request: &Value, folder: &Path, tool_server: &str) -> Value {
    let wanted = if is_allowed(&request["toolCall"], folder, tool_server) { "allow_once" } else { "reject_once" };
    let option = request["options"].as_array().into_iter().flatten().find(|option| option["kind"] == wanted);
    match option {
        Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
        None => json!({"outcome": {"outcome": "cancelled"}}),
    }
}

fn is_allowed(call: &Value, folder: &Path, tool_server: &str) -> bool {
    let places = ["locations", "content"].into_iter().filter_map(|field| call[field].as_array()).flatten();
    let paths: Vec<&Path> = places.filter_map(|place| place["path"].as_str()).map(Path::new).collect();
    let is_inside = |path: &&Path| {
        folder.join(path).starts_with(folder) && !path.components().any(|part| part == Component::ParentDir)
    };
    let names_server = call["title"].as_str().is_some_and(|title| title.contains(tool_server));
    match call["kind"].as_str() {
        Some("think") => true,
        Some("read" | "search" | "edit") if !paths.is_empty() => paths.iter().all(is_inside),
        Some("other") | None => names_server && paths.is_empty(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_may_work_on_its_copy_and_call_redgreen_and_do_nothing_else() {
        for (call, want) in [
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
            assert_eq!(is_allowed(&call, Path::new("/copy"), "redgreen"), want, "{call}");
        }
    }
}
