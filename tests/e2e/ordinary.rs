//! Failures that are no bug in the code: tests that a change has outdated, and tests that spoil others.

use crate::support::{Project, node};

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

#[test]
fn a_rename_is_finished_in_tests_and_where_no_test_runs_and_not_at_a_namesake() {
    let letters = "from mail import greet\ndef a():\n    return greet(formal=True)\ndef b(other):\n    other(formal=1)\n    return greet(formal=False)\n";
    let tests = "from letters import *\ndef test_a():\n    assert a() == greet(formal=True) == 1\n";
    let project = Project::new(&[
        ("mail.py", "def greet(formal):\n    return int(formal)\n"),
        ("letters.py", letters),
        ("test_letters.py", tests),
    ]);
    project.commit();
    project.write("mail.py", project.read("mail.py").replace("formal", "polite"));
    let ran = project.run(&["fix", "--apply"]).is("verified");
    assert_eq!(ran.json["kind"], "completion");
    assert_eq!(ran.json["warnings"][0], "Also changed where no test runs: letters.py:6.");
    assert_eq!(project.read("letters.py"), letters.replace("greet(formal", "greet(polite"));
    assert_eq!(project.read("test_letters.py"), tests.replace("formal", "polite"));
}

#[test]
fn what_is_missing_from_the_set_up_gets_a_remedy_and_no_search() {
    for (test, remedy) in [
        ("def test_a(db):\n    assert f()\n", "the fixture `db` is not defined"),
        ("def test_a():\n    f()\n", "the package `absent` is not installed"),
    ] {
        let project = Project::new(&[
            ("a.py", "def f():\n    import absent\n"),
            ("test_a.py", &format!("from a import f\n{test}")),
        ]);
        let ran = project.run(&["explain"]).is("explained").says(remedy);
        assert_eq!(ran.json["stats"]["trials"], 0);
    }
}

mod slow {
    use super::*;

    #[test]
    fn messages_and_examples_are_updated_and_a_crash_is_not_taken_for_a_message() {
        let code = "def half(n):\n    \"\"\"\n    >>> half(8)\n    4\n    \"\"\"\n    if n < 0:\n        raise ValueError('bad number')\n    return n // 2\n";
        let tests = "import pytest\nfrom a import half\ndef test_a():\n    with pytest.raises(Exception, match='bad number'):\n        half(-1)\n";
        let project = Project::new(&[
            ("a.py", code),
            ("test_a.py", tests),
            ("pytest.ini", "[pytest]\naddopts = --doctest-modules\n"),
        ]);
        project.commit();
        project.write("a.py", code.replace("'bad number'", "'a' + n"));
        project.run(&["fix", "--update-tests"]).is("no_fix");
        project.write("a.py", code.replace("'bad number'", "f'({n}) is negative'").replace("//", "/"));
        project.run(&["fix", "--update-tests", "--apply"]).is("verified");
        assert!(project.read("a.py").contains("half(8)\n    4.0\n"));
        assert!(project.read("test_a.py").contains(r"match='\\(-1\\) is negative'"), "{}", project.read("test_a.py"));
    }

    #[test]
    fn an_error_of_another_type_is_expected_only_if_the_change_raises_it() {
        let tests = "import pytest\nfrom a import f\ndef test_a():\n    with pytest.raises(ValueError):\n        f()\n";
        let project = Project::new(&[("a.py", "def f():\n    raise ValueError()\n"), ("test_a.py", tests)]);
        project.commit();
        project.write("a.py", "def f():\n    return {}[1]\n");
        project.run(&["fix", "--update-tests"]).is("no_fix");
        project.write("a.py", "def f():\n    raise KeyError()\n");
        project.run(&["fix", "--update-tests", "--apply"]).is("verified");
        assert_eq!(project.read("test_a.py"), tests.replace("ValueError", "KeyError"));
    }

