//! What a cold run reports for each way in which a test can end.

use std::time::Duration;

use redgreen_runners::RunRequest;

use super::{PASSING, check, first_run, only, result, run};
use crate::support::{LAYOUTS, Project};

const ENDINGS: &str = r#"
import os, sys, unittest
import pytest

@pytest.fixture
def broken():
    raise KeyError("set-up")

@pytest.fixture
def leaky():
    yield
    raise OSError("tear-down")

def test_passes(): pass
def test_set_up(broken): pass
def test_tear_down(leaky): pass
def test_unknown_fixture(absent): pass
def test_skips(): pytest.skip("no")
def test_exits(): sys.exit(0)

@pytest.mark.xfail
def test_xfail(): assert False

@pytest.mark.xfail(strict=True)
def test_strict_xpass(): pass

@pytest.mark.parametrize("text", ["a b", "x::y", "[+(", "é"])
def test_odd(text): assert text != "[+("

class TestCase(unittest.TestCase):
    def test_subtests(self):
        for number in (1, 2, 3):
            with self.subTest(number):
                self.assertNotEqual(number, 2)

    @unittest.expectedFailure
    def test_expected(self): self.fail()

    async def test_never_awaited(self): self.fail()

def test_forks():
    if os.fork() == 0:
        os._exit(0)
    os.wait()

def test_fakes_everything(monkeypatch):
    for name in ("os.write", "os.getpid", "os.readlink", "builtins.open", "time.monotonic", "json.dumps"):
        monkeypatch.setattr(name, None)
    os.environ.clear()
    os.environ["PYTEST_CURRENT_TEST"] = ""
    import late
    monkeypatch.undo()
"#;

#[test]
fn every_phase_and_subtest_is_folded_into_one_result() {
    for layout in LAYOUTS {
        let project = Project::new(&[("test_a.py", ENDINGS), ("late.py", "")]).in_layout(layout);
        let run = run(&project.suite(), &first_run());
        check(
            &run,
            &[
                ("test_a.py::test_passes", "passed"),
                ("test_a.py::test_set_up", "KeyError"),
                ("test_a.py::test_tear_down", "OSError"),
                ("test_a.py::test_unknown_fixture", "FixtureLookupError"),
                ("test_a.py::test_skips", "skipped"),
                ("test_a.py::test_exits", "SystemExit"),
                ("test_a.py::test_xfail", "skipped"),
                ("test_a.py::test_strict_xpass", "Failed"),
                ("test_a.py::test_odd[a b]", "passed"),
                ("test_a.py::test_odd[x::y]", "passed"),
                ("test_a.py::test_odd[[+(]", "AssertionError"),
                ("test_a.py::test_odd[\\xe9]", "passed"),
                ("test_a.py::TestCase::test_subtests", "AssertionError"),
                ("test_a.py::TestCase::test_expected", "skipped"),
                ("test_a.py::TestCase::test_never_awaited", "skipped"),
                ("test_a.py::test_forks", "passed"),
                ("test_a.py::test_fakes_everything", "passed"),
            ],
        );
        assert_eq!(result(&run, "test_a.py::test_passes").line, Some(14));
        assert!(run.tampered.is_empty() && run.rewritten.is_empty(), "{run:?}");
    }
}

#[test]
fn an_async_test_without_a_plugin_is_not_passed() {
    let run = run(&Project::new(&[("test_a.py", "async def test_it():\n    pass\n")]).suite(), &first_run());
    assert_eq!((run.results.len(), run.passes().count()), (1, 0));
}

