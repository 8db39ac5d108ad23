//! A test that needs what the sandbox hides is told apart from a bug, and passes once the user allows that one thing.

use std::io::Write;

use serde_json::{Value, json};

use super::{host_server, sandboxes};
use crate::support::Project;
use crate::support::client::Client;

const NEEDS: &str = r#"import os, socket

def by_port():
    with socket.create_connection(("127.0.0.1", PORT)) as server:
        return server.makefile().read()

def by_file():
    return open("FOLDER/rates.txt").read()

def by_variable():
    return os.environ["SHOP_RATE"]
"#;

const TESTS: &str = r#"import pytest, needs

@pytest.mark.parametrize("way", ["by_port", "by_file", "by_variable"])
def test_rate(way):
    assert getattr(needs, way)() == "7"
"#;

#[test]
fn each_exception_is_named_and_works() {
    let (server, port) = host_server();
    std::thread::spawn(move || server.incoming().flatten().for_each(|mut client| drop(client.write_all(b"7"))));
    for sandbox in sandboxes() {
        let project = Project::new(&[("test_needs.py", TESTS)]).in_sandbox(&sandbox).with("SHOP_RATE", "7");
        let folder = project.root.with_file_name("data");
        project.write("../data/rates.txt", "7");
        project.write("needs.py", NEEDS.replace("PORT", &port.to_string()).replace("FOLDER", folder.to_str().unwrap()));
        let ran = project.run(&["fix"]).is("no_fix").says("because of the sandbox");
        assert_eq!((ran.counts(), &ran.json["stats"]["trials"]), ([0, 3, 0], &0.into()), "{sandbox}");

        let warnings = ran.json["warnings"].as_array().unwrap().iter().map(|warning| warning.as_str().unwrap());
        let advice: Vec<Vec<&str>> =
            warnings.map(|text| text.split('`').collect()).filter(|it: &Vec<_>| it.len() == 5).collect();
        let lines: Vec<&str> = advice.iter().map(|parts| parts[1]).collect();
        let allowed = format!("{}\n{}", advice[0][3], lines.join("\n"));
        let isolation = ran.json["isolation"].to_string();
        let project = project.configured(&format!("isolation = {isolation}\n{allowed}"));
        project.run(&["test"]).is("passing");

        project.write("redgreen.toml", &allowed);
        project.run(&["test"]).is("bad_input").says("a project cannot set `allow`");
    }
}

#[test]
fn an_exception_is_for_one_project_and_never_for_keys() {
    let test = "import os\ndef test_rate():\n    assert 'SHOP_RATE' in os.environ\n";
    let project = Project::new(&[("test_rate.py", test), ("../other/file", "")]).with("SHOP_RATE", "7");
    let (own, other) = (project.root.clone(), project.root.with_file_name("other"));
    let project = project.configured(&format!("[allow.{other:?}]\nvariables = ['SHOP_RATE']"));
    project.run(&["test"]).is("failing");
    let project = project.configured(&format!("[allow.{own:?}]\nfolders = ['~/.ssh']"));
    project.run(&["test"]).is("bad_input").says("name a narrower folder");
}

#[test]
fn an_unasked_run_gets_no_port_and_needs_the_full_sandbox() {
    let (_server, port) = host_server();
    let test = format!("import socket\ndef test_port():\n    socket.create_connection(('127.0.0.1', {port}))\n");
    for (isolation, unasked) in [("bubblewrap", "because of the sandbox"), ("landlock", "only in a full sandbox")] {
        let project = Project::new(&[("test_port.py", &test)]);
        let settings = format!("isolation = '{isolation}'\n[allow.{:?}]\nports = [{port}]", project.root);
        let project = project.configured(&settings);
        let mut client = Client::start(&project, Value::Null);
        client.open("test_port.py");
        client.hears(unasked);
        client.command("runTests", json!([]));
        client.hears("1 test passes");
    }
}
