//! unittest and Django's runner, where no pytest is installed.

use redgreen_core::{RelPath, TestId};

use super::worker::{Bench, LEVELS, UNCHANGED};
use super::{check, discover, first_run, only, result, run};
use crate::support::Project;

const OUTCOMES: &str = r#"import doctest, os, unittest, lib
def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(lib))
    return tests
class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise KeyError("no")
    def test_a(self): pass
    def test_b(self): pass
class Shared(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.one = lib.one()
    @classmethod
    def tearDownClass(cls): raise OSError("no")
    def test_a(self): pass
    def test_b(self): pass
class Tests(unittest.TestCase):
    async def test_async(self): pass
    def test_ends(self): os._exit(0)
    def test_equal(self): self.assertEqual(lib.one(), 2)
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    @unittest.expectedFailure
    def test_lucky(self): pass
    def test_own_suite(self):
        result = unittest.TestResult()
        unittest.TestSuite([Broken("test_a")]).run(result)
        assert result.errors
    def test_rows(self):
        for n in range(3):
            with self.subTest(n=n): self.assertLess(n, 2)
    @unittest.skip("later")
    def test_skipped(self): pass
    def test_stuck(self):
        while True: pass
"#;

#[test]
fn no_outcome_is_lost_or_flattered() {
    let project = Project::new(&[
        ("lib.py", "def one():\n    \"\"\"\n    >>> one()\n    1\n    \"\"\"\n    return 1\n"),
        ("tests/test_a.py", OUTCOMES),
        ("tests/test_import.py", "import unittest\nclass T(unittest.TestCase): 1 / 0\n"),
        ("tests/test_skipped.py", "import unittest\nraise unittest.SkipTest('later')\n"),
    ]);
    let project = project.without_pytest();
    let suite = discover(&project, &["python", "-m", "unittest", "discover", "-f", "tests"]).unwrap();
    let all = run(&suite, &first_run());
    let id = |name: &str| format!("tests/test_a.py::{name}");
    let named = [
        ("Broken::test_a", "KeyError"),
        ("Broken::test_b", "KeyError"),
        ("Shared::test_a", "passed"),
        ("Shared::test_b", "OSError"),
        ("Tests::test_async", "skipped"),
        ("Tests::test_ends", "Crash"),
        ("Tests::test_equal", "AssertionError"),
        ("Tests::test_expected", "skipped"),
        ("Tests::test_lucky", "Failed"),
        ("Tests::test_own_suite", "passed"),
        ("Tests::test_rows", "AssertionError"),
        ("Tests::test_skipped", "skipped"),
        ("Tests::test_stuck", "Timeout"),
        ("lib.one", "passed"),
    ]
    .map(|(name, outcome)| (id(name), outcome));
    let mut want: Vec<(&str, &str)> = named.iter().map(|(id, outcome)| (id.as_str(), *outcome)).collect();
    want.extend([("tests/test_import.py", "ZeroDivisionError"), ("tests/test_skipped.py", "skipped")]);
    check(&all, &want);
    let equal = result(&all, &id("Tests::test_equal"));
    let error = equal.error.as_ref().unwrap();
    assert_eq!((equal.line, error.expected.as_deref(), error.actual.as_deref()), (Some(20), Some("2"), Some("1")));
    assert_eq!(result(&all, &id("Shared::test_b")).coverage.lines(&RelPath::new("lib.py").unwrap()), [6]);
    check(&run(&suite, &only(&[&id("lib.one")])), &[(&id("lib.one"), "passed")]);
}

#[test]
fn the_runner_and_its_command_follow_from_the_project() {
    let cases = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n";
    for (files, name, command) in [
        (&[("tests.py", cases)][..], "unittest", "-m unittest discover"),
        (&[("tests/test_a.py", cases)], "unittest", "-m unittest discover -s tests"),
        (&[("tests/test_a.py", cases), ("tests/test_b.py", "def test_b(): pass\n")], "pytest", "-m pytest"),
        (&[("a/test_a.py", cases), ("b/test_b.py", cases)], "pytest", "-m pytest"),
        (&[("test_a.py", cases), ("Makefile", "test:\n\tpython -m unittest -b\n")], "unittest", "-m unittest -b"),
        (&[("a/tests.py", cases), ("manage.py", "")], "Django", "manage.py test"),
        (&[("a/tests.py", cases), ("manage.py", ""), ("conftest.py", "")], "pytest", "-m pytest"),
        (&[("tests/tests.py", cases), ("tests/runtests.py", "import django")], "Django", "tests/runtests.py"),
        (
            &[("tests/tests.py", cases), ("tests/settings.py", "INSTALLED_APPS = []")],
            "Django",
            "--settings=tests.settings",
        ),
    ] {
        let info = Project::new(files).without_pytest().suite().infos().remove(0);
        assert!(info.name == name && info.command.ends_with(command), "{files:?}: {info:?}");
    }
}

#[test]
fn a_command_is_followed_or_refused_and_doctor_needs_a_test() {
    let project = Project::fixture("unittest/django").without_pytest();
    project.run(&["doctor"]).is("ready").says("Django");
    project.write("other.py", "print('hello')\n");
    for (command, words) in [("nosetests", "starts no runner"), ("python other.py", "runs no tests of unittest")] {
        project.write("redgreen.toml", format!("command = {command:?}\n"));
        project.run(&["test"]).is("setup_failure").says(words);
    }
    project.write("redgreen.toml", "command = 'python -m unittest'\n");
    project.run(&["doctor"]).is("setup_failure").says("no test can be collected").says("ImproperlyConfigured");
}

#[test]
fn django_has_its_database_in_every_trial() {
    let project = Project::fixture("unittest/django").without_pytest();
    let [shipping, committed] =
        ["ShelfTests::test_shipping_is_added", "CommittedTests::test_the_migrated_rows_are_there"]
            .map(|name| format!("stock/tests.py::{name}"));
    let mut bench = Bench::new(&project);
    for level in LEVELS {
        bench.check(level, &committed, UNCHANGED, "passed");
        bench.check(level, &committed, UNCHANGED, "passed");
        bench.check(level, &shipping, UNCHANGED, "AssertionError");
        bench.check(level, &shipping, ("stock/shelf.py", "- shipping", "+ shipping"), "passed");
    }
    for (test, code) in [(shipping, 1), (committed, 0)] {
        let command = project.suite().rerun_command(&TestId::new(&test)).unwrap();
        assert_eq!(project.command("/bin/sh").args(["-c", &command]).output().unwrap().status.code(), Some(code));
    }
    project.write("stock/models.py", "import stock.gone\n");
    check(&run(&project.suite(), &first_run()), &[(".", "ModuleNotFoundError")]);
}

mod slow {
    use super::*;

    #[test]
    fn a_slip_is_fixed_under_either_runner() {
        let ran = Project::fixture("unittest/django").without_pytest().run(&["fix"]).is("verified");
        assert_eq!(ran.added(), ["return cost + shipping"]);
        Project::fixture("unittest/one_slip").without_pytest().run(&["fix"]).is("verified");
    }

    #[test]
    fn a_report_becomes_a_test_with_the_database() {
        let project = Project::fixture("unittest/django").without_pytest();
        let report = project.outer.path().join("report.md");
        std::fs::write(&report, "`total('bag', 10, 2)` returns 8, but it should return 12.").unwrap();
        let ran = project.run(&["repro", "--report", report.to_str().unwrap()]).is("reproduced");
        assert!(ran.added().contains(&"self.assertEqual(total('bag', 10, 2), 12)"), "{:?}", ran.added());
    }

    #[test]
    fn tags_and_parallel_runs_are_the_runners_own() {
        let project = Project::fixture("unittest/django").without_pytest();
        let tests = project
            .read("stock/tests.py")
            .replace("class Shelf", "from django.test import tag\n@tag('a')\nclass Shelf");
        project.write("stock/tests.py", tests);
        let suite = discover(&project, &["python", "manage.py", "test", "--parallel=2", "--exclude-tag=a"]).unwrap();
        check(
            &run(&suite, &first_run()),
            &[("stock/tests.py::CommittedTests::test_the_migrated_rows_are_there", "passed")],
        );
    }
}
