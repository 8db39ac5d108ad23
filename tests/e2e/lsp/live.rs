//! Live tracking: which tests a change runs, and what outlasts the editor.

use serde_json::{Value, json};

use super::client::{Client, WARM};
use super::{BROKEN, FIXED, calculator};
use crate::support::Project;

const WORDS: &str = "from rates import RATE\n\n\ndef shout(word):\n    return word.upper() * RATE\n";
const WORDS_TEST: &str =
    "import time\nfrom words import shout\n\n\ndef test_shout():\n    time.sleep(0.5)\n    assert shout('a') == 'A'\n";

fn two_modules() -> Project {
    let project = calculator(FIXED);
    for (file, text) in [("words.py", WORDS), ("rates.py", "RATE = 1\n"), ("test_words.py", WORDS_TEST)] {
        project.write(file, text);
    }
    project
}

/// With `file` open, all tests run and a worker waiting.
pub fn warm(project: &Project, file: &str, settings: Value) -> Client {
    let mut client = Client::start(project, settings);
    client.open(file);
    client.hears(WARM);
    client
}

#[test]
fn a_warm_worker_marks_the_edited_line_before_any_cold_run() {
    let project = calculator(FIXED);
    let mut client = warm(&project, "calc.py", Value::Null);
    let (jobs, since) = (client.jobs(), client.received.len());
    client.edit("calc.py", [1, 13, 1, 14], "-");
    client.sees(&["calc.py:1 root-cause", "test_calc.py:4 test-failure"]);
    assert!(client.has_reported("the test passed until this line was edited. it was `return a + b`", since));
    assert!(!client.has_reported("locating", since) && client.jobs() <= jobs + 1);

    client.hears(WARM);
    let actions = json!(client.actions("calc.py", 1)).to_string();
    assert!(actions.contains("Revert my change") && client.sent("window/showMessage").is_empty(), "{actions}");
    assert_eq!(project.read("calc.py"), FIXED, "the unsaved buffer is what was tested");
    assert_eq!(client.hints("calc.py"), ["1: a = 2, b = 3"]);
    assert_eq!(client.hints("test_calc.py"), ["4: got -1"]);
    client.open("test_calc.py");
    client.edit("test_calc.py", [0, 0, 0, 0], "\n");
    assert_eq!(client.lenses("test_calc.py"), ["4: Run (✗ failed)", "4: Find a fix", "9: Run (passed earlier)"]);
    assert!(client.hints("test_calc.py").is_empty());
}

#[test]
fn the_mark_stays_on_the_edited_line_while_a_fix_is_looked_for() {
    let code = "def shipping(total):\n    if total >= 50:\n        return 0\n    return 7\n";
    let tests = "from shop import shipping\ndef test_free(): assert shipping(50) == 0\n\
        def test_paid(): assert shipping(49) == 7\ndef test_large(): assert shipping(90) == 0\n";
    let project = Project::new(&[("shop.py", code), ("test_shop.py", tests)]);
    let mut client = warm(&project, "shop.py", Value::Null);
    client.retype("shop.py", &code.replace(">=", ">"));
    client.save("shop.py");
    client.hears(WARM);
    let published = client.sent("textDocument/publishDiagnostics");
    let marks = published.iter().flat_map(|params| params["diagnostics"].as_array().unwrap());
    let lines: Vec<&Value> =
        marks.filter(|mark| mark["code"] == "root-cause").map(|mark| &mark["range"]["start"]["line"]).collect();
    assert!(!lines.is_empty() && lines.iter().all(|line| **line == 1), "{lines:?}");
}

