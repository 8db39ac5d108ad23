//! Which passing changes `fix` offers, which it only shows, and what an answer does.

use serde_json::{Value, json};

use crate::support::{Project, Ran, jvm, node};

const BIGGER: &str = "def bigger(a, b):\n    return a < b\n";

/// One test for each assertion.
fn python(code: &str, assertions: &[&str]) -> Project {
    let mut tests = "from m import *\n".to_owned();
    for (number, assertion) in assertions.iter().enumerate() {
        tests += &format!("\n\ndef test_{number}():\n    assert {assertion}\n");
    }
    Project::new(&[("m.py", code), ("test_m.py", &tests)])
}

fn signals(ran: &Ran) -> String {
    ran.json["survivors"].as_array().unwrap().iter().map(|survivor| survivor["signals"].to_string()).collect()
}

/// Answers so that `a >= b` is right, and checks that the patch has that edit and a test of the answer.
fn settle_for_greater_or_equal(project: &Project, yes: &str) {
    let asked = project.run(&["fix"]).is("unconfirmed");
    assert_eq!(asked.json["patch"], Value::Null);
    let call = asked.json["question"]["call"].as_str().unwrap();
    let (first, second) = call.split_once('(').unwrap().1.trim_end_matches(')').split_once(", ").unwrap();
    assert_eq!(first, second, "{call}");
    let fixed = project.run(&["fix", "--answer", yes]).is("verified");
    let added = fixed.added().join("\n");
    assert!(added.contains("a >= b") && added.contains(&format!("({first}, {second})")), "{:#}", fixed.json);
}

#[test]
fn rivals_that_behave_otherwise_lead_to_a_question_whose_answer_becomes_a_test() {
    let project = python(BIGGER, &["bigger(1, 2) is False", "bigger(3, 2) is True"]);
    settle_for_greater_or_equal(&project, "True");
    let other = project.run(&["fix", "--answer", "False"]).is("verified");
    assert!(other.added().contains(&"return a > b"), "{:#}", other.json);
}

#[test]
fn rivals_that_behave_alike_are_one_fix() {
    let ran = python("def double(n):\n    return n + 2\n", &["double(2) == 4", "double(5) == 10"]).run(&["fix"]);
    let ran = ran.is("verified");
    assert!(["return n * 2", "return n + n"].contains(&ran.added()[0]), "{:#}", ran.json);
    assert!(ran.json["survivors"].as_array().unwrap().len() > 1);
}

#[test]
fn a_stub_is_not_given_another_constant() {
    let project = python("def can_edit(user, doc):\n    return False\n", &["can_edit('ann', {'owner': 'ann'})"]);
    let ran = project.run(&["fix", "--apply"]).is("no_fix");
    assert!(ran.json["warnings"].to_string().contains("has yet to be written"), "{:#}", ran.json);
    assert!(project.read("m.py").contains("return False"));
}

#[test]
fn a_number_is_not_fitted_to_the_clock() {
    let code = "import time\n\n\ndef age(born):\n    return time.gmtime().tm_year - born\n";
    let ran = python(code, &["age(2000) == time.gmtime().tm_year - 2001"]).run(&["fix"]).is("unconfirmed");
    assert!(ran.json["candidates"][0]["doubt"].as_str().unwrap().contains("today's date"), "{:#}", ran.json);
}

mod slow {
    use super::*;

    #[test]
    fn one_edit_that_mends_two_groups_beats_two_edits() {
        let code = "PER_BOX = 11\nPER_CRATE = PER_BOX * 20\n\n\ndef in_crates(n):\n    return n * PER_CRATE\n\n\n\
        def in_boxes(n):\n    return n * PER_BOX\n";
        let project = python(code, &["in_crates(2) == 480", "in_boxes(3) == 36", "in_boxes(0) == 0"]);
        assert_eq!(project.run(&["fix"]).is("verified").added(), ["PER_BOX = 12"]);
    }

    #[test]
    fn a_change_that_moves_its_crash_to_other_inputs_is_doubted() {
        let code = "def columns(rows, headers):\n    return len(rows[0])\n";
        let assertions = ["columns([], ['one', 'two', 'six']) == 3", "columns([[1, 2]], ['id', 'no']) == 2"];
        let ran = python(code, &assertions).run(&["fix"]);
        let mut survivors = ran.json["survivors"].as_array().unwrap().iter();
        let moved = survivors.find(|it| it["diff"].as_str().unwrap().contains("len(headers[0])"));
        assert!(moved.is_some_and(|it| it["signals"].to_string().contains("new-crash")), "{:#}", ran.json);
    }