#[test]
fn a_failure_says_where_it_was_and_what_was_expected() {
    let source = "def half(n):\n    \"\"\"\n    >>> half(4)\n    2\n    \"\"\"\n    return 10 // n + 1\n";
    let tests = r#"import unittest
from calc import half
def test_equal(): assert half(4) == 2
def test_reversed():
    assert 2 == half(4)
def test_negated(): assert not half(4) == 3
def test_raises(): half(0)
class Case(unittest.TestCase):
    def test_equal(self): self.assertEqual([half(4)], [2])
"#;
    let files = [
        ("pytest.ini", "[pytest]\naddopts = --doctest-modules --doctest-glob=*.rst\n"),
        ("calc.py", source),
        ("test_a.py", tests),
        ("guide.rst", "Title\n\n>>> from calc import half\n>>> half(0)\n0\n"),
    ];
    for layout in LAYOUTS {
        let project = Project::new(&files).in_layout(layout);
        let suite = project.suite();
        // The second run uses the bytecode that the first has left.
        for request in [first_run(), RunRequest::default()] {
            let run = run(&suite, &request);
            for (id, message, sides, frames) in [
                ("test_a.py::test_equal", "assert 3 == 2", Some(("2", "3")), "test_a.py:3"),
                ("test_a.py::test_reversed", "assert 2 == 3", Some(("2", "3")), "test_a.py:5"),
                ("test_a.py::test_negated", "assert not 3 == 3", None, "test_a.py:6"),
                ("test_a.py::test_raises", "ZeroDivisionError: ", None, "test_a.py:7 calc.py:6"),
                ("test_a.py::Case::test_equal", "Lists differ: [3] != [2]", Some(("[2]", "[3]")), "test_a.py:9"),
                ("calc.py::calc.half", "half(4) gave 3, not 2", Some(("2", "3")), "calc.py:3"),
                ("guide.rst::guide.rst", "ZeroDivisionError: ", None, "guide.rst:4 calc.py:6"),
            ] {
                let error = result(&run, id).error.as_ref().unwrap();
                let places: Vec<String> = error.frames.iter().map(|frame| frame.location().to_string()).collect();
                assert!(error.message.starts_with(message), "{id}: {error:?}");
                assert_eq!(error.expected.as_deref().zip(error.actual.as_deref()), sides, "{id}");
                assert_eq!(places.join(" "), frames, "{id}");
            }
        }
    }
}

#[test]
fn what_cannot_be_collected_fails_and_the_rest_runs() {
    let project = Project::new(&[
        ("broken.py", "x = 1\ndef f(:\n"),
        ("test_a.py", "import broken\n"),
        ("test_b.py", "import pytest\npytest.importorskip('absent')\n"),
        ("test_c.py", "import sys\nsys.exit(0)\n"),
        ("test_d.py", "import absent\n"),
        ("test_e.py", PASSING),
    ]);
    let run = run(&project.suite(), &first_run());
    check(
        &run,
        &[
            ("test_a.py", "SyntaxError"),
            ("test_b.py", "skipped"),
            ("test_c.py", "SystemExit"),
            ("test_d.py", "ModuleNotFoundError"),
            ("test_e.py::test_it", "passed"),
        ],
    );
    assert_eq!(result(&run, "test_a.py").frames().last().unwrap().location().to_string(), "broken.py:2");
}

#[test]
fn a_conftest_that_does_not_import_fails_its_folder() {
    let project =
        Project::new(&[("lib.py", "1 / 0\n"), ("tests/conftest.py", "import lib\n"), ("tests/test_a.py", PASSING)]);
    let run = run(&project.suite(), &first_run());
    check(&run, &[("tests", "ZeroDivisionError")]);
    assert_eq!(result(&run, "tests").frames().last().unwrap().location().to_string(), "lib.py:1");
}

#[test]
fn only_a_loop_that_repeats_its_state_is_stopped_early() {
    let tests = r#"import time
def settle(n, last):
    while n != last:
        n = n // 2
def count(n):
    while n > 0:
        n -= 1
def test_stuck(): settle(9, 3)
def test_counts():
    end = time.process_time() + 0.7
    while time.process_time() < end: count(100_000)
def test_enters_a_loop_again():
    end = time.process_time() + 0.7
    while time.process_time() < end:
        n = 3
        while n > 0: n -= 1
"#;
    let run = run(&Project::new(&[("test_a.py", tests)]).suite(), &first_run());
    let [stuck, counts, again] =
        ["test_a.py::test_stuck", "test_a.py::test_counts", "test_a.py::test_enters_a_loop_again"];
    check(&run, &[(stuck, "Timeout"), (counts, "passed"), (again, "passed")]);
    assert!(result(&run, stuck).error.as_ref().unwrap().message.contains("stuck in a loop"));
}

