//! Real Helix and real VS Code, each through both loops: a failure to its applied fix, and a report to its new test.
//! Then each through mishaps: unsaved data files, tests that cannot run, and a workspace's own settings.
//!
//! With REDGREEN_SCREENSHOTS set to a folder, what they show along the way is kept there.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use super::edits::{RATES, with_changed_rates};
use super::status::{BROKEN_CONFTEST, with_own_pytest};
use super::{FIXED, REPORT, calculator, with_binary};
use crate::support::terminal::{Terminal, succeed};
use crate::support::web::{Act, Server};
use crate::support::{Project, binary, repository, tool};

/// No test shows the bug in `larger`.
fn project() -> Project {
    let project = with_binary(calculator(&format!("{FIXED}\n\ndef larger(a, b):\n    return min(a, b)\n")));
    project.write("bug.md", REPORT);
    project.commit();
    project
}

#[track_caller]
fn has_both_results(project: &Project) {
    assert!(project.read("calc.py").starts_with(FIXED));
    assert!(project.read("test_larger.py").contains("assert larger(4, 1) == 4"));
}

fn helix<'a>(project: &'a Project, place: &str) -> Terminal<'a> {
    succeed(
        project.command("cp").arg("-R").arg(repository().join("editors/helix")).arg(&project.env["XDG_CONFIG_HOME"]),
    );
    Terminal::start(project, &[tool("helix/bin/hx").to_str().unwrap(), place])
}

#[test]
fn helix_goes_through_both_loops() {
    let project = project();
    let terminal = helix(&project, "calc.py:2:14");
    terminal.sees("return a + b");
    terminal.press(&["r", "-", ":w", "Enter"]);
    terminal.sees("update the tests, or revert");
    terminal.press(&["Space", "k"]);
    terminal.sees("If you meant it");
    terminal.keep("helix-hover");
    terminal.press(&["Escape", "Space", "a"]);
    terminal.sees("Revert my change");
    terminal.until("a plain title", |screen| screen.contains("Update 1 test") && !screen.contains(", from"));
    terminal.keep("helix-actions");
    terminal.press(&["Enter"]);
    terminal.until("the fix", |screen| screen.contains("return a + b") && !screen.contains("fails"));

    terminal.press(&[":w", "Enter", ":o bug.md", "Enter"]);
    terminal.sees("instead of");
    terminal.press(&["Space", "a"]);
    terminal.sees("Write a reproduction test");
    terminal.press(&["Enter"]);
    terminal.sees("assert 1 == 4");
    terminal.press(&[":wa", "Enter"]);
    // The word of a write would take the place of the next message.
    terminal.until("the save", |_| !project.read("test_larger.py").is_empty());
    terminal.press(&["Escape", "Space", "t", "p"]);
    terminal.sees("Paused");
    terminal.press(&[":o test_larger.py", "Enter"]);
    terminal.sees("assert larger(4, 1) == 4");
    terminal.keep("helix-reproduction");
    has_both_results(&project);
}

#[test]
fn helix_tests_an_unsaved_data_file_and_shows_when_no_test_can_run() {
    let project = with_binary(with_changed_rates("rates.json"));
    let terminal = helix(&project, "test_rates.py");
    terminal.sees("update the tests, or revert");
    terminal.press(&[":o rates.json", "Enter", "O", "unsaved = 1", "Enter", "other = 2", "Escape", "Space", "t", "R"]);
    terminal.sees("1 test passes");
    terminal.press(&[":w", "Enter", ":o rates.py", "Enter"]);
    terminal.until("the save", |_| project.read("rates.json") == format!("unsaved = 1\nother = 2\n{RATES}"));

    project.write("conftest.py", BROKEN_CONFTEST);
    terminal.sees("fails as a whole: ModuleNotFoundError");
    std::fs::remove_file(project.root.join("conftest.py")).unwrap();
    terminal.press(&["Escape", "O", "if:", "Escape", ":w", "Enter"]);
    terminal.sees("No tests run while there is a syntax error here");
}

#[test]
fn helix_gets_no_edit_for_a_changed_buffer_that_it_hides() {
    let project = with_binary(with_changed_rates("rates.txt"));
    let terminal = helix(&project, "test_rates.py");
    terminal.sees("update the tests, or revert");
    terminal.press(&[":o rates.txt", "Enter", "O", "unsaved = 1", "Escape", ":o test_rates.py", "Enter"]);
    terminal.press(&["Space", "t", "R"]);
    terminal.sees("save and close rates.txt");
    terminal.press(&[":o rates.txt", "Enter", ":w", "Enter"]);
    terminal.until("the save", |_| project.read("rates.txt").starts_with("unsaved"));
    assert_eq!(project.read("rates.txt"), format!("unsaved = 1\n{}", RATES.replace("= 5", "= 57")));

    terminal.press(&[":bc", "Enter", "Space", "t", "R"]);
    terminal.until("the fix", |_| {
        terminal.press(&[":wa", "Enter"]);
        project.read("rates.txt") == format!("unsaved = 1\n{RATES}")
    });
}

/// A process that leads a group, which ends with it.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

#[test]
fn vscode_goes_through_both_loops() {
    let project = project();
    play_in_vscode(&project, "loops");
    has_both_results(&project);
}

