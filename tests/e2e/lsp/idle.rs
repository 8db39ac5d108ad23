//! Once the editor is idle, every change has had all tests run on it, wherever it was made.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, Instant};

use serde_json::json;

use super::client::{Client, PATIENCE};
use super::{BROKEN, FIXED, TESTS, calculator};
use crate::support::Project;
use crate::support::terminal::succeed;

pub const CONF: &str = "def load():\n    return {'rate': 2, 'name': 'shop'}\n";
const APP: &str = "\
import functools

import conf


@functools.cache
def settings():
    return conf.load()


def name():
    return settings()['name']


def fee(n):
    return n * settings()['rate']
";
pub const TOOL: &str = "\
import sys


def add(a, b):
    return a + b


if __name__ == '__main__':
    print(add(int(sys.argv[1]), int(sys.argv[2])))
";
const CONFTEST: &str = "\
import subprocess
import sys

import pytest


@pytest.fixture
def tool():
    return lambda *args: subprocess.check_output([sys.executable, '-S', 'tool.py', *args], text=True)
";
pub const HELPERS: &str = "def read(file):\n    return open(file).read().strip()\n";
pub const NAME_TEST: &str = "import app\n\nFACTOR = 1\n\n\ndef test_name():\n    assert app.name() == 'shop'\n";

/// The coverage map misjudges who uses each of its files: through a cache, a child process, an import or a library.
pub fn tangled() -> Project {
    let project = Project::new(&[
        ("pytest.ini", "[pytest]\n"),
        (".gitignore", ".env\n"),
        (".env", "MODE=a\n"),
        ("golden.md", "a\n"),
        ("rates.json", "1\n"),
        ("conf.py", CONF),
        ("app.py", APP),
        ("tool.py", TOOL),
        ("helpers.py", HELPERS),
        ("conftest.py", CONFTEST),
        ("test_a.py", NAME_TEST),
        ("redgreen.toml", "env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = '1' }\n"),
    ]);
    for (name, imports, claim) in [
        ("cached", "import app", "app.fee(3) == 6"),
        ("child", "", "tool('2', '3') == '5\\n'"),
        ("database", "import sqlite3", "sqlite3.connect('shop.db').execute('pragma user_version').fetchone() == (1,)"),
        ("dependency", "import installed.deep", "installed.deep.VALUE == 1"),
        ("env", "from helpers import read", "read('.env') == 'MODE=a'"),
        ("golden", "from helpers import read", "read('golden.md') == 'a'"),
        ("imported", "from test_a import FACTOR\nfrom tool import add", "add(2, 2) == 4 * FACTOR"),
        ("rates", "from helpers import read", "read('rates.json') == '1'"),
    ] {
        project.write(&format!("test_{name}.py"), format!("{imports}\n\n\ndef test_it(tool):\n    assert {claim}\n"));
    }
    set_database(&project, 1);
    set_dependency(&project, 1);
    let packages = project.outer.path().join("packages");
    project.with("PYTHONPATH", packages)
}

pub fn set_database(project: &Project, version: u8) {
    let script = format!("import sqlite3; sqlite3.connect('shop.db').execute('pragma user_version = {version}')");
    succeed(project.command(format!("{}/bin/python", project.env["VIRTUAL_ENV"])).args(["-S", "-c", &script]));
}

pub fn set_dependency(project: &Project, value: u8) {
    let package = project.outer.path().join("packages/installed");
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("deep.py"), format!("VALUE = {value}\n")).unwrap();
}

/// With `file` open, all tests passing and no search.
pub fn at_rest(project: &Project, file: &str) -> Client {
    let mut client = Client::with_status(project, json!({ "search": false }));
    client.open(file);
    client.rests("passing");
    client
}

#[test]
fn a_test_that_is_added_from_outside_to_an_open_file_runs() {
    let project = calculator(FIXED);
    let mut client = Client::with_status(&project, json!({ "run": "save", "search": false }));
    client.open("test_calc.py");
    client.catch_up();
    let with = |name: &str| format!("{TESTS}\n\ndef test_{name}():\n    assert False\n");
    project.write("test_calc.py", with("unseen"));
    client.rests_failing(&["test_calc.py::test_unseen"]);

    // Some editors reload the file, which is no typing.
    project.write("test_calc.py", with("reloaded"));
    client.retype("test_calc.py", &with("reloaded"));
    client.rests_failing(&["test_calc.py::test_reloaded"]);

    client.retype("test_calc.py", &with("unsaved"));
    client.catch_up();
    project.write("test_calc.py", TESTS);
    client.command("runTests", json!([]));
    client.rests_failing(&["test_calc.py::test_unsaved"]);

    // The editor is quicker than the watcher.
    project.write("test_new.py", "def test_new():\n    assert False\n");
    client.open("test_new.py");
    client.rests_failing(&["test_calc.py::test_unsaved", "test_new.py::test_new"]);
}

