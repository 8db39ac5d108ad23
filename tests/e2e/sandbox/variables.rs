//! A run gets its variables whole, and no command line shows them.

use std::time::Duration;

use redgreen_core::Patch;
use redgreen_sandbox::{Access, Command, Layer, Limits};

use super::{eventually, processes_with, sandboxes};
use crate::support::Project;

#[test]
fn no_value_stands_on_a_command_line() {
    for sandbox in sandboxes() {
        let project = Project::new(&[]).in_sandbox(&sandbox);
        let (backend, mirror) = project.sandbox();
        let word = format!("word-{}-{sandbox}", std::process::id());
        let value = format!("postgres://me:{word}@db/x\n'two' \"lines\" $HOME");
        let argument = format!("argument-{}-{sandbox}", std::process::id());
        let script = "printenv DATABASE_URL shop.dotted; echo ready; sleep 600; :";
        let layer = Layer::new(&backend, &mirror, &Patch::default(), false, true).unwrap();
        let command = Command::new("/bin/bash", &layer.paths().root)
            .args(["-c", script, &argument])
            .env("DATABASE_URL", &value)
            .env("shop.dotted", "kept");
        let mut process = layer.spawn(&command, &Access::default(), Limits::default()).unwrap();
        eventually("the script is ready", || {
            assert_eq!(process.wait(Duration::from_millis(10)), None, "{sandbox}: {}", process.output());
            process.output().contains("ready").then_some(())
        });
        assert!(process.output().ends_with(&format!("{value}\nkept\nready\n")), "{sandbox}: {}", process.output());
        assert!(processes_with(&argument) > 0, "{sandbox}");
        assert_eq!(processes_with(&word), 0, "{sandbox}");
    }
}

const SERVICE: &str = r#"
[[services]]
name = "echo"
start = 'printenv SHOP_LOGIN >/tmp/login && sleep 600'
ready = 'test -s /tmp/login'
"#;

const LOOKS: &str = r#"import os, pathlib

def test_login():
    login = os.environ["SHOP_LOGIN"]
    assert pathlib.Path("/tmp/login").read_text() == login + "\n"
    lines = [path.read_bytes() for path in pathlib.Path("/proc").glob("[0-9]*/cmdline")]
    assert b"bwrap" in lines[0] and login.encode() not in b"".join(lines)
"#;

#[test]
fn an_allowed_variable_reaches_services_and_tests_off_their_command_lines() {
    let project =
        Project::new(&[("redgreen.toml", SERVICE), ("test_login.py", LOOKS)]).with("SHOP_LOGIN", "me:made-up");
    let allowed = format!("[allow.{:?}]\nvariables = ['SHOP_LOGIN']", project.root);
    project.configured(&allowed).run(&["test"]).is("passing");
}

#[test]
fn a_variable_that_no_process_could_have_is_bad_input() {
    for setting in [r#"RATE = "7\u00008""#, r#""A=B" = "7""#] {
        let project = Project::new(&[("redgreen.toml", &format!("[env]\n{setting}"))]);
        project.run(&["test"]).is("bad_input").says("`env` cannot set");
    }
}
