//! Writing a reproduction test from the editor.

use serde_json::json;

use super::client::Client;
use super::{BROKEN, calculator};
use crate::support::Project;

const WRITE: &str = "Write a reproduction test";
const REPORT: &str = "`add(4, 1)` returns `3` instead of `5`.";

/// The bug is there, and no test shows it.
fn untested(code: &str) -> Project {
    let project = calculator(code);
    project.write("test_calc.py", "from calc import double\n\n\ndef test_double():\n    assert double(4) == 8\n");
    project
}

fn start(project: &Project) -> Client {
    Client::start(project, json!({ "run": "manual" }))
}

#[test]
fn a_markdown_file_leads_to_a_test_and_on_to_a_fix() {
    let project = untested(BROKEN);
    project.write("bug.md", "Not saved yet.");
    let mut client = start(&project);
    client.open_as("bug.md", REPORT);
    client.act("bug.md", 0, WRITE);
    client.sees(&["test_add.py:4 test-failure"]);
    assert!(client.text("test_add.py").contains("assert add(4, 1) == 5"));
    assert_eq!(project.read("test_add.py"), "", "the text is unsaved");
    client.act("test_add.py", 4, "Find a fix");
    client.until("the fix", |client| client.marks().contains(&"calc.py:1 verified-fix".to_owned()));
}

#[test]
fn a_comment_or_a_selection_is_a_report() {
    let project = untested(&format!("# Seen today:\n# {REPORT}\n{BROKEN}"));
    let mut client = start(&project);
    client.open("calc.py");
    assert!(client.actions("calc.py", 2).is_empty());
    let range = json!({ "start": { "line": 1, "character": 2 }, "end": { "line": 1, "character": 99 } });
    let params =
        json!({ "textDocument": { "uri": client.uri("calc.py") }, "range": range, "context": { "diagnostics": [] } });
    let actions = client.request("textDocument/codeAction", params);
    assert_eq!(actions[0]["command"]["arguments"][0]["text"], REPORT);
    client.act("calc.py", 1, WRITE);
    client.sees(&["test_add.py:4 test-failure"]);
}

#[test]
fn a_report_that_lacks_something_gets_its_question() {
    let project = untested(BROKEN);
    let mut client = start(&project);
    client.command("reproduce", json!([]));
    client.hears("no report to reproduce");
    client.command("reproduce", json!([{ "text": "`add(4, 1)` returns `3`." }]));
    client.hears("What exactly should `add(4, 1)` give?");
    assert!(client.sent("workspace/applyEdit").is_empty());
}

mod slow {
    use super::*;

    #[test]
    fn a_failing_test_is_narrowed_to_the_recorded_call() {
        let project =
            calculator(&format!("{BROKEN}\n\ndef total(*prices):\n    return add(add(prices[0], 0), prices[1])\n"));
        let tests = "from calc import *\n\n\ndef test_total():\n    assert total(20, 3) == 23\n\n\n\
        def test_sum():\n    assert add(1, 2) == 3\n";
        project.write("test_calc.py", tests);
        let mut client = start(&project);
        client.open("test_calc.py");
        client.command("fix", json!([]));
        client.until("the fix", |client| client.marks().contains(&"calc.py:1 verified-fix".to_owned()));
        client.act("test_calc.py", 4, "Write a minimal test");
        client.hears("Applied the patch to test_add.py");
        assert!(client.text("test_add.py").contains("assert add(20, 3) == 23"));
    }
}
