//! A link that leads out of the project opens nothing. It is named, with a remedy that works.

use std::fs;
use std::os::unix::fs::symlink;

use super::{allowing_as_advised, sandboxes};
use crate::support::{Project, Ran, node};

const CART: &str = "def total(price, tax):\n    return price + tax\n";

fn link(project: &Project, path: &str, target: &str) {
    let path = project.root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

/// The warning on the sandbox's part in the failure of `test`.
#[track_caller]
fn blame<'r>(ran: &'r Ran, test: &str) -> &'r str {
    let is_blame = |warning: &&str| warning.starts_with("The sandbox is the likely reason") && warning.contains(test);
    let mut warnings = ran.json["warnings"].as_array().unwrap().iter().map(|warning| warning.as_str().unwrap());
    warnings.find(is_blame).unwrap_or_else(|| panic!("{test}: {:#}", ran.json))
}

#[test]
fn a_linked_module_folder_or_data_file_is_named_and_gets_no_fix() {
    let reads_if_there = "import os\n\ndef test_optional():\n    \
        found = os.path.exists('rates.txt')\n    assert found\n";
    for sandbox in sandboxes() {
        let project = Project::new(&[
            ("../beside/cart.py", CART),
            ("../beside/sources/goods.py", CART),
            ("../beside/tables/sizes.txt", "7"),
            ("../beside/rates.txt", "7"),
            ("pytest.ini", "[pytest]\npythonpath = . lib\n"),
            ("test_module.py", "def test_module():\n    import cart\n"),
            ("test_folder.py", "def test_folder():\n    import goods\n"),
            ("test_data.py", "def test_data():\n    assert open('data/sizes.txt').read() == '7'\n"),
            ("test_optional.py", reads_if_there),
        ])
        .in_sandbox(&sandbox);
        let rows = [
            ("test_module.py", "cart.py", "cart.py"),
            ("test_folder.py", "lib", "sources"),
            ("test_data.py", "data", "tables"),
            ("test_optional.py", "rates.txt", "rates.txt"),
        ];
        for (_, path, target) in rows {
            link(&project, path, &format!("../beside/{target}"));
        }
        let ran = project.run(&["fix"]).is("no_fix").says("because of the sandbox");
        assert_eq!(ran.json["stats"]["trials"], 0, "{sandbox}");
        assert!(!ran.json["warnings"].to_string().contains("--allow-network"), "{:#}", ran.json);
        // Landlock hides what a file holds, but not that it is there.
        for (test, path, target) in &rows[..if sandbox == "landlock" { 3 } else { 4 }] {
            let named = format!("the link {path} -> {}/{target};", project.root.with_file_name("beside").display());
            assert!(blame(&ran, test).contains(&named), "{sandbox}: {:#}", ran.json);
        }
        let project = allowing_as_advised(project, blame(&ran, "test_module.py"));
        let ran = project.run(&["test"]).is("passing");
        assert!(!ran.json["warnings"].to_string().contains("link"), "{:#}", ran.json);
    }
}

#[test]
fn a_bug_beside_a_hidden_link_is_still_fixed() {
    let code = "def total(order):\n    return order.get('data') - order.get('tax')\n";
    let test = "from cart import total\n\ndef test_total():\n    assert total({'data': 100, 'tax': 10}) == 110\n    \
        assert total({'data': 3, 'tax': 4}) == 7\n";
    let project = Project::new(&[("cart.py", code), ("test_cart.py", test), ("../tables/sizes.txt", "")]);
    link(&project, "data", "../tables");
    link(&project, "quiet", "/dev/null");
    let warnings = project.run(&["fix"]).is("verified").json["warnings"].to_string();
    assert!(warnings.contains("the link data -> ") && !warnings.contains("quiet"), "{warnings}");
}

