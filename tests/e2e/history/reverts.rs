//! A patch that takes back the user's change is called a revert, holds no more than it must, and is not written unasked.

use redgreen_fuzz::slips::{Case, Files, INPUTS, TARGET};

use super::memory::{CODE, cart};
use super::{BAD, GOOD, TESTS, commit, green, hypothesis, module};
use crate::support::{Project, jvm, node};

const NEW_WORK: &str = "\n\ndef later():\n    return 1\n\n\nclass Later:\n    pass\n";

#[test]
fn a_revert_is_named_and_written_only_with_consent() {
    let project = green();
    let mended = format!("import os\n{}{NEW_WORK}", module(&format!("    # Quick.\n{GOOD}"), 0));
    let broken = mended.replace(GOOD, BAD);
    project.write("codes.py", &broken);
    let refused = project.run(&["fix", "--apply"]).is("bad_input");
    let refused = refused.says("it is a revert, and you would lose `return 7` at codes.py:4; add --yes");
    assert_eq!((&refused.json["kind"], project.read("codes.py")), (&"revert".into(), broken));

    // From here on it comes from memory.
    let out = project.outer.path().join("out");
    let shown = project.redgreen().args(["fix", "--out"]).arg(&out).output().unwrap();
    let shown = String::from_utf8_lossy(&shown.stdout);
    assert!(shown.contains("This is a revert: you would lose `return 7`") && !shown.contains("low risk"), "{shown}");
    let markdown = std::fs::read_to_string(out.join("report.md")).unwrap();
    assert!(markdown.starts_with("## redgreen: Revert verified") && !markdown.contains("low risk"), "{markdown}");
    let ran = project.run(&["fix", "--apply", "--yes"]).is("verified");
    assert_eq!((&ran.json["kind"], &hypothesis(&ran, "memory")["status"]), (&"revert".into(), &"confirmed".into()));
    assert_eq!(project.read("codes.py"), mended);
}

#[test]
fn untracked_settings_of_the_runner_stay_in_the_old_state() {
    let project = Project::new(&[("src/codes.py", &module(GOOD, 0)), ("test_codes.py", TESTS)]);
    project.commit();
    project.write("pytest.ini", "[pytest]\npythonpath = src\n");
    project.write("src/codes.py", module(BAD, 0));
    let ran = project.run(&["fix"]).is("verified");
    assert_eq!(ran.json["breaking_change"]["locations"][0]["file"], "src/codes.py");
}

#[test]
fn a_revert_that_there_is_no_time_to_cut_is_not_offered() {
    let project = green();
    project.write("codes.py", module(BAD, 0) + NEW_WORK);
    // The run that finds HEAD green outlasts the budget.
    project.write("conftest.py", "import time\n\ntime.sleep(0.2)\n");
    let ran = project.run(&["fix", "--budget", "0.1"]).is("no_fix");
    assert!(ran.json["breaking_change"]["summary"].as_str().unwrap().contains("the time ran out"), "{:#}", ran.json);
}

