//! The commands.

use serde_json::{Value, json};

use super::client::{Client, path_of};
use super::fixes::{ALL_THREE, with_fix};
use super::{BROKEN, FIXED, TESTS, calculator};

fn manual() -> Value {
    json!({ "run": "manual" })
}

#[test]
fn every_command_works_without_arguments() {
    let project = calculator(BROKEN);
    project.commit();
    let mut client = Client::start(&project, manual());
    for (command, said) in [
        ("apply", "no verified fix"),
        ("undo", "No applied patch"),
        ("showReport", "no result"),
        ("cancel", "Nothing is running"),
    ] {
        client.command(command, json!([]));
        client.hears(said);
    }

    client.command("runTests", json!([]));
    assert!(client.marks().is_empty(), "a command returns before its job has a result");
    client.hears("test_add fails");
    client.sees(&["test_calc.py:4 test-failure"]);
    client.until("the end of the progress", |client| {
        client.sent("$/progress").iter().any(|sent| sent["value"]["kind"] == "end")
    });
    assert_eq!(client.sent("$/progress")[0]["value"]["cancellable"], true);
    let end = client.sent("$/progress").pop().unwrap();
    assert!(end["value"]["message"].as_str().unwrap().contains("test_add fails"), "{end}");

    client.command("fix", json!([]));
    client.sees(&ALL_THREE);
    client.command("showReport", json!([]));
    client.until("the report", |client| !client.sent("window/showDocument").is_empty());
    let report = path_of(&client.sent("window/showDocument")[0]["uri"]);
    assert!(!report.starts_with(&project.root));
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.contains("+    return a + b") && report.contains("- **1**, "), "{report}");
    client.command("showReport", json!(["1", "page"]));
    client.until("the page", |client| client.sent("window/showDocument").len() == 2);
    let shown = client.sent("window/showDocument").pop().unwrap();
    assert!(
        shown["external"] == true && std::fs::read_to_string(path_of(&shown["uri"])).unwrap().contains("Tests fail")
    );

    client.command("apply", json!([]));
    client.hears("Applied the patch to calc.py");
    client.sees(&[]);
    assert_eq!((client.text("calc.py"), project.read("calc.py").as_str()), (FIXED, BROKEN));

    client.command("verify", json!([]));
    client.hears("test_add");
    assert_eq!(client.marks(), ["calc.py:1 changed-behaviour"], "the failures of the old revision are not the user's");

    client.edit("calc.py", [5, 0, 6, 0], "    return a + a\n");
    client.command("undo", json!([]));
    client.hears("Took back the patch to calc.py");
    assert_eq!(client.text("calc.py"), BROKEN.replace("a * 2", "a + a"));
    client.command("undo", json!([]));
    client.hears("No applied patch");
}

#[test]
fn a_patch_is_on_record_only_once_it_has_landed() {
    let project = calculator(BROKEN);
    let mut client = with_fix(&project);
    client.skips_edits = true;
    client.command("apply", json!([]));
    client.until("the edit", |client| !client.sent("workspace/applyEdit").is_empty());
    client.command("undo", json!([]));
    client.hears("No applied patch");
    assert_eq!(client.marks(), ALL_THREE);
}

#[test]
fn undo_takes_back_a_patch_from_the_command_line() {
    let project = calculator(BROKEN);
    project.write("old/gone.py", "x = 1\n");
    let patch = project.outer.path().join("change.patch");
    let changes = [("calc.py", Some(FIXED)), ("added.py", Some("y = 2\n")), ("old/gone.py", None)];
    std::fs::write(&patch, project.patch(&changes).to_diff()).unwrap();
    project.run(&["verify", "--patch", patch.to_str().unwrap(), "--apply"]).is("verified");
    let mut client = Client::start(&project, manual());
    client.command("undo", json!([]));
    client.hears("Took back");
    assert_eq!((client.text("calc.py"), client.text("old/gone.py")), (BROKEN, "x = 1\n"));
    assert!(!project.root.join("added.py").exists());
}

#[test]
fn a_search_for_one_test_keeps_what_is_known_about_another() {
    let project = calculator(BROKEN);
    project.write("test_calc.py", TESTS.replace("double(4) == 8", "double(4) == 'no fix' * 9 + str(id(add))"));
    let mut client = Client::start(&project, json!({ "run": "manual", "budget": 30 }));
    client.command("fix", json!(["test_calc.py::test_add"]));
    client.hears("test_add");
    client.settings = json!({ "run": "manual", "budget": 0.5 });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    client.until("the new settings", |client| client.sent("workspace/configuration").len() == 2);
    client.act("test_calc.py", 9, "Find a fix for test_double");
    client.hears("No fix was found");
    assert!(client.hover("test_calc.py", 9).unwrap().contains("No fix was found"));
    let other = client.hover("test_calc.py", 4).unwrap();
    assert!(other.contains("`calc.py:2` in `add`") && other.contains("Verified fix"), "{other}");
}

#[test]
fn a_run_of_some_tests_leaves_the_others_as_they_were() {
    let project = calculator(&BROKEN.replace("* 2", "* 3"));
    let mut client = Client::start(&project, manual());
    client.command("runTests", json!([]));
    client.hears("2 of 2 tests fail");
    client.open_as("calc.py", FIXED);
    client.command("runTests", json!([format!("{}/test_calc.py::test_add", project.root.display())]));
    client.hears("1 test passes");
    client.sees(&["test_calc.py:9 test-failure"]);
    client.command("runTests", json!([{ "file": "test_calc.py", "line": 10 }]));
    client.hears("1 test passes");
    client.sees(&[]);
}

#[test]
fn a_wrong_argument_is_named() {
    let project = calculator(FIXED);
    let mut client = Client::start(&project, manual());
    for (command, argument, said) in [
        ("fix", json!(7), "`7` is no argument"),
        ("fix", json!({ "tests": 7 }), "`tests` is wrong"),
        ("fix", json!("../other.py"), "outside the project"),
        ("runTests", json!("test_calc.py::test_nothing"), "test_nothing"),
        ("verify", json!("no-such-revision"), "git"),
    ] {
        client.command(command, json!([argument]));
        client.hears(said);
    }
    let answer = client.try_request("workspace/executeCommand", json!({ "command": "redgreen.nothing" }));
    assert!(answer["error"]["message"].as_str().unwrap().contains("redgreen.runTests"));
}

#[test]
fn the_expectation_is_updated_only_on_request() {
    let project = calculator(FIXED);
    project.commit();
    project.write("calc.py", FIXED.replace("a * 2", "a * 3"));
    let mut client = Client::start(&project, manual());
    client.command("fix", json!([]));
    client.hears("green");
    assert!(json!(client.actions("test_calc.py", 9)).to_string().contains("Revert my change"));
    client.act("test_calc.py", 9, "Update 1 test, from 8 to 12");
    client.until("the edit", |client| client.text("test_calc.py") == TESTS.replace("(4) == 8", "(4) == 12"));
}
