//! An edit is made only by the action that names it, only on the text that it is for, and as the editor can take it.

use serde_json::{Value, json};

use super::client::Client;
use super::fixes::{ALL_THREE, with_fix};
use super::{BROKEN, FIXED, calculator};
use crate::support::Project;

pub const RATES: &str = "small = 5\nmedium = 7\nlarge = 9\nlimit = 10\n";

/// A test reads `file`, and a change to its first line since the last commit has broken it.
pub fn with_changed_rates(file: &str) -> Project {
    let code = format!("def rate(size):\n    return dict(it.strip().split(' = ') for it in open('{file}'))[size]\n");
    let test = "from rates import rate\n\n\ndef test_small():\n    assert rate('small') == '5'\n";
    let project = Project::new(&[("rates.py", &code), ("test_rates.py", test), (file, RATES)]);
    project.commit();
    project.write(file, RATES.replace("= 5", "= 57"));
    project
}

#[test]
fn a_repair_that_is_typed_by_hand_is_the_users_own() {
    let project = calculator(BROKEN);
    let mut client = with_fix(&project);
    assert!(client.quick_fix("calc.py", 1).is_some());
    client.edit("calc.py", [1, 13, 1, 14], "+");
    client.save("calc.py");
    client.hears("2 tests pass");
    assert!(!client.has_reported("applied the patch", 0));
    client.command("undo", json!([]));
    client.hears("No applied patch");
    assert_eq!(client.text("calc.py"), FIXED);
}

#[test]
fn no_edit_goes_to_a_buffer_that_is_older_than_its_file() {
    let project = calculator(BROKEN);
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    client.open("calc.py");
    client.catch_up();
    let newer = format!("import os\n\n\n{BROKEN}");
    project.write("calc.py", &newer);
    client.command("fix", json!([]));
    client.until("the fix", |client| client.marks().contains(&"calc.py:4 verified-fix".to_owned()));
    client.command("apply", json!([]));
    client.hears("reload it");
    assert!(client.sent("workspace/applyEdit").is_empty());

    client.retype("calc.py", &newer);
    client.command("apply", json!([]));
    client.hears("Applied the patch");
    assert_eq!(client.text("calc.py"), newer.replace("a - b", "a + b"));
}

#[test]
fn an_edit_is_made_for_the_buffers_own_line_ends_and_version_also_in_a_log() {
    let project = calculator(BROKEN);
    project.write("sample.log", "a\nb\nc\n");
    let patch = project.outer.path().join("change.patch");
    let changes = [("calc.py", Some(FIXED)), ("sample.log", Some("a\nb\n"))];
    std::fs::write(&patch, project.patch(&changes).to_diff()).unwrap();
    project.run(&["verify", "--patch", patch.to_str().unwrap(), "--apply"]).is("verified");
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    client.open_as("sample.log", "a\nb");
    client.command("undo", json!([]));
    client.hears("Took back");
    assert_eq!(client.text("sample.log"), "a\nb\nc\n");
}

mod slow {
    use super::*;

    #[test]
    fn a_revert_is_named_so_everywhere_and_applied_only_by_its_own_action() {
        let project = with_changed_rates("rates.txt");
        let mut client = Client::with_status(&project, Value::Null);
        client.open("test_rates.py");
        client.until("the revert", |client| client.status["idle"] == true && client.status["fix"]["revert"] == true);
        assert_eq!(client.quick_fix("test_rates.py", 4), None);
        let is_revert = |action: &Value| action["title"].as_str().unwrap().starts_with("Revert my change");
        let action = client.actions("test_rates.py", 4).into_iter().find(is_revert).unwrap();
        assert!(action["isPreferred"] == false && action["edit"].is_null(), "{action}");
        assert!(client.lenses("test_rates.py").contains(&"3: Revert my change".to_owned()));
        assert!(client.hover("test_rates.py", 4).unwrap().starts_with("**If your change was a slip"));
        assert!(!json!(client.diagnostics).to_string().to_lowercase().contains("verified fix"));

        client.command("apply", json!([]));
        client.hears("use “Revert my change”");
        assert!(client.sent("workspace/applyEdit").is_empty());

        // The menu is still open while the text moves.
        client.open("rates.txt");
        client.edit("rates.txt", [4, 0, 4, 0], "unsaved = 1\n");
        client.pick(&action);
        client.hears("Applied the patch to rates.txt");
        assert_eq!(client.text("rates.txt"), format!("{RATES}unsaved = 1\n"));
    }

    #[test]
    fn an_editor_gets_only_the_kinds_of_edit_that_it_has_declared() {
        for (abilities, field) in [(json!({}), "changes"), (json!({ "documentChanges": true }), "documentChanges")] {
            let project = calculator(BROKEN);
            project.write("old/gone.py", "x = 1\n");
            let apply = |changes: &[(&str, Option<&str>)]| {
                let patch = project.outer.path().join("change.patch");
                std::fs::write(&patch, project.patch(changes).to_diff()).unwrap();
                project.run(&["verify", "--patch", patch.to_str().unwrap(), "--apply"]).is("verified");
            };
            apply(&[("calc.py", Some(FIXED)), ("old/gone.py", None)]);
            let capabilities = json!({ "workspace": { "configuration": true, "workspaceEdit": abilities } });
            let mut client = Client::connect(&project, &project.root, json!({ "run": "manual" }), &[], capabilities);
            client.command("undo", json!([]));
            client.hears("Took back");
            assert_eq!((client.text("calc.py"), client.text("old/gone.py")), (BROKEN, "x = 1\n"));
            let edit = &client.sent("workspace/applyEdit")[0]["edit"];
            assert_eq!(edit.as_object().unwrap().keys().collect::<Vec<_>>(), [field]);
            assert!(!edit.to_string().contains("\"kind\""), "{edit}");

            if field == "changes" {
                client.save("calc.py");
                apply(&[("calc.py", Some(FIXED)), ("added.py", Some("y = 2\n"))]);
                client.retype("calc.py", FIXED);
                client.command("undo", json!([]));
                client.hears("cannot delete added.py");
                assert_eq!(client.sent("workspace/applyEdit").len(), 1);
            }
        }
    }

    #[test]
    fn a_fix_is_offered_again_after_an_undo_and_after_its_dismissal_is_lifted() {
        let project = calculator(BROKEN);
        let mut client = with_fix(&project);
        client.act("calc.py", 1, "Dismiss this fix");
        client.sees(&["calc.py:1 root-cause", "test_calc.py:4 test-failure"]);
        client.act("calc.py", 1, "Restore dismissed fixes");
        client.sees(&ALL_THREE);
        client.command("revert", json!([]));
        client.hears("is no revert");
        client.act("calc.py", 1, "Apply verified fix");
        client.hears("2 tests pass");
        client.command("undo", json!([]));
        client.hears("Took back");
        client.sees(&ALL_THREE);
        assert!(client.hover("calc.py", 1).unwrap().contains("+    return a + b"));
    }
}
