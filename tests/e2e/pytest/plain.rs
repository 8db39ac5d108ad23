//! A cold run ends as pytest's own does.

use redgreen_core::{Cancel, Patch};
use redgreen_runners::{Level, RunRequest, Trial};

use super::{PASSING, check, first_run, ids, result, run, with_plugins};
use crate::support::Project;

fn plain_pytest_passes(project: &Project) -> bool {
    let mut python = project.command(format!("{}/bin/python", project.env["VIRTUAL_ENV"]));
    python.args(["-B", "-m", "pytest", "-p", "no:cacheprovider"]).output().unwrap().status.success()
}

#[test]
fn what_fails_pytest_after_its_last_test_fails_the_project() {
    let extra_report = "import pytest\ndef pytest_runtest_logfinish(nodeid, location):\n    \
        report = pytest.TestReport('test_a.py::unseen', location, {}, 'passed', None, 'call')\n    \
        terminal.stats['passed'].append(report)\n\
        def pytest_sessionstart(session):\n    global terminal\n    \
        terminal = session.config.pluginmanager.get_plugin('terminalreporter')\n";
    for (conftest, plain_passes, kind) in [
        ("def pytest_unconfigure(): raise OSError\n", false, "OSError"),
        ("def pytest_sessionfinish(): raise KeyError\n", false, "KeyError"),
        ("def pytest_sessionfinish(session): session.exitstatus = 1\n", false, "RunnerError"),
        ("import atexit, os\natexit.register(os._exit, 3)\n", false, "RunnerError"),
        (extra_report, true, "RunnerError"),
    ] {
        let project = Project::new(&[("conftest.py", conftest), ("test_a.py", PASSING)]);
        assert_eq!(plain_pytest_passes(&project), plain_passes, "{conftest}");
        check(&run(&project.suite(), &first_run()), &[(".", kind), ("test_a.py::test_it", "passed")]);
    }
}

#[test]
fn a_coverage_threshold_counts_for_the_whole_suite_also_under_xdist() {
    let library = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n";
    let tests = "import lib\ndef test_it(): assert lib.sign(2) == 1\n";
    let project = with_plugins(Project::new(&[("lib.py", library), ("test_a.py", tests)]));
    project.write("pytest.ini", "[pytest]\naddopts = -n 2 --cov=lib --cov-fail-under=70\n");
    project.run(&["test"]).is("passing");
    project.write("pytest.ini", "[pytest]\naddopts = -n 2 --cov=lib --cov-fail-under=100\n");
    assert_eq!(project.run(&["test"]).is("failing").failures(), ["."]);
    project.run(&["test", "--test", "test_a.py::test_it"]).is("passing");
}

#[test]
fn a_skip_has_its_reason_and_a_skipped_subtest_does_not_skip_its_test() {
    let tests = r#"import sys, unittest, pytest
@pytest.mark.skipif(True, reason="needs a database")
def test_marked(): pass
@pytest.mark.xfail(reason="known")
def test_expected(): assert False
@pytest.mark.xfail(strict=True)
def test_strict(): pass
class Case(unittest.TestCase):
    def test_late(self):
        with self.subTest(): pass
        self.skipTest("late")
def test_rows(subtests):
    with subtests.test(row=1): pytest.skip("one row")
    with subtests.test(): pass
"#;
    let project = Project::new(&[
        ("test_a.py", tests),
        ("test_b.py", "import pytest\npytest.skip('all', allow_module_level=True)\n"),
    ]);
    let run = run(&project.suite(), &first_run());
    let want = [
        ("test_a.py::test_marked", "skipped", Some("needs a database")),
        ("test_a.py::test_expected", "skipped", Some("expected to fail: known")),
        ("test_a.py::test_strict", "Failed", None),
        ("test_a.py::Case::test_late", "skipped", Some("late")),
        ("test_a.py::test_rows", "passed", Some("(row=1) one row")),
        ("test_b.py", "skipped", Some("all")),
    ];
    check(&run, &want.map(|(id, outcome, _)| (id, outcome)));
    for (id, _, reason) in want {
        assert_eq!(result(&run, id).skip_reason.as_deref(), reason, "{id}");
    }
}

