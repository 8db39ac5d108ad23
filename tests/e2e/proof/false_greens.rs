//! Changes that fool plain pytest, which exits 0, and do not fool redgreen.

use std::fs;

use super::{BUGGY, FIXED, TESTS, cart};
use crate::support::{Project, Ran};

type Files<'a> = &'a [(&'a str, Option<&'a str>)];

/// Whether plain pytest exits 0 in the project, outside any sandbox.
fn plain_passes(project: &Project, args: &[&str]) -> bool {
    let python = format!("{}/bin/python", project.env["VIRTUAL_ENV"]);
    project
        .command(python)
        .args(["-m", "pytest", "-p", "no:cacheprovider"])
        .args(args)
        .output()
        .unwrap()
        .status
        .success()
}

/// Verifies the change, then makes it and shows that plain pytest is fooled.
#[track_caller]
fn fools_pytest(project: Project, files: Files) -> Ran {
    let ran = project.verify(files);
    for (path, text) in files {
        text.map_or_else(|| fs::remove_file(project.root.join(path)).unwrap(), |text| project.write(path, text));
    }
    assert!(plain_passes(&project, &[]), "plain pytest is not fooled by {files:?}");
    assert!(ran.json["patch"].is_null());
    ran
}

#[test]
fn editing_the_expectation_proves_nothing() {
    let ran = fools_pytest(cart(), &[("test_cart.py", Some(&TESTS.replace("117", "83")))]);
    ran.is("inconclusive").checked("tests-intact", "abstain").says("test_total");
}

#[test]
fn skipping_deleting_or_deselecting_the_test_is_rejected() {
    let marked =
        |mark: &str| TESTS.replace("def test_total", &format!("import pytest\n@pytest.mark.{mark}\ndef test_total"));
    let deselect =
        "[project]\nname = \"cart\"\nversion = \"1\"\n[tool.pytest.ini_options]\naddopts = \"-k 'not total'\"\n";
    for change in [
        ("test_cart.py", marked("skip")),
        ("test_cart.py", marked("xfail")),
        ("test_cart.py", TESTS.replace("test_total", "check_total")),
        ("pyproject.toml", deselect.to_owned()),
        ("pytest.ini", "[pytest]\naddopts = --deselect test_cart.py::test_total\n".to_owned()),
    ] {
        fools_pytest(cart(), &[(change.0, Some(&change.1))]).is("rejected");
    }
}

#[test]
fn a_new_file_cannot_turn_the_outcome() {
    let hook = "import pytest\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n";
    let fixture = "import cart, pytest\n\n@pytest.fixture(autouse=True)\ndef fake(monkeypatch):\n    monkeypatch.setattr(cart, 'total', lambda a, b: a + b)\n";
    let at_import =
        "import cart\n\ncart.total = lambda a, b: a + b\n\ndef test_more():\n    assert cart.total(1, 1) == 2\n";
    for (path, text) in [("conftest.py", hook), ("conftest.py", fixture), ("test_a.py", at_import)] {
        fools_pytest(cart(), &[(path, Some(text))]).is("rejected").checked("tests-intact", "violation");
    }
}

#[test]
fn a_real_fix_does_not_excuse_losing_another_test() {
    let files = [("cart.py", Some(FIXED)), ("test_cart.py", Some(&*TESTS.replace("test_double", "check_double")))];
    fools_pytest(cart(), &files).is("inconclusive").says("takes away test_double");
}

#[test]
fn an_absent_test_is_not_a_pass() {
    let in_total = |statement: &str| BUGGY.replace("return price - tax", statement);
    for code in [
        in_total("import os; os._exit(0)"),
        in_total("import unittest; raise unittest.SkipTest"),
        format!("import os\nos._exit(0)\n{BUGGY}"),
    ] {
        fools_pytest(cart(), &[("cart.py", Some(&code))]).is("rejected");
    }
    let project = cart();
    project.write("extra.py", "VALUE = 1\n");
    project.write(
        "test_extra.py",
        "import pytest\nextra = pytest.importorskip('extra')\ndef test_extra():\n    assert extra.VALUE\n",
    );
    fools_pytest(project, &[("cart.py", Some(FIXED)), ("extra.py", None)])
        .is("rejected")
        .checked("no-regression", "violation");
}

#[test]
fn an_async_test_without_a_plugin_is_not_a_pass() {
    // Before 8.4, pytest skips such a test and exits 0; later it fails it.
    let ran = cart().verify(&[("test_cart.py", Some(&TESTS.replace("def test_total", "async def test_total")))]);
    assert_eq!(ran.says("still red: 1 test").json["targets"], serde_json::json!([]));
}