    #[test]
    fn a_change_that_only_raises_into_a_handler_is_no_fix() {
        let code = "def size(items):\n    try:\n        return len(set(items))\n    except TypeError:\n        \
            return sum(1 for _ in items)\n";
        let assertions = ["size([7]) == 1", "size('a' * 40) == 40", "size('b' * 50) == 50", "size('c' * 60) == 60"];
        let ran = python(code, &assertions).run(&["fix"]);
        assert!(signals(&ran).contains("raises-unseen"), "{:#}", ran.json);
        let survivors = ran.json["survivors"].as_array().unwrap();
        for survivor in survivors.iter().filter(|it| it["signals"].to_string().contains("raises-unseen")) {
            assert_ne!(survivor["diff"], ran.json["patch"]["diff"]);
        }
    }

    #[test]
    fn another_operator_is_not_taken_for_a_negation_that_no_input_reaches() {
        let code = "def is_flag(word):\n    name = word.strip() + '!'\n    return name.isspace() and name[0] == '-'\n";
        let assertions = ["is_flag('-a')", "is_flag('-b')", "not is_flag('a')"];
        let ran = python(code, &assertions).run(&["fix"]);
        assert!(ran.json["survivors"].to_string().contains("isspace() or"), "{:#}", ran.json);
        assert!(!ran.json["patch"].to_string().contains("isspace() or"), "{:#}", ran.json);
    }

    #[test]
    fn a_new_call_needs_three_tests() {
        let code = "def key(word):\n    return word\n";
        let assertions = ["key(' a') == 'a'", "key('b ') == 'b'", "key(' c ') == 'c'"];
        python(code, &assertions[..2]).run(&["fix"]).is("unconfirmed");
        assert_eq!(python(code, &assertions).run(&["fix"]).is("verified").added(), ["return word.strip()"]);
    }

    #[test]
    fn a_mapping_is_replayed_with_one_more_key() {
        let code = "def is_empty(found):\n    return len(found) == 1\n";
        let ran = python(code, &["is_empty({})", "not is_empty({'a': 1})"]).run(&["fix"]).is("unconfirmed");
        assert_eq!(ran.json["question"]["call"], "is_empty({'a': 1, 'a2': 1})");
    }

    #[test]
    fn one_test_does_not_pin_a_change_that_shows_in_no_result() {
        let code = "def check(name, value):\n    if value < 0:\n        raise ValueError(value)\n    return name\n";
        let test = "import pytest\nfrom m import *\n\n\ndef test_good():\n    assert check('a', 1) == 'a'\n\n\n\
            def test_bad():\n    with pytest.raises(ValueError, match='age'):\n        check('age', -1)\n";
        let ran = Project::new(&[("m.py", code), ("test_m.py", test)]).run(&["fix"]).is("unconfirmed");
        let survivors = ran.json["survivors"].as_array().unwrap();
        let reworded = survivors.iter().find(|it| it["title"] == "Use `name` instead of `value`").unwrap();
        assert!(reworded["signals"].to_string().contains("thin-evidence"), "{:#}", ran.json);
    }

    #[test]
    fn a_slip_that_a_handler_guards_is_fixed() {
        let code =
            "def twice(text):\n    try:\n        return int(text) + 2\n    except ValueError:\n        return 0\n";
        let assertions = ["twice('2') == 4", "twice('x') == 0", "twice('5') == 10", "twice('9') == 18"];
        assert_eq!(python(code, &assertions).run(&["fix"]).is("verified").added(), ["return int(text) * 2"]);
    }

    #[test]
    fn two_swapped_arguments_are_put_right_whatever_their_names() {
        let code = "def _ratio(top, bottom):\n    return round(100 * top / bottom)\n\n\n\
            def score(hits, tries):\n    return f'{_ratio(tries, hits)} points'\n";
        let assertions = ["score(1, 2) == '50 points'", "score(6, 6) == '100 points'", "score(3, 4) == '75 points'"];
        let ran = python(code, &assertions).run(&["fix"]).is("verified");
        assert_eq!(ran.added(), ["return f'{_ratio(hits, tries)} points'"]);
    }