#[test]
fn vscode_stays_truthful_through_mishaps_and_a_workspace_cannot_redirect_the_model() {
    let [users, workspaces] = [(); 2].map(|()| Server::start(|_, _| Act::json(400, &json!({}))));
    let settings =
        format!("low_priority = false\nbudget = 1\nprovider = 'local'\nmodel = 'tiny'\nbase_url = '{}'", users.url());
    let project = with_binary(with_changed_rates("rates.json")).configured(&settings);
    let _install = with_own_pytest(&project);
    let wishes = json!({
        "redgreen.base_url": workspaces.url(),
        "redgreen.fallback": [{ "provider": "local", "model": "tiny", "base_url": workspaces.url() }],
        "redgreen.model_log": project.outer.path().join("model.log"),
        "redgreen": { "isolation": "none", "serverPath": "/no/such/redgreen" },
    });
    project.write(".vscode/settings.json", wishes.to_string());
    play_in_vscode(&project, "mishaps");
    assert_eq!(project.read("rates.json"), format!("unsaved = 1\nother = 2\n{RATES}"));
    assert!(!users.seen().is_empty() && workspaces.seen().is_empty());
    assert!(!project.outer.path().join("model.log").exists());
}

#[test]
fn vscode_gets_a_proven_fix_from_its_own_model_with_one_action_and_one_consent() {
    use crate::models::{self, NEW, OLD, SLUG, calling, edit, submit};
    let replies = [calling(&[("read", json!({"what": "unused"}))]), submit(&[edit("slugs.py", OLD, NEW)], &[])];
    let asked = AtomicUsize::new(0);
    let server = Server::start(move |seen, _| match seen.method.as_str() {
        "POST" => replies[asked.fetch_add(1, Ordering::SeqCst)].clone(),
        _ => Act::json(200, &asked.load(Ordering::SeqCst).into()),
    });
    let project = with_binary(models::project()).configured("low_priority = false\nbudget = 0.01");
    let project = project.with("SCRIPTED_MODEL", server.url());
    play_in_vscode(&project, "model");
    assert_eq!(project.read("slugs.py"), SLUG.replace(OLD, NEW));
    models::holds(&models::posts(&server)[1].body, &["test_marks fails at", "11|def unused", "call_0", "submit_fix"]);
}

#[test]
fn vscode_debugs_at_the_cause_and_updates_the_test_of_a_change_that_was_meant() {
    let code = "exports.cost = (weight) => {\n  return weight < 50 ? 5 : 12;\n};\n";
    let test = "const { cost } = require('./cost.js');\nrequire('node:test')('heavy', () => {\n  require('node:assert').equal(cost(80), 12);\n});\n";
    let project =
        with_binary(Project::new(&[("cost.js", code), ("cost.test.js", test)])).configured("low_priority = false");
    project.commit();
    project.write("cost.js", code.replace("12", "15"));
    play_in_vscode(&project, "meant");
    assert_eq!(project.read("cost.test.js"), test.replace("12", "15"));
}

fn play_in_vscode(project: &Project, story: &str) {
    let (outer, folder) = (project.outer.path().to_owned(), &project.env["XDG_CONFIG_HOME"]);
    let programs = [tool("js-vscode/node_modules/.bin"), tool("node26/bin")].map(|it| it.display().to_string());
    // Without redgreen on PATH, only the server inside the extension can answer.
    let plain_path = std::env::var("PATH").unwrap();
    let mut package = project.command(repository().join("scripts/vsix"));
    succeed(
        package.env("PATH", format!("{}:{plain_path}", programs.join(":"))).arg(outer.join("it.vsix")).arg(binary()),
    );

    let code_server = || {
        let mut command = project.command(tool("code-server/bin/code-server"));
        command.env("PATH", format!("{}:{plain_path}", tool("code-server/bin").display()));
        // Otherwise the extension gets a login shell's PATH, which may lack bubblewrap.
        command.env("VSCODE_CLI", "1");
        command.env("EXTENSIONS_GALLERY", "{}").env("XDG_DATA_HOME", folder);
        command
    };
    succeed(code_server().arg("--install-extension").arg(outer.join("it.vsix")));
    if story == "model" {
        let mut package = project.command(tool("js-vscode/node_modules/.bin/vsce"));
        package
            .env("PATH", format!("{}:{plain_path}", programs[1]))
            .current_dir(repository().join("tests/e2e/lsp/test-model"));
        package.args(["package", "--no-dependencies", "--allow-missing-repository", "--skip-license", "--out"]);
        succeed(package.arg(outer.join("model.vsix")));
        succeed(code_server().arg("--install-extension").arg(outer.join("model.vsix")));
    }
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut serve = code_server();
    serve.args(["--auth", "none", "--disable-telemetry", "--disable-update-check", "--bind-addr"]);
    let _server = Group(serve.arg(format!("127.0.0.1:{port}")).stdout(Stdio::null()).process_group(0).spawn().unwrap());

    let chromium = project.host().which("chromium").expect("chromium is not on PATH; run scripts/setup --full");
    let mut drive = project.command(tool("node26/bin/node"));
    drive.arg(repository().join("tests/e2e/lsp/vscode.mjs")).arg(format!("http://127.0.0.1:{port}"));
    succeed(drive.args([&project.root, &chromium]).arg(format!("{folder}/code-server")).arg(binary()).arg(story));
}