#[test]
fn results_and_choices_outlast_the_editor() {
    let project = calculator(BROKEN);
    let mut first = warm(&project, "calc.py", Value::Null);
    first.act("calc.py", 1, "Dismiss this fix");
    first.sees(&["calc.py:1 root-cause", "test_calc.py:4 test-failure"]);
    first.act("test_calc.py", 4, "Show the evidence");
    let evidence = first.shown_text();
    for part in ["assert -1 == 5", "pytest test_calc.py::test_add", ">   2      return a - b", "`a = 2, b = 3`"] {
        assert!(evidence.contains(part), "no {part} in {evidence}");
    }
    first.command("pause", json!([]));
    drop(first);

    let mut second = Client::start(&project, Value::Null);
    second.sees(&["calc.py:1 root-cause", "test_calc.py:4 test-failure"]);
    assert!(second.hover("calc.py", 1).unwrap().contains("stale: from the last session; paused"));
    second.open("calc.py");
    second.act("test_calc.py", 4, "Mute test_add");
    second.sees(&[]);
    drop(second);

    let mut third = Client::start(&project, Value::Null);
    third.open("test_calc.py");
    third.command("resume", json!([]));
    third.hears(WARM);
    assert!(third.marks().is_empty() && !third.has_reported("searching", 0));
    third.act("test_calc.py", 4, "Unmute test_add");
    third.hears("You have dismissed the fix");
    let hover = third.hover("test_calc.py", 4).unwrap();
    assert!(!hover.contains("+    return a + b"), "{hover}");
}

#[test]
fn a_file_that_many_tests_cannot_load_is_one_failure() {
    let project = calculator(FIXED);
    (0..5).for_each(|n| project.write(&format!("test_{n}.py"), "import calc\n\n\ndef test_it():\n    pass\n"));
    project.write("calc.py", "raise ValueError('not yet')\n");
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    client.command("runTests", json!([]));
    client.hears("6 of 6");
    assert_eq!(client.marks(), ["test_0.py:0 test-failure"]);
}

#[test]
fn each_folder_has_its_own_tests_and_may_come_and_go() {
    let project = Project::new(&[]);
    for (folder, code) in [("one", FIXED), ("two", BROKEN)] {
        for (file, text) in [("calc.py", code), ("test_calc.py", super::TESTS), ("pytest.ini", "[pytest]\n")] {
            project.write(&format!("{folder}/{file}"), text);
        }
    }
    let mut client = Client::connect(&project, &project.root, json!({ "run": "manual" }), &["one"], json!({}));
    client.open_as("two/calc.py", &BROKEN.replace("a - b", "a * b"));
    client.change_folders(&["two"], &[]);
    client.command("runTests", json!([{ "uri": client.uri("two") }]));
    client.hears("assert 6 == 5");
    client.command("runTests", json!([{ "uri": client.uri("one") }]));
    client.hears("2 tests pass");
    assert_eq!(client.marks(), ["two/test_calc.py:4 test-failure"]);
    client.change_folders(&[], &["two"]);
    client.sees(&[]);
}

#[test]
fn a_patch_that_lands_in_only_some_files_is_taken_back() {
    let project = calculator(BROKEN);
    project.write("other.py", "x = 1\n");
    let patch = project.outer.path().join("change.patch");
    std::fs::write(&patch, project.patch(&[("calc.py", Some(FIXED)), ("other.py", Some("x = 2\n"))]).to_diff())
        .unwrap();
    project.run(&["verify", "--patch", patch.to_str().unwrap(), "--apply"]).is("verified");
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    client.refuses = Some("other.py");
    client.command("undo", json!([]));
    client.hears("only in calc.py");
    client.until("the edit back", |client| client.sent("workspace/applyEdit").len() == 2);
    assert_eq!(client.text("calc.py"), FIXED);
}

mod full {
    use redgreen_harness::{jvm, node};

    use super::*;

    /// Mends a fixture's slip, and makes it again once a worker is warm.
    fn check(project: Project, file: &str) {
        let (broken, found) = (project.read(file), project.run(&["fix", "--apply"]).is("verified").json);
        let fixed = project.read(file);
        let mut client = warm(&project, file, Value::Null);
        let since = client.received.len();
        client.retype(file, &broken);
        client.save(file);
        let failure = &found["failures"][0];
        let mark =
            format!("{}:{} test-failure", failure["file"].as_str().unwrap(), failure["line"].as_u64().unwrap() - 1);
        client.until(&mark, |client| client.marks().contains(&mark));
        assert!(client.has_reported("the test passed until", since), "a cold run came first");
        client.until("the fix", |client| client.marks().iter().any(|mark| mark.ends_with("verified-fix")));
        client.hears(WARM);
        assert!(client.hints(file).iter().any(|hint| hint.contains(" = ")));
        client.retype(file, &fixed);
        client.save(file);
        client.sees(&[]);
        client.hears("pass");
    }

