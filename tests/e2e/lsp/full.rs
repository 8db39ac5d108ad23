//! Real Helix and real VS Code, each through both loops: a failure to its applied fix, and a report to its new test.
//!
//! With REDGREEN_SCREENSHOTS set to a folder, what they show along the way is kept there.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{FIXED, REPORT, calculator, with_binary};
use crate::support::terminal::{Terminal, succeed};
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

#[test]
fn helix_goes_through_both_loops() {
    let project = project();
    succeed(
        project.command("cp").arg("-R").arg(repository().join("editors/helix")).arg(&project.env["XDG_CONFIG_HOME"]),
    );
    let terminal = Terminal::start(&project, &[tool("helix/bin/hx").to_str().unwrap(), "calc.py:2:14"]);
    terminal.sees("return a + b");
    terminal.press(&["r", "-", ":w", "Enter"]);
    terminal.sees("a verified fix is ready");
    terminal.press(&["Space", "k"]);
    terminal.sees("Verified fix:");
    terminal.keep("helix-hover");
    terminal.press(&["Escape", "Space", "a"]);
    terminal.sees("Apply verified fix");
    terminal.keep("helix-actions");
    terminal.press(&["Enter"]);
    terminal.until("the fix", |screen| screen.contains("return a + b") && !screen.contains("fails"));

    terminal.press(&[":w", "Enter", ":o bug.md", "Enter"]);
    terminal.sees("instead of");
    terminal.press(&["Space", "a"]);
    terminal.sees("Write a reproduction test");
    terminal.press(&["Enter"]);
    terminal.sees("assert 1 == 4");
    terminal.press(&[":wa", "Enter", "Space", "t", "p"]);
    terminal.sees("Paused");
    terminal.press(&[":o test_larger.py", "Enter"]);
    terminal.sees("assert larger(4, 1) == 4");
    terminal.keep("helix-reproduction");
    has_both_results(&project);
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
        command.env("EXTENSIONS_GALLERY", "{}").env("XDG_DATA_HOME", folder);
        command
    };
    succeed(code_server().arg("--install-extension").arg(outer.join("it.vsix")));
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut serve = code_server();
    serve.args(["--auth", "none", "--disable-telemetry", "--disable-update-check", "--bind-addr"]);
    let _server = Group(serve.arg(format!("127.0.0.1:{port}")).stdout(Stdio::null()).process_group(0).spawn().unwrap());

    let chromium = project.host().which("chromium").expect("chromium is not on PATH; run scripts/setup --full");
    let mut drive = project.command(tool("node26/bin/node"));
    drive.arg(repository().join("tests/e2e/lsp/vscode.mjs")).arg(format!("http://127.0.0.1:{port}"));
    succeed(drive.args([&project.root, &chromium]).arg(format!("{folder}/code-server")).arg(binary()));
    has_both_results(&project);
}