#[test]
fn a_saved_counterexample_is_replayed() {
    // Only the user's first run is lucky enough to draw it.
    let tests = r#"import os
from hypothesis import given, settings, strategies
@settings(max_examples=200 if "LUCKY" in os.environ else 1)
@given(strategies.integers())
def test_it(number):
    if "LUCKY" in os.environ:
        assert abs(number) < 1000
    assert number != 1000
"#;
    let mut project = with_plugins(Project::new(&[("test_a.py", tests), (".gitignore", ".hypothesis\n")]));
    // In CI Hypothesis keeps no examples.
    project.env.retain(|name, _| ["PATH", "HOME", "VIRTUAL_ENV"].contains(&name.as_str()) || name.starts_with("XDG_"));
    check(&run(&project.suite(), &first_run()), &[("test_a.py::test_it", "passed")]);
    let project = project.with("LUCKY", "1");
    assert!(!plain_pytest_passes(&project));
    check(&run(&project.suite(), &first_run()), &[("test_a.py::test_it", "AssertionError")]);
}

#[test]
fn a_repeat_on_a_worker_draws_anew_and_a_trial_does_not() {
    let tests = "import random\ndef test_it(): raise KeyError(random.random())\n";
    let plain = Project::new(&[("test_a.py", tests)]);
    for project in [plain, with_plugins(Project::new(&[("test_a.py", tests)]))] {
        let (tests, cancel) = (ids(&["test_a.py::test_it"]), Cancel::default());
        let mut worker = project.suite().worker(&Patch::default(), &tests, &cancel).unwrap();
        let trial = Trial { changes: &[], tests: &tests, level: Level::Fresh, timeout_ms: 30_000, watch: &[] };
        let before = worker.trial(&trial, &cancel).unwrap();
        assert_ne!(worker.repeat(&trial, &cancel).unwrap(), worker.repeat(&trial, &cancel).unwrap());
        assert_eq!(worker.trial(&trial, &cancel).unwrap(), before);
    }
}

#[test]
fn what_a_test_compiles_lands_beside_its_source() {
    let tests = r#"import compileall
def test_it(tmp_path):
    (tmp_path / "module.py").write_text("")
    assert compileall.compile_dir(tmp_path)
    assert len(list(tmp_path.glob("__pycache__/module.*.pyc"))) == 1
"#;
    check(&run(&Project::new(&[("test_a.py", tests)]).suite(), &first_run()), &[("test_a.py::test_it", "passed")]);
}

mod slow {
    use super::*;

    #[test]
    fn the_seed_decides_what_is_drawn_unless_the_project_sets_its_own() {
        let tests = r#"import random
from hypothesis import given, settings, strategies
def test_randomly(): raise KeyError(random.random())
def test_hypothesis():
    drawn = []
    settings(derandomize=False, max_examples=20)(given(strategies.integers())(lambda number: drawn.append(number)))()
    raise KeyError(drawn)
"#;
        let project = with_plugins(Project::new(&[("test_a.py", tests)]));
        let drawn = |seed: u32| {
            let run = run(&project.suite(), &RunRequest { seed, ..RunRequest::default() });
            ["test_randomly", "test_hypothesis"].map(|name| result(&run, &format!("test_a.py::{name}")).error.clone())
        };
        let [first, again, other] = [0, 0, 1].map(drawn);
        assert_eq!(first, again);
        assert!(first[0] != other[0] && first[1] != other[1], "{first:?}");
        project.write("pytest.ini", "[pytest]\naddopts = --randomly-seed=7 --hypothesis-seed=7\n");
        assert_eq!(drawn(0), drawn(1));
    }
}
