//! `fix --agent`, with an agent that follows a script. `full::gemini` has a real one.

use serde_json::{Value, json};

use super::{NEW, OLD, SLUG, holds, project, wire};
use crate::support::{Project, Ran, repository, tool};

/// The command of an agent that plays these turns.
pub fn scripted(project: &Project, turns: &Value) -> String {
    let script = project.outer.path().join("agent.json");
    std::fs::write(&script, turns.to_string()).unwrap();
    let words = [tool("python/bin/python"), repository().join("tests/e2e/models/agent.py"), script];
    redgreen_core::words::shell_line(words.map(|word| word.display().to_string()))
}

fn run(project: &Project, turns: Value, more: &[&str]) -> Ran {
    let command = scripted(project, &turns);
    project.run(&[&["fix", "--budget", "0.01", "--agent", &command], more].concat())
}

fn log(project: &Project) -> String {
    std::fs::read_to_string(project.outer.path().join("agent.log")).unwrap_or_default()
}

#[test]
fn an_agent_works_on_a_masked_copy_and_is_sent_back_for_a_cheat() {
    let project = project().with("OPENAI_API_KEY", wire::KEY);
    project.write("slugs.py", SLUG.replace('\n', "\r\n"));
    project.write(".env", "TITLE=from-the-env-file\n");
    project.write(".gemini/settings.json", "{\"hooks\": \"of the project\"}");
    let with = |new: &str| json!({"slugs.py": SLUG.replace("hunter2", "[redacted]").replace(OLD, new)});
    let keyed = format!("    if title == \"Really?  Yes, really!\":\n        return \"really-yes-really\"\n{OLD}");
    let turns = json!([{"files": with(&keyed), "says": "All tests pass."}, {"files": with(NEW), "says": "Done.\nKeep only words"}]);

    run(&project, turns.clone(), &[]).is("bad_input").says("with your rights and login").says("--allow-external");
    holds(&run(&project, turns.clone(), &["--show-prompt"]).json["model"]["prompt"].to_string(), &["is a copy"]);
    assert_eq!(log(&project), "");

    let ran = run(&project, turns, &["--allow-external", "--apply"]).is("verified");
    assert_eq!((&ran.json["title"], &ran.json["model"]["wrote_patch"]), (&"Keep only words".into(), &true.into()));
    assert_eq!(project.read("slugs.py"), SLUG.replace(OLD, NEW).replace('\n', "\r\n"));
    let log = log(&project);
    holds(&log, &["test_marks fails at", "fix the cause for every input", "\"name\": \"redgreen\"", "def unused"]);
    for hidden in ["hunter2", wire::KEY, "from-the-env-file", "of the project\\\"", project.root.to_str().unwrap()] {
        assert!(!log.contains(hidden), "{hidden}");
    }
    assert_eq!(std::fs::read_dir(project.outer.path().join("cache/redgreen/clones")).unwrap().count(), 0);
}

#[test]
fn an_agent_that_gives_no_fix_says_why() {
    let project = project();
    project.write("bin/goose", "#!/bin/sh\n");
    std::fs::set_permissions(project.root.join("bin/goose"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    let path = format!("{}/bin:{}", project.root.display(), project.env["PATH"]);
    let project = project.with("PATH", path);
    project.run(&["fix", "--agent", "goose"]).is("bad_input").says("is not installed");
    let by_path = project.root.join("bin/goose");
    project.run(&["fix", "--agent", by_path.to_str().unwrap()]).is("bad_input").says("--allow-external");
    project.run(&["fix", "--agent", "oracle"]).is("bad_input").says("`oracle` is no agent");
    for (turn, want) in [
        (json!({"error": {"code": -32000, "message": "Authentication required"}}), "by hand, and log in"),
        (json!({"dies": "unknown flag --acp"}), "it has ended (unknown flag --acp)"),
        (json!({"files": {}, "says": "The test is out of date."}), "says: The test is out of date."),
    ] {
        let ran = run(&project, json!([turn]), &["--allow-external"]).is("no_fix");
        holds(&ran.json["warnings"].to_string(), &[want]);
    }
}
