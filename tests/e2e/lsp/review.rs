//! Hints on the changed lines while the tests pass.

use serde_json::json;

use super::client::Client;
use super::{FIXED, TESTS, calculator};

#[test]
fn changed_lines_get_hints_a_hover_and_a_test_until_the_next_edit() {
    let project = calculator(FIXED);
    project.commit();
    let mut client = Client::with_status(&project, json!({ "run": "save" }));
    client.open("calc.py");
    client.retype("calc.py", &FIXED.replace("    return a * 2", "    if a < 0:\n        return 0\n    return a * 2"));
    client.save("calc.py");
    client.sees(&["calc.py:5 changed-behaviour", "calc.py:6 untested"]);
    assert!(client.diagnostics["calc.py"].iter().all(|hint| hint["severity"] == 4));
    let hover = client.hover("calc.py", 4).unwrap();
    assert!(
        hover.contains("Changed since** `HEAD`") && hover.contains("`double(-4)` gave `-8`, and now gives `0`"),
        "{hover}"
    );
    assert_eq!(client.hover("calc.py", 0), None);

    client.act("calc.py", 5, "Add a test for the new result of `double(-4)`: 0");
    client.sees(&[]);
    assert!(client.text("test_double.py").contains("assert double(-4) == 0"));
}

mod slow {
    use super::*;

    #[test]
    fn edited_tests_are_accepted_by_a_code_action_and_the_hints_can_be_turned_off() {
        let project = calculator(FIXED);
        project.commit();
        project.write("calc.py", FIXED.replace("a * 2", "a * 3"));
        project.write("test_calc.py", TESTS.replace("(4) == 8", "(4) == 12"));
        let mut client = Client::with_status(&project, json!({ "review": false }));
        client.open("test_calc.py");
        client.rests("passing");
        assert_eq!(client.marks(), [""; 0]);

        client.command("verify", json!([]));
        client.hears("accept them by the code action");
        client.act("test_calc.py", 9, "Accept 1 test edit, and verify");
        client.hears("The patch turns `test_double` green");
    }
}