    #[test]
    fn a_loop_that_never_ends_is_noticed_and_fixed() {
        let code = "def root(n):\n    lo, hi = 0, n\n    while lo < hi:\n        mid = (lo + hi) // 2\n        \
            if mid * mid < n:\n            lo = mid\n        else:\n            hi = mid\n    return lo\n";
        let ran = python(code, &["root(0) == 0", "root(9) == 3", "root(50) == 8"]).run(&["fix"]).is("verified");
        assert_eq!(ran.added(), ["lo = mid + 1"]);
        assert!(ran.json["failures"][0]["message"].as_str().unwrap().contains("stuck in a loop"));
    }

    #[test]
    fn changes_that_differ_only_at_a_boundary_that_no_input_reaches_are_rivals() {
        let code = "def unit(amount, size):\n    is_plural = amount <= size * 1.37\n    \
            return 'days' if is_plural else 'day'\n";
        let assertions = ["unit(1000, 1000) == 'day'", "unit(5000, 1000) == 'days'", "unit(90, 700) == 'day'"];
        let ran = python(code, &assertions).run(&["fix"]).is("unconfirmed");
        assert!(ran.json["survivors"].to_string().contains("amount >= size"), "{:#}", ran.json);
    }

    #[test]
    fn a_new_key_is_not_made_a_duplicate() {
        let code = "def user(row):\n    return {'id': row['id'], 'name': row['name'], 'active': True}\n";
        let ran = python(code, &["user({'id': 1, 'name': 'Ann'}) == {'id': 1, 'name': 'Ann'}"]).run(&["fix"]);
        assert!(!ran.json["patch"].to_string().contains("'id': True"), "{:#}", ran.json);
        assert!(signals(&ran).contains("dead-code"), "{:#}", ran.json);
    }

    #[test]
    fn a_bit_mask_does_not_lose_one() {
        let code = "def clean(text, options):\n    if options & 16:\n        text = text.strip('_')\n    \
            if options & 1:\n        text = text.lower()\n    return text\n\n\n\
            def label(text, options=0):\n    return '#' + clean(text, options)\n";
        let project = python(code, &["label('tea_') == '#tea'", "label('tea') == '#tea'", "clean('a_', 0) == 'a_'"]);
        let ran = project.run(&["fix"]);
        assert!(!ran.json["patch"].to_string().contains("options - 1"), "{:#}", ran.json);
        assert!(ran.json["survivors"].to_string().contains("options - 1"), "{:#}", ran.json);
    }

    #[test]
    fn an_answer_that_no_change_gives_leaves_no_patch_and_no_trace_of_its_test() {
        let project = python(BIGGER, &["bigger(1, 2) is False", "bigger(3, 2) is True"]);
        project.run(&["fix"]).is("unconfirmed");
        let ran = project.run(&["fix", "--answer", "'equal'", "--budget", "5"]).is("no_fix");
        assert_eq!(ran.failures(), ["test_m.py::test_0", "test_m.py::test_1"]);
        assert_eq!(ran.json["candidates"], json!([]));
    }

    #[test]
    fn a_helper_whose_calls_cannot_be_copied_is_asked_about_through_its_caller() {
        let code = "def _compare(numbers):\n    a, b = numbers\n    return a < b\n\n\n\
            def bigger(*numbers):\n    return _compare(n for n in numbers)\n";
        let project = python(code, &["bigger(1, 2) is False", "bigger(3, 2) is True"]);
        let asked = project.run(&["fix"]).is("unconfirmed");
        assert!(asked.json["question"]["call"].as_str().unwrap().starts_with("bigger("), "{:#}", asked.json);
    }

    #[test]
    fn a_function_without_parameters_gets_another_constant_after_an_answer() {
        let project = python("def retries():\n    return 2\n", &["retries() == 3"]);
        assert_eq!(project.run(&["fix"]).is("unconfirmed").json["question"]["call"], "retries()");
        assert!(project.run(&["fix", "--answer", "3.0"]).is("verified").added().contains(&"return 3"));
    }

    #[test]
    fn a_constant_is_held_against_the_failures_that_use_it_and_no_others() {
        let tests = "from m import *\n\n\ndef test_fee():\n    assert fee(100) == 2000\n\n\n\
            def test_small_fee():\n    assert fee(3) == 60\n\n\ndef test_other():\n    assert other(5) == 'unknown'\n";
        let fee = "def fee(n):\n    return n * RATE\n\n\n";
        let apart = format!("from rates import RATE\n\n\n{fee}def other(n):\n    return [n, RATE]\n");
        let project = Project::new(&[("rates.py", "RATE = 19\n"), ("m.py", &apart), ("test_m.py", tests)]);
        let ran = project.run(&["fix", "--budget", "8"]).is("unconfirmed");
        assert!(signals(&ran).contains("leaves-failure"), "{:#}", ran.json);

        project.write("m.py", format!("RATE = 19\n\n\n{fee}def other(n):\n    return [n]\n"));
        assert_eq!(project.run(&["fix", "--budget", "8"]).is("partial").added(), ["RATE = 20"]);
    }