#[test]
fn a_link_to_another_project_with_tests_only_narrows_the_scope() {
    let passes = "def test_it():\n    pass\n";
    let settings = "[pytest]\ntestpaths = tests\n";
    let project = Project::new(&[
        ("pytest.ini", settings),
        ("tests/test_own.py", passes),
        ("../upstream/tests/test_it.py", passes),
    ]);
    link(&project, "reference", "../upstream");
    let ran = project.run(&["test"]).is("passing");
    assert_eq!(ran.json["scope"]["kind"], "affected");
    assert!(ran.json["warnings"].to_string().contains("behind the link reference did not run"), "{:#}", ran.json);
}

#[test]
fn linked_tests_are_never_passed_over() {
    for (path, target) in [("test_shared.py", "../beside/test_shared.py"), ("more", "../beside")] {
        let project = Project::new(&[
            ("test_own.py", "def test_own():\n    pass\n"),
            ("../beside/test_shared.py", "def test_shared():\n    assert False\n"),
        ]);
        link(&project, path, target);
        let ran = project.run(&["test"]).is("setup_failure").says(&format!("the tests in {path} cannot run"));
        let project = allowing_as_advised(project, ran.json["reason"].as_str().unwrap());
        assert_eq!(project.run(&["test"]).is("failing").counts(), [1, 1, 0]);
    }
}

#[test]
fn a_link_to_keys_gets_no_remedy_and_shows_nothing() {
    let test = "def test_key():\n    assert open('key').read() == ''\n";
    for sandbox in sandboxes() {
        let project = Project::new(&[("test_key.py", test), ("../home/.ssh/id", "made-up words")]).in_sandbox(&sandbox);
        link(&project, "key", "../home/.ssh/id");
        let home = project.root.with_file_name("home");
        let ran = project.with("HOME", home).run(&["test"]).is("failing");
        assert!(blame(&ran, "test_key.py").contains("no setting shows keys"), "{:#}", ran.json);
        assert!(!ran.json.to_string().contains("made-up words"));
    }
}

/// `npm link` leaves a link to the package's folder, straight or by way of one in npm's global folder.
#[test]
fn a_package_after_npm_link_is_hidden_until_it_is_allowed() {
    let test = "require('node:test')('twice', () => require('node:assert').equal(require('@acme/twice')(2), 4));\n";
    for sandbox in sandboxes() {
        for target in ["../../../twice", "../../../global/lib/node_modules/@acme/twice"] {
            let files = [
                ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
                ("twice.test.js", test),
                ("../twice/package.json", r#"{"name": "@acme/twice"}"#),
                ("../twice/index.js", "module.exports = (n) => n * 2;"),
            ];
            let project = node::equip(Project::new(&files), "node").in_sandbox(&sandbox);
            link(&project, "../global/lib/node_modules/@acme/twice", "../../../../twice");
            link(&project, "node_modules/@acme/twice", target);
            let ran = project.run(&["fix"]).is("no_fix").says("because of the sandbox");
            let warning = blame(&ran, "twice.test.js");
            let named = format!("node_modules/@acme/twice -> {}", project.root.with_file_name("twice").display());
            assert!(warning.contains(&named), "{sandbox}: {warning}");
            allowing_as_advised(project, warning).run(&["test"]).is("passing");
        }
    }
}

mod full {
    use super::*;
    use crate::support::jvm;

    #[test]
    fn a_linked_source_is_named_under_jest_vitest_and_maven() {
        let scripts = ["jest_one_slip", "vitest_one_slip"].map(|name| (node::project(name), "cart.js"));
        let builds = [(jvm::project("maven_one_slip"), "Cart.java")];
        for (project, name) in scripts.into_iter().chain(builds) {
            let own = |path: &std::path::PathBuf| path.ends_with(name);
            let source = project.tree().into_keys().find(own).unwrap();
            let moved = project.root.with_file_name("beside").join(name);
            fs::create_dir(moved.parent().unwrap()).unwrap();
            fs::rename(&source, &moved).unwrap();
            symlink(&moved, &source).unwrap();
            let ran = project.run(&["fix"]).is("no_fix").says("because of the sandbox");
            assert!(blame(&ran, "").contains(&format!("{name} -> {}", moved.display())), "{:#}", ran.json);
        }
    }
}
