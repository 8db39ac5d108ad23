//! What runs without being asked, and what does not.

use serde_json::{Value, json};

use super::client::Client;
use super::fixes::ALL_THREE;
use super::{BROKEN, FIXED, calculator};
use crate::support::Project;

#[test]
fn a_changed_setting_takes_effect() {
    let project = calculator(FIXED);
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    client.open("calc.py");
    client.settings = json!({ "run": "save" });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    client.idle();
    client.save("calc.py");
    client.hears("2 tests pass");
}

#[test]
fn a_save_shows_what_it_broke_and_clears_what_it_mended() {
    let project = calculator(FIXED);
    let mut client = Client::start(&project, Value::Null);
    client.open("calc.py");
    client.hears("2 tests pass");
    client.edit("calc.py", [1, 13, 1, 14], "-");
    client.save("calc.py");
    client.sees(&ALL_THREE);
    client.edit("calc.py", [1, 11, 1, 16], "sum([a, b])");
    client.save("calc.py");
    client.sees(&[]);
    client.hears("2 tests pass");
}

#[test]
fn a_new_test_is_red_on_purpose_until_a_fix_is_asked_for() {
    let project = calculator(&format!("{FIXED}\n\ndef larger(a, b):\n    return min(a, b)\n"));
    let mut client = Client::start(&project, Value::Null);
    client.open("test_calc.py");
    client.hears("2 tests pass");
    let test = "def test_larger():\n    from calc import larger\n    assert (larger(1, 2), larger(4, 3)) == (2, 4)\n";
    client.edit("test_calc.py", [10, 0, 10, 0], test);
    client.save("test_calc.py");
    client.hears("test_larger fails");
    assert_eq!(client.marks(), ["test_calc.py:12 test-failure"]);
    assert!(client.hover("test_calc.py", 12).unwrap().contains("This test is new"));

    client.act("test_calc.py", 12, "Find a fix for test_larger");
    client.sees(&["calc.py:9 root-cause", "calc.py:9 verified-fix", "test_calc.py:12 test-failure"]);
}

#[test]
fn a_removed_test_takes_its_diagnostics_along() {
    let project = calculator(BROKEN);
    let mut client = Client::start(&project, Value::Null);
    client.open("test_calc.py");
    client.sees(&ALL_THREE);
    client.edit("test_calc.py", [3, 0, 8, 0], "");
    client.save("test_calc.py");
    client.hears("1 test passes");
    client.sees(&[]);
}

#[test]
fn a_folder_without_tests_is_explained_once_and_whenever_asked() {
    let project = Project::new(&[("calc.py", FIXED)]);
    let mut client = Client::start(&project, Value::Null);
    client.open("calc.py");
    client.hears("tests");
    client.save("calc.py");
    client.hears("tests");
    client.command("runTests", json!([]));
    client.hears("tests");
    let kinds: Vec<&Value> = client.sent("window/showMessage").into_iter().map(|sent| &sent["type"]).collect();
    assert_eq!(kinds, [3, 2], "information, then a warning");
}

mod slow {
    use super::*;

    #[test]
    fn the_run_setting_says_what_starts_the_tests() {
        for (settings, file, on_open, on_save) in [
            (Value::Null, "", true, true),
            (json!({ "run": "save", "budget": null }), "", false, true),
            (json!({ "run": "manual" }), "", false, false),
            (Value::Null, "run = 'manual'", false, false),
            (json!({ "run": "off" }), "", false, false),
        ] {
            let project = calculator(FIXED);
            project.write("redgreen.toml", file);
            let mut client = Client::start(&project, settings.clone());
            client.open("calc.py");
            client.open("test_calc.py");
            let mut jobs = 0;
            for runs in [on_open, on_save] {
                if runs {
                    client.hears("2 tests pass")
                } else {
                    client.idle()
                }
                jobs += usize::from(runs);
                assert_eq!(client.jobs(), jobs, "{settings} {file}");
                client.edit("calc.py", [1, 11, 1, 16], "b + a");
                client.save("calc.py");
            }
            let shown = client.sent("window/showMessage").len();
            assert_eq!(shown, usize::from(settings["run"] == "off"), "only a wrong setting is news");
        }
    }
}
