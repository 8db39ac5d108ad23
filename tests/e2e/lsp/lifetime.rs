//! The server outlives bad messages, and nothing outlives the server.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::client::{Client, PATIENCE};
use super::{FIXED, calculator};
use crate::support::Project;

/// A project whose test waits for a child for ever, and the word by which that child is found.
fn hanging() -> (Project, String) {
    let project = calculator(FIXED);
    let word = format!("child-of-{}", project.outer.path().file_name().unwrap().display());
    let child = format!("[sys.executable, '-c', 'import time; time.sleep(600)', '{word}']");
    project.write("test_hang.py", format!("import subprocess, sys\n\ndef test_hang():\n    subprocess.run({child})\n"));
    (project, word)
}

#[track_caller]
fn wait_for_processes(word: &str, count: usize) {
    let names = |process: &std::fs::DirEntry| {
        std::fs::read(process.path().join("cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(word))
    };
    let deadline = Instant::now() + PATIENCE;
    while std::fs::read_dir("/proc").unwrap().flatten().filter(names).count() != count {
        assert!(Instant::now() < deadline, "never {count} of {word}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn running(project: &Project, word: &str) -> Client {
    let mut client = Client::start(project, json!({ "run": "manual", "test_timeout": 600 }));
    client.command("runTests", json!([]));
    client.until("progress", |client| !client.sent("$/progress").is_empty());
    wait_for_processes(word, 1);
    client
}

#[test]
fn everything_ends_with_the_editor() {
    let (project, word) = hanging();
    for (ending, code) in [("exit", Some(0)), ("closed input", Some(1)), ("terminate", Some(1)), ("kill", None)] {
        let mut client = running(&project, &word);
        let (pid, input) = (Pid::from_child(&client.server), |client: &mut Client| client.server.stdin.take());
        // The input stays open unless closing it is the ending.
        let _open = match ending {
            "exit" => {
                client.request("shutdown", Value::Null);
                client.notify("exit", Value::Null);
                input(&mut client)
            }
            "closed input" => None,
            _ => {
                kill_process(pid, if ending == "kill" { Signal::KILL } else { Signal::TERM }).unwrap();
                input(&mut client)
            }
        };
        assert_eq!(client.server.wait().unwrap().code(), code, "{ending}");
        wait_for_processes(&word, 0);
    }
}

#[test]
fn a_job_ends_when_it_is_cancelled() {
    let (project, word) = hanging();
    for how in ["command", "button"] {
        let mut client = running(&project, &word);
        assert_eq!(client.hover("calc.py", 1), None, "requests are answered meanwhile");
        let token = client.sent("$/progress")[0]["token"].clone();
        match how {
            "command" => client.command("cancel", json!([])),
            _ => client.notify("window/workDoneProgress/cancel", json!({ "token": token })),
        }
        client.hears("Cancelled");
        wait_for_processes(&word, 0);
        let ended = |sent: &&Value| sent["token"] == token && sent["value"]["kind"] == "end";
        client.until("the end of the progress", |client| client.sent("$/progress").iter().any(ended));
    }
}

#[test]
fn a_command_waits_for_the_job_of_an_earlier_one() {
    let (project, word) = hanging();
    let mut client = running(&project, &word);
    client.command("runTests", json!(["test_calc.py"]));
    client.hears("Queued");
    client.catch_up();
    assert_eq!(client.jobs(), 1);
    wait_for_processes(&word, 1);

    let token = client.sent("$/progress")[0]["token"].clone();
    client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
    client.hears("2 tests pass");
    wait_for_processes(&word, 0);
}

#[test]
fn a_malformed_message_does_not_end_the_server() {
    let project = calculator(FIXED);
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    for (count, body) in (1..).zip(["{not json", "[]", "", r#"{"jsonrpc":"2.0","id":{}}"#]) {
        client.send_raw(body);
        let errors = |client: &Client| client.received.iter().filter(|sent| sent["error"]["code"] == -32700).count();
        client.until(body, |client| errors(client) == count);
    }
    assert_eq!(client.try_request("textDocument/hover", json!({ "position": 3 }))["error"]["code"], -32602);

    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    let changes = json!([{ "range": { "start": far, "end": far }, "text": "\n" }]);
    client.open("calc.py");
    for uri in [client.uri("calc.py"), client.uri("never opened.py"), "untitled:Untitled-1".to_owned()] {
        let document = json!({ "uri": uri, "version": 2 });
        client.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
        assert_eq!(
            client.request("textDocument/hover", json!({ "textDocument": document, "position": far })),
            Value::Null
        );
    }
    client.command("runTests", json!([]));
    client.hears("2 tests pass");
}