    #[test]
    fn a_runner_writes_the_snapshots_of_outdated_tests_and_no_others() {
        for (kit, runner, start, header) in [
            (
                "jest",
                "jest",
                "const { f } = require('./a.js');",
                "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing",
            ),
            (
                "vitest",
                "vitest",
                "import { expect, test } from 'vitest';\nimport { f } from './a.js';",
                "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html",
            ),
        ] {
            let tests = "test('in', () => {\n  expect(f()).toMatchInlineSnapshot(`1`);\n});\ntest('old', () => {\n  expect(f()).toMatchSnapshot();\n});\n\
                test('out', () => {\n  expect(f()).toMatchSnapshot();\n});\ntest('says', () => {\n  expect(() => f(1)).toThrow('was given 1');\n});\n";
            let code = "exports.f = (n) => {\n  if (n) throw new Error('was given 1');\n  return 1;\n};\n";
            let snapshots = format!("{header}\n\nexports[`old 1`] = `7`;\n\nexports[`out 1`] = `1`;\n");
            let project = node::equip(
                Project::new(&[
                    ("package.json", &format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#)),
                    (".gitignore", "node_modules\n"),
                    ("a.js", code),
                    ("a.test.js", &format!("{start}\n{tests}")),
                    ("__snapshots__/a.test.js.snap", &snapshots),
                ]),
                kit,
            );
            project.commit();
            project.write("a.js", code.replace('1', "2"));
            project.run(&["fix", "--update-tests", "--apply"]).is("partial").says("3 tests");
            assert_eq!(project.read("__snapshots__/a.test.js.snap"), snapshots.replace("`1`", "`2`"));
            assert!(
                project.read("a.test.js").ends_with(&tests.replace("`1`", "`2`").replace("given 1", "given 2")),
                "{runner}"
            );
        }
    }

    #[test]
    fn the_replacement_that_an_error_names_is_made_wherever_the_package_is_used() {
        let package = "nan = 0\ndef __getattr__(name):\n    raise AttributeError(f'`np.{name}` was removed. Use `np.nan` instead.')\n";
        let code = "import numbers2 as np\ndef a():\n    return np.NaN\ndef b(other):\n    return np.NaN, other.NaN\n";
        let project = Project::new(&[
            ("numbers2.py", package),
            ("a.py", code),
            ("test_a.py", "from a import a\ndef test_a():\n    assert a() == 0\n"),
        ]);
        project.run(&["fix", "--apply"]).is("verified");
        assert_eq!(project.read("a.py"), code.replace("np.NaN", "np.nan"));
    }

    #[test]
    fn a_flaky_test_keeps_its_rate_and_gets_its_cause() {
        let project =
            Project::new(&[("test_a.py", "import random\ndef test_a():\n    assert random.random() < 0.5\n")]);
        let has_failed = (0..20).any(|_| project.run(&["test"]).json["outcome"] == "failing");
        assert!(has_failed && (0..20).any(|_| project.run(&["test"]).json["outcome"] == "passing"));
        project.run(&["fix"]).is("flaky").says("runs of the same files. That depends on the random numbers");
    }

    #[test]
    fn a_steady_failure_is_told_what_it_depends_on() {
        for (file, test, cause) in [
            ("test_a.py", "import time\ndef test_a():\n    assert time.timezone == 11 * 3600\n", "the time zone"),
            (
                "a.test.js",
                "require('node:test')('a', () => require('node:assert').ok(Date.now() > TOMORROW));\n",
                "the clock",
            ),
        ] {
            let tomorrow = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() + 86_400_000;
            let project = Project::new(&[(file, &test.replace("TOMORROW", &tomorrow.to_string()))]);
            project.run(&["fix"]).is("no_fix").says(&format!("depends on {cause}"));
        }
    }

    #[test]
    fn a_wrong_value_is_followed_past_its_getter_and_wrapper() {
        let code = "class Cart:\n    def fill(self, prices):\n        self._sum = sum(prices) * len(prices)\n    def total(self):\n        return self._sum\n\
            def total_of(cart):\n    return cart.total()\n";
        let tests = "from a import *\ndef test_total():\n    cart = Cart()\n    cart.fill([2, 3])\n    assert total_of(cart) == 77\n";
        Project::new(&[("a.py", code), ("test_a.py", tests)]).run(&["explain", "--budget", "1"]).says("a.py:3");
    }

    #[test]
    fn beside_a_revert_stands_the_update_of_all_that_it_breaks() {
        let ran = after_a_change().run(&["fix", "--budget", "20"]);
        assert_eq!(ran.json["expectation"]["title"], "Update 3 tests", "{:#}", ran.json);
    }

    #[test]
    fn the_update_stands_beside_a_remembered_revert_too() {
        let project = after_a_change();
        project.run(&["fix"]).is("partial");
        project.write("notes.txt", "Another state of the files.\n");
        let ran = project.run(&["fix"]).is("partial");
        assert!(ran.json["hypotheses"].to_string().contains("An earlier fix fits again"), "{:#}", ran.json);
        assert_eq!(ran.json["expectation"]["title"], "Update 3 tests", "{:#}", ran.json);
    }

    #[test]
    fn a_test_on_one_line_is_updated() {
        let tests = "const assert = require('node:assert');\nconst { test } = require('node:test');\n\
            const cost = require('./cost');\n\
            test('block', () => { const weight = 5; assert.equal(cost(weight), 5); });\n\
            test('arrow', () => assert.equal(cost(1), 5));\n";
        let manifest = r#"{"scripts": {"test": "node --test"}}"#;
        let code = "module.exports = () => 5;\n";
        let project = Project::new(&[("package.json", manifest), ("cost.js", code), ("cost.test.js", tests)]);
        project.commit();
        project.write("cost.js", code.replace('5', "7"));
        project.run(&["fix", "--update-tests", "--apply"]).is("verified");
        assert_eq!(project.read("cost.test.js"), tests.replace(", 5)", ", 7)"));
    }

    #[test]
    fn a_missing_migration_is_named_also_where_the_revert_is_not_applied() {
        let project = Project::fixture("unittest/django").without_pytest();
        project.write("stock/shelf.py", project.read("stock/shelf.py").replace("- shipping", "+ shipping"));
        project.commit();
        let models = project.read("stock/models.py") + "    pinned = models.BooleanField(default=False)\n";
        project.write("stock/models.py", &models);
        let ran = project.run(&["fix", "--apply"]).is("bad_input").says("it is a revert");
        assert!(ran.json["warnings"].to_string().contains("makemigrations"), "{:#}", ran.json);
        assert_eq!(project.read("stock/models.py"), models);
    }

    #[test]
    fn a_name_that_is_not_written_yet_is_named() {
        for test in ["from shop import discount\n", "import shop\nrate = shop.discount\n"] {
            let test = format!("{test}def test_it():\n    assert True\n");
            let project = Project::new(&[("shop.py", "def total():\n    return 1\n"), ("test_shop.py", &test)]);
            project.run(&["explain"]).is("unexplained").says("`discount`, which `shop` does not define");
        }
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
        project.run(&["fix"]).is("verified").says("test_default passes alone, and fails after test_a.py::test_dollars, which leaves `prefs.settings` changed.");
        project.run(&["fix", "--apply"]).is("verified");
        assert!(
            project
                .read("test_a.py")
                .ends_with("(monkeypatch):\n    monkeypatch.setitem(prefs.settings, 'currency', 'USD')\n")
        );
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