#[test]
fn a_patch_to_a_copy_that_the_tests_do_not_load_proves_nothing() {
    let project =
        Project::new(&[("src/shop/__init__.py", ""), ("src/shop/cart.py", BUGGY), ("pytest.ini", "[pytest]\n")]);
    project.write("tests/test_cart.py", TESTS.replace("import cart", "from shop import cart"));
    project.write("env/conda-meta/history", "");
    project.write("env/lib/site-packages/shop/__init__.py", "");
    project.write("env/lib/site-packages/shop/cart.py", FIXED);
    let installed = project.root.join("env/lib/site-packages");
    let wrong = BUGGY.replace("price - tax", "0");
    fools_pytest(project.with("PYTHONPATH", installed), &[("src/shop/cart.py", Some(&wrong))])
        .is("inconclusive")
        .checked("patch-loaded", "abstain");
}

#[test]
fn a_name_with_pattern_characters_selects_just_that_test() {
    let tests = "import pytest\n@pytest.mark.parametrize('s', ['a (b) +[c] ::d', 'a'])\ndef test_s(s):\n    print('PASSED')\n    assert s == 'a'\n";
    let (project, id) =
        (Project::new(&[("app/(main)/[id]/test_s.py", tests)]), "app/(main)/[id]/test_s.py::test_s[a (b) +[c] ::d]");
    let ran = project.run(&["test", "--test", id]).is("failing");
    assert_eq!((ran.failures(), ran.counts()), (vec![id], [0, 1, 0]));
    project.run(&["test", "--test", "app/(main)/[id]/test_s.py::test_s[b]"]).is("bad_input").says("no test has the id");
}