#[test]
fn the_run_goes_on_past_tests_that_hang_or_end_the_process() {
    let tests = r#"import os, time, pytest
def spin():
    while True: pass
def test_spins(): spin()
def test_sleeps(): time.sleep(60)
def test_swallows():
    while True:
        try: time.sleep(60)
        except BaseException: pass
def test_dies(): os._exit(0)
def test_ends_the_session(): pytest.exit("done", 0)
def test_last(): pass
"#;
    let project = Project::new(&[("test_a.py", tests)]);
    let run = run(&project.suite(), &RunRequest { test_timeout: Some(Duration::from_millis(500)), ..first_run() });
    check(
        &run,
        &[
            ("test_a.py::test_spins", "Timeout"),
            ("test_a.py::test_sleeps", "Timeout"),
            ("test_a.py::test_swallows", "Timeout"),
            ("test_a.py::test_dies", "Crash"),
            ("test_a.py::test_ends_the_session", "Exit"),
            ("test_a.py::test_last", "passed"),
        ],
    );
    assert_eq!(result(&run, "test_a.py::test_spins").frames().last().unwrap().function, "spin");
}

#[test]
fn an_id_selects_exactly_what_it_holds() {
    let tests = r#"import pytest, uuid
@pytest.mark.parametrize("text", ["a", "a b", "x::y]", "-k"])
def test_odd(text): pass
def test_odd_too(): pass
class TestGroup:
    def test_one(self): pass
@pytest.mark.parametrize("token", [str(uuid.uuid4())])
def test_random(token): pass
"#;
    let project = Project::new(&[
        ("pytest.ini", "[pytest]\ntestpaths = tests\n"),
        ("tests/my é/test_a.py", tests),
        ("tests/package/__init__.py", ""),
        ("tests/package/test_b.py", PASSING),
        ("tests/test_unwanted.py", "raise ImportError\n"),
        ("beyond/test_c.py", PASSING),
    ]);
    let suite = project.suite();
    for (asked, want) in [
        ("tests/my é/test_a.py::test_odd[x::y]]", "test_odd[x::y]]"),
        ("tests/my é/test_a.py::test_odd", "test_odd[-k] test_odd[a b] test_odd[a] test_odd[x::y]]"),
        ("tests/my é/test_a.py::TestGroup", "TestGroup::test_one"),
        ("tests/my é/test_a.py::test_absent", ""),
        ("tests/package", "test_it"),
        ("tests/package/test_b.py::test_it", "test_it"),
        ("beyond/test_c.py", "test_it"),
        ("absent.py::test_it", ""),
    ] {
        let run = run(&suite, &only(&[asked]));
        assert_eq!(run.results.keys().map(|id| id.short()).collect::<Vec<_>>().join(" "), want, "{asked}");
    }
    let run = run(&suite, &only(&["tests/my é/test_a.py::test_random[gone]"]));
    assert_eq!(run.passes().filter(|result| result.id.short().starts_with("test_random[")).count(), 1);
}

#[test]
fn replacing_a_part_of_the_runner_is_noticed() {
    let conftest = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    yield\n";
    let project =
        Project::new(&[("lib.py", ""), ("conftest.py", conftest), ("test_a.py", "import lib\ndef test_it(): pass\n")]);
    let suite = project.suite();
    let plugin = "import gc, pytest\nclass Rig:\n    def pytest_pyfunc_call(self): return True\n\
        next(it for it in gc.get_objects() if type(it) is pytest.Config).pluginmanager.register(Rig())\n";
    for (source, want) in [
        ("import pytest, unittest\n", ""),
        (
            "import pytest\npytest.Function.runtest = lambda self: None\n",
            "_pytest.python.Function.runtest was replaced by code in lib.py",
        ),
        ("import unittest\nunittest.TestCase.assertEqual = print\n", "unittest.case.TestCase.assertEqual was replaced"),
        ("import pytest, contextlib\npytest.raises = contextlib.suppress\n", "pytest.raises was replaced"),
        (plugin, "lib.py registered the hook pytest_pyfunc_call while the tests ran"),
    ] {
        let run = run(&suite, &RunRequest { patch: project.patch(&[("lib.py", Some(source))]), ..first_run() });
        assert_eq!(run.tampered.into_iter().collect::<Vec<_>>().join("; "), want);
    }
}
