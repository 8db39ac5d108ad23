//! Which folders are projects, and which part each file plays.

use redgreen_core::{RelPath, TestId};
use redgreen_runners::Role;

use super::{PASSING, check, discover, first_run, run};
use crate::support::Project;

/// Each Python file holds a test, and settings that follow a `=` are pytest's.
fn laid_out(files: &str) -> Project {
    let project = Project::new(&[]);
    for file in files.split(' ') {
        match file.split_once('=') {
            Some((name, setting)) => project.write(name, format!("[tool.pytest.ini_options]\n{setting}\n")),
            None => project.write(file, if file.ends_with(".py") { PASSING } else { "" }),
        }
    }
    project
}

#[test]
fn a_workspace_is_divided_into_projects() {
    for (files, want) in [
        ("test_a.py", "."),
        ("setup.cfg tests/test_a.py", "."),
        ("lib.py tests/pytest.ini tests/test_a.py", "."),
        ("package.json api/tox.ini api/test_a.py", "api"),
        ("pyproject.toml a/pyproject.toml a/test_a.py b/setup.py b/test_b.py c/pyproject.toml c/lib.py", "a b"),
        ("pyproject.toml test_a.py plugin/pyproject.toml plugin/test_b.py", ". plugin"),
        ("pyproject.toml test_a.py examples/x/setup.py examples/x/test_b.py tests/data/pyproject.toml", "."),
        ("pyproject.toml=testpaths=['packages'] packages/a/pyproject.toml packages/a/test_a.py", "."),
        ("pyproject.toml=testpaths=['tests'] tests/test_a.py b/pyproject.toml b/test_b.py", ". b"),
        ("pyproject.toml=python_files='check_*.py' check_a.py", "."),
    ] {
        let project = laid_out(files);
        let dirs: Vec<String> = project.suite().infos().iter().map(|info| info.dir.to_string()).collect();
        assert_eq!(dirs.join(" "), want, "{files}");
    }
}

#[test]
fn what_is_no_project_is_said_so() {
    for (files, want) in [
        ("pyproject.toml lib.py", "has Python code but no tests"),
        ("lib.py", "has Python code but no tests"),
        ("Cargo.toml scripts/release.py fixtures/a/pyproject.toml fixtures/a/test_a.py", "there is no project"),
    ] {
        let error = discover(&laid_out(files), &[]).err().unwrap().to_string();
        assert!(error.contains(want), "{files}: {error}");
    }
}

#[test]
fn each_project_of_a_monorepo_runs_once_in_its_own_folder() {
    let project = laid_out("pyproject.toml tests/test_a.py plugin/pytest.ini plugin/lib.py");
    project.write("plugin/tests/test_a.py", "import lib\ndef test_own(): pass\n");
    let suite = project.suite();
    let inner = "plugin/tests/test_a.py::test_own";
    check(&run(&suite, &first_run()), &[("tests/test_a.py::test_it", "passed"), (inner, "passed")]);
    let command = suite.rerun_command(&TestId::new(inner)).unwrap();
    assert!(project.command("sh").args(["-c", &command]).output().unwrap().status.success(), "{command}");
}

#[test]
fn a_file_is_source_test_or_settings() {
    let project = Project::new(&[
        ("tox.ini", "[pytest]\npython_files = test_*.py check_*.py\naddopts = --doctest-glob='*.rst'\n"),
        ("lib/__init__.py", ""),
        ("lib/test_utils.py", "def make_client(): pass\n"),
        ("lib/test_core.py", PASSING),
        ("lib/testing/__init__.py", ""),
        ("lib/test/__init__.py", ""),
        ("testing/test_a.py", PASSING),
    ]);
    let suite = project.suite();
    for (files, role) in [
        ("lib/core.py lib/test_utils.py lib/testing/__init__.py lib/test/__init__.py lib/pytest.py", Role::Source),
        ("tox.ini models/weights.pth tests/.pytest_cache/README.md", Role::Source),
        ("lib/test_core.py lib/test_new.py check_a.py conftest.py lib/conftest.py guide.rst", Role::Test),
        ("tests/data/a.json lib/tests/helper.py testing/helper.py lib/__snapshots__/a.ambr", Role::Test),
        (
            "pytest.ini tests/pytest.toml src/sitecustomize.py usercustomize.py a.pth pytest.py _pytest/a.py",
            Role::Settings,
        ),
    ] {
        for file in files.split(' ') {
            assert_eq!(suite.role(&RelPath::new(file).unwrap()), role, "{file}");
        }
    }
}

#[test]
fn a_file_that_is_named_outright_and_holds_tests_is_a_test() {
    let project = laid_out("tests.py checks.py unnamed.py test_a.py");
    project.write("pytest.ini", "[pytest]\naddopts = --doctest-modules ./tests.py checks.py::test_it lib.py\n");
    project.write("lib.py", "def total(): pass\n");
    let suite = project.suite();
    let roles = ["tests.py", "checks.py", "lib.py", "unnamed.py"].map(|file| suite.role(&RelPath::new(file).unwrap()));
    assert_eq!(roles, [Role::Test, Role::Test, Role::Source, Role::Source]);
}
