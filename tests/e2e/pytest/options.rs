//! The user's options stay, but for those that would hide results.

use redgreen_core::Cancel;

use super::{PASSING, check, discover, first_run, result, run, with_plugins};
use crate::support::{LAYOUTS, Project};

const TESTS: &str = r#"import pytest, lib
def test_one(): assert lib.answer() == 1
def test_two(): assert lib.answer() == 2
@pytest.mark.xdist_group("g")
def test_three(): assert lib.answer() == 3
@pytest.mark.slow
def test_deselected(): pass
"#;

#[test]
fn options_that_hide_results_are_overridden_and_the_others_kept() {
    let settings = "[pytest]\naddopts = -x --cov=lib --cov-fail-under=100 -n 2 --dist loadgroup --sw --pdb -m 'not slow'\n\
        filterwarnings = error\nmarkers = slow\nasyncio_default_fixture_loop_scope = function\n";
    for layout in LAYOUTS {
        let files = [("pytest.ini", settings), ("lib.py", "def answer():\n    return 3\n"), ("test_a.py", TESTS)];
        let project = with_plugins(Project::new(&files)).in_layout(layout);
        // The oldest pytest-asyncio does not know its setting, and that warning would be an error.
        project.write("pytest.ini", settings.replace("= error", "= \n  error\n  ignore:Unknown config option"));
        let run = run(&project.suite(), &first_run());
        check(
            &run,
            &[
                ("test_a.py::test_one", "AssertionError"),
                ("test_a.py::test_two", "AssertionError"),
                ("test_a.py::test_three", "passed"),
            ],
        );
        assert!(
            result(&run, "test_a.py::test_three")
                .coverage
                .files()
                .any(|(file, lines)| file.name() == "lib.py" && lines == [2])
        );
        assert!(run.tampered.is_empty(), "{:?}", run.tampered);
    }
}

#[test]
fn warnings_as_errors_fail_only_the_tests_that_warn() {
    let tests = "import warnings\ndef test_warns(): warnings.warn('old')\ndef test_quiet(): pass\n";
    let project = Project::new(&[("pytest.ini", "[pytest]\nfilterwarnings = error\n"), ("test_a.py", tests)]);
    let suite = discover(&project, &["python", "-X", "dev", "-m", "pytest", "-W", "error"]).unwrap();
    check(&run(&suite, &first_run()), &[("test_a.py::test_warns", "UserWarning"), ("test_a.py::test_quiet", "passed")]);
}

#[test]
fn plugins_rerun_await_and_seed_as_usual() {
    let tests = r#"import asyncio, random, pytest
attempts = []
@pytest.mark.flaky(reruns=2)
def test_flaky():
    attempts.append(1)
    assert len(attempts) > 1
@pytest.mark.flaky(reruns=2)
def test_hopeless(): raise KeyError
@pytest.mark.asyncio
async def test_awaits(): await asyncio.sleep(0)
def test_draws(): assert (random.random(), hash("text")) is None
"#;
    let project = with_plugins(Project::new(&[("test_a.py", tests)]));
    let suite = project.suite();
    let [first, second] = [(); 2].map(|()| run(&suite, &first_run()));
    check(
        &first,
        &[
            ("test_a.py::test_flaky", "retried"),
            ("test_a.py::test_hopeless", "KeyError"),
            ("test_a.py::test_awaits", "passed"),
            ("test_a.py::test_draws", "AssertionError"),
        ],
    );
    assert_eq!(result(&first, "test_a.py::test_draws").error, result(&second, "test_a.py::test_draws").error);
}

#[test]
fn an_option_whose_plugin_is_missing_is_named() {
    let project = Project::new(&[("pytest.ini", "[pytest]\naddopts = --cov=lib\n"), ("test_a.py", PASSING)]);
    let error = project.suite().run(&first_run(), &Cancel::default()).unwrap_err().to_string();
    assert!(error.contains("unrecognized arguments: --cov=lib") && error.contains("install the plugin"), "{error}");
}

#[test]
fn the_users_variables_reach_pytest_and_the_probe_does_not_reach_a_nested_one() {
    let tests = r#"import os, shutil, subprocess, sys, helper
def test_environment():
    assert os.environ["DJANGO_SETTINGS_MODULE"] == "site.settings"
    assert os.path.dirname(shutil.which("python")) == os.path.dirname(sys.executable)
def test_nested(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
def test_unwanted(): assert False
"#;
    let project = Project::new(&[("tests/test_a.py", tests), ("tools/helper.py", "")]);
    let tools = project.root.join("tools");
    let project = project
        .with("PYTHONPATH", tools)
        .with("PYTEST_ADDOPTS", "-k 'not unwanted'")
        .with("DJANGO_SETTINGS_MODULE", "site.settings");
    let run = run(&project.suite(), &first_run());
    check(&run, &[("tests/test_a.py::test_environment", "passed"), ("tests/test_a.py::test_nested", "passed")]);
}
