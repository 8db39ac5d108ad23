//! The tests import the tree under test, however the project is installed, or the run says that they did not.

use std::fs;
use std::path::Path;

use redgreen_runners::RunRequest;

use super::{check, environment, first_run, run};
use crate::support::{LAYOUTS, Project};

const TESTS: &str = r#"import subprocess, sys
import shop
def test_here(): assert shop.PRICE == 2
def test_in_a_child(): subprocess.run([sys.executable, "-c", "import shop; assert shop.PRICE == 2"], check=True)
"#;

/// What setuptools generates for a layout that one folder on the path cannot express.
const FINDER: &str = r#"import sys
from importlib.util import spec_from_file_location
MAPPING = {'shop': 'ROOT/src/shop'}
class _EditableFinder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + "/__init__.py")
def install():
    sys.meta_path.append(_EditableFinder)
"#;

fn shop() -> Project {
    Project::new(&[("pyproject.toml", ""), ("src/shop/__init__.py", "PRICE = 1\n"), ("tests/test_a.py", TESTS)])
}

/// The same size as the original, so only its time tells the two apart.
fn fixed(project: &Project) -> RunRequest {
    RunRequest { patch: project.patch(&[("src/shop/__init__.py", Some("PRICE = 2\n"))]), ..RunRequest::default() }
}

#[test]
fn an_editable_install_leads_to_the_patched_tree() {
    let mut project = shop();
    let packages = environment(&project, &project.root.join(".venv"));
    std::os::unix::fs::symlink(&project.root, project.outer.path().join("link")).unwrap();
    for (pth, finder) in [
        ("ROOT/src", ""),
        ("import __editable___finder; __editable___finder.install()", FINDER),
        ("ROOT/../link/src", ""),
    ] {
        for (name, text) in [("shop.pth", pth), ("__editable___finder.py", finder)] {
            fs::write(packages.join(name), text.replace("ROOT", project.root.to_str().unwrap())).unwrap();
        }
        for layout in LAYOUTS {
            project = project.in_layout(layout);
            let suite = project.suite();
            assert_eq!(run(&suite, &first_run()).failures().count(), 2, "{pth} {layout}");
            let run = run(&suite, &fixed(&project));
            check(&run, &[("tests/test_a.py::test_here", "passed"), ("tests/test_a.py::test_in_a_child", "passed")]);
            assert!(run.foreign.is_empty() && run.loaded.iter().any(|file| file.as_str() == "src/shop/__init__.py"));
        }
    }
}

#[test]
fn another_copy_is_reported_as_foreign() {
    let project = shop();
    let packages = environment(&project, &project.root.join(".venv"));
    let worktree = project.root.with_file_name("worktree");
    fs::write(packages.join("shop.pth"), worktree.to_str().unwrap()).unwrap();
    for copy in [&worktree, &packages] {
        fs::create_dir_all(copy.join("shop")).unwrap();
        fs::write(copy.join("pyproject.toml"), "").unwrap();
        fs::write(copy.join("shop/__init__.py"), "PRICE = 2\n").unwrap();
        let run = run(&project.suite(), &fixed(&project));
        assert_eq!(run.passes().count(), 2);
        assert_eq!(Vec::from_iter(run.foreign), [copy.join("shop/__init__.py").to_str().unwrap()]);
        assert!(run.loaded.iter().all(|file| file.name() != "__init__.py"), "{:?}", run.loaded);
    }
}

#[test]
fn an_environment_opens_a_sibling_project_and_no_other_folder() {
    let project =
        Project::new(&[("test_a.py", "def test_sibling(): import sibling\ndef test_notes(): import notes\n")]);
    let packages = environment(&project, &project.root.join(".venv"));
    let [sibling, notes] = ["sibling", "notes"].map(|name| project.root.with_file_name(name));
    for file in [sibling.join("sibling.py"), sibling.join("setup.py"), notes.join("notes.py")] {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    fs::write(packages.join("links.pth"), format!("{}\n{}\n", sibling.display(), notes.display())).unwrap();
    let run = run(&project.suite(), &first_run());
    check(&run, &[("test_a.py::test_sibling", "passed"), ("test_a.py::test_notes", "ModuleNotFoundError")]);
}

/// Only old versions of pytest leave it out. Their own tests depend on that.
#[test]
fn unittest_is_loaded_only_if_pytest_loads_it() {
    let test = "import sys\ndef test_a(): assert 'unittest' not in sys.modules\n";
    let project = Project::new(&[("test_a.py", test)]).with("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
    let python = Path::new(&project.env["VIRTUAL_ENV"]).join("bin/python");
    let plain = project.command(python).args(["-m", "pytest", "-p", "no:cacheprovider"]).output().unwrap();
    project.run(&["test"]).is(if plain.status.success() { "passing" } else { "failing" });
}
