//! Which interpreter is chosen, and what is said when it will not do.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use redgreen_core::Cancel;

use super::{PASSING, check, discover, empty_environment, environment, first_run, run};
use crate::support::Project;

fn stand_in(prefix: &Path, mark: &str) {
    for dir in ["bin", "lib/python3.12/site-packages/pytest"] {
        fs::create_dir_all(prefix.join(dir)).unwrap();
    }
    for file in ["bin/python", "bin/python3"] {
        fs::write(prefix.join(file), "").unwrap();
        fs::set_permissions(prefix.join(file), fs::Permissions::from_mode(0o755)).unwrap();
    }
    if mark == "conda-meta" { fs::create_dir(prefix.join(mark)) } else { fs::write(prefix.join(mark), "") }.unwrap();
}

#[test]
fn each_kind_of_environment_outranks_the_one_before() {
    let mut project = Project::new(&[("pyproject.toml", ""), ("test_a.py", PASSING)]);
    let home = project.root.with_file_name("home");
    // Poetry's own way to name an environment.
    let naming = "import base64, hashlib, os\n\
        print(base64.urlsafe_b64encode(hashlib.sha256(os.getcwd().encode()).digest()).decode()[:8], end='')";
    let hash = project.command("python3").args(["-c", naming]).output().unwrap().stdout;
    let poetry = format!("../cache/pypoetry/virtualenvs/shop-{}-py3.12", String::from_utf8(hash).unwrap());
    project.env.retain(|name, _| name.starts_with("XDG_") || name == "PATH");
    let path = format!("{0}/.pyenv/shims:{0}/system/bin:{1}", home.display(), project.env["PATH"]);
    project = project.with("HOME", &home).with("PATH", path);

    for (prefix, mark, setting, reason) in [
        ("../home/system", "file", ("", ""), "first python3 on PATH"),
        ("../home/.pyenv/versions/3.12.10", "file", (".python-version", "3.12\n"), "shims/python3 leads to it"),
        ("../home/base", "conda-meta", ("CONDA_PREFIX", ""), "active conda environment"),
        ("../home/miniconda3/envs/lab", "conda-meta", ("environment.yml", "name: lab\n"), "environment.yml names"),
        (&poetry, "pyvenv.cfg", ("", ""), "Poetry's environment"),
        ("../home/active", "pyvenv.cfg", ("VIRTUAL_ENV", ""), "active virtual environment"),
        ("../.venv", "pyvenv.cfg", ("../pyproject.toml", "[tool.uv.workspace]\n"), "project's own environment"),
        ("my env", "pyvenv.cfg", ("", ""), "my env is the project's own"),
        (".venv", "pyvenv.cfg", ("", ""), ".venv is the project's own"),
        ("../home/uv", "pyvenv.cfg", ("UV_PROJECT_ENVIRONMENT", ""), "uv's environment"),
    ] {
        stand_in(&project.root.join(prefix), mark);
        let prefix = project.root.join(prefix).canonicalize().unwrap();
        match setting {
            ("", _) => {}
            (variable, "") => project = project.with(variable, &prefix),
            (file, text) => project.write(file, text),
        }
        if setting.0 == ".python-version" {
            stand_in(&home.join(".pyenv/versions/3.12.9"), "file");
            stand_in(&home.join(".pyenv"), "file");
            fs::rename(home.join(".pyenv/bin"), home.join(".pyenv/shims")).unwrap();
        }
        // Above the project's folder, only what is not the home folder or above it counts.
        if setting.0 == "../pyproject.toml" {
            project = project.with("HOME", "/nonexistent");
        }
        let info = project.suite().infos().remove(0);
        let shown = prefix.strip_prefix(&project.root).unwrap_or(&prefix).join("bin/python");
        assert!(info.command.contains(shown.to_str().unwrap()) && info.reason.contains(reason), "{reason}: {info:?}");
    }
}

