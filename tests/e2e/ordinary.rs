//! Failures that are no bug in the code: tests that a change has outdated, and tests that spoil others.

use crate::support::Project;

const SHIPPING: &str = "def cost(weight):\n    return 5 if weight < 50 else 12\n\n\ndef label(weight):\n    return f'{cost(weight)} EUR'\n";
const TESTS: &str = r#"import pytest
from shipping import cost, label


def test_heavy():
    assert cost(80) == 12
    assert label(80) == "12 EUR"


@pytest.mark.parametrize("weight, want", [(12, 5), (60, 12), (70, 12)])
def test_table(weight, want):
    assert cost(weight) == want


def test_limit():
    assert cost(90) < 13


def test_known_bug():
    assert cost(0) == 0
"#;

fn after_a_change() -> Project {
    let project = Project::new(&[("shipping.py", SHIPPING), ("test_shipping.py", TESTS)]);
    project.commit();
    project.write("shipping.py", SHIPPING.replace("12", "150"));
    project
}

#[test]
fn one_edit_updates_the_outdated_tests_and_neither_a_bound_nor_an_old_failure() {
    let project = after_a_change();
    let ran = project.run(&["fix", "--update-tests", "--apply"]).is("partial").says("3 tests");
    let ran = ran.says("mends test_shipping.py::test_limit").says("change: test_shipping.py::test_known_bug");
    assert_eq!(ran.json["kind"], "test-update");
    let want = TESTS.replace("== 12", "== 150").replace("12 EUR", "150 EUR").replace(", 12)", ", 150)");
    assert_eq!(project.read("test_shipping.py"), want);
}

mod slow {
    use super::*;

    #[test]
    fn beside_a_revert_stands_the_update_of_all_that_it_breaks() {
        let ran = after_a_change().run(&["fix", "--budget", "20"]);
        assert_eq!(ran.json["expectation"]["title"], "Update 3 tests", "{:#}", ran.json);
    }

    #[test]
    fn neither_a_crash_nor_a_value_of_chance_becomes_expected() {
        for new in ["1 // 0", "__import__('random').random()"] {
            let project = after_a_change();
            project.write("shipping.py", SHIPPING.replace("12", new));
            assert!(project.run(&["fix", "--update-tests"]).is("no_fix").json["patch"].is_null());
        }
    }

    #[test]
    fn the_test_that_spoils_another_is_named() {
        let innocent: String = (0..9).map(|n| format!("def test_{n}():\n    assert prefs.price({n})\n")).collect();
        let project = Project::new(&[
            (
                "prefs.py",
                "settings = {'currency': 'EUR'}\ndef price(amount):\n    return f\"{amount} {settings['currency']}\"\n",
            ),
            ("test_a.py", "import prefs\ndef test_dollars():\n    prefs.settings['currency'] = 'USD'\n"),
            (
                "test_b.py",
                &format!("import prefs\n{innocent}def test_default():\n    assert prefs.price(3) == '3 EUR'\n"),
            ),
        ]);
        project.run(&["fix"]).is("flaky").says("test_default passes alone, and fails after test_a.py::test_dollars.");
    }

    #[test]
    fn a_handler_that_lets_an_error_through_is_not_its_cause() {
        let code = "def serve(view, *args):\n    try:\n        return view(*args)\n    except Exception as error:\n        \
            if isinstance(error, KeyError):\n            return None\n        raise\n\
            def page(headers):\n    return {k.lower(): v for k, v in headers.items()}\n";
        let tests = "from web import *\ndef test_dict():\n    assert serve(page, {'A': 1})\ndef test_empty():\n    \
            assert serve(page, {}) == {}\ndef test_pairs():\n    assert serve(page, [('A', 1)])\n";
        let project = Project::new(&[("web.py", code), ("test_web.py", tests)]);
        project.run(&["explain", "--budget", "1"]).is("explained").says("web.py:9");
    }
}