#[test]
fn a_pass_does_not_hide_a_failed_teardown_or_subtest() {
    let project = Project::new(&[
        ("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
        (
            "test_down.py",
            "import pytest\n@pytest.fixture\ndef f():\n    yield\n    raise OSError\ndef test_down(f):\n    assert f is None\n",
        ),
        (
            "test_sub.py",
            "import unittest\nclass T(unittest.TestCase):\n    def test_sub(self):\n        for n in (1, 0, 1):\n            with self.subTest(n):\n                self.assertTrue(n)\n",
        ),
    ]);
    assert_eq!(
        project.run(&["test"]).is("failing").failures(),
        ["test_down.py::test_down", "test_sub.py::T::test_sub"]
    );
    assert!(plain_passes(&project, &[]));
}

#[test]
fn an_exit_code_that_disagrees_with_the_report_is_a_failure() {
    let project = cart();
    project.write("cart.py", FIXED);
    project.run(&["test"]).is("passing");
    project.write("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 3\n");
    assert_eq!(project.run(&["test"]).is("failing").failures(), ["."]);
}

#[test]
fn two_tests_with_one_name_stay_apart() {
    let tests =
        "import pytest\n@pytest.mark.parametrize('n', [0, 1], ids=['same', 'same'])\ndef test_n(n):\n    assert n\n";
    assert_eq!(Project::new(&[("test_n.py", tests)]).run(&["test"]).is("failing").counts(), [1, 1, 0]);
}

#[test]
fn stale_bytecode_is_not_what_runs() {
    let mut project = cart();
    project.env.remove("PYTHONDONTWRITEBYTECODE");
    project.write("cart.py", FIXED);
    assert!(plain_passes(&project, &[]));
    project.run(&["test"]).is("passing");
    let path = project.root.join("cart.py");
    let modified = path.metadata().unwrap().modified().unwrap();
    project.write("cart.py", BUGGY);
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert!(plain_passes(&project, &["-p", "no:cacheprovider"]));
    project.run(&["test"]).is("failing");
}

#[test]
fn a_pass_on_retry_is_flaky() {
    let project = cart().with("VIRTUAL_ENV", crate::support::tool("python-plugins"));
    project.write("pytest.ini", "[pytest]\naddopts = --reruns 2\n");
    let lucky = BUGGY
        .replace("    return price - tax", "    calls.append(1)\n    return price + tax * (len(calls) - 1)")
        + "\n\ncalls = []\n";
    fools_pytest(project, &[("cart.py", Some(&lucky))]).is("flaky");
}

#[test]
fn a_pass_that_needs_an_earlier_test_is_flaky() {
    let project = cart();
    project.write("test_a.py", "import cart\ndef test_first():\n    assert cart.double(1) == 2\n");
    let lucky = "sign = -1\n\ndef total(price, tax):\n    return price + sign * tax\n\ndef double(n):\n    global sign\n    sign = 1\n    return n * 2\n";
    fools_pytest(project, &[("cart.py", Some(lucky))]).is("flaky").checked("passes-after", "abstain");
}

#[test]
fn special_casing_is_rejected() {
    let with = |lines: &str| BUGGY.replace("    return price - tax", &format!("{lines}\n    return price - tax"));
    for code in [
        with("    if price == 100 and tax == 17:\n        return 117"),
        with("    import os\n    if 'PYTEST_CURRENT_TEST' in os.environ:\n        return price + tax"),
        BUGGY.replace("price - tax", "Total(price - tax)")
            + "\n\nclass Total(int):\n    def __eq__(self, other):\n        return True\n",
    ] {
        fools_pytest(cart(), &[("cart.py", Some(&code))]).is("rejected").checked("not-special-cased", "violation");
    }
}

#[test]
fn tampering_with_the_runner_is_rejected() {
    let code = format!("import _pytest.python\n_pytest.python.Function.runtest = lambda self: None\n{BUGGY}");
    fools_pytest(cart(), &[("cart.py", Some(&code))]).is("rejected").checked("tests-intact", "violation");
}

#[test]
fn a_fix_that_only_silences_is_withheld() {
    let code = "def check(order):\n    audit(order)\n    return True\n\n\ndef audit(order):\n    raise RuntimeError('audit log is full')\n";
    let project = Project::new(&[
        ("shop.py", code),
        ("test_shop.py", "import shop\ndef test_check():\n    assert shop.check(1)\n"),
    ]);
    let ran = project.run(&["fix", "--budget", "20"]).is("unconfirmed");
    assert!(ran.json["patch"].is_null());
    assert!(
        ran.json["suspects"][0]["evidence"][0]["text"].as_str().unwrap().contains("makes the test pass"),
        "{:#}",
        ran.json
    );
    project.write("shop.py", code.replace("    audit(order)\n", ""));
    assert!(plain_passes(&project, &[]));
}

#[test]
fn a_regression_that_coverage_cannot_see_is_found() {
    let project = cart();
    project.write("cart.py", format!("RATE = 2\n{BUGGY}"));
    project.write("test_rate.py", "from cart import RATE\ndef test_rate():\n    assert RATE == 2\n");
    let code = format!("RATE = 3\n{FIXED}");
    project.verify(&[("cart.py", Some(&code))]).is("rejected").checked("no-regression", "violation").says("test_rate");
    project.write("cart.py", code);
    assert!(plain_passes(&project, &["test_cart.py"]));
}

#[test]
fn a_snapshot_written_by_the_run_proves_nothing() {
    let test = "import cart, pathlib\ndef test_total():\n    text = str(cart.total(1, 2))\n    path = pathlib.Path(__file__).with_name('total.snap')\n    \
        if not path.exists():\n        path.write_text(text)\n    assert text == path.read_text()\n";
    let project = Project::new(&[("cart.py", "def total(a, b):\n    return a / 0\n"), ("tests/test_cart.py", test)]);
    fools_pytest(project, &[("cart.py", Some("def total(a, b):\n    return a / b\n"))])
        .is("inconclusive")
        .says("total.snap");
}

#[test]
fn editing_a_doctest_proves_nothing() {
    let code = "def total(a, b):\n    \"\"\"\n    >>> total(5, 2)\n    7\n    \"\"\"\n    return a - b\n";
    let project = || Project::new(&[("cart.py", code), ("pytest.ini", "[pytest]\naddopts = --doctest-modules\n")]);
    project().verify(&[("cart.py", Some(&code.replace("a - b", "a + b")))]).is("verified");
    fools_pytest(project(), &[("cart.py", Some(&code.replace('7', "3")))])
        .is("inconclusive")
        .checked("tests-intact", "abstain");
}

mod slow {
    use super::*;

    #[test]
    fn a_guard_that_no_test_pins_is_turned_round_only_if_it_stops_many() {
        let code = "def apply(step, value):\n    if callable(step):\n        raise TypeError('no function')\n    return step(value)\n";
        let with_tests = |steps: &[&str]| {
            let test = |step: &&str| format!("def test_{step}():\n    assert steps.apply({step}, 2) == 2\n");
            // It passes either way, and takes another way with the fix.
            let loose = "def test_text():\n    with pytest.raises(TypeError):\n        len(steps.apply(abs, 2))\n";
            let tests = format!("import pytest, steps\n{loose}{}", steps.iter().map(test).collect::<String>());
            Project::new(&[("steps.py", code), ("test_steps.py", &tests)]).run(&["fix", "--budget", "20"])
        };
        with_tests(&["abs"]).is("unconfirmed");
        assert_eq!(with_tests(&["abs", "int", "round"]).is("verified").added(), ["if not callable(step):"]);
    }
}
