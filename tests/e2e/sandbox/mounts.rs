//! Folders of the project, and of the system, in which the user has mounted something.

use std::fs;
use std::path::PathBuf;

use super::sandboxes;
use crate::support::{Project, Ran, binary, node};

/// Runs `redgreen test` where each pair's first folder is mounted at its second. The mounts end with the command.
fn test_with_mounts(project: &Project, mounts: &[(PathBuf, PathBuf)]) -> Ran {
    let mut command = project.command(project.host().which("bwrap").unwrap());
    command.args(["--dev-bind", "/", "/"]);
    for (from, at) in mounts {
        command.arg("--bind").args([from, at]);
    }
    let output = command.arg(binary()).args(["test", "--json"]).output().unwrap();
    let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    Ran { code: output.status.code().unwrap(), json }
}

const PLACES: [&str; 5] = ["node_modules/.cache", "node_modules/twice", ".venv/lib", ".git/lfs", "data"];

const READS_AND_WRITES: &str = r#"const assert = require('node:assert');
const fs = require('node:fs');

require('node:test')('mounted', () => {
  assert.equal(require('twice')(require('./rate.js')), 14);
  for (const place of ['.venv/lib', '.git/lfs', 'data']) assert.ok(fs.existsSync(`${place}/index.js`), place);
  fs.mkdirSync('node_modules/.cache/tool', { recursive: true });
  for (const place of ['node_modules/twice', '.venv/lib', '.git/lfs', 'data']) {
    fs.writeFile(`${place}/written`, '', () => {});
  }
});
"#;

#[test]
fn a_mount_in_the_project_changes_no_result_and_takes_no_write() {
    for sandbox in sandboxes().into_iter().chain(["bubblewrap:overlay".to_owned()]) {
        let files = [
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("rate.js", "module.exports = 7;"),
            ("rate.test.js", READS_AND_WRITES),
            (".venv/pyvenv.cfg", ""),
        ];
        let project = node::equip(Project::new(&files), "node").in_sandbox(&sandbox);
        project.commit();
        let mut mounts = Vec::new();
        for (number, place) in PLACES.iter().enumerate() {
            project.write(&format!("../disk{number}/index.js"), "module.exports = (n) => n * 2;");
            fs::create_dir_all(project.root.join(place)).unwrap();
            mounts.push((project.root.with_file_name(format!("disk{number}")), project.root.join(place)));
        }
        assert_eq!(test_with_mounts(&project, &mounts).is("passing").counts(), [1, 0, 0], "{sandbox}");
        for (disk, place) in &mounts {
            assert_eq!(fs::read_dir(disk).unwrap().count(), 1, "{sandbox} wrote to {}", place.display());
        }
    }
}

/// A folder of the test's stands in for a runner that is installed among the system's folders.
#[test]
fn the_temporary_folder_of_a_workflow_is_hidden_among_the_systems() {
    let test = "import pathlib\n\n\
        def test_beside():\n    assert pathlib.Path('/usr/src/notes').read_text() == 'text'\n\n\
        def test_token():\n    assert pathlib.Path('/usr/src/_temp/token').read_text() == 'text'\n";
    for sandbox in sandboxes() {
        let files = [("test_look.py", test), ("../runner/notes", "text"), ("../runner/_temp/token", "text")];
        let project = Project::new(&files).in_sandbox(&sandbox).with("RUNNER_TEMP", "/usr/src/_temp");
        let ran = test_with_mounts(&project, &[(project.root.with_file_name("runner"), "/usr/src".into())]);
        assert_eq!(ran.is("failing").failures(), ["test_look.py::test_token"], "{sandbox}");
    }
}