    #[test]
    fn a_partial_patch_does_not_bring_the_failing_test_of_an_answer() {
        let code = format!("{BIGGER}\n\ndef total(price, tax):\n    return price - tax\n");
        let assertions = ["bigger(1, 2) is False", "bigger(3, 2) is True", "total(90, 7) == 97", "total(5, 2) == 7"];
        let project = python(&code, &assertions);
        project.run(&["fix"]).is("partial");
        let ran = project.run(&["fix", "--answer", "'equal'", "--budget", "8"]).is("partial");
        assert_eq!(ran.added(), ["return price + tax"]);
        assert!(ran.json["warnings"].to_string().contains("gives your answers"), "{:#}", ran.json);
    }

    #[test]
    fn an_operator_that_only_skips_a_broken_operand_is_no_fix() {
        let code = "class Size:\n    @classmethod\n    def _whole(cls, number):\n        return int(number)\n\n    \
            @classmethod\n    def area(cls, width, height):\n        \
            if width != int(width) or height != width._whole(height):\n            raise ValueError('not whole')\n        \
            return width * height\n";
        let assertions = ["Size.area(2, 3) == 6", "Size.area(4, 5) == 20", "Size.area(7, 1) == 7"];
        let ran = python(code, &assertions).run(&["fix"]);
        assert!(ran.json["survivors"].to_string().contains("int(width) and height"), "{:#}", ran.json);
        assert!(!ran.json["patch"].to_string().contains("int(width) and height"), "{:#}", ran.json);
    }

    #[test]
    fn an_answer_holds_where_the_calls_of_several_closures_read_the_same() {
        let code = "def over(limit):\n    def check(n):\n        return n < limit\n\n    return check\n";
        let assertions = ["over(50)(1) is False", "over(50)(99) is True", "over(2)(1) is False", "over(2)(3) is True"];
        let project = python(code, &assertions);
        let asked = project.run(&["fix"]).is("unconfirmed");
        let candidates = asked.json["candidates"].as_array().unwrap();
        let meant = candidates.iter().find(|it| it["diff"].as_str().unwrap().contains("n >= limit")).unwrap();
        let ran = project.run(&["fix", "--answer", meant["answer"].as_str().unwrap()]).is("verified");
        assert_eq!(ran.added(), ["return n >= limit"]);
    }

    #[test]
    fn a_question_is_asked_and_answered_in_javascript() {
        let project = node::project("node_test_one_slip");
        project.run(&["fix", "--apply"]).is("verified");
        project.write("src/bigger.js", "function bigger(a, b) {\n  return a < b;\n}\n\nmodule.exports = { bigger };\n");
        project.write(
            "test/bigger.test.js",
            "const assert = require('node:assert');\nconst test = require('node:test');\n\
            const { bigger } = require('../src/bigger.js');\n\n\
            test('less', () => {\n  assert.strictEqual(bigger(1, 2), false);\n});\n\n\
            test('more', () => {\n  assert.strictEqual(bigger(3, 2), true);\n});\n",
        );
        settle_for_greater_or_equal(&project, "true");
    }

    #[test]
    fn a_question_is_asked_and_answered_in_java() {
        let project = jvm::project("maven_one_slip");
        project.run(&["fix", "--apply"]).is("verified");
        project.write(
            "src/main/java/sizes/Sizes.java",
            "package sizes;\n\npublic class Sizes {\n    public static boolean bigger(int a, int b) {\n        \
            return a < b;\n    }\n}\n",
        );
        project.write(
            "src/test/java/sizes/SizesTest.java",
            "package sizes;\n\nimport static org.junit.jupiter.api.Assertions.assertEquals;\n\n\
            import org.junit.jupiter.api.Test;\n\nclass SizesTest {\n    @Test\n    void less() {\n        \
            assertEquals(false, Sizes.bigger(1, 2));\n    }\n\n    @Test\n    void more() {\n        \
            assertEquals(true, Sizes.bigger(3, 2));\n    }\n}\n",
        );
        settle_for_greater_or_equal(&project, "true");
    }
}