#[test]
fn a_folder_that_is_replaced_is_watched_again() {
    let project = calculator(FIXED);
    let mut client = at_rest(&project, "test_calc.py");
    let old = project.outer.path().join("old");
    fs::rename(&project.root, &old).unwrap();
    client.rests("errored");
    assert!(std::process::Command::new("cp").arg("-R").args([&old, &project.root]).status().unwrap().success());
    client.rests("passing");
    project.write("calc.py", BROKEN);
    client.rests_failing(&["test_calc.py::test_add"]);
}

#[test]
fn an_open_file_that_a_tool_keeps_writing_holds_no_run_back_and_makes_the_status_stale() {
    let project = calculator(FIXED);
    project.write(".gitignore", "server.out\n");
    let mut log = "started\n".to_owned();
    project.write("server.out", &log);
    let mut client = at_rest(&project, "calc.py");
    client.open("server.out");
    client.catch_up();
    log.push_str("a request\n");
    project.write("server.out", &log);
    client.until("a stale status", |client| client.status["state"] == "stale");

    client.retype("calc.py", BROKEN);
    client.save("calc.py");
    let deadline = Instant::now() + PATIENCE;
    while client.status["failed"] != 1 {
        assert!(Instant::now() < deadline, "{}", client.status);
        log.push_str("a request\n");
        project.write("server.out", &log);
        client.retype("server.out", &log);
        client.catch_up();
        std::thread::sleep(Duration::from_millis(100));
    }
}

mod full {
    use redgreen_harness::node;

    use super::*;

    #[test]
    fn a_changed_link_or_mode_counts_as_a_change() {
        let project = calculator(FIXED);
        let tests = "import os\n\n\ndef test_link():\n    assert os.readlink('now') == 'calc.py'\n\n\n\
                     def test_mode():\n    assert not os.stat('calc.py').st_mode & 0o100\n";
        project.write("test_files.py", tests);
        symlink("calc.py", project.root.join("now")).unwrap();
        let mut client = at_rest(&project, "calc.py");
        fs::remove_file(project.root.join("now")).unwrap();
        symlink("pytest.ini", project.root.join("now")).unwrap();
        client.rests_failing(&["test_files.py::test_link"]);
        fs::set_permissions(project.root.join("calc.py"), fs::Permissions::from_mode(0o755)).unwrap();
        client.rests_failing(&["test_files.py::test_link", "test_files.py::test_mode"]);
    }

    #[test]
    fn a_change_in_node_modules_counts_as_a_save() {
        let project = node::project("node_test_one_slip");
        project.run(&["fix", "--apply"]).is("verified");
        let install = |value: u8| project.write("node_modules/tiny/index.js", format!("exports.value = {value};\n"));
        install(1);
        let test = "const { equal } = require('node:assert');\n\
                    require('node:test').test('tiny', () => equal(require('tiny').value, 1));\n";
        project.write("test/tiny.test.cjs", test);
        let mut client = at_rest(&project, "src/cart.js");
        install(2);
        client.rests_failing(&["test/tiny.test.cjs::tiny"]);
        fs::remove_dir_all(project.root.join("node_modules")).unwrap();
        install(1);
        client.rests("passing");
        install(3);
        client.rests_failing(&["test/tiny.test.cjs::tiny"]);
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_change_that_the_map_misjudges_is_found_all_the_same() {
        let project = tangled();
        let mut client = at_rest(&project, "conf.py");
        let mut failing = Vec::new();
        let mut expect = |client: &mut Client, name: &str| {
            failing.push(format!("test_{name}.py::test_it"));
            failing.sort();
            client.rests_failing(&failing.iter().map(String::as_str).collect::<Vec<_>>());
        };
        client.retype("conf.py", &CONF.replace('2', "3"));
        expect(&mut client, "cached");
        for (file, text, test) in [
            ("tool.py", TOOL.replace("a + b", "a * b"), "child"),
            ("test_a.py", NAME_TEST.replace("= 1", "= 2"), "imported"),
        ] {
            client.open(file);
            client.retype(file, &text);
            client.save(file);
            expect(&mut client, test);
        }
        project.write("golden.md", "b\n");
        expect(&mut client, "golden");
        project.write(".env", "MODE=b\n");
        expect(&mut client, "env");
        set_database(&project, 2);
        expect(&mut client, "database");
        set_dependency(&project, 2);
        expect(&mut client, "dependency");

        let jobs = client.jobs();
        project.write(".conf.py.swp", "an editor's own");
        project.write("__pycache__/app.pyc", "a plain run's");
        client.idle();
        assert_eq!(client.jobs(), jobs, "nothing has changed, so nothing runs");
    }
}