/// A project with the case's committed files, and a test of its target.
fn runner_of(case: &Case, extension: &str) -> Project {
    let checks = INPUTS.iter().zip(case.expected());
    let project = match extension {
        "py" => {
            let checks: String =
                checks.map(|(input, want)| format!("    assert {TARGET}({input}) == {want}\n")).collect();
            Project::new(&[("test_shop.py", &format!("from shop import {TARGET}\n\n\ndef test_shop():\n{checks}"))])
        }
        "java" => {
            let project = jvm::project("maven_one_slip");
            std::fs::remove_dir_all(project.root.join("src")).unwrap();
            let check = |(input, want)| format!("Assertions.assertEquals({want}, Shop.{TARGET}({input}));");
            let checks: String = checks.map(check).collect();
            let test =
                format!("import org.junit.jupiter.api.*;\nclass ShopTest {{ @Test void shop() {{ {checks} }} }}\n");
            project.write("src/test/java/ShopTest.java", test);
            project
        }
        _ => {
            let (kit, command, runner) = if extension == "ts" {
                ("vitest", "vitest run", "vitest")
            } else {
                ("node", "node --test", "node:test")
            };
            let checks: String =
                checks.map(|(input, want)| format!("  assert.equal({TARGET}({input}), {want});\n")).collect();
            let test = format!(
                "import assert from 'node:assert';\nimport {{ test }} from '{runner}';\n\
                 import {{ {TARGET} }} from './shop.{extension}';\n\ntest('shop', () => {{\n{checks}}});\n"
            );
            let manifest = format!(r#"{{"type": "module", "scripts": {{"test": "{command}"}}}}"#);
            let files = [("package.json", &*manifest), (".gitignore", "node_modules\n"), ("shop.test.js", &test)];
            node::equip(Project::new(&files), kit)
        }
    };
    case.committed.iter().for_each(|(name, text)| project.write(name, text));
    project
}

fn check_slip_among_innocent_edits(seed: u64, extension: &str) {
    let case = Case::new(seed, extension);
    let project = runner_of(&case, extension);
    project.commit();
    case.broken.iter().for_each(|(name, text)| project.write(name, text));
    let ran = project.run(&["fix", "--apply", "--yes", "--budget", "600"]).is("verified");
    let files: Files = case.broken.keys().map(|name| (name.clone(), project.read(name))).collect();
    assert!(
        case.is_mended(&files),
        "seed {seed} of {extension}:\n{}\n{:#}",
        case.broken[&case.file],
        ran.json["patch"]
    );
    assert_eq!(
        ran.json["kind"], "revert",
        "seed {seed} of {extension}:\n{}\n{:#}",
        case.broken[&case.file], ran.json["patch"]
    );
}

mod full {
    use super::check_slip_among_innocent_edits;

    #[test]
    fn a_revert_keeps_every_innocent_edit_in_python() {
        (3..12).for_each(|seed| check_slip_among_innocent_edits(seed, "py"));
    }

    #[test]
    fn a_revert_keeps_every_innocent_edit_in_javascript_and_typescript() {
        (12..19).for_each(|seed| check_slip_among_innocent_edits(seed, "js"));
        check_slip_among_innocent_edits(19, "ts");
    }

    #[test]
    fn a_revert_keeps_every_innocent_edit_in_java() {
        check_slip_among_innocent_edits(20, "java");
    }
}

mod slow {
    use super::*;

    #[test]
    fn the_revert_of_a_commit_leaves_the_rest_of_it() {
        let project = green();
        let culprit = commit(&project, "codes.py", &(module(BAD, 0) + NEW_WORK));
        commit(&project, "codes.py", &(module(BAD, 1) + NEW_WORK));
        let ran = project.run(&["fix", "--apply", "--yes"]).is("verified");
        assert_eq!(ran.json["breaking_change"]["commit"]["id"], culprit);
        assert_eq!(project.read("codes.py"), module(GOOD, 1) + NEW_WORK);
    }

    #[test]
    fn a_revert_keeps_every_innocent_edit() {
        check_slip_among_innocent_edits(1, "py");
        check_slip_among_innocent_edits(2, "js");
    }

    #[test]
    fn a_remembered_revert_is_cut_again_for_what_the_tests_need_now() {
        let code =
            |first: &str, second: &str| format!("def pair():\n    a = {first}\n    b = {second}\n    return a, b\n");
        let test = |check: &str| format!("from m import pair\n\n\ndef test_pair():\n    assert {check}\n");
        let project =
            Project::new(&[("m.py", &code("'north'", "'east'")), ("test_m.py", &test("pair() == ('north', 'east')"))]);
        project.commit();
        project.write("m.py", code("'up'", "'right'"));
        assert_eq!(project.run(&["fix"]).is("verified").added(), ["a = 'north'", "b = 'east'"]);
        project.write("test_m.py", test("pair()[0] == 'north'"));
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!((ran.added(), &hypothesis(&ran, "memory")["status"]), (vec!["a = 'north'"], &"confirmed".into()));
    }

    #[test]
    fn a_remembered_repair_is_a_revert_once_it_takes_back_a_change() {
        let project = cart("cart");
        assert_eq!(project.run(&["fix", "--apply"]).is("verified").json["kind"], "repair");
        project.commit();
        commit(&project, "cart.py", CODE);
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!(hypothesis(&ran, "memory")["status"], "confirmed");
        assert_eq!((&ran.json["kind"], &ran.json["title"]), (&"revert".into(), &"Revert the change to `total`".into()));
    }

    #[test]
    fn a_patch_of_several_parts_is_a_revert_if_one_is() {
        let project = cart("cart");
        project.write("codes.py", module(GOOD, 0));
        project.write("test_codes.py", TESTS);
        project.commit();
        project.write("codes.py", module(BAD, 0));
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!(ran.json["kind"], "revert");
        assert_eq!(ran.json["title"], "Revert the change to `code`, and make 1 other change");
    }
}
