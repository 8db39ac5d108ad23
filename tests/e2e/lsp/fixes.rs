//! From a failure to an applied fix, and what edits do to a fix on offer.

use serde_json::{Value, json};

use super::client::{Client, WARM};
use super::{BROKEN, FIXED, TESTS, calculator};
use crate::support::Project;

pub const ALL_THREE: [&str; 3] = ["calc.py:1 root-cause", "calc.py:1 verified-fix", "test_calc.py:4 test-failure"];

/// With `calc.py` open and its fix on offer.
pub fn with_fix(project: &Project) -> Client {
    let mut client = Client::start(project, Value::Null);
    client.open("calc.py");
    client.hears("test_add");
    assert_eq!(client.marks(), ALL_THREE);
    client
}

#[test]
fn opening_a_file_leads_to_a_quick_fix_that_clears_the_diagnostics() {
    let project = calculator(BROKEN);
    let tree = project.tree();
    let mut client = with_fix(&project);

    let failure = client.diagnostics["test_calc.py"][0].clone();
    assert_eq!((&failure["source"], &failure["severity"]), (&json!("redgreen"), &json!(1)));
    assert_eq!(failure["message"], "test_add fails: assert -1 == 5 (a verified fix is ready)\nLikely cause: calc.py:2");
    assert_eq!(
        failure["range"],
        json!({ "start": { "line": 4, "character": 4 }, "end": { "line": 4, "character": 25 } })
    );
    let published = client.sent("textDocument/publishDiagnostics");
    assert_eq!(published[0]["diagnostics"][0]["code"], "test-failure", "the failure does not wait for the search");

    for (file, line) in [("calc.py", 1), ("test_calc.py", 4)] {
        let hover = client.hover(file, line).unwrap();
        for part in ["assert -1 == 5", "**Likely cause:** `calc.py:2` in `add`", "+    return a + b", "✓ passes-after"]
        {
            assert!(hover.contains(part), "no {part} in {hover}");
        }
        assert!(client.quick_fix(file, line).is_some());
    }
    assert_eq!((client.hover("calc.py", 5), client.actions("calc.py", 5)), (None, Vec::new()));

    let fix = client.actions("calc.py", 1).remove(0);
    assert_eq!((&fix["kind"], &fix["isPreferred"]), (&json!("quickfix"), &json!(true)));
    let range = json!({ "start": { "line": 1, "character": 13 }, "end": { "line": 1, "character": 14 } });
    client.pick(&fix);
    client.sees(&[]);
    let edit = &client.sent("workspace/applyEdit")[0]["edit"];
    assert_eq!(edit["documentChanges"][0]["edits"], json!([{ "range": range, "newText": "+" }]));
    client.hears("2 tests pass");
    assert_eq!((client.text("calc.py"), project.tree()), (FIXED, tree));

    client.save("calc.py");
    project.run(&["undo"]).is("undone");
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn a_fix_whose_line_is_edited_is_gone_until_the_edit_is_undone() {
    let project = calculator(BROKEN);
    let mut client = with_fix(&project);
    client.edit("calc.py", [1, 13, 1, 14], "*");
    client.command("apply", json!([]));
    client.hears("The lines of the fix were edited");
    assert_eq!((client.quick_fix("calc.py", 1), client.sent("workspace/applyEdit").len()), (None, 0));
    client.edit("calc.py", [1, 13, 1, 14], "-");
    assert!(client.quick_fix("calc.py", 1).is_some());
}

#[test]
fn a_fix_of_high_risk_says_so_and_is_not_preferred() {
    let project = Project::new(&[("payment.py", BROKEN), ("test_calc.py", &TESTS.replace("calc", "payment"))]);
    let mut client = Client::start(&project, Value::Null);
    client.open("payment.py");
    client.until("the fix", |client| client.marks().contains(&"payment.py:1 verified-fix".to_owned()));
    let fix = client.quick_fix("payment.py", 1).unwrap();
    assert!(fix["title"].as_str().unwrap().ends_with("(high risk)") && fix["isPreferred"] != true, "{fix:#}");
}

mod slow {
    use super::*;

    #[test]
    fn an_edit_withdraws_the_fix_until_it_is_proven_again() {
        let project = calculator(BROKEN);
        let mut client = with_fix(&project);
        client.hears(WARM);
        let (title, since) = (client.quick_fix("calc.py", 1).unwrap()["title"].clone(), client.received.len());
        let jobs = client.jobs();

        client.edit("calc.py", [0, 0, 0, 0], "def half_typed(\n\n\n");
        assert_eq!(client.quick_fix("calc.py", 4), None);
        client.save("calc.py");
        client.hears("syntax error at calc.py");
        client.sees(&["calc.py:4 root-cause", "calc.py:0 tests-not-run", "test_calc.py:4 test-failure"]);
        assert!(client.hover("calc.py", 4).unwrap().contains("edited since this run"));
        assert_eq!(client.jobs(), jobs, "half-typed code starts nothing");

        client.edit("calc.py", [0, 15, 0, 15], "): ...");
        client.sees(&["calc.py:4 root-cause", "calc.py:4 verified-fix", "test_calc.py:4 test-failure"]);
        assert!(client.has_reported("proving", since) && !client.has_reported("searching", since));
        let fix = client.quick_fix("calc.py", 4).unwrap();
        assert_eq!(fix["title"], title);
        client.pick(&fix);
        client.hears("Applied the patch");
        assert_eq!(client.text("calc.py"), format!("def half_typed(): ...\n\n\n{FIXED}"));
    }

    #[test]
    fn a_file_that_changes_on_disk_takes_its_fix_along() {
        let project = calculator(BROKEN);
        let mut client = Client::start(&project, Value::Null);
        client.open("test_calc.py");
        client.sees(&ALL_THREE);
        project.write("calc.py", format!("import os\n\n\n{BROKEN}"));
        assert_eq!(client.quick_fix("test_calc.py", 4), None);
        client.sees(&["calc.py:4 root-cause", "calc.py:4 verified-fix", "test_calc.py:4 test-failure"]);
        project.write("calc.py", FIXED.replace("a + b", "b + a"));
        client.sees(&[]);
    }

    #[test]
    fn a_fix_that_a_changed_test_contradicts_is_not_offered_again() {
        let project = calculator(BROKEN);
        let mut client = with_fix(&project);
        client.open("test_calc.py");
        client.edit("test_calc.py", [9, 0, 10, 0], "    assert add(4, 1) == 3\n");
        client.command("apply", json!([]));
        client.hears("test_double");
        assert_eq!((client.quick_fix("calc.py", 1), client.text("calc.py")), (None, BROKEN));
    }

    #[test]
    fn odd_files_get_the_same_fix() {
        let code = "def add(a, b): return ('\u{1f600}', a - b)[1]\r\n\x0c\r\ndef double(a):\r\n    return a * 2\r\n";
        let (file, tests) = ("a b/[é]/calc.py", "a b/[é]/test_calc.py");
        for (bom_in_buffer, encoding) in [(None, "utf-16"), (Some(""), "utf-8"), (Some("\u{feff}"), "utf-16")] {
            let project =
                Project::new(&[(file, &format!("\u{feff}{code}")), (tests, TESTS), ("pytest.ini", "[pytest]\n")]);
            let link = project.outer.path().join("link");
            std::os::unix::fs::symlink(&project.root, &link).unwrap();
            let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
            let mut client = Client::connect(&project, &link, Value::Null, &[], capabilities);
            match bom_in_buffer {
                Some(bom) => client.open_as(file, &format!("{bom}{code}")),
                None => client.open(tests),
            }
            client.sees(&[
                &format!("{file}:0 root-cause"),
                &format!("{file}:0 verified-fix"),
                &format!("{tests}:4 test-failure"),
            ]);
            let fix = client.quick_fix(tests, 4).unwrap();
            client.pick(&fix);
            client.hears("2 tests pass");
            assert_eq!(
                client.text(file),
                bom_in_buffer.unwrap_or_default().to_owned() + &code.replace("a - b", "a + b")
            );
        }
    }
}