    #[test]
    fn a_save_is_answered_warm_under_node() {
        for runner in ["node_test", "jest", "vitest"] {
            check(node::project(&format!("{runner}_one_slip")), "src/cart.js");
        }
    }

    #[test]
    fn a_save_is_answered_warm_under_maven() {
        check(jvm::project("maven_one_slip"), "src/main/java/shop/Cart.java");
    }

    #[test]
    fn a_long_suite_runs_to_its_end_in_slices_and_the_nearest_tests_go_first() {
        let project = calculator(FIXED);
        project.write("golden.md", "old\n");
        for n in 10..24 {
            project.write(&format!("test_a{n}.py"), "import time\n\n\ndef test_slow():\n    time.sleep(0.5)\n");
        }
        let reads = "def test_golden():\n    assert open('golden.md').read() == 'old\\n'\n";
        project.write("test_z.py", reads);
        let mut client = Client::with_status(&project, json!({ "proof_budget": 2, "search": false }));
        client.open("calc.py");
        client.until("a verdict", |client| !client.tests.is_empty());
        assert!(client.tests.iter().all(|test| test["file"] == "test_calc.py"), "{:?}", client.tests);
        client.rests("passing");
        assert_eq!(client.status["passed"], 17);

        let jobs = client.jobs();
        project.write("golden.md", "new\n");
        client.rests_failing(&["test_z.py::test_golden"]);
        assert!(client.jobs() > jobs + 1 && client.tests.iter().all(|test| test["stale"] == false));
    }

    #[test]
    fn two_editors_share_a_project_and_an_idle_worker_exits() {
        let project = calculator(FIXED);
        let mut clients = [300, 1].map(|idle| warm(&project, "calc.py", json!({ "workerIdle": idle })));
        while !clients[1].descendants().is_empty() {
            clients[1].idle();
        }
        assert!(!clients[0].descendants().is_empty());
        clients[0].edit("calc.py", [1, 13, 1, 14], "-");
        clients[0].sees(&super::super::fixes::ALL_THREE);
        clients[1].edit("calc.py", [5, 15, 5, 16], "3");
        clients[1].sees(&["calc.py:5 root-cause", "calc.py:5 verified-fix", "test_calc.py:9 test-failure"]);
    }

    #[test]
    fn a_frozen_worker_ends_with_a_server_that_is_killed() {
        let project = calculator(FIXED);
        let mut client = warm(&project, "calc.py", Value::Null);
        let workers = client.descendants();
        assert!(!workers.is_empty());
        client.server.kill().unwrap();
        let deadline = std::time::Instant::now() + super::super::client::PATIENCE;
        // A process that has ended has no command line, also while nobody has reaped it.
        while workers.iter().any(|pid| std::fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|it| !it.is_empty())) {
            assert!(std::time::Instant::now() < deadline, "{workers:?} live on");
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_change_runs_the_tests_that_it_may_affect_first_and_then_all() {
        let project = two_modules();
        let mut client = warm(&project, "calc.py", Value::Null);
        client.edit("calc.py", [1, 11, 1, 16], "b + a");
        client.save("calc.py");
        client.hears("2 tests pass; the others are still to run");
        client.hears("3 tests pass.");
        client.hears(WARM);
        client.save("calc.py");
        client.hears("No test is affected");
        for (file, text, said) in [
            ("words.py", WORDS.replace("word.upper() * RATE", "RATE * word.upper()"), "3 tests pass."),
            // No test runs a line of this file.
            ("rates.py", "RATE = 2 - 1\n".to_owned(), "3 tests pass."),
            ("new/folder/test_new.py", "def test_new():\n    pass\n".to_owned(), "4 tests pass."),
        ] {
            project.write(file, text);
            client.hears(said);
        }
        assert!(client.sent("window/showMessage").is_empty(), "green tests are no news");
    }
}
