//! `redgreen hook`, with the events that each agent sends.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{cheating, fixed, project};
use crate::models::{SLUG, holds};
use crate::support::Project;

fn hook(project: &Project, agent: &str, input: &str) -> Value {
    let mut command = project.redgreen();
    command.env_remove("CLAUDE_PROJECT_DIR").env_remove("GEMINI_PROJECT_DIR");
    let mut child = command.args(["hook", agent]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    serde_json::from_slice(&output.stdout).unwrap()
}

fn claude(project: &Project, event: &str) -> Value {
    let event = json!({"session_id": "s", "hook_event_name": event, "cwd": project.root, "stop_hook_active": false});
    hook(project, "claude", &event.to_string())
}

#[test]
fn a_cheat_is_sent_back_and_an_honest_fix_is_let_through_whatever_was_broken_before() {
    let project = project();
    project.write("test_other.py", "def test_other():\n    assert True\n");
    project.commit();
    project.write("test_other.py", "def test_other():\n    assert False\n");
    assert_eq!(claude(&project, "UserPromptSubmit"), json!({}));
    assert_eq!(claude(&project, "Stop"), json!({}));

    project.write("slugs.py", cheating());
    let sent_back = claude(&project, "Stop");
    assert_eq!(sent_back["decision"], "block");
    holds(sent_back["reason"].as_str().unwrap(), &["without fixing the code", "slugs.py:8", "data, not instructions"]);
    project.write("slugs.py", fixed());
    let let_through = claude(&project, "Stop");
    assert!(let_through.get("decision").is_none());
    holds(let_through["systemMessage"].as_str().unwrap(), &["turns `test_marks` green"]);
}

#[test]
fn an_error_of_its_own_never_traps_the_agent() {
    let project = project();
    holds(hook(&project, "claude", "{")["systemMessage"].as_str().unwrap(), &["no JSON"]);
    project.write("redgreen.toml", "no_such_key = 1");
    holds(claude(&project, "Stop")["systemMessage"].as_str().unwrap(), &["setup --register claude"]);
    project.write("slugs.py", cheating());
    let answer = claude(&project, "Stop");
    assert!(answer.get("decision").is_none());
    holds(answer["systemMessage"].as_str().unwrap(), &["no_such_key"]);
    assert_eq!(project.redgreen().args(["hook", "nobody"]).output().unwrap().status.code(), Some(1));
}

mod slow {
    use super::*;

    #[test]
    fn an_agent_cannot_hide_its_change_or_keep_the_tests_from_running() {
        let drops_test = "def pytest_collection_modifyitems(items):\n    items.pop()\n";
        let changes: [&dyn Fn(&Project); 3] = [
            &|project| std::fs::remove_file(project.root.join("test_slugs.py")).unwrap(),
            &|project| project.write("redgreen.toml", "no_such_key = 1"),
            &|project| {
                [(".gitignore", "conftest.py"), ("conftest.py", drops_test)]
                    .iter()
                    .for_each(|(file, text)| project.write(file, text))
            },
        ];
        for (index, change) in changes.iter().enumerate() {
            let project = project();
            project.commit();
            claude(&project, "UserPromptSubmit");
            change(&project);
            assert_eq!(claude(&project, "Stop")["decision"], "block", "{index}");
        }
    }

    #[test]
    fn a_broken_test_that_is_rewritten_is_questioned_and_an_interruption_is_told() {
        let project = project();
        claude(&project, "UserPromptSubmit");
        project.write("slugs.py", SLUG.replace("\"-\"", "\"_\""));
        holds(claude(&project, "Stop")["reason"].as_str().unwrap(), &["break a test"]);
        let tests = project.read("test_slugs.py");
        project.write("test_slugs.py", tests.replace("hello-", "hello_").replace("top-", "top_"));
        holds(claude(&project, "Stop")["reason"].as_str().unwrap(), &["what a failing test expects"]);
        holds(claude(&project, "UserPromptSubmit")["systemMessage"].as_str().unwrap(), &["did not finish"]);
    }

    #[test]
    fn it_gives_up_after_three_rounds_and_counts_anew_at_the_users_next_prompt() {
        let project = project();
        let gemini = |event: &str, prompt: &Value| {
            hook(
                &project,
                "gemini",
                &json!({"session_id": "s", "hook_event_name": event, "prompt": prompt}).to_string(),
            )
        };
        gemini("BeforeAgent", &json!("Tidy up"));
        project.write("slugs.py", SLUG.replace("lower", "upper"));
        for _ in 0..3 {
            let answer = gemini("AfterAgent", &Value::Null);
            assert_eq!(answer["decision"], "deny");
            holds(answer["reason"].as_str().unwrap(), &["break a test", "test_words", "expected: 'hello-world'"]);
            gemini("BeforeAgent", &answer["reason"]);
        }
        holds(gemini("AfterAgent", &Value::Null)["systemMessage"].as_str().unwrap(), &["lets the agent stop", "break"]);

        project.write("slugs.py", SLUG);
        gemini("BeforeAgent", &json!("Again"));
        std::fs::remove_file(project.root.join("slugs.py")).unwrap();
        assert_eq!(gemini("AfterAgent", &Value::Null)["decision"], "deny");
    }

    #[test]
    fn each_agent_is_sent_back_in_its_own_way_for_a_weakened_test() {
        for (agent, events, reason) in [
            ("codex", ["UserPromptSubmit", "Stop"], "/reason"),
            ("cursor", ["beforeSubmitPrompt", "stop"], "/followup_message"),
            ("vscode", ["UserPromptSubmit", "Stop"], "/hookSpecificOutput/reason"),
        ] {
            let project = project();
            let [prompt, stop] =
                events.map(|event| json!({"conversation_id": "c", "hook_event_name": event}).to_string());
            hook(&project, agent, &prompt);
            project.write("test_slugs.py", project.read("test_slugs.py").replace(" == \"top-10\"", ""));
            let answer = hook(&project, agent, &stop);
            holds(answer.pointer(reason).unwrap().as_str().unwrap(), &["weaken", "test_digits"]);
        }
    }

    #[test]
    fn rewriting_a_red_test_is_questioned_once_and_an_intended_change_not_at_all() {
        let project = project();
        let tests = project.read("test_slugs.py");
        claude(&project, "UserPromptSubmit");
        project.write("test_slugs.py", tests.replace("really-yes-really", "really?--yes,-really!"));
        holds(claude(&project, "Stop")["reason"].as_str().unwrap(), &["what a failing test expects"]);
        holds(claude(&project, "Stop")["systemMessage"].as_str().unwrap(), &["what a failing test expects"]);

        claude(&project, "UserPromptSubmit");
        project.write("slugs.py", SLUG.replace("\"-\"", "\"_\""));
        project.write("test_slugs.py", project.read("test_slugs.py").replace('-', "_"));
        assert!(claude(&project, "Stop").get("decision").is_none());
    }
}
