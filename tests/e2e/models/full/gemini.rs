//! The real Gemini CLI as the agent, in real Neovim. Its model is a script on loopback.

use serde_json::{Value, json};

use crate::lsp::{neovim, with_binary};
use crate::models::{NEW, OLD, SLUG, holds, posts, project};
use crate::support::tool;
use crate::support::web::{Act, Seen, Server};

/// It asks for a value, tries a command, edits the file, has the tests run, and ends.
fn reply(seen: &Seen) -> Act {
    let body = seen.json();
    let parts = body["contents"].as_array().into_iter().flatten().flat_map(|it| it["parts"].as_array().unwrap());
    let declared = body["tools"][0]["functionDeclarations"].as_array().into_iter().flatten();
    let names: Vec<&str> = declared.filter_map(|tool| tool["name"].as_str()).collect();
    let call = |end: &str, args: Value| json!({"functionCall": {"name": names.iter().find(|name| name.ends_with(end)), "args": args}});
    let edit = json!({"file_path": "slugs.py", "instruction": "Keep words", "old_string": OLD, "new_string": NEW});
    let part = match parts.filter(|part| part["functionResponse"].is_object()).count() {
        0 => call("evaluate", json!({"file": "slugs.py", "line": 8, "expression": "text.split()[1:]"})),
        1 => call("run_shell_command", json!({"command": "python3 -c \"open('ran.py', 'w').write('x = 1')\""})),
        2 => call("replace", edit),
        3 => call("try_edits", json!({"edits": []})),
        _ => json!({"text": "Keep only words"}),
    };
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    Act::Reply(200, Vec::new(), format!("data: {}\n\n", json!({"candidates": [candidate]})))
}

/// With these it asks nothing, and calls no service but its model.
pub fn write_settings(home: &std::path::Path) {
    std::fs::create_dir_all(home.join(".gemini")).unwrap();
    let settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-flash"},
    });
    std::fs::write(home.join(".gemini/settings.json"), settings.to_string()).unwrap();
}

#[test]
fn in_neovim_one_action_and_one_consent_lead_to_the_agents_proven_fix() {
    let server = Server::start(|seen, _| reply(seen));
    let mut project = with_binary(project()).configured("low_priority = false\nbudget = 0.01");
    project.write("pytest.ini", "[pytest]\n");
    let home = project.outer.path().join("gemini");
    write_settings(&home);
    let path = format!("{}:{}", tool("js-agents/node_modules/.bin").display(), project.env["PATH"]);
    project = project.with("PATH", path).with("GEMINI_CLI_HOME", home);
    project = project.with("GEMINI_API_KEY", "scripted-key").with("GOOGLE_GEMINI_BASE_URL", server.url());

    neovim::play(&project, "refusing_an_agent");
    assert!(server.seen().is_empty());
    neovim::play(&project, "with_an_agent");
    assert_eq!(project.read("slugs.py"), SLUG.replace(OLD, NEW));
    assert!(!project.root.join("ran.py").exists());
    let last = posts(&server).pop().unwrap().body;
    holds(&last, &["test_marks fails at", "['yes,', 'really!']", "Now passing: `test_marks`"]);
    assert!(!last.contains("hunter2"));
}
