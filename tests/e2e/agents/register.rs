//! `redgreen setup --register` and `--unregister`.

use std::process::Output;

use crate::models::holds;
use crate::support::{Project, binary};

fn setup(project: &Project, args: &[&str]) -> (Option<i32>, String) {
    let Output { status, stdout, .. } = project.redgreen().arg("setup").args(args).output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap())
}

#[test]
fn the_change_is_shown_first_and_taking_it_out_leaves_the_files_as_they_were() {
    let project = Project::new(&[
        (".mcp.json", "\u{feff}{\r\n  // Ours\r\n  \"mcpServers\": {\r\n    \"db\": {}\r\n  }\r\n}\r\n"),
        (".codex/config.toml", "model = 'x' # Fast\n"),
    ]);
    let before = project.tree();
    for (agent, files) in [
        ("claude", [".mcp.json", ".claude/settings.json"]),
        ("codex", [".codex/config.toml", ".codex/hooks.json"]),
        ("gemini", [".gemini/settings.json"; 2]),
        ("cursor", [".cursor/mcp.json", ".cursor/hooks.json"]),
        ("vscode", [".vscode/mcp.json", ".github/hooks/redgreen.json"]),
    ] {
        let (code, shown) = setup(&project, &["--register", agent]);
        holds(&shown, &[files[0], files[1], "add --yes"]);
        assert!(code == Some(2) && before == project.tree());

        assert_eq!(setup(&project, &["--register", agent, "--yes"]).0, Some(0));
        holds(&project.read(files[0]), &[binary().to_str().unwrap(), "[\"mcp\"]"]);
        holds(&project.read(files[1]), &[&format!("redgreen hook {agent}")]);
        holds(&setup(&project, &["--register", agent]).1, &["nothing is changed"]);
        assert_eq!(setup(&project, &["--unregister", agent, "--yes"]).0, Some(0));
        assert!(before == project.tree(), "{agent}");
    }
}

#[test]
fn a_broken_file_is_refused_before_any_other_is_written() {
    let project = Project::new(&[(".claude/settings.json", "{\"hooks\": ")]);
    let before = project.tree();
    let (code, said) = setup(&project, &["--register", "claude", "--yes"]);
    holds(&said, &[".claude/settings.json", "correct that first"]);
    assert!(code == Some(2) && before == project.tree());
}