#[test]
fn a_command_is_resolved_to_an_interpreter_and_its_arguments() {
    let tests = "import sys, os\ndef test_module(): assert os.getcwd() in sys.path\ndef test_other(): pass\n";
    let project = Project::new(&[("tests/test_a.py", tests), ("pytest.ini", "")]);
    environment(&project, &project.root.join(".venv"));
    let project = project.with("VIRTUAL_ENV", "/nonexistent");
    for (command, want) in [
        (&["python3", "-m", "pytest", "-k", "module"][..], "passed"),
        (&[".venv/bin/python", "-m", "pytest", "-k", "module"], "passed"),
        (&["uv", "run", "pytest", "-k", "module"], "AssertionError"),
        (&["poetry", "run", "python", "-m", "pytest", "tests/test_a.py::test_module"], "passed"),
    ] {
        let suite = discover(&project, command).unwrap();
        assert_eq!(suite.infos()[0].command, command.join(" "));
        check(&run(&suite, &first_run()), &[("tests/test_a.py::test_module", want)]);
    }
    let error = discover(&project, &["python3.99", "-m", "pytest"]).err().unwrap().to_string();
    assert!(error.contains("names python3.99, which cannot be found"), "{error}");
}

#[test]
fn an_environment_that_will_not_do_gets_its_remedy() {
    let project = Project::new(&[("test_a.py", PASSING)]);
    let prefix = project.root.join(".venv");
    let packages = empty_environment(&project, &prefix);
    let problem = || {
        discover(&project, &[]).and_then(|suite| suite.run(&first_run(), &Cancel::default())).unwrap_err().to_string()
    };
    let says = |words: &str| assert!(problem().contains(words), "{}", problem());

    says("run `.venv/bin/python -m ensurepip && .venv/bin/python -m pip install pytest`");
    fs::create_dir(packages.join("pip")).unwrap();
    says("run `.venv/bin/python -m pip install pytest`");
    project.write(".venv/pyvenv.cfg", project.read(".venv/pyvenv.cfg") + "uv = 0.9\n");
    says("run `uv pip install --python .venv/bin/python pytest`");
    fs::remove_file(prefix.join("bin/python")).unwrap();
    symlink("/nonexistent/bin/python3", prefix.join("bin/python")).unwrap();
    says("no longer there; create the environment again");
}

#[test]
fn a_test_sees_its_environment_but_not_the_login_in_pips_settings() {
    let tests = r#"import pathlib, sys
def test_settings(): assert "made-up" in pathlib.Path(sys.prefix, "pip.conf").read_text()
def test_other_file(): assert "made-up" in pathlib.Path(sys.prefix, "notes.txt").read_text()
"#;
    for layout in crate::support::LAYOUTS {
        let project = Project::new(&[("test_a.py", tests)]).in_layout(layout);
        environment(&project, &project.root.join(".venv"));
        for file in [".venv/pip.conf", ".venv/notes.txt"] {
            project.write(file, "[global]\nindex-url = https://me:made-up@index.invalid/\n");
        }
        let want = [("test_a.py::test_settings", "AssertionError"), ("test_a.py::test_other_file", "passed")];
        check(&run(&project.suite(), &first_run()), &want);
    }
}

mod full {
    use super::*;
    use crate::support::tool;

    #[test]
    fn the_environments_of_tox_nox_and_hatch_run_the_projects_own_files() {
        let manifest = "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = ['hatchling']\n\
            build-backend = 'hatchling.build'\n[tool.hatch.envs.test]\ndependencies = ['pytest']\n";
        let nox = "import nox\n@nox.session\ndef tests(session): session.install('.', 'pytest')\n";
        for (name, args) in
            [("tox", &["-e", "py", "--notest"][..]), ("nox", &[]), ("Hatch", &["env", "create", "test"])]
        {
            let mut project = Project::new(&[
                ("pyproject.toml", manifest),
                ("tox.ini", "[testenv]\ndeps = pytest\n"),
                ("noxfile.py", nox),
                ("src/shop/__init__.py", "PRICE = 1\n"),
                ("tests/test_a.py", "import shop\ndef test_it(): assert shop.PRICE == 2\n"),
            ]);
            project.env.remove("VIRTUAL_ENV");
            let data = project.outer.path().join("data");
            let project = project.with("XDG_DATA_HOME", data);
            let made =
                project.command(tool("python-managers/bin").join(name.to_lowercase())).args(args).output().unwrap();
            assert!(made.status.success(), "{made:?}");
            project.write("src/shop/__init__.py", "PRICE = 2\n");
            let suite = project.suite();
            assert!(suite.infos()[0].reason.contains(name), "{:?}", suite.infos());
            check(&run(&suite, &first_run()), &[("tests/test_a.py::test_it", "passed")]);
        }
    }
}
