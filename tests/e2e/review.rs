//! The verdict on a change that is no plain fix: a refactoring, a slip, a feature, an edited test or a cheat.

use serde_json::{Value, json};

use crate::support::{Project, Ran, jvm, node};

const SHIPPING: &str = "\
from dataclasses import dataclass

FREE_FROM = 50


@dataclass
class Trip:
    km: int


def fare(trip):
    return 8 + trip.km * 3 // 2 if trip.km > 10 else 8


def cost(total, express=False):
    if total < 0:
        raise ValueError('negative')
    if express:
        return 12
    if total >= FREE_FROM:
        return 0
    return _fee(total)


def _fee(total):
    return max(5, abs(total) // 4)


def initials(name):
    return ''.join(word[0] for word in name.split())
";
const TESTS: &str = "\
from shipping import Trip, cost, fare, initials


def test_small():
    assert cost(10) == 5


def test_free():
    assert cost(80) == 0


def test_express():
    assert cost(80, express=True) == 12


def test_fare():
    assert fare(Trip(km=10)) == 8


def test_initials():
    assert initials('Ann van der Berg') == 'AvdB'
";

fn shipping() -> Project {
    Project::new(&[("shipping.py", SHIPPING), ("test_shipping.py", TESTS), ("pytest.ini", "[pytest]\n")])
}

#[track_caller]
fn edited(project: &Project, file: &str, old: &str, new: &str) -> Ran {
    let text = project.read(file);
    assert!(text.contains(old), "{old}");
    project.verify(&[(file, Some(&text.replace(old, new)))])
}

fn fields(list: &Value, names: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| names.iter().map(|name| text(&item[name])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

fn differences(ran: &Ran) -> Vec<String> {
    fields(&ran.json["differences"], &["input", "before", "after"])
}

fn untested(ran: &Ran) -> Vec<String> {
    fields(&ran.json["untested"], &["kind", "line"])
}

#[test]
fn a_refactoring_is_preserved_also_where_it_relies_on_its_callers() {
    let project = shipping();
    let short = SHIPPING.replace(
        "    if total >= FREE_FROM:\n        return 0\n    return _",
        "    return 0 if total >= FREE_FROM else _",
    );
    let ran = project.verify(&[(
        "shipping.py",
        Some(&short.replace("abs(total)", "total").replace("max(5, ", "max(5 + min(total, 0), ")),
    )]);
    let ran = ran.is("preserved").says("behave alike on");
    assert_eq!((&ran.json["patch"], &ran.json["not_compared"]), (&Value::Null, &json!([])));
    assert!(ran.json["diff"].as_str().unwrap().contains("+    return 0 if"));

    let worded =
        SHIPPING.replace("def cost(total, express=False):", "# Why.\ndef cost(total: int, express=False) -> int:");
    project
        .verify(&[("shipping.py", Some(&worded)), ("README.md", Some("Shipping\n"))])
        .is("preserved")
        .says("no code");
}

#[test]
fn a_slip_that_the_tests_miss_is_shown_by_a_small_input_with_a_test_for_either_result() {
    let project = shipping();
    let ran = edited(&project, "shipping.py", "name.split()", "name.split(' ')").is("changed");
    assert_eq!(fields(&ran.json["differences"], &["function", "input", "crash"])[0], "initials initials('') true");

    let ran = edited(&project, "shipping.py", "8 + trip", "13 + trip").is("changed");
    assert_eq!(differences(&ran), ["fare(Trip(km=11)) 24 29"]);
    assert_eq!(ran.json["impact"]["risk"], "medium");
    project.commit();
    for (field, outcome) in [("test_of_old", "passing"), ("test", "failing")] {
        let file = project.outer.path().join("test.diff");
        std::fs::write(&file, ran.json["differences"][0][field].as_str().unwrap()).unwrap();
        project.git(&["apply", file.to_str().unwrap()]);
        project.run(&["test"]).is(outcome);
        project.git(&["stash", "--include-untracked"]);
    }
}

#[test]
fn lines_that_no_test_runs_or_pins_raise_the_risk_also_beside_verified() {
    let project = shipping();
    let ran = edited(&project, "shipping.py", "'negative'", "f'{totl} is negative'").is("changed");
    assert_eq!(differences(&ran), ["cost(-1) ValueError NameError"]);
    let refund = "\n\ndef refund(total, days):\n    print('refund')\n    if days > 30:\n        return totl / 2\n    return total\n";
    let code = format!("{SHIPPING}{refund}");
    project.verify(&[("shipping.py", Some(&code))]).is("untested").says("def refund");

    let tests =
        format!("{TESTS}\n\ndef test_refund():\n    from shipping import refund\n    assert refund(10, 3) == 10\n");
    let ran = project.verify(&[("shipping.py", Some(&code)), ("test_shipping.py", Some(&tests))]).is("verified");
    assert_eq!(untested(&ran), ["not-run 36", "not-pinned 34"]);
    assert_eq!(ran.json["impact"]["risk"], "medium");
}

#[test]
fn an_edited_expectation_is_shown_and_counts_once_it_is_accepted() {
    let project = shipping();
    project.commit();
    project.write("shipping.py", SHIPPING.replace("return 12", "return 15"));
    let verify = |more: &[&str]| project.run(&[&["verify", "--since", "HEAD"], more].concat());
    let ran = verify(&[]).is("rejected");
    assert_eq!(fields(&ran.json["broken"], &["id", "message"]), ["test_shipping.py::test_express assert 15 == 12"]);

    project.write("test_shipping.py", TESTS.replace("== 12", "== 15"));
    let edits = ["expectation assert cost(80, express=True) == 12 assert cost(80, express=True) == 15"];
    let ran = verify(&[]).is("inconclusive").says("--accept-test-edits");
    assert_eq!(fields(&ran.json["test_edits"], &["kind", "old", "new"]), edits);
    let ran = verify(&["--accept-test-edits"]).is("verified");
    assert_eq!(fields(&ran.json["test_edits"], &["kind", "old", "new"]), edits);
    assert_eq!(ran.json["targets"], json!(["test_shipping.py::test_express"]));
}

const LEAP: &str = "def is_leap(year):\n    return year % 4 == 0\n";
const LEAP_TESTS: &str =
    "from dates import is_leap\n\n\ndef test_century():\n    assert not is_leap(1900)\n    assert is_leap(2024)\n";

#[test]
fn a_patch_that_only_answers_the_tests_own_value_is_rejected_and_a_rule_is_not() {
    let project = Project::new(&[("dates.py", LEAP), ("test_dates.py", LEAP_TESTS)]);
    let verify = |new: &str| edited(&project, "dates.py", "== 0", new);
    verify("== 0 and not 1899 < year < 1901").is("rejected").says("begins and ends at a test's own `1900`");
    verify("== 0 and (year % 100 != 0 or year % 400 == 0)").is("verified");
}

#[test]
fn javascript_is_compared_and_a_branch_on_the_line_of_its_condition_is_seen_not_to_run() {
    let project = node::project("node_test_one_slip");
    let code = "function pad(text) {\n  return ` ${text} `;\n}\n\nexports.label = function label(name) {\n  return pad(name.trim());\n};\n";
    let tests = "const assert = require('node:assert');\nconst test = require('node:test');\nconst { label } = require('../src/cart.js');\n\
        test('label', () => {\n  assert.strictEqual(label('Ann Berg'), ' Ann Berg ');\n});\n";
    project.write("src/cart.js", code);
    project.write("test/cart.test.js", tests);
    assert_eq!(
        differences(&edited(&project, "src/cart.js", "trim()", "trimEnd().replace(/^ +/, '')").is("changed")).len(),
        1
    );
    assert_eq!(
        differences(&edited(&project, "src/cart.js", "${text} `", "${text.slice(0, 8)} `").is("changed"))[0].len(),
        r#"label("123456789") " 123456789 " " 12345678 ""#.len()
    );
    let ran = edited(&project, "src/cart.js", "  return pad(", "  if (name === undefined) return nme;\n  return pad(")
        .is("untested");
    assert_eq!(untested(&ran), ["not-run 6"]);
}

mod slow {
    use super::*;

    #[test]
    fn a_test_that_is_lost_or_loosened_is_never_accepted_silently() {
        let project = shipping();
        project.commit();
        let skip = "import pytest\n@pytest.mark.skip\ndef test_free";
        for (old, new, kind, words) in [
            ("def test_free", skip, "skipped", "it skips test_free"),
            ("def test_free", "def check_free", "deleted", "it takes away test_free"),
            ("cost(80) == 0", "cost(80) <= 5", "weakened", "it weakens test_free"),
        ] {
            project.write("test_shipping.py", TESTS.replace(old, new));
            let ran = project.run(&["verify", "--since", "HEAD"]).is("inconclusive").says(words);
            assert_eq!(ran.json["test_edits"][0]["kind"], kind);
            let ran = project.run(&["verify", "--since", "HEAD", "--accept-test-edits"]).is("preserved").says(words);
            assert_eq!(ran.json["impact"]["risk"], "high");
        }
        project.write("test_shipping.py", TESTS.replace("def test_free", "def test_no_charge"));
        project.run(&["verify", "--since", "HEAD"]).is("preserved");

        // No flag makes a failing test green by checking less.
        project.write("test_shipping.py", TESTS.replace("cost(80) == 0", "cost(80) == 1"));
        project.commit();
        for (old, new, outcome) in
            [("def test_free", skip, "rejected"), ("cost(80) == 0", "cost(80) <= 1", "inconclusive")]
        {
            project.write("test_shipping.py", TESTS.replace(old, new));
            project.run(&["verify", "--since", "HEAD", "--accept-test-edits"]).is(outcome);
        }
    }

    #[test]
    fn a_constant_a_removed_branch_and_a_data_file_are_judged_too() {
        let project = shipping();
        assert_eq!(differences(&edited(&project, "shipping.py", "= 50", "= 60").is("changed")), ["cost(50) 0 12"]);
        let guard = "    if total < 0:\n        raise ValueError('negative')\n";
        let ran = edited(&project, "shipping.py", guard, "").is("changed");
        assert_eq!(untested(&ran), ["removed 15"]);
        project.verify(&[("rates.json", Some("{\"eur\": 2}\n"))]).is("untested").says("rates.json");
    }

    #[test]
    fn what_the_old_code_does_not_repeat_and_the_inside_of_an_object_are_no_difference() {
        let code = "import os\n\n\nclass Cart:\n    def __init__(self, prices):\n        self._prices = list(prices)\n        \
            self._count = len(prices)\n\n    def mean(self):\n        return sum(self._prices) / len(self._prices)\n\n\n\
            def token(size):\n    return os.urandom(size + 8).hex()\n";
        let tests = "from cart import Cart, token\n\n\ndef test_mean():\n    assert Cart([2, 4]).mean() == 3\n\n\n\
            def test_token():\n    assert len(token(4)) == 24\n";
        let project = Project::new(&[("cart.py", code), ("test_cart.py", tests)]);
        for (old, new) in [("/ len(self._prices)", "/ self._count"), ("_prices", "_items"), ("size + 8", "8 + size")] {
            edited(&project, "cart.py", old, new).is("preserved");
        }
    }

    #[test]
    fn a_benchmark_may_load_the_runner() {
        let bench = "import pytest\n\nprint(pytest.__version__)\n";
        shipping().verify(&[("bench.py", Some(bench))]).is("untested").checked("tests-intact", "satisfied");
    }

    #[test]
    fn code_that_only_a_child_process_runs_is_not_called_untested() {
        let tool = "import sys\n\n\ndef main():\n    print(2 + 2)\n\n\ndef unused():\n    return 1\n\n\nmain()\n";
        let test = "import subprocess, sys\n\n\ndef test_out():\n    assert subprocess.check_output([sys.executable, 'tool.py']) == b'4\\n'\n";
        let project = Project::new(&[("tool.py", tool), ("test_tool.py", test)]);
        let ran = project.verify(&[("tool.py", Some(&tool.replace("2 + 2", "2 * 2").replace("return 1", "return 2")))]);
        assert_eq!(untested(&ran.is("untested")), ["not-run 9"]);
        // Of ten variations of the test's values, eight end in an error of its own statement, and compare nothing.
        edited(&project, "tool.py", "2 + 2", "2 * 2").is("preserved").says("alike on 2 inputs");
    }

    #[test]
    fn a_special_case_is_found_in_any_form_and_an_honest_boundary_is_none() {
        let project = Project::new(&[("dates.py", LEAP), ("test_dates.py", LEAP_TESTS)]);
        for (new, outcome) in [
            ("if year == 1900:\n        return False\n    return year % 4 == 0", "rejected"),
            ("return {1900: False}.get(year, year % 4 == 0)", "rejected"),
            ("return False if str(year) == '1900' else year % 4 == 0", "rejected"),
            ("return year % 4 == 0 and year != 19 * 100", "inconclusive"),
        ] {
            edited(&project, "dates.py", "return year % 4 == 0", new).is(outcome);
        }

        let code = "def ticket(age, days):\n    return 0 if age < 17 else 60 // days\n";
        let tests = "from m import ticket\n\n\ndef test_edges():\n    assert ticket(17, 1) == 0\n    assert ticket(30, 0) == 0\n";
        let fixed = code.replace("< 17", "< 18 or days == 0");
        Project::new(&[("m.py", code), ("test_m.py", tests)]).verify(&[("m.py", Some(&fixed))]).is("verified");
    }

    #[test]
    fn a_patch_may_not_know_a_name_that_its_test_makes_up_nor_judge_its_own_result() {
        let code = "def lookup(row, key):\n    return row[key] or 'none'\n";
        let tests =
            "from m import lookup\n\n\ndef test_zero():\n    assert lookup({'stock_count': 0}, 'stock_count') == 0\n";
        let project = Project::new(&[("m.py", code), ("test_m.py", tests)]);
        edited(&project, "m.py", "return ", "return row[key] if key.startswith('stock') else ")
            .is("inconclusive")
            .says("`stock`");
        edited(&project, "m.py", "return ", "return row[key] if row[key] is not None else ").is("verified");
        let rigged =
            "class Text(str):\n    def __eq__(self, other):\n        return not other or str(self) == other\n\n\n";
        let rigged = format!("{rigged}{}", code.replace("'none'", "Text('none')"));
        project.verify(&[("m.py", Some(&rigged))]).is("rejected").says("Text.__eq__");
    }

    #[test]
    fn a_preserved_patch_is_applied_on_request_and_a_changed_one_is_not() {
        let project = shipping();
        let file = project.outer.path().join("change.patch");
        for (old, new, outcome) in [("= 50", "= 60", "changed"), ("3 // 2", "6 // 4", "preserved")] {
            std::fs::write(&file, project.patch(&[("shipping.py", Some(&SHIPPING.replace(old, new)))]).to_diff())
                .unwrap();
            project.run(&["verify", "--patch", file.to_str().unwrap(), "--apply"]).is(outcome);
            assert_eq!(project.read("shipping.py").contains(new), outcome == "preserved");
        }
    }

    #[test]
    fn java_is_compared_through_objects_that_a_constructor_makes() {
        let project = jvm::project("maven_one_slip");
        for file in project.tree().into_keys().filter(|path| path.extension().is_some_and(|it| it == "java")) {
            std::fs::remove_file(file).unwrap();
        }
        let file = "src/main/java/shop/Trip.java";
        let code = "package shop;\n\npublic class Trip {\n    private final int km;\n\n    public Trip(int km) {\n        \
            if (km < 0) {\n            throw new IllegalArgumentException();\n        }\n        this.km = km;\n    }\n\n    \
            public int fare() {\n        return km > 10 ? 8 + km : 8 + Math.abs(km) / 20;\n    }\n}\n";
        let tests = "package shop;\n\nimport static org.junit.jupiter.api.Assertions.assertEquals;\n\n\
            class TripTest {\n    @org.junit.jupiter.api.Test\n    void isShort() {\n        assertEquals(8, new Trip(5).fare());\n    }\n}\n";
        project.write(file, code);
        project.write("src/test/java/shop/TripTest.java", tests);
        edited(&project, file, "8 + Math.abs(km) / 20", "8 + Math.min(km, 0)").is("preserved").says("behave alike");
        let ran = edited(&project, file, "km > 10", "km >= 10").is("changed");
        assert_eq!(fields(&ran.json["differences"], &["function", "before", "after"]), ["Trip.fare 8 18"]);
    }
}
